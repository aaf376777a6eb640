#include "analysis/suite/runner.h"

#include "analysis/results/results.h"
#include "analysis/suite/symptoms.h"
#include "replayer/plan/device_map.h"
#include "replayer/sandbox/self_test.h"

#include <signal.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

static struct cltape_device *choose_device(const struct cltape_prescan *prescan,
                                           const struct cltape_suite *suite,
                                           const struct cltape_opened_target *opened)
{
    struct cltape_error ignored;
    g_autoptr(cltape_device_map) cast =
        prescan ? cltape_device_map_create(prescan, &suite->options) : NULL;
    return cast && cltape_device_map_choose(cast, opened->device_list, &ignored)
               ? cltape_device_map_plan(cast).pairings->device
               : NULL;
}

static void put_text(char *room, size_t size, char *text)
{
    g_strlcpy(room, text, size);
    g_free(text);
}

static char *list_notes(const struct cltape_remarks *notes)
{
    GString *list = g_string_new(NULL);
    for (uint32_t i = 0; i < notes->count; i++) {
        g_autofree char *line = cltape_remark_describe(&notes->lines[i]);
        g_string_append_printf(list, "%s\n", line);
    }
    return g_string_free(list, false);
}

static bool report(const struct cltape_suite *suite, const struct cltape_run *run,
                   struct cltape_parcel *parcel, struct cltape_error *error)
{
    const struct cltape_findings *findings = &run->replay->findings;
    parcel->verdict = findings->verdict;
    parcel->had_device = cltape_findings_had_device(findings);
    put_text(parcel->symptoms, sizeof parcel->symptoms, cltape_symptoms_list(run->replay));
    put_text(parcel->left_out, sizeof parcel->left_out, cltape_left_out_list(run->replay));
    put_text(parcel->notes, sizeof parcel->notes, list_notes(&findings->notes));
    if (findings->verdict != CLTAPE_VERDICT_MATCH)
        put_text(parcel->message, sizeof parcel->message, cltape_findings_explain(findings));
    else if (parcel->symptoms[0])
        g_strlcpy(parcel->message,
                  run->replay->is_complete ? "nothing that its kernels wrote was compared"
                                           : "the trace is incomplete",
                  sizeof parcel->message);
    g_strlcpy(parcel->report, run->report, sizeof parcel->report);
    if (!suite->database)
        return true;
    g_autoptr(cltape_results) results = cltape_results_open(suite->database, error);
    return results && (parcel->run = cltape_results_add(results, run, error));
}

/* A process runs only one case. */
static struct cltape_parcel *own_parcel;

static void leave_progress(const char *text)
{
    g_strlcpy(own_parcel->progress, text, sizeof own_parcel->progress);
}

static bool replay(const struct cltape_suite *suite, const struct cltape_opened_target *opened,
                   struct cltape_prescan *prescan, const char *tolerance,
                   struct cltape_parcel *parcel, struct cltape_error *error)
{
    struct cltape_replay_options options = suite->options;
    options.show_progress = leave_progress;
    options.keeps_results = suite->database;
    if (tolerance) {
        options.tolerance = (struct cltape_tolerance){.untyped = options.tolerance.untyped};
        cltape_tolerance_parse(tolerance, &options.tolerance, error);
    }
    g_autoptr(cltape_replay) result =
        cltape_replay_run(prescan, opened->device_list, &options, error);
    alarm(0);
    g_autofree char *json = result ? suite->describe(prescan->path, result) : NULL;
    return result &&
           report(suite, &(struct cltape_run){prescan->path, opened->target->text, result, json},
                  parcel, error);
}

/* A device that has no compiler, and still replays a trace from binaries, cannot be tried. */
static bool runs_no_kernel(const struct cltape_suite *suite,
                           const struct cltape_opened_target *opened, struct cltape_device *device,
                           enum cltape_verdict verdict)
{
    struct cltape_confinement confinement = {.target = opened->target,
                                             .pairings = &(struct cltape_pairing){.device = device},
                                             .pairing_count = 1,
                                             .is_unconfined = suite->options.is_unconfined};
    return (verdict == CLTAPE_VERDICT_UNSUPPORTED ||
            cltape_info_number(&device->device_info, CL_DEVICE_COMPILER_AVAILABLE)) &&
           !cltape_self_test_passes(&confinement, suite->options.timeout);
}

