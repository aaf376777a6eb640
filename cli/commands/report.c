#include "analysis/pages/report.h"
#include "analysis/check/check.h"
#include "cli/check_report.h"
#include "cli/options.h"
#include "cli/replay_report.h"
#include "common/output.h"

static char *output, *target_text;

static const GOptionEntry options[] = {
    {"output", 'o', 0, G_OPTION_ARG_FILENAME, &output, "Write the page to FILE", "FILE"},
    {"on", 0, 0, G_OPTION_ARG_FILENAME, &target_text,
     "Replay on this driver or device, not on the one most like the recorded one", "TARGET"},
    CLTAPE_TIMEOUT_OPTION,
    CLTAPE_COMPARISON_OPTIONS,
    CLTAPE_IGNORE_OPTION,
    CLTAPE_CHECK_OPTION,
    CLTAPE_ADAPTATION_OPTIONS,
    CLTAPE_SOURCES_OPTION,
    CLTAPE_SANDBOX_OPTION,
    CLTAPE_QUIRK_OPTIONS,
    CLTAPE_JSON_OPTION,
    {0},
};

static int report(struct cltape_session *session, char **operands)
{
    if (!cltape_output_file_check(output, CLTAPE_FILE_PAGE, operands[0], &session->error))
        return CLTAPE_SESSION_FAILED;
    g_autoptr(cltape_device_list) device_list =
        cltape_device_list_open(target_text, false, &session->error);
    session->options.keeps_mismatch_data = true;
    g_autoptr(cltape_replay) replay =
        device_list ? cltape_session_replay(session, device_list) : NULL;
    if (!replay)
        return CLTAPE_SESSION_FAILED;
    const struct cltape_difference *first = cltape_findings_difference(&replay->findings);
    g_autoptr(cltape_check) check = first && !cltape_flags.wants_no_check
                                        ? cltape_check_difference(session, device_list, first)
                                        : NULL;
    g_autoptr(GString) page =
        cltape_report_create(session->rewritten ? session->rewritten : session->prescan, replay,
                             &(struct cltape_report_extras){.check = check}, &session->error);
    /* It shows the user's pictures and kernels, as the trace does. */
    if (!page || !cltape_output_file_write(output, CLTAPE_FILE_PAGE, 0, page, &session->error))
        return CLTAPE_SESSION_FAILED;
    if (cltape_wants_json) {
        json_t *document = cltape_replay_json(operands[0], replay);
        json_object_set_new(document, "file", cltape_json_text(output));
        json_object_set_new(document, "check", cltape_check_json(check));
        cltape_print_json(document);
    } else {
        cltape_print("wrote %s: ", output);
        cltape_verdict_print_name(replay->findings.verdict);
        cltape_print("%s\n", check && cltape_check_count_faults(check)
                                 ? ", and the program has a fault that can explain it"
                                 : "");
    }
    return CLTAPE_EXIT_OK;
}

static int run(char **operands)
{
    cltape_flags.wants_shipped_quirks = true; /* as for replay */
    cltape_flags.judges_recording = true;
    if (output)
        return cltape_session_run(report, operands);
    return CLTAPE_REFUSE("name the page to write, as in -o report.html");
}

const struct cltape_command cltape_report_command = {
    .name = "report",
    .operands = "TRACE [--on TARGET] -o FILE.html",
    .summary = "Replay a trace, and write one page about it to attach to a bug.",
    .examples = "  cltape report bug.cltape --on gpu -o bug.html\n",
    .operand_count = 1,
    .options = options,
    .run = run,
};
