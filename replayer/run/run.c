#include "replayer/run/run.h"

#include "replayer/adapt/adapter.h"
#include "replayer/engine/playback.h"
#include "replayer/observers/observers.h"
#include "replayer/oclgrind/notes.h"
#include "replayer/run/dumps.h"
#include "replayer/sandbox/kernel_cache.h"
#include "replayer/sandbox/self_test.h"

#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <stdlib.h>
#include <unistd.h>

/* This is all that a worker is given. */
struct input {
    const struct cltape_plan *plan;
    const struct cltape_task *task;
    int trace, log, dumps;
};

/* This is the block that it shares with the parent. */
struct shared {
    struct cltape_error trouble; /* with the trace or the system, and no fault of the driver's */
    struct cltape_findings findings;
    struct cltape_fill_result fills;
    struct cltape_call_result results[];
};

static void archive_input(struct cltape_archive *archive, void *member)
{
    struct input *input = cltape_archive_object(archive, member, sizeof *input);
    cltape_plan_archive(archive, &input->plan);
    cltape_task_archive(archive, &input->task);
    cltape_archive_descriptor(archive, &input->trace);
    cltape_archive_descriptor(archive, &input->log);
    cltape_archive_descriptor(archive, &input->dumps);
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

static bool open_files(const struct input *input, struct cltape_engine *engine,
                       struct cltape_error *error)
{
    for (size_t i = 0; i < CLTAPE_INPUT_LOG_COUNT; i++) {
        int reader = input->task->descriptors[i];
        if (reader && !(engine->input_logs[i] = cltape_log_open(reader, error)))
            return false;
    }
    engine->reader =
        cltape_reader_open_file(fdopen(dup(input->trace), "rb"), input->plan->prescan->path, error);
    if (engine->reader)
        cltape_reader_use_cores(engine->reader, g_get_num_processors());
    return engine->reader;
}

/* This is the worker's body. */
static void play(struct cltape_worker *worker, void *data)
{
    const struct input *input = data;
    struct shared *shared = cltape_worker_shared(worker);
    g_log_set_handler("GLib", G_LOG_LEVEL_ERROR | G_LOG_FLAG_FATAL, run_out_of_memory,
                      &shared->findings);
    /* The driver's threads may call back until the process ends, so this is not on the stack. */
    static struct cltape_engine engine;
    engine = (struct cltape_engine){
        .plan = input->plan,
        .task = input->task,
        .adapter = &cltape_adaptation,
        .observer = cltape_observer_get(input->task->observer),
        .worker = worker,
        .log = input->log,
        .dumps = input->dumps,
        .shared_findings = &shared->findings,
        .trouble = &shared->trouble,
        .fill_result = &shared->fills,
        .results = input->task->keeps_results ? shared->results : NULL,
    };
    if (!open_files(input, &engine, &shared->trouble))
        return;
    struct cltape_error error;
    cltape_oclgrind_notes_begin(input->plan);
    if (cltape_pairings_open(worker, input->plan->pairings, cltape_plan_all_pairings(input->plan),
                             &engine.driver, &error))
        cltape_playback_run(&engine);
    else
        cltape_findings_refuse(&shared->findings, error.message);
    cltape_oclgrind_notes_end(&shared->findings.notes);
}

static struct cltape_confinement confinement_of(const struct cltape_plan *plan)
{
    return (struct cltape_confinement){
        .target = plan->target,
        .fallback = plan->fallback ? plan->options->fallback->target : NULL,
        .pairings = plan->pairings,
        .pairing_count = cltape_plan_all_pairings(plan),
        .traces = {plan->prescan->path, plan->options->programs_from},
        .is_unconfined = plan->options->is_unconfined,
        .build_options = plan->options->build_options,
        .rules = plan->options->rules,
    };
}

static size_t count_results(const struct cltape_run *run)
{
    return run->results ? run->plan->prescan->calls + 1 : 0;
}

static bool start_worker(struct cltape_run *run, const struct cltape_task *task,
                         struct cltape_error *error)
{
    const char *path = run->plan->prescan->path;
    struct input input = {run->plan, task, open(path, O_RDONLY | O_CLOEXEC), run->log->writer,
                          run->dumps ? cltape_dumps_writer(run->dumps) : -1};
    if (input.trace < 0)
        return CLTAPE_FAIL(error, "cannot open %s again: %s; leave it in place while it replays",
                           path, g_strerror(errno));
    struct cltape_worker_request request = {
        .body = play,
        .archiver = archive_input,
        .input = &input,
        .shared_size =
            sizeof(struct shared) + count_results(run) * sizeof(struct cltape_call_result),
        .seconds = 4 * CLTAPE_DEVICE_LIST_SECONDS,
        /* What the two sides of a lock-step print would come mixed, and with marks in it. */
        .is_quiet = run->plan->options->is_quiet || task->purpose ||
                    task->observer == CLTAPE_OBSERVE_LOCKSTEP,
    };
    struct cltape_confinement confinement = confinement_of(run->plan);
    run->worker = cltape_sandbox_start(&confinement, &request, error);
    close(input.trace);
    return run->worker;
}

struct cltape_run *cltape_run_start(struct cltape_plan *plan, const struct cltape_task *task,
                                    struct cltape_error *error)
{
    g_autoptr(cltape_run) run = g_new0(struct cltape_run, 1);
    run->plan = g_rc_box_acquire(plan);
    run->purpose = task->purpose;
    if (!plan->pairing_count) {
        run->findings = *plan->findings;
        return g_steal_pointer(&run);
    }
    if (task->keeps_results)
        run->results = g_array_new(false, false, sizeof(struct cltape_call_result));
    if (task->dump_folder && !(run->dumps = cltape_dumps_start(task->dump_folder, error)))
        return NULL;
    run->log = cltape_log_create(error);
    return run->log && start_worker(run, task, error) ? g_steal_pointer(&run) : NULL;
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

/* Gives the verdict for a worker that did not live to give one. */
static void judge_ending(struct cltape_findings *findings, struct cltape_worker_exit end)
{
    struct cltape_label what = cltape_worker_exit_label(end);
    struct cltape_difference *first = &findings->first;
    if (!findings->has_begun) {
        g_autofree char *reason = g_strdup_printf("the driver %s while starting", what.text);
        cltape_findings_refuse(findings, reason);
        return;
    }
    bool has_hung = end.ending == CLTAPE_WORKER_HUNG;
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

/* A full disk or the sandbox can make a sound driver fail, which then says nothing about the trace.
 */
static void excuse_driver(const struct cltape_plan *plan, struct cltape_findings *findings)
{
    bool has_started = cltape_findings_had_device(findings);
    bool has_broken_down = findings->verdict == CLTAPE_VERDICT_CRASH ||
                           findings->verdict == CLTAPE_VERDICT_HANG || findings->has_failed_call;
    bool was_stopped = findings->verdict == CLTAPE_VERDICT_UNSUPPORTED && !findings->lacks.count;
    struct cltape_confinement confinement = confinement_of(plan);
    g_autofree char *reason =
        has_broken_down || was_stopped ? cltape_kernel_cache_explain_failure(&confinement) : NULL;
    if (reason)
        findings->has_begun = false;
    else if (!confinement.is_unconfined && (has_broken_down || !has_started) &&
             cltape_sandbox_hinders(&confinement, plan->options->timeout))
        reason = g_strdup("this driver does not work in the sandbox; " CLTAPE_SANDBOX_ADVICE);
    else
        return;
    findings->first.message[0] = '\0';
    cltape_findings_refuse(findings, reason);
}

/* The worker is still writing to the findings, so only numbers and a bounded text are read. */
static void show_progress(const struct cltape_run *run, const struct cltape_findings *findings)
{
    uint32_t function = findings->current_function;
    g_autofree char *name = g_path_get_basename(run->plan->prescan->path);
    g_autofree char *kernel = g_strndup(newest_pending_launch(findings), CLTAPE_NAME_SIZE - 1);
    g_autofree char *text =
        findings->has_begun && function < CLTAPE_FUNCTION_COUNT
            ? g_strdup_printf("%s: %s, call %" PRIu64 " of %" PRIu64 ": %s%s%s", name,
                              run->purpose ? run->purpose : "replaying", findings->current_call,
                              run->plan->prescan->calls, cltape_functions[function].name,
                              *kernel ? ", kernel " : "", kernel)
            : g_strdup_printf("%s: opening the device", name);
    run->plan->options->show_progress(text);
}

bool cltape_run_finish(struct cltape_run *run, struct cltape_error *error)
{
    g_autoptr(cltape_worker) worker = g_steal_pointer(&run->worker);
    if (!worker)
        return true;
    const struct shared *shared = cltape_worker_shared(worker);
    while (run->plan->options->show_progress && cltape_worker_outlasts(worker, 1))
        show_progress(run, &shared->findings);
    struct cltape_worker_exit end = cltape_worker_wait(worker);
    if (cltape_workers_interruption())
        return CLTAPE_FAIL(error, "interrupted");
    run->findings = shared->findings;
    cltape_findings_sanitise(&run->findings);
    if (run->dumps && !cltape_dumps_finish(run->dumps, &run->findings.notes, error))
        return false;
    if (end.ending == CLTAPE_WORKER_FINISHED && shared->trouble.message[0])
        return CLTAPE_FAIL(error, "%.*s", (int)sizeof error->message - 1, shared->trouble.message);
    if (!cltape_log_load(run->log, error))
        return false;
    run->printed = cltape_worker_printed(worker);
    if (run->results)
        g_array_append_vals(run->results, shared->results, (guint)count_results(run));
    run->fills = shared->fills;
    if (run->findings.verdict == CLTAPE_VERDICT_NONE)
        judge_ending(&run->findings, end);
    excuse_driver(run->plan, &run->findings);
    return true;
}

struct cltape_run *cltape_run_make(struct cltape_plan *plan, const struct cltape_task *task,
                                   struct cltape_error *error)
{
    g_autoptr(cltape_run) run = cltape_run_start(plan, task, error);
    return run && cltape_run_finish(run, error) ? g_steal_pointer(&run) : NULL;
}

void cltape_run_destroy(struct cltape_run *run)
{
    if (!run)
        return;
    cltape_worker_destroy(run->worker);
    cltape_dumps_destroy(run->dumps);
    g_clear_pointer(&run->contents, g_hash_table_unref);
    g_clear_pointer(&run->results, g_array_unref);
    g_bytes_unref(run->printed);
    cltape_log_unref(run->log);
    cltape_plan_unref(run->plan);
    g_free(run);
}
