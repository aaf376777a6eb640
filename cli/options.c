#include "cli/options.h"

#include <math.h>

struct cltape_typed_settings cltape_typed;

bool cltape_parse_positive(const char *text, const char *option, const char *what, double *number,
                           struct cltape_error *error)
{
    char *end;
    *number = g_ascii_strtod(text, &end);
    return (!*end && isfinite(*number) && *number > 0) ||
           CLTAPE_FAIL(error, "%s needs %s above 0, not '%s'", option, what, text);
}

static bool parse_limits(struct cltape_replay_options *settings, struct cltape_error *error)
{
    const char *repeat_text = cltape_typed.repeat;
    guint64 repeat = 1;
    if (repeat_text && !g_ascii_string_to_unsigned(repeat_text, 10, 1, G_MAXINT, &repeat, NULL))
        return CLTAPE_FAIL(error, "--repeat needs a whole number above 0, not '%s'", repeat_text);
    settings->repeat = (unsigned)repeat;
    return !cltape_typed.timeout ||
           cltape_parse_positive(cltape_typed.timeout, "--timeout", "a number of seconds",
                                 &settings->timeout, error);
}

static bool parse_tolerance(struct cltape_tolerance *tolerance, struct cltape_error *error)
{
    const char *untyped = cltape_typed.untyped;
    tolerance->is_exact = cltape_typed.is_exact;
    if (tolerance->is_exact && cltape_typed.tolerance)
        return CLTAPE_FAIL(error, "--exact and --tolerance contradict each other; give one");
    tolerance->untyped = untyped ? cltape_element_named(untyped) : 0;
    if (untyped && !cltape_elements[tolerance->untyped].type_class)
        return CLTAPE_FAIL(error, "--untyped-as needs a type such as float, half or uint, not '%s'",
                           untyped);
    return !cltape_typed.tolerance ||
           cltape_tolerance_parse(cltape_typed.tolerance, tolerance, error);
}

/* A witness is opened only when it is needed, which is too late to learn of a typing error. */
static bool parse_witnesses(struct cltape_replay_options *settings, struct cltape_error *error)
{
    settings->witnesses = cltape_typed.witnesses;
    for (char **text = settings->witnesses; text && *text; text++) {
        if (!**text)
            return CLTAPE_FAIL(error, "--witness is empty; name a driver or a device");
        g_autoptr(cltape_target) target = cltape_target_parse(*text, error);
        if (!target)
            return false;
    }
    return true;
}

bool cltape_settings_parse(struct cltape_replay_options *settings, struct cltape_error *error)
{
    settings->show_progress = cltape_show_progress;
    settings->is_strict = cltape_typed.is_strict;
    settings->may_change_local_size = cltape_typed.may_change_local_size;
    settings->programs_from = cltape_typed.programs_from;
    settings->build_options = cltape_typed.build_options;
    if (settings->is_strict && settings->may_change_local_size)
        return CLTAPE_FAIL(error, "--strict and --any-local-size contradict each other; give one");
    settings->is_unconfined = cltape_typed.is_unconfined;
    return parse_witnesses(settings, error) && parse_limits(settings, error) &&
           parse_tolerance(&settings->tolerance, error);
}

static void add_word(GString *words, const GOptionEntry *option, const char *value)
{
    g_autofree char *word = value ? cltape_shell_word(value) : NULL;
    if (word)
        g_string_append_printf(words, " --%s=%s", option->long_name, word);
}

char *cltape_settings_words(void)
{
    static const GOptionEntry options[] = {CLTAPE_COMPARISON_OPTIONS, CLTAPE_TIMEOUT_OPTION,
                                           CLTAPE_ADAPTATION_OPTIONS, CLTAPE_SANDBOX_OPTION};
    GString *words = g_string_new(NULL);
    for (const GOptionEntry *option = options; option < options + G_N_ELEMENTS(options); option++) {
        if (option->arg == G_OPTION_ARG_FILENAME_ARRAY)
            for (char **value = *(char ***)option->arg_data; value && *value; value++)
                add_word(words, option, *value);
        else if (option->arg != G_OPTION_ARG_NONE)
            add_word(words, option, *(char **)option->arg_data);
        else if (*(gboolean *)option->arg_data)
            g_string_append_printf(words, " --%s", option->long_name);
    }
    return g_string_free(words, false);
}
