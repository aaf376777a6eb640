/* Runs the cases of a suite, several at once and each in a child process of its own. The first half
 * of this file is about one case, and the second about keeping the processes going. */
#include "analysis/suite/suite.h"

#include "analysis/results/stored_cases.h"
#include "analysis/suite/symptoms.h"
#include "replayer/sandbox/self_test.h"

#include <errno.h>
#include <signal.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

/* What the process of a case leaves for its parent, in shared memory. */
struct case_output {
    enum cltape_case_outcome outcome; /* set last */
    enum cltape_verdict verdict;
    bool had_device;
    int64_t run;
    char device[CLTAPE_REMARK_SIZE];
    char message[2 * CLTAPE_SENTENCE_SIZE];
    char symptoms[1 << 17], left_out[CLTAPE_SENTENCE_SIZE];
    char notes[CLTAPE_MOST_REMARKS * CLTAPE_REMARK_SIZE];
    char progress[CLTAPE_SENTENCE_SIZE]; /* the parent reads it while it is being written */
    char report[4 << 20];
};

static struct cltape_device *choose_device(struct cltape_replay_setup setup)
{
    struct cltape_error ignored;
    g_autoptr(cltape_plan) plan = cltape_plan_create(setup, &ignored);
    return plan ? cltape_plan_device(plan) : NULL;
}

