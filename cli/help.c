/* Makes the overview, the man page and the suggestions for mistyped words. */
#include "cli/cli.h"

#include <string.h>

enum {
    LONGEST_WORD = 32
};

void cltape_usage_print(FILE *stream)
{
    fputs("Usage: cltape COMMAND [OPTION...]\n\nRecord and replay OpenCL programs.\n\n", stream);
    for (const struct cltape_command *const *command = cltape_commands; *command; command++)
        fprintf(stream, "  %-9s %s\n", (*command)->name, (*command)->summary);
    fputs("\n'cltape COMMAND --help' gives a command's options and examples, and 'cltape "
          "--version' the version.\n",
          stream);
}

/* Counts the letters that must be added, dropped, changed or swapped to turn one word into the
 * other. */
static size_t distance(const char *a, const char *b)
{
    size_t rows = MIN(strlen(a), LONGEST_WORD), columns = MIN(strlen(b), LONGEST_WORD);
    size_t steps[LONGEST_WORD + 1][LONGEST_WORD + 1];
    for (size_t i = 0; i <= rows; i++)
        for (size_t j = 0; j <= columns; j++) {
            size_t *here = &steps[i][j];
            *here = i && j ? MIN(steps[i - 1][j], steps[i][j - 1]) + 1 : i + j;
            if (i && j)
                *here = MIN(*here, steps[i - 1][j - 1] + (a[i - 1] != b[j - 1]));
            if (i > 1 && j > 1 && a[i - 1] == b[j - 2] && a[i - 2] == b[j - 1])
                *here = MIN(*here, steps[i - 2][j - 2] + 1);
        }
    return steps[rows][columns];
}

struct suggestion {
    char *typed;
    const char *nearest;
    size_t distance;
};

static struct suggestion guess_for(const char *typed)
{
    typed += strspn(typed, "-");
    char *word = g_ascii_strdown(typed, (gssize)strcspn(typed, "="));
    return (struct suggestion){word, NULL, strlen(word) / 3 + 2};
}

/* An abbreviation of a word counts as one typing error. */
static void consider(struct suggestion *guess, const char *word)
{
    size_t steps = distance(guess->typed, word);
    if (strlen(guess->typed) > 2 && g_str_has_prefix(word, guess->typed))
        steps = MIN(steps, 1);
    if (steps < guess->distance && steps < strlen(word)) {
        guess->nearest = word;
        guess->distance = steps;
    }
}

const char *cltape_nearest_command(const char *typed)
{
    struct suggestion guess = guess_for(typed);
    for (const struct cltape_command *const *command = cltape_commands; *command; command++)
        consider(&guess, (*command)->name);
    consider(&guess, "help");
    consider(&guess, "version");
    g_free(guess.typed);
    return g_strcmp0(guess.nearest, "version") == 0 ? "--version" : guess.nearest;
}

const char *cltape_nearest_option(const struct cltape_command *command, const char *typed)
{
    struct suggestion guess = guess_for(typed);
    for (const GOptionEntry *option = command->options; option->long_name; option++)
        if (!(option->flags & G_OPTION_FLAG_HIDDEN))
            consider(&guess, option->long_name);
    consider(&guess, "help");
    g_free(guess.typed);
    return guess.nearest;
}

static void put_roff(const char *before, const char *text, const char *after)
{
    g_autoptr(GString) escaped = g_string_new(text);
    g_string_replace(escaped, "\\", "\\e", 0);
    g_string_replace(escaped, "-", "\\-", 0);
    g_string_replace(escaped, "'", "\\(aq", 0);
    printf("%s%s%s", before, escaped->str, after);
}

static void put_command(const struct cltape_command *command)
{
    put_roff(".SS cltape ", command->name, " ");
    put_roff("", command->operands, "\n");
    put_roff("", command->summary, "\n");
    for (const GOptionEntry *option = command->options; option->long_name; option++) {
        if (option->flags & G_OPTION_FLAG_HIDDEN)
            continue;
        fputs(".TP\n", stdout);
        if (option->short_name)
            printf("\\fB\\-%c\\fR, ", option->short_name);
        put_roff("\\fB\\-\\-", option->long_name, "\\fR");
        bool is_optional = option->flags & G_OPTION_FLAG_OPTIONAL_ARG;
        put_roff(is_optional ? "[=\\fI" : " \\fI",
                 option->arg_description ? option->arg_description : "",
                 is_optional ? "\\fR]\n" : "\\fR\n");
        put_roff("\\&", option->description, ".\n");
    }
    put_roff(".PP\n.EX\n", command->examples, ".EE\n");
}

void cltape_man_page_print(void)
{
    fputs(".TH CLTAPE 1 \"\" \"cltape " CLTAPE_VERSION "\"\n"
          ".SH NAME\ncltape \\- record and replay OpenCL programs\n"
          ".SH SYNOPSIS\n.B cltape\n.I COMMAND\n.RI [ OPTION ...]\n"
          ".SH DESCRIPTION\n"
          "cltape writes every call and buffer of an unmodified program into one compressed trace, "
          "runs that\n"
          "trace again without the program, and says whether each result came out the same.\n"
          ".PP\nA\n.I TARGET\nsays where to replay. It has parts between commas: a driver (an .icd "
          "file, a folder of them, a\n"
          "library or an install prefix), settings for it (NAME=VALUE), and a device (gpu, cpu, a "
          "number from\n"
          "cltape devices, or part of a name).\n"
          ".SH COMMANDS\n",
          stdout);
    for (const struct cltape_command *const *command = cltape_commands; *command; command++)
        put_command(*command);
    fputs(
        ".SH EXIT STATUS\n"
        ".TP\n0\nIt matches, or the job is done.\n"
        ".TP\n1\nIt differs, varies, crashes or hangs; or the job failed.\n"
        ".TP\n2\nBad usage, or an unreadable trace.\n"
        ".TP\n125\nThe target cannot run the trace.\n"
        ".PP\nrecord exits with the program's own status, or 128+N for signal N.\n"
        ".SH ENVIRONMENT\n"
        ".TP\n.B CLTAPE_SANDBOX_READ, CLTAPE_SANDBOX_WRITE\nFurther paths, between colons, that a "
        "replay may read or write.\n"
        ".TP\n.B NO_COLOR\nTurns colour off.\n"
        ".TP\n.B OCL_ICD_VENDORS\nThe drivers of a target that names none.\n"
        ".TP\n.B TMPDIR\nWhere scratch folders go.\n"
        ".SH FILES\n"
        ".TP\n.I ~/.cache/cltape\nIndexes and compiled kernels, which can be deleted at any time.\n"
        ".SH SEE ALSO\nThe manual, in share/doc/cltape of the prefix that cltape is installed "
        "in.\n",
        stdout);
}
