#include "replayer/targets/supervisor.h"

#include "common/cleaner.h"
#include "common/text.h"

#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <pthread.h>
#include <signal.h>
#include <spawn.h>
#include <stdlib.h>
#include <string.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <unistd.h>

enum {
    TICK_US = 20 * 1000,
    LONGEST_TICK_US = 10 * TICK_US,
    DYING_US = 5 * 1000 * 1000, /* a process that is stuck inside a GPU driver may never die */
    PIECE_SIZE = 64 * 1024,
};

/* Kernels and compilers print what a trace tells them to, so a worker never holds the terminal. A
 * thread copies both its streams to standard error, with control characters spelled out. */
struct relay {
    int output, errors; /* the reading ends */
    bool is_quiet;
    struct cltape_supervisor_report *report;
};

static void pass_on(const char *bytes, size_t size)
{
    g_autofree char *text = cltape_escape_controls(bytes, (gssize)size);
    for (const char *at = text, *end = at + strlen(at); at < end;) {
        ssize_t written = write(STDERR_FILENO, at, (size_t)(end - at));
        if (written >= 0)
            at += written;
        else if (errno != EAGAIN || poll(&(struct pollfd){STDERR_FILENO, POLLOUT, 0}, 1, -1) < 0)
            return;
    }
}

/* Returns the size without a last UTF-8 character of which more is to come.  */
static size_t whole_characters(const char *bytes, size_t size)
{
    const char *last = g_utf8_find_prev_char(bytes, bytes + size);
    bool is_partial =
        last && *last && g_utf8_get_char_validated(last, bytes + size - last) == (gunichar)-2;
    return is_partial ? (size_t)(last - bytes) : size;
}

struct stream {
    char bytes[PIECE_SIZE];
    size_t size; /* of what is not passed on yet */
};

static void keep(struct cltape_supervisor_report *report, const char *bytes, size_t size)
{
    uint64_t kept = MIN(report->printed_size, CLTAPE_MOST_PRINTED);
    memcpy(report->printed + kept, bytes, MIN(size, CLTAPE_MOST_PRINTED - kept));
    report->printed_size += size;
}

/* Returns false at the stream's end. */
static bool copy_some(const struct relay *relay, int descriptor, struct stream *stream)
{
    char *room = stream->bytes + stream->size;
    ssize_t got = read(descriptor, room, sizeof stream->bytes - stream->size);
    if (got > 0 && descriptor == relay->output)
        keep(relay->report, room, (size_t)got);
    stream->size += (size_t)MAX(got, 0);
    size_t whole = got > 0 ? whole_characters(stream->bytes, stream->size) : stream->size;
    if (!relay->is_quiet)
        pass_on(stream->bytes, whole);
    memmove(stream->bytes, stream->bytes + whole, stream->size -= whole);
    return got > 0;
}

static void *run_relay(void *data)
{
    const struct relay *relay = data;
    struct pollfd ends[] = {{relay->output, POLLIN, 0}, {relay->errors, POLLIN, 0}};
    struct stream streams[G_N_ELEMENTS(ends)] = {0};
    while ((ends[0].fd >= 0 || ends[1].fd >= 0) && poll(ends, G_N_ELEMENTS(ends), -1) > 0)
        for (size_t i = 0; i < G_N_ELEMENTS(ends); i++)
            if (ends[i].revents && !copy_some(relay, ends[i].fd, &streams[i]))
                ends[i].fd = -1;
    return NULL;
}

void cltape_follow_parent(pid_t parent, int signal_at_its_death)
{
    prctl(PR_SET_PDEATHSIG, signal_at_its_death);
    if (getppid() != parent)
        raise(signal_at_its_death);
}

/* Sleeps for a tick, or until a child ends. Returns false if the supervisor is told to stop. */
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

static struct cltape_worker_exit exit_of(const siginfo_t *ending, bool has_finished)
{
    if (ending->si_code != CLD_EXITED)
        return (struct cltape_worker_exit){CLTAPE_WORKER_SIGNALLED, ending->si_status};
    if (!has_finished || ending->si_status != 0)
        return (struct cltape_worker_exit){CLTAPE_WORKER_EXITED, ending->si_status};
    return (struct cltape_worker_exit){CLTAPE_WORKER_FINISHED, 0};
}

static struct cltape_worker_exit watch_over(pid_t worker, struct cltape_worker_segment *segment)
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
        uint64_t latest = atomic_load(&segment->deadline);
        waited_us = latest == deadline ? waited_us + tick_us : 0;
        deadline = latest;
    }
    return exit_of(&ending, atomic_load(&segment->has_finished));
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

