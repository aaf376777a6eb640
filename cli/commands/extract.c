#include "analysis/faults/extract.h"
#include "cli/options.h"

static char *call_text, *output, *target_text;

static const GOptionEntry options[] = {
    {"call", 0, 0, G_OPTION_ARG_STRING, &call_text, "The launch's number", "N"},
    {"output", 'o', 0, G_OPTION_ARG_FILENAME, &output, "Write the new trace to FILE", "FILE"},
    {"on", 0, 0, G_OPTION_ARG_FILENAME, &target_text,
     "Compute its inputs and results here, not on the device most like the recorded one", "TARGET"},
    CLTAPE_SESSION_OPTIONS,
    {0},
};

static void report(const struct cltape_extraction *result)
{
    if (cltape_wants_json)
        cltape_print_json(json_pack(
            "{so so so sb so}", "file", cltape_json_text(result->is_written ? output : NULL),
            "calls", cltape_json_count(result->calls), "launch",
            result->is_written ? cltape_json_count(result->launch) : json_null(), "has_results",
            result->has_results, "reason", cltape_json_text(result->reason)));
    else if (result->is_written)
        cltape_print("wrote %s: %" PRIu64 " calls, of which the launch is call %" PRIu64 "\n",
                     output, result->calls, result->launch);
    if (result->reason)
        cltape_say("%s: %s; --on names another target",
                   result->is_written ? "warning: it holds no results to compare with"
                                      : "cannot compute the launch's inputs",
                   result->reason);
}

static int extract(struct cltape_session *session, G_GNUC_UNUSED char **operands)
{
    guint64 call;
    if (!call_text || !output ||
        !g_ascii_string_to_unsigned(call_text, 10, 1, G_MAXUINT64, &call, NULL)) {
        cltape_error_set(&session->error,
                         "name the launch by its number, and the file to write, as "
                         "in --call 412 -o launch.cltape");
        return CLTAPE_SESSION_FAILED;
    }
    g_autoptr(cltape_device_list) device_list =
        cltape_device_list_open(target_text, false, &session->error);
    struct cltape_extraction result = {0};
    bool is_done = device_list && cltape_extract(session, device_list, call, output, &result);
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
    .operands = "TRACE --call N -o FILE",
    .summary = "Cut one launch out of a trace, with its inputs and its results.",
    .examples = "  cltape query app.cltape \"SELECT * FROM launches\"\n"
                "  cltape extract app.cltape --call 412 -o blur.cltape\n",
    .operand_count = 1,
    .options = options,
    .run = run,
};
