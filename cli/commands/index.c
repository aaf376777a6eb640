#include "cli/cli.h"

#include "analysis/index/indexer.h"
#include "analysis/text/text.h"

static char *output;

static const GOptionEntry options[] = {
    {"output", 'o', 0, G_OPTION_ARG_FILENAME, &output, "Write the index to FILE", "FILE"},
    CLTAPE_JSON_OPTION,
    {0},
};

static int run(char **operands)
{
    if (!output || !*output)
        return CLTAPE_REFUSE("the output is missing; usage: cltape index TRACE -o FILE");
    struct cltape_error error;
    struct cltape_index_export export;
    if (!cltape_index_export(operands[0], output, &export, &error))
        return cltape_refuse(&error);
    if (!export.is_complete)
        cltape_say("warning: " CLTAPE_CUT_SHORT, operands[0]);
    g_autofree char *size = cltape_size_text(export.file_size);
    if (cltape_wants_json)
        cltape_print_json(json_pack("{so sI sI}", "file", cltape_json_text(output), "file_size",
                                    (json_int_t) export.file_size, "calls",
                                    (json_int_t) export.calls));
    else
        cltape_say("wrote %s (%s, %" PRIu64 " calls)", output, size, export.calls);
    return CLTAPE_EXIT_OK;
}

const struct cltape_command cltape_index_command = {
    .name = "index",
    .operands = "TRACE -o FILE",
    .summary = "Write a trace's index as an ordinary SQLite file.",
    .examples = "  cltape index app.cltape -o app.db && sqlite3 app.db\n",
    .operand_count = 1,
    .options = options,
    .run = run,
};
