#include "replayer/run/run.h"

#include "replayer/adapt/adapter.h"
#include "replayer/observers/observers.h"
#include "replayer/sandbox/kernel_cache.h"
#include "replayer/sandbox/self_test.h"

#include <inttypes.h>
#include <stdlib.h>
#include <unistd.h>

/* What the worker leaves for the parent. */
struct shared {
    struct cltape_findings findings;
    struct cltape_fill_result fills;
    struct cltape_error trouble; /* with the trace or the system, and no fault of the driver's */
    struct cltape_call_result results[];
};

static struct cltape_confinement confinement_of(const struct cltape_job *job)
{
    const struct cltape_playback *playback = &job->playback;
    return (struct cltape_confinement){
        .target = job->target,
        .fallback = playback->plan.fallback ? playback->plan.options->fallback->target : NULL,
        .pairings = playback->plan.pairings,
        .pairing_count = playback->plan.pairing_count + (playback->plan.fallback != NULL),
        .traces = {job->trace, playback->plan.options->programs_from},
        .is_unconfined = playback->plan.options->is_unconfined,
        .build_options = playback->plan.options->build_options,
        .rules = playback->plan.options->rules,
    };
}

/* GLib would end the worker with a signal, which the driver would be blamed for. */
static void run_out_of_memory(G_GNUC_UNUSED const char *domain, G_GNUC_UNUSED GLogLevelFlags level,
                              const char *message, void *context)
{
    struct cltape_findings *findings = context;
    fprintf(stderr, "%s\n", message);
    if (findings->verdict == CLTAPE_VERDICT_NONE)
        cltape_findings_refuse(findings, "the replay needs more memory than there is");
    _exit(EXIT_FAILURE);
}

static bool open_input_logs(struct cltape_playback *playback, struct cltape_error *error)
{
    for (size_t i = 0; i < CLTAPE_INPUT_LOG_COUNT; i++) {
        int reader = playback->task.descriptors[i];
        if (reader && !(playback->input_logs[i] = cltape_log_open(reader, error)))
            return false;
    }
    return true;
}

static void work(struct cltape_worker *worker, void *context)
{
    struct cltape_job *job = context;
    struct cltape_playback *playback = &job->playback;
    struct shared *shared = cltape_worker_shared(worker);
    /* A further attempt would only print the same again. */
    if (playback->plan.options->is_quiet || job->purpose)
        cltape_worker_silence(worker);
    playback->adapter = &cltape_adaptation;
    playback->worker = worker;
    playback->findings = &shared->findings;
    playback->fill_result = &shared->fills;
    playback->observer = cltape_observer_get(playback->task.observer);
    playback->log = job->log->writer;
    playback->results = job->results ? shared->results : NULL;
    g_log_set_handler("GLib", G_LOG_LEVEL_ERROR | G_LOG_FLAG_FATAL, run_out_of_memory,
                      playback->findings);
    playback->reader = cltape_reader_open(job->trace, &shared->trouble);
    if (!playback->reader || !open_input_logs(playback, &shared->trouble))
        return;

    struct cltape_confinement confinement = confinement_of(job);
    confinement.worker = worker;
    confinement.descriptors[0] = fileno(cltape_reader_container(playback->reader)->file);
    confinement.descriptors[1] = playback->task.descriptors[CLTAPE_INPUT_PEER_SOCKET];
    if (!cltape_sandbox_enter(&confinement, &shared->trouble))
        return;

    struct cltape_error error;
    if (cltape_pairings_open(worker, playback->plan.pairings, confinement.pairing_count,
                             &playback->driver, &error))
        cltape_playback_run(playback, &shared->trouble);
    else
        cltape_findings_refuse(playback->findings, error.message);
}

static const char *newest_pending_launch(const struct cltape_findings *findings)
{
    if (findings->current_kernel[0])
        return findings->current_kernel;
    const struct cltape_pending_launch *newest = NULL;
    for (size_t i = 0; i < CLTAPE_MOST_PENDING_LAUNCHES; i++) {
        const struct cltape_pending_launch *pending_launch = &findings->pending_launches[i];
        if (pending_launch->launches && (!newest || pending_launch->last_call > newest->last_call))
            newest = pending_launch;
    }
    return newest ? newest->kernel : "";
}

/* The verdict for a worker that did not live to give one. */
static void judge_ending(struct cltape_findings *findings, struct cltape_worker_exit outcome)
{
    struct cltape_label what = cltape_worker_exit_label(outcome);
    struct cltape_difference *first = &findings->first;
    if (!findings->has_begun) {
        g_autofree char *reason = g_strdup_printf("the driver %s while starting", what.text);
        cltape_findings_refuse(findings, reason);
        return;
    }
    bool has_hung = outcome.ending == CLTAPE_WORKER_HUNG;
    findings->verdict = has_hung ? CLTAPE_VERDICT_HANG : CLTAPE_VERDICT_CRASH;
    *first = (struct cltape_difference){.call = findings->current_call};
    if (findings->current_function < CLTAPE_FUNCTION_COUNT)
        g_strlcpy(first->function, cltape_functions[findings->current_function].name,
                  sizeof first->function);
    g_strlcpy(first->kernel, newest_pending_launch(findings), sizeof first->kernel);
    if (has_hung)
        g_snprintf(first->message, sizeof first->message,
                   "the driver did not return within %g s; if it is only slow, raise --timeout",
                   findings->current_seconds);
    else
        g_snprintf(first->message, sizeof first->message, "the driver %s", what.text);
    if (has_hung && findings->may_await_host)
        cltape_findings_refuse(findings, "a kernel may be waiting for the host to write to shared "
                                         "memory while it runs, which no trace can hold");
    else if (has_hung && findings->may_deadlock)
        cltape_findings_refuse(findings, "the program needs an out-of-order queue to get past a "
                                         "command that waits for a user event");
}

