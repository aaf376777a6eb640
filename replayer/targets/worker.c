#include "replayer/targets/worker.h"

#include "common/cleaner.h"
#include "replayer/targets/supervisor.h"

#include <alloca.h>
#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/random.h>
#include <sys/resource.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <unistd.h>

struct cltape_worker {
    cltape_worker_body body;
    void *context;
    struct cltape_watch *watch;
    void *shared;
    size_t shared_size;
    char *scratch;
    pid_t supervisor;
    struct cltape_worker *next_running;
};

static const int interruptions[] = {SIGINT, SIGTERM, SIGHUP, SIGQUIT, SIGALRM};

/* The workers whose keepers have not been reaped. It changes only while signals are blocked. */
static struct cltape_worker *running;

static volatile sig_atomic_t interruption;

static sigset_t block_signals(void)
{
    sigset_t all, before;
    sigfillset(&all);
    pthread_sigmask(SIG_BLOCK, &all, &before);
    return before;
}

static void restore_signals(const sigset_t *before)
{
    pthread_sigmask(SIG_SETMASK, before, NULL);
}

/* The keepers would clean up anyway; this has them do it before the shell's prompt is back. */
static void die_after_workers(int number)
{
    for (const struct cltape_worker *worker = running; worker; worker = worker->next_running) {
        kill(worker->supervisor, SIGTERM);
        waitpid(worker->supervisor, NULL, 0);
    }
    signal(number, SIG_DFL);
    raise(number);
}

static void end_workers(int number)
{
    interruption = number;
    for (const struct cltape_worker *worker = running; worker; worker = worker->next_running)
        kill(worker->supervisor, SIGTERM);
}

/* A signal that the program ignores or handles itself is left as it is. */
static void swap_interruption_handler(void (*from)(int), void (*to)(int))
{
    struct sigaction action = {.sa_handler = to, .sa_flags = SA_RESTART}, current;
    sigfillset(&action.sa_mask);
    for (size_t i = 0; i < G_N_ELEMENTS(interruptions); i++)
        if (sigaction(interruptions[i], NULL, &current) == 0 && current.sa_handler == from)
            sigaction(interruptions[i], &action, NULL);
}

void cltape_workers_survive_interruption(void)
{
    swap_interruption_handler(SIG_DFL, end_workers);
    swap_interruption_handler(die_after_workers, end_workers);
}

int cltape_workers_interruption(void)
{
    return interruption;
}

/* Also cuts short a driver's call to exit, before it reaches the parent's exit handlers. */
static _Noreturn void leave(int status, G_GNUC_UNUSED void *unused)
{
    fflush(stdout);
    _exit(status);
}

static void redirect_streams(void)
{
    int nothing = open("/dev/null", O_RDONLY);
    if (nothing > STDIN_FILENO) {
        dup2(nothing, STDIN_FILENO);
        close(nothing);
    }
    setvbuf(stdout, NULL, _IOLBF, 0);
}

/* Every fork has the same addresses, so a result that depends on one would come out alike each
 * time, and pass for a fault. Gaps of random size move the mappings, the heap and the stack. */
