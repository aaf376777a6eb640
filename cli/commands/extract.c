#include "analysis/faults/extract.h"
#include "analysis/reports/dump.h"
#include "cli/options.h"

static char *call_text, *range_text, *output, *target_text;

static const GOptionEntry options[] = {
    {"call", 0, 0, G_OPTION_ARG_STRING, &call_text, "The launch's number", "N"},
    {"calls", 0, 0, G_OPTION_ARG_FILENAME, &range_text, "A range of calls instead: A-B, A or A-",
     "RANGE"},
    {"output", 'o', 0, G_OPTION_ARG_FILENAME, &output, "Write the new trace to FILE", "FILE"},
    {"on", 0, 0, G_OPTION_ARG_FILENAME, &target_text,
     "Compute its inputs and results here, not on the device most like the recorded one", "TARGET"},
    CLTAPE_SESSION_OPTIONS,
    {0},
};

static json_t *range_json(const struct cltape_extraction *result)
{
    return range_text && result->is_written
               ? json_pack("{so so so}", "first", cltape_json_count(result->first), "last",
                           cltape_json_count(result->last), "begins_at",
                           cltape_json_count(result->launch))
               : json_null();
}

static void report(const struct cltape_extraction *result)
{
    if (cltape_wants_json)
        cltape_print_json(json_pack(
            "{so so so so sb so}", "file", cltape_json_text(result->is_written ? output : NULL),
            "calls", cltape_json_count(result->calls), "launch",
            result->is_written && call_text ? cltape_json_count(result->launch) : json_null(),
            "range", range_json(result), "has_results", result->has_results, "reason",
            cltape_json_text(result->reason)));
    else if (result->is_written && range_text)
        cltape_print("wrote %s: %" PRIu64 " calls; calls %" PRIu64 " to %" PRIu64
                     " begin at its call %" PRIu64 "\n",
                     output, result->calls, result->first, result->last, result->launch);
    else if (result->is_written)
        cltape_print("wrote %s: %" PRIu64 " calls, of which the launch is call %" PRIu64 "\n",
                     output, result->calls, result->launch);
    if (result->reason)
        cltape_say("%s: %s; --on names another target",
                   result->is_written ? "warning: it holds no results to compare with"
                   : range_text       ? "cannot compute the range's inputs"
                                      : "cannot compute the launch's inputs",
                   result->reason);
}

static int extract(struct cltape_session *session, G_GNUC_UNUSED char **operands)
{
    guint64 call = 0;
    struct cltape_call_range range = {0};
    if (!call_text == !range_text || !output ||
        (call_text && !g_ascii_string_to_unsigned(call_text, 10, 1, G_MAXUINT64, &call, NULL))) {
        cltape_error_set(&session->error,
                         "name either a launch or a range, and the file to write, as "
                         "in --call 412 -o launch.cltape or --calls 400-900 -o part.cltape");
        return CLTAPE_SESSION_FAILED;
    }
    if (range_text && !cltape_call_range_parse(range_text, &range, &session->error))
        return CLTAPE_SESSION_FAILED;
    g_autoptr(cltape_device_list) device_list =
        cltape_device_list_open(target_text, false, &session->error);
    struct cltape_extraction result = {0};
    bool is_done =
        device_list && (call ? cltape_extract(session, device_list, call, output, &result)
                             : cltape_extract_range(session, device_list, range.first, range.last,
                                                    output, &result));
    if (is_done)
        report(&result);
    g_free(result.reason);
    return !is_done            ? CLTAPE_SESSION_FAILED
           : result.is_written ? CLTAPE_EXIT_OK
                               : CLTAPE_EXIT_DIFFERENT;
}

static int run(char **operands)
{
    return cltape_session_run(extract, operands);
}

const struct cltape_command cltape_extract_command = {
    .name = "extract",
    .operands = "TRACE --call N | --calls A-B -o FILE",
    .summary =
        "Cut one launch or a range of calls out of a trace, with its inputs and its results.",
    .examples = "  cltape query app.cltape \"SELECT * FROM launches\"\n"
                "  cltape extract app.cltape --call 412 -o blur.cltape\n"
                "  cltape extract app.cltape --calls 90000- -o end.cltape\n",
    .operand_count = 1,
    .options = options,
    .run = run,
};
