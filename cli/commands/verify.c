#include "cli/cli.h"

#include "format/trace/inspection.h"

static const GOptionEntry options[] = {
    CLTAPE_JSON_OPTION,
    {0},
};

static json_t *inspection_json(const char *trace, const struct cltape_inspection *inspection)
{
    bool is_damaged = inspection->is_damaged;
    const struct cltape_trace_facts *facts = &inspection->facts;
    const char *state = is_damaged ? "damaged" : facts->complete ? "whole" : "incomplete";
    return json_pack("{so ss sb so so so}", "trace", cltape_json_text(trace), "state", state,
                     "complete", facts->complete && !is_damaged, "calls",
                     cltape_json_count(facts->totals.calls), "offset",
                     is_damaged ? cltape_json_count(inspection->damage_offset) : json_null(),
                     "problem", cltape_json_text(is_damaged ? inspection->damage.message : NULL));
}

static void print_inspection(const char *trace, const struct cltape_inspection *inspection)
{
    uint64_t calls = inspection->facts.totals.calls;
    if (inspection->is_damaged)
        cltape_print("%s: damaged at offset %" PRIu64 "; %" PRIu64 " call%s can be salvaged\n",
                     trace, inspection->damage_offset, COUNTED(calls));
    else if (inspection->facts.complete)
        cltape_print("%s: whole, with %" PRIu64 " call%s\n", trace, COUNTED(calls));
    else
        cltape_print("%s: incomplete: it was cut short after %" PRIu64
                     " call%s, and is good up to there\n",
                     trace, COUNTED(calls));
}

static int verify(const char *trace, json_t *reports)
{
    struct cltape_error error;
    struct cltape_inspection inspection;
    if (!cltape_inspect(trace, g_get_num_processors(), &inspection, &error)) {
        json_array_append_new(reports,
                              json_pack("{so ss sb si sn so}", "trace", cltape_json_text(trace),
                                        "state", "unreadable", "complete", false, "calls", 0,
                                        "offset", "problem", cltape_json_text(error.message)));
        return cltape_refuse(&error);
    }
    json_array_append_new(reports, inspection_json(trace, &inspection));
    if (!cltape_wants_json)
        print_inspection(trace, &inspection);
    if (inspection.is_damaged)
        return cltape_refuse(&inspection.damage);
    return inspection.facts.complete ? CLTAPE_EXIT_OK : CLTAPE_EXIT_DIFFERENT;
}

static int run(char **traces)
{
    int status = CLTAPE_EXIT_OK;
    json_t *reports = json_array();
    for (char **trace = traces; *trace; trace++) {
        int own = verify(*trace, reports);
        status = MAX(status, own);
    }
    json_t *document = traces[1] ? reports : json_array_get(reports, 0);
    if (cltape_wants_json)
        cltape_print_json(json_incref(document));
    json_decref(reports);
    return status;
}

const struct cltape_command cltape_verify_command = {
    .name = "verify",
    .operands = "TRACE...",
    .summary = "Check every byte of a trace: status 0 if whole, 1 if cut short, 2 if damaged.",
    .examples = "  cltape verify bug.cltape\n"
                "  cltape verify traces/*.cltape --json\n",
    .operand_count = 1,
    .takes_more_operands = true,
    .options = options,
    .run = run,
};