static void run_body_at_new_addresses(struct cltape_worker *worker)
{
    uint16_t gaps[3] = {0};
    struct rlimit space;
    bool has_room = getrlimit(RLIMIT_AS, &space) == 0 && space.rlim_cur == RLIM_INFINITY;
    if (getrandom(gaps, sizeof gaps, GRND_NONBLOCK) > 0) {
        size_t pages = has_room ? (size_t)gaps[0] * 257 : gaps[0] % 1024U;
        (void)!mmap(NULL, pages * (size_t)getpagesize(), PROT_NONE,
                    MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
        (void)!sbrk((intptr_t)gaps[1] * 16);
    }
    volatile char *gap = alloca((size_t)gaps[2] + 1);
    *gap = 0;
    worker->body(worker, worker->context);
}

static _Noreturn void run_worker(struct cltape_worker *worker, const sigset_t *signals)
{
    /* Linux pipes a core to a crash reporter despite a limit of 0, but not despite one of 1. */
    setrlimit(RLIMIT_CORE, &(struct rlimit){1, 1});
    redirect_streams();
    on_exit(leave, NULL);
    running = NULL;
    swap_interruption_handler(die_after_workers, SIG_DFL);
    swap_interruption_handler(end_workers, SIG_DFL);
    restore_signals(signals);

    run_body_at_new_addresses(worker);
    atomic_store(&worker->watch->has_finished, true);
    leave(EXIT_SUCCESS, NULL);
}

/* Gives 0 or an errno value. The supervisor sends its own through a pipe, so that a worker that
 * never started is not taken for one that crashed. */
static int spawn(struct cltape_worker *worker, const sigset_t *signals)
{
    int channel[2];
    if (pipe2(channel, O_CLOEXEC) != 0)
        return errno;
    pid_t parent = getpid();
    worker->supervisor = fork();
    int failure = worker->supervisor < 0 ? errno : 0;
    if (worker->supervisor == 0) {
        struct cltape_supervisor supervisor;
        failure = cltape_supervisor_fork(&supervisor, parent, worker->watch);
        if (failure)
            _exit(write(channel[1], &failure, sizeof failure) < 0);
        close(channel[0]);
        close(channel[1]);
        if (supervisor.worker == 0)
            run_worker(worker, signals);
        cltape_supervisor_run(&supervisor, worker->watch, worker->scratch);
    }
    close(channel[1]);
    if (read(channel[0], &failure, sizeof failure) > 0)
        waitpid(worker->supervisor, NULL, 0);
    close(channel[0]);
    return failure;
}

static bool launch(struct cltape_worker *worker, const sigset_t *signals,
                   struct cltape_error *error)
{
    if (interruption)
        return CLTAPE_FAIL(error, "interrupted");
    worker->scratch = cltape_scratch_create(error);
    if (!worker->scratch)
        return false;
    int failure = spawn(worker, signals);
    if (failure) {
        cltape_remove_tree(worker->scratch);
        return CLTAPE_FAIL(error, "cannot start a worker process: %s", strerror(failure));
    }
    worker->next_running = running;
    running = worker;
    swap_interruption_handler(SIG_DFL, die_after_workers);
    return true;
}

static void *map_shared(size_t size)
{
    int flags = MAP_SHARED | MAP_ANONYMOUS | MAP_NORESERVE;
    void *block = mmap(NULL, size, PROT_READ | PROT_WRITE, flags, -1, 0);
    return block == MAP_FAILED ? NULL : block;
}

struct cltape_worker *cltape_worker_start(cltape_worker_body body, void *context,
                                          size_t shared_size, double seconds,
                                          struct cltape_error *error)
{
    struct cltape_worker *worker = g_new0(struct cltape_worker, 1);
    worker->body = body;
    worker->context = context;
    worker->shared_size = MAX(shared_size, 1);
    worker->watch = map_shared(sizeof *worker->watch);
    worker->shared = map_shared(worker->shared_size);
    bool has_started = false;
    if (worker->watch && worker->shared) {
        cltape_worker_allow(worker, seconds);
        fflush(NULL); /* or the worker would write what is buffered a second time */
        sigset_t signals = block_signals();
        has_started = launch(worker, &signals, error);
        restore_signals(&signals);
    } else {
        cltape_error_set(error, "cannot share memory with a worker process: %s", strerror(errno));
    }
    if (has_started)
        return worker;
    worker->supervisor = 0;
    cltape_worker_destroy(worker);
    return NULL;
}

static void reap_supervisor(struct cltape_worker *worker)
{
    /* It stays a zombie until it is off the list, so that its id cannot be another process's. */
    siginfo_t ending;
    while (waitid(P_PID, (id_t)worker->supervisor, &ending, WEXITED | WNOWAIT) != 0 &&
           errno == EINTR)
        continue;
    sigset_t signals = block_signals();
    struct cltape_worker **link = &running;
    while (*link != worker)
        link = &(*link)->next_running;
    *link = worker->next_running;
    waitpid(worker->supervisor, NULL, 0);
    worker->supervisor = 0;

    /* Somebody killed the supervisor, and the worker with it. */
    if (!worker->watch->has_outcome) {
        worker->watch->outcome = (struct cltape_worker_exit){CLTAPE_WORKER_SIGNALLED, SIGKILL};
        cltape_remove_tree(worker->scratch);
    }
    restore_signals(&signals);
}

struct cltape_worker_exit cltape_worker_wait(struct cltape_worker *worker)
{
    if (worker->supervisor)
        reap_supervisor(worker);
    return worker->watch->outcome;
}

bool cltape_worker_outlasts(const struct cltape_worker *worker, double seconds)
{
    struct pollfd supervisor = {(int)syscall(SYS_pidfd_open, worker->supervisor, 0), POLLIN, 0};
    if (supervisor.fd < 0)
        return false;
    bool is_running = poll(&supervisor, 1, (int)(seconds * 1000)) == 0;
    close(supervisor.fd);
    return is_running;
}

GBytes *cltape_worker_printed(const struct cltape_worker *worker)
{
    const struct cltape_relay_log *log = &worker->watch->log;
    return log->size <= CLTAPE_MOST_PRINTED ? g_bytes_new(log->printed, log->size) : NULL;
}

void cltape_worker_silence(struct cltape_worker *worker)
{
    atomic_store(&worker->watch->log.is_quiet, true);
}

void cltape_worker_destroy(struct cltape_worker *worker)
{
    if (!worker)
        return;
    if (worker->supervisor) {
        kill(worker->supervisor, SIGTERM);
        reap_supervisor(worker);
    }
    if (worker->watch)
        munmap(worker->watch, sizeof *worker->watch);
    if (worker->shared)
        munmap(worker->shared, worker->shared_size);
    g_free(worker->scratch);
    g_free(worker);
}

void *cltape_worker_shared(const struct cltape_worker *worker)
{
    return worker->shared;
}

const char *cltape_worker_scratch(const struct cltape_worker *worker)
{
    return worker->scratch;
}

void cltape_worker_allow(struct cltape_worker *worker, double seconds)
{
    _Atomic uint64_t *deadline = &worker->watch->deadline;
    uint64_t milliseconds = seconds > 0 ? (uint64_t)MIN(seconds * 1000 + 1, UINT32_MAX) : 0;
    uint64_t moves = (atomic_load_explicit(deadline, memory_order_relaxed) >> 32) + 1;
    atomic_store_explicit(deadline, moves << 32 | milliseconds, memory_order_relaxed);
}

struct cltape_label cltape_worker_exit_label(struct cltape_worker_exit outcome)
{
    struct cltape_label label = {"finished"};
    const char *signal_name = sigabbrev_np(outcome.code);
    if (outcome.ending == CLTAPE_WORKER_HUNG)
        snprintf(label.text, sizeof label.text, "hung");
    else if (outcome.ending == CLTAPE_WORKER_EXITED)
        snprintf(label.text, sizeof label.text, "called exit(%d)", outcome.code);
    else if (outcome.ending == CLTAPE_WORKER_SIGNALLED && signal_name)
        snprintf(label.text, sizeof label.text, "crashed with SIG%s", signal_name);
    else if (outcome.ending == CLTAPE_WORKER_SIGNALLED)
        snprintf(label.text, sizeof label.text, "crashed with signal %d", outcome.code);
    return label;
}