static void excuse_driver(const struct cltape_job *job, struct cltape_findings *findings)
{
    bool has_started = cltape_findings_had_device(findings);
    bool has_broken_down = findings->verdict == CLTAPE_VERDICT_CRASH ||
                           findings->verdict == CLTAPE_VERDICT_HANG || findings->has_failed_call;
    bool was_stopped = findings->verdict == CLTAPE_VERDICT_UNSUPPORTED && !findings->lacks.count;
    struct cltape_confinement confinement = confinement_of(job);
    g_autofree char *reason =
        has_broken_down || was_stopped ? cltape_kernel_cache_explain_failure(&confinement) : NULL;
    if (reason)
        findings->has_begun = false; /* so the verdict says nothing about the trace */
    else if (!confinement.is_unconfined && (has_broken_down || !has_started) &&
             cltape_sandbox_hinders(&confinement, job->playback.plan.options->timeout))
        reason = g_strdup("this driver does not work in the sandbox; " CLTAPE_SANDBOX_ADVICE);
    else
        return;
    findings->first.message[0] = '\0';
    cltape_findings_refuse(findings, reason);
}

/* The worker is still writing to the findings, so only numbers and a bounded text are read. */
static void show_progress(const struct cltape_job *job, const struct cltape_findings *findings)
{
    uint32_t function = findings->current_function;
    g_autofree char *name = g_path_get_basename(job->trace);
    g_autofree char *kernel = g_strndup(newest_pending_launch(findings), CLTAPE_NAME_SIZE - 1);
    g_autofree char *text =
        findings->has_begun && function < CLTAPE_FUNCTION_COUNT
            ? g_strdup_printf("%s: %s, call %" PRIu64 " of %" PRIu64 ": %s%s%s", name,
                              job->purpose ? job->purpose : "replaying", findings->current_call,
                              job->playback.plan.prescan->calls, cltape_functions[function].name,
                              *kernel ? ", kernel " : "", kernel)
            : g_strdup_printf("%s: opening the device", name);
    job->playback.plan.options->show_progress(text);
}

static size_t count_results(const struct cltape_job *job)
{
    return job->results ? job->playback.plan.prescan->calls + 1 : 0;
}

struct cltape_worker *cltape_attempt_start(struct cltape_job *job, struct cltape_error *error)
{
    struct cltape_confinement confinement = confinement_of(job);
    g_clear_pointer(&job->log, cltape_log_unref);
    if (!cltape_sandbox_prepare(&confinement, error) ||
        !(job->log = cltape_log_create(job->dump_folder, error)))
        return NULL;
    return cltape_worker_start(
        work, job, sizeof(struct shared) + count_results(job) * sizeof(struct cltape_call_result),
        4 * CLTAPE_DEVICE_LIST_SECONDS, error);
}

struct cltape_attempt *cltape_attempt_finish(struct cltape_job *job, struct cltape_worker *started,
                                             struct cltape_error *error)
{
    g_autoptr(cltape_worker) worker = started;
    g_autoptr(cltape_log) log = g_steal_pointer(&job->log);
    const struct shared *shared = cltape_worker_shared(worker);
    while (job->playback.plan.options->show_progress && cltape_worker_outlasts(worker, 1))
        show_progress(job, &shared->findings);
    struct cltape_worker_exit outcome = cltape_worker_wait(worker);
    g_bytes_unref(job->printed);
    job->printed = cltape_worker_printed(worker);
    if (cltape_workers_interruption()) {
        cltape_error_set(error, "interrupted");
        return NULL;
    }
    if (outcome.ending == CLTAPE_WORKER_FINISHED && shared->trouble.message[0]) {
        cltape_error_set(error, "%.*s", (int)sizeof error->message - 1, shared->trouble.message);
        return NULL;
    }
    if (!cltape_log_load(log, error))
        return NULL;
    if (job->results)
        g_array_append_vals(job->results, shared->results, (guint)count_results(job));
    struct cltape_attempt *attempt = g_new(struct cltape_attempt, 1);
    attempt->findings = shared->findings;
    attempt->fills = shared->fills;
    attempt->log = g_steal_pointer(&log);
    cltape_findings_sanitise(&attempt->findings);
    if (attempt->findings.verdict == CLTAPE_VERDICT_NONE)
        judge_ending(&attempt->findings, outcome);
    excuse_driver(job, &attempt->findings);
    return attempt;
}

struct cltape_attempt *cltape_attempt_make(struct cltape_job *job, struct cltape_error *error)
{
    struct cltape_worker *worker = cltape_attempt_start(job, error);
    return worker ? cltape_attempt_finish(job, worker, error) : NULL;
}

void cltape_attempt_destroy(struct cltape_attempt *attempt)
{
    if (attempt)
        cltape_log_unref(attempt->log);
    g_free(attempt);
}