/* An entry without a symptom takes most failures of its kind. So that it does not hide a device on
 * which everything fails, the device must then run a trivial kernel. */
static enum cltape_case_outcome judge(const struct cltape_suite *suite,
                                      const struct cltape_opened_target *opened,
                                      struct cltape_device *device,
                                      const struct cltape_expectation *expectation,
                                      struct cltape_parcel *parcel)
{
    enum cltape_case_outcome outcome =
        cltape_expectation_judge(expectation, parcel->verdict, parcel->symptoms);
    bool is_excused = outcome != CLTAPE_CASE_PASS && !cltape_case_outcome_is_bad(outcome);
    if (!is_excused || expectation->symptoms || !device ||
        !runs_no_kernel(suite, opened, device, parcel->verdict))
        return outcome;
    g_strlcat(
        parcel->message,
        "; even a trivial kernel fails on this device, which only an entry with a symptom covers",
        sizeof parcel->message);
    return CLTAPE_CASE_FAIL;
}

void cltape_case_run(const struct cltape_suite *suite, const struct cltape_case *item,
                     struct cltape_parcel *parcel)
{
    signal(SIGALRM, SIG_DFL);
    alarm(suite->time_limit);
    own_parcel = parcel;
    struct cltape_error error;
    const struct cltape_opened_target *opened = cltape_suite_target(suite, item);
    g_autofree char *path = g_build_filename(suite->folder, item->trace, NULL);
    g_autoptr(cltape_prescan) prescan = cltape_prescan_create(path, &error);
    struct cltape_device *device = choose_device(prescan, suite, opened);
    g_autofree char *title =
        device ? cltape_device_title(&device->device_info, &device->platform_info) : NULL;
    g_strlcpy(parcel->device, title ? title : "", sizeof parcel->device);

    struct cltape_expectation expectation =
        cltape_expectations_find(suite->expectations, item, device);
    if (expectation.expected == CLTAPE_EXPECT_SKIP) {
        parcel->outcome = CLTAPE_CASE_SKIP;
    } else if (prescan && replay(suite, opened, prescan, expectation.tolerance, parcel, &error)) {
        parcel->outcome = parcel->had_device ? judge(suite, opened, device, &expectation, parcel)
                                             : CLTAPE_CASE_NO_DEVICE;
    } else {
        g_strlcpy(parcel->message, error.message, sizeof parcel->message);
        parcel->outcome = CLTAPE_CASE_ERROR;
    }
}

void cltape_case_conclude(const struct cltape_suite *suite, struct cltape_case *item,
                          const struct cltape_parcel *parcel, int status)
{
    item->outcome = parcel->outcome;
    item->run = parcel->run;
    cltape_case_set(&item->device, parcel->device);
    cltape_case_set(&item->message, parcel->message);
    cltape_case_set(&item->symptoms, parcel->symptoms);
    cltape_case_set(&item->left_out, parcel->left_out);
    cltape_case_set(&item->notes, parcel->notes);
    cltape_case_set(&item->report, parcel->report);
    cltape_case_set(&item->verdict, parcel->verdict ? cltape_verdict_name(parcel->verdict) : NULL);
    struct cltape_expectation expectation =
        cltape_expectations_find(suite->expectations, item, cltape_suite_device(suite, item));
    cltape_case_set(&item->reason, expectation.reason);
    if (item->outcome)
        return;
    g_free(item->message);
    if (WIFSIGNALED(status) && WTERMSIG(status) == SIGALRM) {
        cltape_case_set(&item->symptoms, CLTAPE_SYMPTOM_TIME_LIMIT);
        item->outcome = cltape_expectation_judge(&expectation, CLTAPE_VERDICT_HANG, item->symptoms);
        cltape_case_set(&item->verdict, cltape_verdict_name(CLTAPE_VERDICT_HANG));
        item->message =
            g_strdup_printf("it did not end within %u s; if it is only slow, raise --time-limit",
                            suite->time_limit);
        return;
    }
    struct cltape_worker_exit ending = {
        WIFSIGNALED(status) ? CLTAPE_WORKER_SIGNALLED : CLTAPE_WORKER_EXITED,
        WIFSIGNALED(status) ? WTERMSIG(status) : WEXITSTATUS(status)};
    item->outcome = CLTAPE_CASE_ERROR;
    item->message = g_strconcat("cltape itself ", cltape_worker_exit_label(ending).text,
                                "; it may have run out of memory", NULL);
}
