#include "cli/cli.h"

#include "analysis/text/text.h"
#include "analysis/traces/repack.h"

#include <inttypes.h>

static char *output;
static gboolean wants_json;

static const GOptionEntry options[] = {
    {"output", 'o', 0, G_OPTION_ARG_FILENAME, &output,
     "Write the result to FILE (default: in place of TRACE)", "FILE"},
    {"json", 0, 0, G_OPTION_ARG_NONE, &wants_json, "Print one JSON document", NULL},
    {0},
};

static int run(char **operands)
{
    const char *path = output ? output : operands[0];
    struct cltape_error error;
    struct cltape_repacking result;
    if (!cltape_repack(operands[0], path, &result, &error))
        return cltape_refuse(&error);
    g_autofree char *before = cltape_size_text(result.size_before);
    g_autofree char *after = cltape_size_text(result.written.size);
    if (wants_json)
        cltape_print_json(json_pack("{so so so so sb}", "file", cltape_json_text(path), "file_size",
                                    cltape_json_count(result.written.size), "size_before",
                                    cltape_json_count(result.size_before), "calls",
                                    cltape_json_count(result.written.totals.calls), "complete",
                                    result.is_complete));
    else
        cltape_say("wrote %s (%s, was %s; %" PRIu64 " calls)", path, after, before,
                   result.written.totals.calls);
    if (!result.is_complete)
        cltape_say("warning: " CLTAPE_CUT_SHORT, operands[0]);
    return CLTAPE_EXIT_OK;
}

const struct cltape_command cltape_repack_command = {
    .name = "repack",
    .operands = "TRACE [-o FILE]",
    .summary = "Make a trace as small as it gets, for sending. Slow, and loses nothing.",
    .examples = "  cltape repack bug.cltape -o small.cltape\n",
    .least_operands = 1,
    .most_operands = 1,
    .options = options,
    .run = run,
};