static _Noreturn void supervise(const struct cltape_worker *worker, pid_t process, pthread_t relay)
{
    struct cltape_worker_exit end = watch_over(process, worker->segment);
    kill_descendants(process);
    cltape_remove_tree(worker->scratch);
    bool was_stopped = end.ending == CLTAPE_WORKER_SIGNALLED && end.code == SIGTERM;
    await_relay(relay, was_stopped || has_live_children());
    worker->report->end = end;
    worker->report->has_ended = true;
    _exit(EXIT_SUCCESS);
}

/* What is open already escapes the sandbox: a results file, say, or a socket from the shell. */
static void close_all_at_exec(void)
{
    g_autoptr(GDir) folder = g_dir_open("/proc/self/fd", 0, NULL);
    for (const char *name; folder && (name = g_dir_read_name(folder));) {
        int descriptor = (int)strtol(name, NULL, 10);
        if (descriptor > STDERR_FILENO)
            fcntl(descriptor, F_SETFD, FD_CLOEXEC);
    }
}

/* The link leads to this very build even if its file has been replaced, as the archive requires. */
static int spawn_worker(const struct cltape_worker *worker,
                        const struct cltape_worker_request *request, int output, int errors,
                        pid_t *process)
{
    posix_spawn_file_actions_t files;
    posix_spawn_file_actions_init(&files);
    posix_spawn_file_actions_adddup2(&files, output, STDOUT_FILENO);
    posix_spawn_file_actions_adddup2(&files, errors, STDERR_FILENO);
    posix_spawn_file_actions_addopen(&files, STDIN_FILENO, "/dev/null", O_RDONLY, 0);
    sigset_t none;
    sigemptyset(&none);
    posix_spawnattr_t attributes;
    posix_spawnattr_init(&attributes);
    posix_spawnattr_setsigmask(&attributes, &none);
    posix_spawnattr_setflags(&attributes, POSIX_SPAWN_SETSIGMASK | POSIX_SPAWN_SETPGROUP);
    char *argv[] = {program_invocation_name, CLTAPE_WORKER_OPTION,
                    g_strdup_printf("%d", worker->segment_id), NULL};
    worker->segment->supervisor = getpid();
    return posix_spawn(process, "/proc/self/exe", &files, &attributes, argv, request->environment);
}

/* Returns an errno value if the worker cannot be started. */
static int run_supervisor(const struct cltape_worker *worker,
                          const struct cltape_worker_request *request, const GArray *descriptors,
                          int failures)
{
    signal(SIGCHLD, SIG_DFL);
    prctl(PR_SET_CHILD_SUBREAPER, 1);
    /* Linux pipes a core to a crash reporter despite a limit of 0, but not despite one of 1. */
    setrlimit(RLIMIT_CORE, &(struct rlimit){1, 1});
    if (!request->keeps_descriptors)
        close_all_at_exec();
    for (guint i = 0; i < descriptors->len; i++)
        fcntl(g_array_index(descriptors, int, i), F_SETFD, 0);
    int output[2], errors[2];
    if (pipe2(output, O_CLOEXEC) != 0 || pipe2(errors, O_CLOEXEC) != 0)
        return errno;
    pid_t process;
    int failure = spawn_worker(worker, request, output[1], errors[1], &process);
    if (failure)
        return failure;
    close(output[1]);
    close(errors[1]);
    struct relay relay = {output[0], errors[0], request->is_quiet, worker->report};
    pthread_t thread;
    failure = pthread_create(&thread, NULL, run_relay, &relay);
    if (failure)
        return failure;
    close(failures);
    supervise(worker, process, thread);
}

/* A failure comes back through a pipe, so that a worker that never started is not taken for one
 * that crashed. */
int cltape_supervisor_start(struct cltape_worker *worker,
                            const struct cltape_worker_request *request, const GArray *descriptors)
{
    int failures[2];
    if (pipe2(failures, O_CLOEXEC) != 0)
        return errno;
    pid_t parent = getpid();
    worker->supervisor = fork();
    int failure = worker->supervisor < 0 ? errno : 0;
    if (worker->supervisor == 0) {
        /* Leaving the parent's process group shields it from Ctrl-C and from a kill of that group.
         */
        setpgid(0, 0);
        cltape_follow_parent(parent, SIGTERM);
        failure = run_supervisor(worker, request, descriptors, failures[1]);
        _exit(write(failures[1], &failure, sizeof failure) < 0);
    }
    close(failures[1]);
    if (read(failures[0], &failure, sizeof failure) > 0)
        waitpid(worker->supervisor, NULL, 0);
    close(failures[0]);
    return failure;
}
