#include "cli/options.h"

#include "analysis/text/text.h"
#include "cli/sources_option.h"
#include "common/installation.h"

#include <math.h>

struct cltape_flags cltape_flags;

bool cltape_parse_positive(const char *text, const char *option, const char *what, double *number,
                           struct cltape_error *error)
{
    char *end;
    *number = g_ascii_strtod(text, &end);
    return (!*end && isfinite(*number) && *number > 0) ||
           CLTAPE_FAIL(error, "%s needs %s above 0, not '%s'", option, what, text);
}

bool cltape_flags_effort(double *seconds, struct cltape_error *error)
{
    return cltape_parse_positive(cltape_flags.effort ? cltape_flags.effort : "600", "--effort",
                                 "a number of seconds", seconds, error);
}

static bool parse_limits(struct cltape_replay_options *options, struct cltape_error *error)
{
    const char *repeat_text = cltape_flags.repeat;
    guint64 repeat = 1;
    if (repeat_text && !g_ascii_string_to_unsigned(repeat_text, 10, 1, G_MAXINT, &repeat, NULL))
        return CLTAPE_FAIL(error, "--repeat needs a whole number above 0, not '%s'", repeat_text);
    options->repeat = (unsigned)repeat;
    return !cltape_flags.timeout ||
           cltape_parse_positive(cltape_flags.timeout, "--timeout", "a number of seconds",
                                 &options->timeout, error);
}

static bool parse_tolerance(struct cltape_tolerance *tolerance, struct cltape_error *error)
{
    const char *untyped = cltape_flags.untyped;
    tolerance->is_exact = cltape_flags.is_exact;
    if (tolerance->is_exact && cltape_flags.tolerance)
        return CLTAPE_FAIL(error, "--exact and --tolerance contradict each other; give one");
    tolerance->untyped = untyped ? cltape_element_named(untyped) : 0;
    if (untyped && !cltape_elements[tolerance->untyped].type_class)
        return CLTAPE_FAIL(error, "--untyped-as needs a type such as float, half or uint, not '%s'",
                           untyped);
    return !cltape_flags.tolerance ||
           cltape_tolerance_parse(cltape_flags.tolerance, tolerance, error);
}

/* A witness is opened only when it is needed, which is too late to learn of a typing error. */
static bool parse_witnesses(struct cltape_replay_options *options, struct cltape_error *error)
{
    options->witnesses = cltape_flags.witnesses;
    for (char **text = options->witnesses; text && *text; text++) {
        if (!**text)
            return CLTAPE_FAIL(error, "--witness is empty; name a driver or a device");
        g_autoptr(cltape_target) target = cltape_target_parse(*text, error);
        if (!target)
            return false;
    }
    return true;
}

/* The names last as long as the flags do. */
static bool parse_ignored(struct cltape_replay_options *options, struct cltape_error *error)
{
    static char **names;
    for (char **list = cltape_flags.ignored_kernels; list && *list; list++)
        if (!cltape_kernel_names_add(&names, *list))
            return CLTAPE_FAIL(error, "--ignore-kernel is empty; give a kernel's name");
    options->ignored_kernels = names;
    return true;
}

bool cltape_flags_parse(struct cltape_replay_options *options, struct cltape_error *error)
{
    options->show_progress = cltape_show_progress;
    options->is_strict = cltape_flags.is_strict;
    options->may_change_local_size = cltape_flags.may_change_local_size;
    options->programs_from = cltape_flags.programs_from;
    options->build_options = cltape_flags.build_options;
    if (options->is_strict && options->may_change_local_size)
        return CLTAPE_FAIL(error, "--strict and --any-local-size contradict each other; give one");
    options->is_unconfined = cltape_flags.is_unconfined;
    return parse_witnesses(options, error) && parse_limits(options, error) &&
           parse_ignored(options, error) && parse_tolerance(&options->tolerance, error);
}

static void add_word(GString *words, const GOptionEntry *option, const char *value)
{
    g_autofree char *word = value ? cltape_shell_word(value) : NULL;
    if (word)
        g_string_append_printf(words, " --%s=%s", option->long_name, word);
}

char *cltape_flags_as_words(void)
{
    static const GOptionEntry options[] = {CLTAPE_COMPARISON_OPTIONS, CLTAPE_IGNORE_OPTION,
                                           CLTAPE_TIMEOUT_OPTION, CLTAPE_ADAPTATION_OPTIONS,
                                           CLTAPE_SANDBOX_OPTION};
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

GPtrArray *cltape_quirks_load(bool has_shipped, struct cltape_error *error)
{
    g_autoptr(GPtrArray) rules = cltape_rules_create();
    g_autofree char *shipped = cltape_installed_path(CLTAPE_DATA_DIR "/quirks.ini");
    struct cltape_error cause;
    if (has_shipped && !cltape_flags.wants_no_quirks &&
        !cltape_rules_read(rules, shipped, true, &cause)) {
        cltape_error_set(
            error,
            "cannot use the shipped quirk rules (%s); install cltape again, or give --no-quirks",
            cause.message);
        return NULL;
    }
    for (char **path = cltape_flags.quirk_files; !cltape_flags.wants_no_quirks && path && *path;
         path++)
        if (!cltape_rules_read(rules, *path, false, error))
            return NULL;
    return g_steal_pointer(&rules);
}

int cltape_session_run(cltape_session_body body, char **operands)
{
    g_auto(cltape_session) session = {.roles = {"good", "bad"}};
    g_autoptr(GPtrArray) rules =
        cltape_flags_parse(&session.options, &session.error)
            ? cltape_quirks_load(cltape_flags.wants_shipped_quirks, &session.error)
            : NULL;
    g_autoptr(cltape_prescan) prescan =
        rules ? cltape_prescan_create(operands[0], &session.error) : NULL;
    if (!prescan)
        return cltape_refuse(&session.error);
    g_autoptr(GHashTable) ignored = session.ignored = g_hash_table_new(NULL, NULL);
    for (char **name = session.options.ignored_kernels; name && *name; name++)
        g_hash_table_insert(ignored, (void *)g_intern_string(*name), "--ignore-kernel names it");
    session.prescan = prescan;
    session.options.rules = rules;
    session.repeat = session.options.repeat;
    session.options.repeat = 1;
    if (!prescan->facts.complete)
        cltape_say("warning: " CLTAPE_CUT_SHORT, prescan->path);
    g_autofree char *unknown = cltape_ignored_kernels_check(&session.options, prescan);
    if (unknown)
        cltape_say("warning: %s", unknown);

    cltape_workers_survive_interruption();
    int status = cltape_flags.sources
                     ? cltape_sources_run(&session, cltape_flags.sources,
                                          cltape_flags.judges_recording, body, operands)
                     : body(&session, operands);
    if (!cltape_workers_interruption())
        return status == CLTAPE_SESSION_FAILED ? cltape_refuse(&session.error) : status;
    cltape_say("interrupted");
    return CLTAPE_EXIT_BY_SIGNAL + cltape_workers_interruption();
}