static void put_text(char *to, size_t size, char *text)
{
    g_strlcpy(to, text, size);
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

static bool store_replay(const struct cltape_suite *suite, const struct cltape_run_row *run,
                         struct case_output *output, struct cltape_error *error)
{
    const struct cltape_findings *findings = &run->replay->findings;
    output->verdict = findings->verdict;
    output->had_device = cltape_findings_had_device(findings);
    put_text(output->symptoms, sizeof output->symptoms, cltape_symptoms_list(run->replay));
    put_text(output->left_out, sizeof output->left_out, cltape_left_out_list(run->replay));
    put_text(output->notes, sizeof output->notes, list_notes(&findings->notes));
    if (findings->verdict != CLTAPE_VERDICT_MATCH)
        put_text(output->message, sizeof output->message, cltape_findings_explain(findings));
    else if (output->symptoms[0])
        g_strlcpy(output->message,
                  run->replay->is_complete ? "nothing that its kernels wrote was compared"
                                           : "the trace is incomplete",
                  sizeof output->message);
    g_strlcpy(output->report, run->report, sizeof output->report);
    if (!suite->database)
        return true;
    g_autoptr(cltape_results) results = cltape_results_open(suite->database, error);
    return results && (output->run = cltape_results_add(results, run, error));
}

/* A process runs only one case. */
static struct case_output *own_output;

static void store_progress(const char *text)
{
    g_strlcpy(own_output->progress, text, sizeof own_output->progress);
}

static bool replay(const struct cltape_suite *suite, struct cltape_replay_setup setup,
                   const char *tolerance, struct case_output *output, struct cltape_error *error)
{
    struct cltape_replay_options options = *setup.options;
    options.show_progress = store_progress;
    options.keeps_results = suite->database;
    if (tolerance) {
        options.tolerance = (struct cltape_tolerance){.untyped = options.tolerance.untyped};
        cltape_tolerance_parse(tolerance, &options.tolerance, error);
    }
    g_autoptr(cltape_source_changes) changes =
        suite->sources ? cltape_sources_match(suite->sources, setup.prescan, error) : NULL;
    if (suite->sources && !(options.sources = changes))
        return false;
    setup.options = &options;
    g_autoptr(cltape_replay) result = cltape_replay_run(setup, error);
    alarm(0);
    const char *trace = setup.prescan->path;
    g_autofree char *json = result ? suite->describe(trace, result) : NULL;
    struct cltape_run_row run = {trace, setup.device_list->target->text, result, json};
    return result && store_replay(suite, &run, output, error);
}

/* Tries a trivial kernel. That is impossible, and so counts as working, on a device that has no
 * compiler but still replays the trace from binaries. */
static bool runs_no_kernel(const struct cltape_suite *suite, struct cltape_device_list *device_list,
                           struct cltape_device *device, enum cltape_verdict verdict)
{
    struct cltape_confinement confinement = {.target = device_list->target,
                                             .pairings = &(struct cltape_pairing){.device = device},
                                             .pairing_count = 1,
                                             .is_unconfined = suite->options.is_unconfined};
    return (verdict == CLTAPE_VERDICT_UNSUPPORTED ||
            cltape_info_number(&device->device_info, CL_DEVICE_COMPILER_AVAILABLE)) &&
           !cltape_self_test_passes(&confinement, suite->options.timeout);
}

/* An entry without a symptom covers most failures of its kind. So that it does not hide a device on
 * which everything fails, the device must then run a trivial kernel. */
static enum cltape_case_outcome judge(const struct cltape_suite *suite,
                                      struct cltape_device_list *device_list,
                                      struct cltape_device *device,
                                      const struct cltape_expectation *expectation,
                                      struct case_output *output)
{
    enum cltape_case_outcome outcome =
        cltape_expectation_judge(expectation, output->verdict, output->symptoms);
    bool is_excused = outcome != CLTAPE_CASE_PASS && !cltape_case_outcome_is_bad(outcome);
    if (!is_excused || expectation->symptoms || !device ||
        !runs_no_kernel(suite, device_list, device, output->verdict))
        return outcome;
    g_strlcat(
        output->message,
        "; even a trivial kernel fails on this device, which only an entry with a symptom covers",
        sizeof output->message);
    return CLTAPE_CASE_FAIL;
}

/* Runs in the child process of the case. SIGALRM ends that process at the time limit. */
static void run_case(const struct cltape_suite *suite, const struct cltape_case *item,
                     struct case_output *output)
{
    signal(SIGALRM, SIG_DFL);
    alarm(suite->time_limit);
    own_output = output;
    struct cltape_error error;
    struct cltape_device_list *device_list = cltape_suite_target(suite, item);
    g_autofree char *path = g_build_filename(suite->folder, item->trace, NULL);
    g_autoptr(cltape_prescan) prescan = cltape_prescan_create(path, &error);
    struct cltape_replay_options options = suite->options;
    struct cltape_replay_setup setup = {prescan, device_list, &options};
    struct cltape_device *device = prescan ? choose_device(setup) : NULL;
    g_autofree char *title =
        device ? cltape_device_title(&device->device_info, &device->platform_info) : NULL;
    g_strlcpy(output->device, title ? title : "", sizeof output->device);

    struct cltape_expectation expectation =
        cltape_expectations_find(suite->expectations, item, device);
    g_auto(GStrv) ignored = cltape_expectations_ignored_kernels(suite->expectations, item, device,
                                                                options.ignored_kernels);
    options.ignored_kernels = ignored;
    if (expectation.expected == CLTAPE_EXPECT_SKIP) {
        output->outcome = CLTAPE_CASE_SKIP;
    } else if (prescan && replay(suite, setup, expectation.tolerance, output, &error)) {
        output->outcome = output->had_device
                              ? judge(suite, device_list, device, &expectation, output)
                              : CLTAPE_CASE_NO_DEVICE;
    } else {
        g_strlcpy(output->message, error.message, sizeof output->message);
        output->outcome = CLTAPE_CASE_ERROR;
    }
}

/* Fills in the case from what its process left behind, and from that process's wait status. */
static void conclude_case(const struct cltape_suite *suite, struct cltape_case *item,
                          const struct case_output *output, int status)
{
    item->outcome = output->outcome;
    item->run = output->run;
    item->device = cltape_case_text(output->device);
    item->message = cltape_case_text(output->message);
    item->symptoms = cltape_case_text(output->symptoms);
    item->left_out = cltape_case_text(output->left_out);
    item->notes = cltape_case_text(output->notes);
    item->report = cltape_case_text(output->report);
    item->verdict = cltape_case_text(output->verdict ? cltape_verdict_name(output->verdict) : NULL);
    struct cltape_expectation expectation =
        cltape_expectations_find(suite->expectations, item, cltape_suite_device(suite, item));
    item->reason = cltape_case_text(expectation.reason);
    if (item->outcome)
        return;
    g_autofree char *message = NULL;
    if (WIFSIGNALED(status) && WTERMSIG(status) == SIGALRM) {
        item->symptoms = CLTAPE_SYMPTOM_TIME_LIMIT;
        item->outcome = cltape_expectation_judge(&expectation, CLTAPE_VERDICT_HANG, item->symptoms);
        item->verdict = cltape_verdict_name(CLTAPE_VERDICT_HANG);
        message =
            g_strdup_printf("it did not end within %u s; if it is only slow, raise --time-limit",
                            suite->time_limit);
    } else {
        struct cltape_worker_exit ending = {
            WIFSIGNALED(status) ? CLTAPE_WORKER_SIGNALLED : CLTAPE_WORKER_EXITED,
            WIFSIGNALED(status) ? WTERMSIG(status) : WEXITSTATUS(status)};
        item->outcome = CLTAPE_CASE_ERROR;
        message = g_strconcat("cltape itself ", cltape_worker_exit_label(ending).text,
                              "; it may have run out of memory", NULL);
    }
    item->message = cltape_case_text(message);
}

/* --update repeats a case as often as fits into this time, within these bounds. */
enum {
    FEWEST_REPEATS = 2,
    MOST_REPEATS = 9,
    MILLISECONDS_FOR_REPEATS = 60 * 1000,
};

struct slot {
    pid_t child; /* 0 while it is free */
    struct cltape_case *item;
    struct case_output *output;
    struct cltape_cleaner *cache; /* with --fresh-cache */
    gint64 start_us;
};

struct schedule {
    const struct cltape_suite *suite;
    struct cltape_error *error;
    struct slot *slots;
    guint next, running, done;
    sigset_t awaited, original;
    int signal;
    bool has_failed, is_repeating;
};

static _Noreturn void enter_child(const struct schedule *schedule, const struct slot *slot,
                                  pid_t parent)
{
    prctl(PR_SET_PDEATHSIG, SIGTERM);
    sigprocmask(SIG_SETMASK, &schedule->original, NULL);
    if (slot->cache)
        cltape_suite_target(schedule->suite, slot->item)->own_target->cache =
            g_strdup(slot->cache->path);
    if (getppid() == parent)
        run_case(schedule->suite, slot->item, slot->output);
    _exit(0);
}

static void free_slot(struct slot *slot)
{
    if (slot->output != MAP_FAILED)
        munmap(slot->output, sizeof *slot->output);
    g_clear_pointer(&slot->cache, cltape_cleaner_destroy);
    *slot = (struct slot){0};
}

static bool start(struct schedule *schedule, struct cltape_case *item)
{
    struct slot *slot = schedule->slots;
    while (slot->child)
        slot++;
    struct cltape_cleaner *cache =
        schedule->suite->has_fresh_caches ? cltape_scratch_folder(schedule->error) : NULL;
    if (schedule->suite->has_fresh_caches && !cache)
        return false;
    *slot = (struct slot){
        0, item,
        mmap(NULL, sizeof *slot->output, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0),
        cache, g_get_monotonic_time()};
    pid_t parent = getpid();
    fflush(NULL);
    slot->child = slot->output == MAP_FAILED ? -1 : fork();
    if (slot->child == 0)
        enter_child(schedule, slot, parent);
    if (slot->child < 0) {
        cltape_error_set(schedule->error, "cannot start a replay: %s; try a lower -j",
                         g_strerror(errno));
        free_slot(slot);
        return false;
    }
    schedule->running++;
    return true;
}

static void stop(struct schedule *schedule)
{
    for (unsigned i = 0; i < schedule->suite->jobs; i++)
        if (schedule->slots[i].child)
            kill(schedule->slots[i].child, SIGTERM);
}

static bool is_stopping(const struct schedule *schedule)
{
    return schedule->signal || schedule->has_failed;
}

static void count_done(struct schedule *schedule, const struct cltape_case *item)
{
    const struct cltape_suite *suite = schedule->suite;
    g_autofree char *text = g_strdup_printf("%u of %u%s done", ++schedule->done, suite->cases->len,
                                            schedule->is_repeating ? " repeats" : "");
    if (suite->print_case && !schedule->is_repeating)
        suite->print_case(item);
    suite->options.show_progress(text);
}

static void finish(struct schedule *schedule, struct slot *slot, int status)
{
    const struct cltape_suite *suite = schedule->suite;
    /* A cluster's scheduler signals all the processes of a job, and a child may get the signal
     * first. */
    if (WIFSIGNALED(status) && sigismember(&schedule->awaited, WTERMSIG(status)) &&
        !is_stopping(schedule))
        schedule->signal = WTERMSIG(status);
    if (!is_stopping(schedule)) {
        conclude_case(suite, slot->item, slot->output, status);
        slot->item->milliseconds = (uint64_t)(g_get_monotonic_time() - slot->start_us) / 1000;
        schedule->has_failed = suite->database && !cltape_stored_cases_finish(
                                                      suite->database, slot->item, schedule->error);
        count_done(schedule, slot->item);
    }
    free_slot(slot);
    schedule->running--;
}

/* Shows what the case that has run longest is doing. */
static void announce_wait(const struct schedule *schedule)
{
    const struct cltape_suite *suite = schedule->suite;
    const struct slot *oldest = NULL;
    for (const struct slot *slot = schedule->slots; slot < schedule->slots + suite->jobs; slot++)
        if (slot->child && (!oldest || slot->start_us < oldest->start_us))
            oldest = slot;
    if (!oldest)
        return;
    g_autofree char *progress = g_strndup(oldest->output->progress, CLTAPE_SENTENCE_SIZE - 1);
    const struct cltape_case *item = oldest->item;
    g_autofree char *text = g_strdup_printf("%u of %u done; %s%s%s", schedule->done,
                                            suite->cases->len, *progress ? progress : item->trace,
                                            *item->target ? ", on " : "", item->target);
    suite->options.show_progress(text);
}

static void await_event(struct schedule *schedule)
{
    int number = sigtimedwait(&schedule->awaited, NULL, &(struct timespec){.tv_sec = 1}), status;
    if (number < 0)
        announce_wait(schedule);
    if (number > 0 && number != SIGCHLD)
        schedule->signal = number;
    for (struct slot *slot = schedule->slots; slot < schedule->slots + schedule->suite->jobs;
         slot++)
        if (slot->child && waitpid(slot->child, &status, WNOHANG) > 0)
            finish(schedule, slot, status);
}

/* A signal that is ignored, as under nohup, stays so. */
static void hold_signals(struct schedule *schedule)
{
    static const int numbers[] = {SIGCHLD, SIGINT, SIGTERM, SIGHUP};
    signal(SIGCHLD, SIG_DFL);
    sigemptyset(&schedule->awaited);
    for (size_t i = 0; i < G_N_ELEMENTS(numbers); i++) {
        struct sigaction action;
        if (sigaction(numbers[i], NULL, &action) == 0 && action.sa_handler != SIG_IGN)
            sigaddset(&schedule->awaited, numbers[i]);
    }
    sigprocmask(SIG_BLOCK, &schedule->awaited, &schedule->original);
}

static void run_cases(struct schedule *schedule, const struct cltape_suite *suite)
{
    schedule->suite = suite;
    schedule->next = schedule->done = 0;
    for (;;) {
        while (!is_stopping(schedule) && schedule->running < suite->jobs &&
               schedule->next < suite->cases->len) {
            struct cltape_case *item = suite->cases->pdata[schedule->next++];
            if (item->outcome)
                count_done(schedule, item);
            else
                schedule->has_failed = !start(schedule, item);
        }
        if (!schedule->running)
            break;
        if (is_stopping(schedule))
            stop(schedule);
        await_event(schedule);
    }
}

/* What a match leaves out is the same each time. But a failure may be chance, and so may a pass
 * where a failure was expected. */
static bool may_vary(const struct cltape_case *item)
{
    return item->outcome == CLTAPE_CASE_UNEXPECTED_PASS ||
           (item->outcome == CLTAPE_CASE_FAIL && cltape_case_verdict(item) != CLTAPE_VERDICT_MATCH);
}

/* The repeats run as a suite of their own, whose results are not stored. */
static void run_repeats(struct schedule *schedule, const struct cltape_suite *suite)
{
    g_autoptr(GPtrArray) all = g_ptr_array_new();
    guint repeated = 0;
    for (guint i = 0; i < suite->cases->len; i++) {
        struct cltape_case *item = suite->cases->pdata[i];
        if (!may_vary(item))
            continue;
        uint64_t affordable = MILLISECONDS_FOR_REPEATS / (item->milliseconds + 1);
        item->repeats = g_ptr_array_new_with_free_func(cltape_case_destroy);
        while (item->repeats->len < CLAMP(affordable, FEWEST_REPEATS, MOST_REPEATS))
            g_ptr_array_add(item->repeats, cltape_case_create(item->trace, item->target));
        g_ptr_array_extend(all, item->repeats, NULL, NULL);
        repeated++;
    }
    if (repeated)
        suite->say("repeating %u case%s to tell a steady result from a flaky one", repeated,
                   repeated == 1 ? "" : "s");
    struct cltape_suite repeats = *suite;
    repeats.cases = all;
    repeats.database = NULL;
    schedule->is_repeating = true;
    run_cases(schedule, &repeats);
    schedule->suite = suite;
}

/* Signals stay blocked afterwards, so that a second Ctrl-C does not cost the reports. */
bool cltape_suite_run(struct cltape_suite *suite, int *signal, struct cltape_error *error)
{
    g_autofree struct slot *slots = g_new0(struct slot, suite->jobs);
    struct schedule schedule = {.error = error, .slots = slots};
    hold_signals(&schedule);
    run_cases(&schedule, suite);
    if (suite->updates && !is_stopping(&schedule))
        run_repeats(&schedule, suite);
    *signal = schedule.signal;
    return !schedule.has_failed;
}
