#include "analysis/check/check.h"
#include "cli/check_report.h"
#include "cli/options.h"

static char *target_text, *call_text, *seconds_text;

static const GOptionEntry options[] = {
    {"on", 0, 0, G_OPTION_ARG_FILENAME, &target_text,
     "Compute the launches' inputs here, not on the device most like the recorded one", "TARGET"},
    {"call", 0, 0, G_OPTION_ARG_STRING, &call_text, "Check only this launch, and what feeds it",
     "N"},
    {"effort", 0, 0, G_OPTION_ARG_STRING, &seconds_text,
     "Spend about this long on further launches and work-groups (default: 40)", "SECONDS"},
    CLTAPE_TIMEOUT_OPTION,
    CLTAPE_ADAPTATION_OPTIONS,
    CLTAPE_SOURCES_OPTION,
    CLTAPE_SANDBOX_OPTION,
    CLTAPE_QUIRK_OPTIONS,
    CLTAPE_JSON_OPTION,
    {0},
};

static int status_of(const struct cltape_check *check)
{
    if (cltape_check_count_faults(check))
        return CLTAPE_EXIT_DIFFERENT;
    return check->coverage->len && !cltape_check_count_interpreted(check) ? CLTAPE_EXIT_UNSUPPORTED
                                                                          : CLTAPE_EXIT_OK;
}

static void print_words(const char *trace, const struct cltape_check *check)
{
    cltape_check_print_faults(check);
    cltape_check_print_unchecked(check);
    cltape_check_print_coverage(check);
    if (status_of(check) == CLTAPE_EXIT_DIFFERENT)
        cltape_print("%s: the program has %u fault%s\n", trace,
                     COUNTED(cltape_check_count_faults(check)));
    else
        cltape_print("%s: %s\n", trace,
                     status_of(check) == CLTAPE_EXIT_OK
                         ? "no fault found"
                         : "the calls show no fault, but no kernel could be checked");
}

static bool parse_flags(struct cltape_session *session, guint64 *call, double *seconds)
{
    if (call_text &&
        !g_ascii_string_to_unsigned(call_text, 10, 1, MAX(session->prescan->calls, 1), call, NULL))
        return CLTAPE_FAIL(&session->error,
                           "--call needs a number from 1 to %" PRIu64 ", not '%s'; cltape query "
                           "TRACE \"SELECT * FROM launches\" lists the launches",
                           session->prescan->calls, call_text);
    if (call_text && seconds_text)
        return CLTAPE_FAIL(&session->error,
                           "--effort is for a whole trace; leave it or --call out");
    return !seconds_text || cltape_parse_positive(seconds_text, "--effort", "a number of seconds",
                                                  seconds, &session->error);
}

static int check_trace(struct cltape_session *session, char **operands)
{
    guint64 call = 0;
    double seconds = CLTAPE_CHECK_SECONDS;
    if (!parse_flags(session, &call, &seconds))
        return CLTAPE_SESSION_FAILED;
    g_autoptr(cltape_device_list) device_list =
        cltape_device_list_open(target_text, false, &session->error);
    if (!device_list)
        return CLTAPE_SESSION_FAILED;
    g_autoptr(cltape_check) check = call ? cltape_check_launch(session, device_list, call)
                                         : cltape_check_trace(session, device_list, seconds);
    if (!check)
        return CLTAPE_SESSION_FAILED;
    if (cltape_wants_json)
        cltape_print_json(cltape_check_json(check));
    else
        print_words(operands[0], check);
    return status_of(check);
}

static int run(char **operands)
{
    /* A driver's known faults must not be taken for the program's. */
    cltape_flags.wants_shipped_quirks = true;
    return cltape_session_run(check_trace, operands);
}

const struct cltape_command cltape_check_command = {
    .name = "check",
    .operands = "TRACE",
    .summary = "List the program's own faults, such as races and writes out of bounds.",
    .examples = "  cltape check app.cltape\n"
                "  cltape check app.cltape --on pocl.icd --json\n"
                "  cltape check app.cltape --call 412\n",
    .operand_count = 1,
    .options = options,
    .run = run,
};
