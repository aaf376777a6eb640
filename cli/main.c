/* Finds the command that the first word names, parses its options and runs it. */
#include "cli/system.h"

#include <errno.h>
#include <string.h>
#include <unistd.h>

static int refuse_usage(const struct cltape_command *command, const char *problem)
{
    return CLTAPE_REFUSE("%s; usage: cltape %s [OPTION...] %s (see --help)", problem, command->name,
                         command->operands);
}

static int refuse_option(const struct cltape_command *command, const GError *error)
{
    const char *typed =
        error->code == G_OPTION_ERROR_UNKNOWN_OPTION ? strchr(error->message, '-') : NULL;
    const char *nearest = typed ? cltape_nearest_option(command, typed) : NULL;
    if (!nearest)
        return refuse_usage(command, error->message);
    return CLTAPE_REFUSE("%s has no option %s; did you mean --%s?", command->name, typed, nearest);
}

static const GOptionEntry *find_option(const struct cltape_command *command, const char *word)
{
    for (const GOptionEntry *option = command->options; option->long_name; option++)
        if (g_str_has_prefix(word, "--") ? g_str_equal(word + 2, option->long_name)
                                         : word[1] && word[1] == option->short_name && !word[2])
            return option;
    return NULL;
}

/* Returns the first operand if it follows an option whose value is optional, or NULL. */
static char **find_operand_like_value(const struct cltape_command *command, char **words)
{
    for (words++; *words && **words == '-' && !g_str_equal(*words, "--") && words[1]; words++) {
        const GOptionEntry *option = find_option(command, *words);
        bool is_optional = option && option->flags & G_OPTION_FLAG_OPTIONAL_ARG;
        if (is_optional && words[1][0] != '-')
            return words + 1;
        words += option && !is_optional && option->arg != G_OPTION_ARG_NONE;
    }
    return NULL;
}

/* GLib departs from GNU tools in two ways. It wants a space in "-j4", and it takes the program in
 * "--portable ./app" for the option's value. */
static char **fit_to_glib(const struct cltape_command *command, char **words)
{
    char **operand = command->options_come_first ? find_operand_like_value(command, words) : NULL;
    g_autoptr(GStrvBuilder) fitted = g_strv_builder_new();
    for (; *words; words++) {
        bool is_joined = g_str_equal(command->name, "suite") && g_str_has_prefix(*words, "-j") &&
                         g_ascii_isdigit((*words)[2]);
        if (is_joined || words == operand)
            g_strv_builder_add(fitted, is_joined ? "-j" : "--");
        g_strv_builder_add(fitted, *words + (is_joined ? 2 : 0));
    }
    return g_strv_builder_end(fitted);
}

/* Tells whether the command takes --no-sandbox and was not given it. */
static bool confines_workers(const struct cltape_command *command)
{
    for (const GOptionEntry *option = command->options; option->long_name; option++)
        if (g_str_equal(option->long_name, "no-sandbox"))
            return !*(gboolean *)option->arg_data;
    return false;
}

/* `words[0]` is the command's name. */
static int run(const struct cltape_command *command, char **words)
{
    g_auto(GStrv) argv = fit_to_glib(command, words);
    g_autofree char *name = g_strconcat("cltape ", command->name, NULL);
    g_autofree char *examples = g_strconcat("Examples:\n", command->examples, NULL);
    g_autoptr(GOptionContext) parser = g_option_context_new(command->operands);
    g_autoptr(GError) error = NULL;
    g_set_prgname(name);
    g_option_context_set_summary(parser, command->summary);
    g_option_context_set_description(parser, examples);
    g_option_context_set_strict_posix(parser, command->options_come_first);
    g_option_context_add_main_entries(parser, command->options, NULL);
    if (!g_option_context_parse_strv(parser, &argv, &error))
        return refuse_option(command, error);

    /* The parser leaves "--" in place when something like an option follows it. */
    int argc = (int)g_strv_length(argv), first = argc > 1 && strcmp(argv[1], "--") == 0 ? 2 : 1;
    if (argc - first < command->operand_count)
        return refuse_usage(command, "an argument is missing");
    if (argc - first > command->operand_count && !command->takes_more_operands)
        return refuse_usage(command, "too many arguments");
    struct cltape_error refusal;
    if (confines_workers(command) && !cltape_system_restrict_environment(words, &refusal))
        return cltape_refuse(&refusal);
    return command->run(argv + first);
}

static int run_named(char **argv)
{
    for (const struct cltape_command *const *command = cltape_commands; *command; command++)
        if (strcmp(argv[0], (*command)->name) == 0)
            return run(*command, argv);
    const char *nearest = cltape_nearest_command(argv[0]);
    if (nearest)
        return CLTAPE_REFUSE("there is no command '%s'; did you mean '%s'?", argv[0], nearest);
    return CLTAPE_REFUSE("there is no command '%s'; %s", argv[0], cltape_system_command_advice);
}

static int dispatch(int argc, char **argv)
{
    if (argc < 2) {
        cltape_usage_print(stderr);
        return CLTAPE_EXIT_BAD_INPUT;
    }
    bool wants_help = g_strv_contains((const char *[]){"--help", "-h", "help", NULL}, argv[1]);
    if (wants_help && argc > 2)
        return run_named((char *[]){argv[2], "--help", NULL});
    if (wants_help)
        cltape_usage_print(stdout);
    else if (strcmp(argv[1], "--version") == 0)
        puts("cltape " CLTAPE_VERSION);
    else if (strcmp(argv[1], "--man-page") == 0)
        cltape_man_page_print();
    else
        return run_named(argv + 1);
    return CLTAPE_EXIT_OK;
}

/* Running out of memory is the only fatal error of GLib's that input can cause. */
static void run_out_of_memory(G_GNUC_UNUSED const char *domain, G_GNUC_UNUSED GLogLevelFlags level,
                              const char *message, G_GNUC_UNUSED void *unused)
{
    fprintf(stderr, "cltape: out of memory (%s); try a machine with more\n", message);
    _exit(CLTAPE_EXIT_BAD_INPUT);
}

int main(int argc, char **argv)
{
    (void)argc;
    g_auto(GStrv) words = cltape_system_start(argv);
    g_log_set_handler("GLib", G_LOG_LEVEL_ERROR | G_LOG_FLAG_FATAL, run_out_of_memory, NULL);
    int status = dispatch((int)g_strv_length(words), words);
    if (fflush(stdout) == 0 && !ferror(stdout))
        return status;
    return CLTAPE_REFUSE("cannot write to standard output: %s", strerror(errno));
}
