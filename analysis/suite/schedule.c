/* Keeps some runners going until all cases are done. */
#include "analysis/suite/runner.h"

#include "analysis/results/stored_cases.h"
#include "common/cleaner.h"

#include <errno.h>
#include <signal.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

/* An update repeats a case as often as fits into the time, within these bounds. */
enum {
    FEWEST_REPEATS = 2,
    MOST_REPEATS = 9,
    MILLISECONDS_FOR_REPEATS = 60 * 1000,
};

struct slot {
    pid_t runner; /* 0 while it is free */
    struct cltape_case *item;
    struct cltape_parcel *parcel;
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
    bool has_failed;
};

static _Noreturn void be_runner(const struct schedule *schedule, const struct slot *slot,
                                pid_t parent)
{
    prctl(PR_SET_PDEATHSIG, SIGTERM);
    sigprocmask(SIG_SETMASK, &schedule->original, NULL);
    if (slot->cache)
        cltape_target_use_cache(cltape_suite_target(schedule->suite, slot->item)->target,
                                slot->cache->path);
    if (getppid() == parent)
        cltape_case_run(schedule->suite, slot->item, slot->parcel);
    _exit(0);
}

static void free_slot(struct slot *slot)
{
    if (slot->parcel != MAP_FAILED)
        munmap(slot->parcel, sizeof *slot->parcel);
    g_clear_pointer(&slot->cache, cltape_cleaner_destroy);
    *slot = (struct slot){0};
}

static bool start(struct schedule *schedule, struct cltape_case *item)
{
    struct slot *slot = schedule->slots;
    while (slot->runner)
        slot++;
    struct cltape_cleaner *cache =
        schedule->suite->has_fresh_caches ? cltape_scratch_folder(schedule->error) : NULL;
    if (schedule->suite->has_fresh_caches && !cache)
        return false;
    *slot = (struct slot){
        0, item,
        mmap(NULL, sizeof *slot->parcel, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0),
        cache, g_get_monotonic_time()};
    pid_t parent = getpid();
    fflush(NULL);
    slot->runner = slot->parcel == MAP_FAILED ? -1 : fork();
    if (slot->runner == 0)
        be_runner(schedule, slot, parent);
    if (slot->runner < 0) {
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
        if (schedule->slots[i].runner)
            kill(schedule->slots[i].runner, SIGTERM);
}

static bool is_stopping(const struct schedule *schedule)
{
    return schedule->signal || schedule->has_failed;
}

static void finish(struct schedule *schedule, struct slot *slot, int status)
{
    const struct cltape_suite *suite = schedule->suite;
    /* A scheduler signals all of a job's processes, and the runner's may come first. */
    if (WIFSIGNALED(status) && sigismember(&schedule->awaited, WTERMSIG(status)) &&
        !is_stopping(schedule))
        schedule->signal = WTERMSIG(status);
    if (!is_stopping(schedule)) {
        cltape_case_conclude(suite, slot->item, slot->parcel, status);
        slot->item->milliseconds = (uint64_t)(g_get_monotonic_time() - slot->start_us) / 1000;
        schedule->has_failed = suite->database && !cltape_kept_cases_finish(
                                                      suite->database, slot->item, schedule->error);
        suite->announce(slot->item, ++schedule->done, suite->cases->len);
    }
    free_slot(slot);
    schedule->running--;
}

static void announce_wait(const struct schedule *schedule)
{
    const struct cltape_suite *suite = schedule->suite;
    const struct slot *oldest = NULL;
    for (const struct slot *slot = schedule->slots; slot < schedule->slots + suite->jobs; slot++)
        if (slot->runner && (!oldest || slot->start_us < oldest->start_us))
            oldest = slot;
    if (!oldest)
        return;
    g_autofree char *progress = g_strndup(oldest->parcel->progress, CLTAPE_SENTENCE_SIZE - 1);
    suite->announce_wait(oldest->item, progress, schedule->done, suite->cases->len);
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
        if (slot->runner && waitpid(slot->runner, &status, WNOHANG) > 0)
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
                suite->announce(item, ++schedule->done, suite->cases->len);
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

/* Repeats are run as a suite of their own, of which nothing is stored. */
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
        suite->announce_repeats(repeated);
    struct cltape_suite repeats = *suite;
    repeats.cases = all;
    repeats.database = NULL;
    repeats.announce = suite->announce_repeat;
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
