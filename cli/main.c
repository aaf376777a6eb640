#include "cli/cli.h"

#include <errno.h>
#include <locale.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

static const struct cltape_command *const commands[] = {
    &cltape_record_command,   &cltape_replay_command,  &cltape_info_command,
    &cltape_dump_command,     &cltape_errors_command,  &cltape_query_command,
    &cltape_index_command,    &cltape_devices_command, &cltape_verify_command,
    &cltape_repack_command,   &cltape_diff_command,    &cltape_bisect_command,
    &cltape_minimize_command, &cltape_extract_command, &cltape_export_command,
};

char *cltape_installed_path(const char *path)
{
    g_autofree char *command = g_file_read_link("/proc/self/exe", NULL);
    g_autofree char *bin = g_path_get_dirname(command ? command : ".");
    return g_build_filename(bin, "..", path, NULL);
}

static void print_usage(FILE *stream)
{
    fputs("Usage: cltape COMMAND [OPTION...]\n\nRecord and replay OpenCL programs.\n\n", stream);
    for (size_t i = 0; i < G_N_ELEMENTS(commands); i++)
        fprintf(stream, "  %-9s %s\n", commands[i]->name, commands[i]->summary);
    fputs("\n'cltape COMMAND --help' gives a command's options and examples.\n", stream);
}

static int refuse_usage(const struct cltape_command *command, const char *problem)
{
    cltape_say("%s; usage: cltape %s [OPTION...] %s (see --help)", problem, command->name,
               command->operands);
    return CLTAPE_EXIT_BAD_INPUT;
}

/* `argv[0]` is the command's name. */
static int run(const struct cltape_command *command, int argc, char **argv)
{
    g_autofree char *name = g_strconcat("cltape ", command->name, NULL);
    g_autofree char *examples = g_strconcat("Examples:\n", command->examples, NULL);
    g_autoptr(GOptionContext) parser = g_option_context_new(command->operands);
    g_autoptr(GError) error = NULL;
    g_set_prgname(name);
    g_option_context_set_summary(parser, command->summary);
    g_option_context_set_description(parser, examples);
    g_option_context_set_strict_posix(parser, command->options_come_first);
    if (command->options)
        g_option_context_add_main_entries(parser, command->options, NULL);
    if (!g_option_context_parse(parser, &argc, &argv, &error))
        return refuse_usage(command, error->message);

    /* The parser leaves "--" in place when something like an option follows it. */
    int first = argc > 1 && strcmp(argv[1], "--") == 0 ? 2 : 1;
    argv[argc] = NULL;
    if (argc - first < command->least_operands)
        return refuse_usage(command, "an argument is missing");
    if (argc - first > command->most_operands)
        return refuse_usage(command, "too many arguments");
    return command->run(argv + first);
}

static int dispatch(int argc, char **argv)
{
    if (argc < 2) {
        print_usage(stderr);
        return CLTAPE_EXIT_BAD_INPUT;
    }
    if (g_strv_contains((const char *[]){"--help", "-h", "help", NULL}, argv[1])) {
        print_usage(stdout);
        return CLTAPE_EXIT_OK;
    }
    if (strcmp(argv[1], "--version") == 0) {
        puts("cltape " CLTAPE_VERSION);
        return CLTAPE_EXIT_OK;
    }
    for (size_t i = 0; i < G_N_ELEMENTS(commands); i++)
        if (strcmp(argv[1], commands[i]->name) == 0)
            return run(commands[i], argc - 1, argv + 1);
    cltape_say("there is no command '%s'; 'cltape --help' lists them", argv[1]);
    return CLTAPE_EXIT_BAD_INPUT;
}

/* GLib's one fatal error that input can bring about. */
static void run_out_of_memory(G_GNUC_UNUSED const char *domain, G_GNUC_UNUSED GLogLevelFlags level,
                              const char *message, G_GNUC_UNUSED void *unused)
{
    fprintf(stderr, "cltape: out of memory (%s); try a machine with more\n", message);
    _exit(CLTAPE_EXIT_BAD_INPUT);
}

int main(int argc, char **argv)
{
    setlocale(LC_CTYPE, "");
    g_log_set_handler("GLib", G_LOG_LEVEL_ERROR | G_LOG_FLAG_FATAL, run_out_of_memory, NULL);
    int status = dispatch(argc, argv);
    if (fflush(stdout) == 0 && !ferror(stdout))
        return status;
    cltape_say("cannot write to standard output: %s", strerror(errno));
    return CLTAPE_EXIT_BAD_INPUT;
}
