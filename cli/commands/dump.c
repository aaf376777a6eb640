#include "cli/cli.h"

#include "analysis/reports/dump.h"
#include "analysis/text/text.h"

static char *range_text;

static const GOptionEntry options[] = {
    {"calls", 0, 0, G_OPTION_ARG_FILENAME, &range_text, "Only these calls: A-B, A or A-", "RANGE"},
    CLTAPE_JSON_OPTION,
    {0},
};

/* The lines are already safe for a terminal. */
static void print_calls(struct cltape_dump *dump, struct cltape_error *error)
{
    const char *before = "", *between = cltape_wants_json ? ",\n" : "\n";
    fputs(cltape_wants_json ? "[\n" : "", stdout);
    for (const char *line; !ferror(stdout) && (line = cltape_dump_next(dump, error));) {
        fputs(before, stdout);
        fputs(line, stdout);
        before = between;
    }
    fputs(*before ? "\n" : "", stdout);
}

static int run(char **operands)
{
    struct cltape_error error;
    struct cltape_call_range range;
    if (!cltape_call_range_parse(range_text ? range_text : "1-", &range, &error))
        return cltape_refuse(&error);
    enum cltape_notation notation =
        cltape_wants_json ? CLTAPE_NOTATION_JSON : CLTAPE_NOTATION_PLAIN;
    struct cltape_dump *dump = cltape_dump_open(operands[0], range, notation, &error);
    if (!dump)
        return cltape_refuse(&error);
    print_calls(dump, &error);
    bool is_complete = cltape_dump_is_complete(dump);
    if (!cltape_dump_close(dump))
        return cltape_refuse(&error);
    fputs(cltape_wants_json ? "]\n" : "", stdout);
    if (!is_complete)
        cltape_say("warning: " CLTAPE_CUT_SHORT, operands[0]);
    return CLTAPE_EXIT_OK;
}

const struct cltape_command cltape_dump_command = {
    .name = "dump",
    .operands = "TRACE",
    .summary = "Print a trace's calls, one a line.",
    .examples = "  cltape dump app.cltape | less\n"
                "  cltape dump app.cltape --calls 400-420\n",
    .operand_count = 1,
    .options = options,
    .run = run,
};
