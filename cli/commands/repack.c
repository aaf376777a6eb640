#include "cli/cli.h"

#include "analysis/text/text.h"
#include "analysis/traces/repack.h"

static char *output;
static gboolean adds_facts;

static const GOptionEntry options[] = {
    {"output", 'o', 0, G_OPTION_ARG_FILENAME, &output,
     "Write the result to FILE (default: in place of TRACE)", "FILE"},
    {"facts", 0, 0, G_OPTION_ARG_NONE, &adds_facts,
     "Store what clang shows about the kernels, so that replays need no clang", NULL},
    CLTAPE_JSON_OPTION,
    {0},
};

static void warn(const char *trace, const struct cltape_repacking *result)
{
    const struct cltape_inspection *original = &result->original;
    if (original->is_damaged)
        cltape_say("warning: %s was damaged at offset %" PRIu64 "; %s", trace,
                   original->damage_offset,
                   original->facts.complete
                       ? "all its calls were salvaged"
                       : "the calls before that were salvaged, as a trace that is cut short");
    else if (!original->facts.complete && result->is_being_recorded)
        cltape_say("warning: %s is still being recorded, so the copy has only its calls so far",
                   trace);
    else if (!original->facts.complete)
        cltape_say("warning: " CLTAPE_CUT_SHORT, trace);
    if (result->kept)
        cltape_say("the damaged file is kept as %s", result->kept);
    const GPtrArray *lacking = result->coverage.lacking;
    for (guint i = 0; lacking && i < lacking->len; i++)
        cltape_say("warning: %s", (const char *)lacking->pdata[i]);
}

static int run(char **operands)
{
    const char *path = output ? output : operands[0];
    struct cltape_error error;
    struct cltape_repacking result;
    const struct cltape_replay_options inspection = {0};
    struct cltape_repack_options how = {.inspection = adds_facts ? &inspection : NULL};
    bool is_done = cltape_repack(operands[0], path, how, &result, &error);
    g_autoptr(GPtrArray) lacking = result.coverage.lacking;
    g_autofree char *kept = result.kept;
    if (!is_done)
        return cltape_refuse(&error);
    const struct cltape_trace_facts *facts = &result.original.facts;
    g_autofree char *before = cltape_size_text(facts->file_size);
    g_autofree char *after = cltape_size_text(result.written.size);
    if (cltape_wants_json)
        cltape_print_json(json_pack(
            "{so so so so sb sb so so*}", "file", cltape_json_text(path), "file_size",
            cltape_json_count(result.written.size), "size_before",
            cltape_json_count(facts->file_size), "calls",
            cltape_json_count(result.written.totals.calls), "complete", facts->complete, "salvaged",
            result.original.is_damaged, "damaged_original", cltape_json_text(kept), "facts",
            lacking ? json_pack("{sI so}", "programs", (json_int_t)result.coverage.programs,
                                "lacking", cltape_json_texts(lacking))
                    : NULL));
    else
        cltape_say("wrote %s (%s, was %s; %" PRIu64 " calls)", path, after, before,
                   result.written.totals.calls);
    if (adds_facts && !cltape_wants_json)
        cltape_say("it stores the facts of %u program%s", COUNTED(result.coverage.programs));
    warn(operands[0], &result);
    return lacking && lacking->len ? CLTAPE_EXIT_DIFFERENT : CLTAPE_EXIT_OK;
}

const struct cltape_command cltape_repack_command = {
    .name = "repack",
    .operands = "TRACE [-o FILE]",
    .summary = "Make a trace as small as it gets, salvage a damaged one, or add facts to it.",
    .examples = "  cltape repack bug.cltape -o small.cltape\n"
                "  cltape repack test.cltape --facts\n"
                "  cltape repack damaged.cltape -o salvaged.cltape\n",
    .operand_count = 1,
    .options = options,
    .run = run,
};
