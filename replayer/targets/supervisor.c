#include "replayer/targets/supervisor.h"

#include "common/cleaner.h"

#include <errno.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

enum {
    TICK_US = 20 * 1000,
    LONGEST_TICK_US = 10 * TICK_US,
    DYING_US = 5 * 1000 * 1000, /* a process that is stuck inside a GPU driver may never die */
};

/* Leaving the parent's process group shields the child from Ctrl-C and from a kill of that group.
 */
static void follow(pid_t parent, int signal_at_its_death)
{
    setpgid(0, 0);
    prctl(PR_SET_PDEATHSIG, signal_at_its_death);
    if (getppid() != parent)
        raise(signal_at_its_death);
}

int cltape_supervisor_fork(struct cltape_supervisor *supervisor, pid_t parent,
                           struct cltape_watch *watch)
{
    follow(parent, SIGTERM);
    signal(SIGCHLD, SIG_DFL);
    prctl(PR_SET_CHILD_SUBREAPER, 1);
    pid_t self = getpid();
    int output[2], errors[2];
    if (pipe(output) != 0 || pipe(errors) != 0 || (supervisor->worker = fork()) < 0)
        return errno;
    if (supervisor->worker) {
        close(output[1]);
        close(errors[1]);
        supervisor->relay = (struct cltape_relay){output[0], errors[0], &watch->log};
        return pthread_create(&supervisor->relay_thread, NULL, cltape_relay_run,
                              &supervisor->relay);
    }
    follow(self, SIGKILL);
    dup2(output[1], STDOUT_FILENO);
    dup2(errors[1], STDERR_FILENO);
    for (int end = 0; end < 2; end++) {
        close(output[end]);
        close(errors[end]);
    }
    return 0;
}

/* Sleeps for a tick, or until a child ends. False if the supervisor is told to stop. */
static bool pause_briefly(void)
{
    sigset_t awaited;
    sigemptyset(&awaited);
    sigaddset(&awaited, SIGCHLD);
    sigaddset(&awaited, SIGTERM);
    return sigtimedwait(&awaited, NULL, &(struct timespec){.tv_nsec = TICK_US * 1000L}) != SIGTERM;
}

/* Reaps adopted helpers, but not the worker, whose id must not be reused before its group is dead.
 */
static bool has_ended(pid_t worker, siginfo_t *ending)
{
    for (;;) {
        *ending = (siginfo_t){0};
        waitid(P_ALL, 0, ending, WEXITED | WNOHANG | WNOWAIT);
        if (ending->si_pid == 0 || ending->si_pid == worker)
            return ending->si_pid == worker;
        waitpid(ending->si_pid, NULL, 0);
    }
}

static struct cltape_worker_exit outcome_of(const siginfo_t *ending, bool has_finished)
{
    if (ending->si_code != CLD_EXITED)
        return (struct cltape_worker_exit){CLTAPE_WORKER_SIGNALLED, ending->si_status};
    if (!has_finished || ending->si_status != 0)
        return (struct cltape_worker_exit){CLTAPE_WORKER_EXITED, ending->si_status};
    return (struct cltape_worker_exit){CLTAPE_WORKER_FINISHED, 0};
}

static struct cltape_worker_exit watch_over(pid_t worker, struct cltape_watch *watch)
{
    uint64_t deadline = 0;
    int64_t waited_us = 0;
    siginfo_t ending;
    while (!has_ended(worker, &ending)) {
        int64_t allowed_us = (int64_t)(deadline & UINT32_MAX) * 1000;
        if (allowed_us && waited_us > allowed_us)
            return (struct cltape_worker_exit){CLTAPE_WORKER_HUNG, 0};
        int64_t before = g_get_monotonic_time();
        if (!pause_briefly())
            return (struct cltape_worker_exit){CLTAPE_WORKER_SIGNALLED, SIGTERM};

        /* Time in which the supervisor did not run either, as in a paused container, is no hang. */
        int64_t tick_us = MIN(g_get_monotonic_time() - before, LONGEST_TICK_US);
        uint64_t latest = atomic_load(&watch->deadline);
        waited_us = latest == deadline ? waited_us + tick_us : 0;
        deadline = latest;
    }
    return outcome_of(&ending, atomic_load(&watch->has_finished));
}

/* Helpers that left the worker's group become the supervisor's children as their parents die. */
static void kill_children(void)
{
    g_autofree char *list = NULL;
    if (!g_file_get_contents("/proc/thread-self/children", &list, NULL, NULL))
        return;
    char *rest = list;
    for (long child; (child = strtol(rest, &rest, 10)) > 0;)
        kill((pid_t)child, SIGKILL);
}

static bool has_live_children(void)
{
    pid_t reaped;
    do
        reaped = waitpid(-1, NULL, WNOHANG);
    while (reaped > 0);
    return reaped == 0;
}

static void kill_descendants(pid_t worker)
{
    kill(worker, SIGKILL);
    kill(-worker, SIGKILL);
    int64_t give_up_at = g_get_monotonic_time() + DYING_US;
    while (has_live_children() && g_get_monotonic_time() < give_up_at) {
        kill_children();
        pause_briefly();
    }
}

/* Whoever reads our output may take their time, but may also be the one who tells us to stop. */
static void await_relay(pthread_t relay, bool is_hurried)
{
    for (sigset_t pending;;) {
        int64_t until_us = g_get_real_time() + LONGEST_TICK_US;
        struct timespec until = {until_us / G_USEC_PER_SEC, until_us % G_USEC_PER_SEC * 1000};
        if (pthread_timedjoin_np(relay, NULL, &until) != ETIMEDOUT || is_hurried ||
            (sigpending(&pending) == 0 && sigismember(&pending, SIGTERM)))
            return;
    }
}

void cltape_supervisor_run(const struct cltape_supervisor *supervisor, struct cltape_watch *watch,
                           const char *scratch)
{
    struct cltape_worker_exit outcome = watch_over(supervisor->worker, watch);
    kill_descendants(supervisor->worker);
    cltape_remove_tree(scratch);
    bool was_stopped = outcome.ending == CLTAPE_WORKER_SIGNALLED && outcome.code == SIGTERM;
    await_relay(supervisor->relay_thread, was_stopped || has_live_children());
    watch->outcome = outcome;
    watch->has_outcome = true;
    _exit(EXIT_SUCCESS);
}

char *cltape_scratch_create(struct cltape_error *error)
{
    g_autofree char *name = g_build_filename(g_get_tmp_dir(), "cltape-XXXXXX", NULL);
    g_autofree char *scratch = g_canonicalize_filename(name, NULL);
    if (g_mkdtemp(scratch))
        return g_steal_pointer(&scratch);
    cltape_error_set(error,
                     "cannot make a scratch folder in %s: %s; set TMPDIR to a writable folder",
                     g_get_tmp_dir(), g_strerror(errno));
    return NULL;
}
