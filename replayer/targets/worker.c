#include "replayer/targets/worker.h"

#include "common/cleaner.h"
#include "replayer/targets/supervisor.h"

#include <errno.h>
#include <poll.h>
#include <pthread.h>
#include <signal.h>
#include <stdio.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/shm.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <unistd.h>

static const int interruptions[] = {SIGINT, SIGTERM, SIGHUP, SIGQUIT, SIGALRM};

/* These workers' supervisors have not been reaped. The list changes only while signals are blocked.
 */
static struct cltape_worker *running;

static volatile sig_atomic_t interruption;

static sigset_t block_signals(void)
{
    sigset_t all, before;
    sigfillset(&all);
    pthread_sigmask(SIG_BLOCK, &all, &before);
    return before;
}

/* The supervisors would clean up anyway; this has them do it before the shell's prompt is back. */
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

int cltape_workers_resume(void)
{
    int number = interruption;
    interruption = 0;
    return number;
}

static bool make_scratch(struct cltape_worker *worker, struct cltape_error *error)
{
    g_autofree char *name = g_build_filename(g_get_tmp_dir(), "cltape-XXXXXX", NULL);
    worker->scratch = g_canonicalize_filename(name, NULL);
    return g_mkdtemp(worker->scratch) ||
           CLTAPE_FAIL(error,
                       "cannot make a scratch folder in %s: %s; set TMPDIR to a writable folder",
                       g_get_tmp_dir(), g_strerror(errno));
}

/* A System V segment, unlike a memfd, is not subject to `ulimit -f`. Linux keeps one that is marked
 * for removal, and lets the worker attach it, for as long as any process has it attached. */
static bool share_memory(struct cltape_worker *worker, size_t shared_size,
                         const GByteArray *archive)
{
    worker->segment_id = shmget(IPC_PRIVATE, sizeof *worker->segment + shared_size + archive->len,
                                SHM_NORESERVE | S_IRUSR | S_IWUSR);
    if (worker->segment_id < 0)
        return false;
    struct cltape_worker_segment *segment = shmat(worker->segment_id, NULL, 0);
    shmctl(worker->segment_id, IPC_RMID, NULL);
    if ((intptr_t)segment == -1)
        return false;
    worker->segment = segment;
    segment->shared_size = shared_size;
    segment->archive_size = archive->len;
    memcpy(segment->shared + shared_size, archive->data, archive->len);

    void *report = mmap(NULL, sizeof *worker->report, PROT_READ | PROT_WRITE,
                        MAP_SHARED | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
    worker->report = report == MAP_FAILED ? NULL : report;
    return worker->report;
}

/* A forked process must not end its parent's workers when it is interrupted itself. */
static void forget_workers(void)
{
    running = NULL;
}

static bool launch(struct cltape_worker *worker, const struct cltape_worker_request *request,
                   const struct cltape_archive *archive, struct cltape_error *error)
{
    if (interruption)
        return CLTAPE_FAIL(error, "interrupted");
    if (!share_memory(worker, request->shared_size, archive->output))
        return CLTAPE_FAIL(error, "cannot share memory with a worker process: %s", strerror(errno));
    if (!make_scratch(worker, error))
        return false;
    g_strlcpy(worker->segment->scratch, worker->scratch, sizeof worker->segment->scratch);
    cltape_worker_allow(worker, request->seconds);
    int failure = cltape_supervisor_start(worker, request, archive->descriptors);
    if (failure) {
        worker->supervisor = 0;
        cltape_remove_tree(worker->scratch);
        return CLTAPE_FAIL(error, "cannot start a worker process: %s", strerror(failure));
    }
    static bool is_registered;
    is_registered = is_registered || pthread_atfork(NULL, NULL, forget_workers) == 0;
    worker->next_running = running;
    running = worker;
    swap_interruption_handler(SIG_DFL, die_after_workers);
    return true;
}

struct cltape_worker *cltape_worker_start(const struct cltape_worker_request *request,
                                          struct cltape_error *error)
{
    g_autoptr(cltape_worker) worker = g_new0(struct cltape_worker, 1);
    struct cltape_archive archive = cltape_archive_write(cltape_worker_request_archive, request);
    fflush(NULL); /* so that what the worker prints comes after it */
    sigset_t signals = block_signals();
    bool has_started = launch(worker, request, &archive, error);
    pthread_sigmask(SIG_SETMASK, &signals, NULL);
    cltape_archive_release(&archive);
    return has_started ? g_steal_pointer(&worker) : NULL;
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
    if (!worker->report->has_ended) {
        worker->report->end = (struct cltape_worker_exit){CLTAPE_WORKER_SIGNALLED, SIGKILL};
        cltape_remove_tree(worker->scratch);
    }
    pthread_sigmask(SIG_SETMASK, &signals, NULL);
}

struct cltape_worker_exit cltape_worker_wait(struct cltape_worker *worker)
{
    if (worker->supervisor)
        reap_supervisor(worker);
    return worker->report->end;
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

bool cltape_worker_await_body(const struct cltape_worker *worker)
{
    const double step_seconds = 0.001;
    while (!atomic_load(&worker->segment->has_finished) &&
           cltape_worker_outlasts(worker, step_seconds))
        continue;
    return atomic_load(&worker->segment->has_finished);
}

GBytes *cltape_worker_printed(const struct cltape_worker *worker)
{
    const struct cltape_supervisor_report *report = worker->report;
    return report->printed_size <= CLTAPE_MOST_PRINTED
               ? g_bytes_new(report->printed, report->printed_size)
               : NULL;
}

void cltape_worker_destroy(struct cltape_worker *worker)
{
    if (!worker)
        return;
    if (worker->supervisor) {
        kill(worker->supervisor, SIGTERM);
        reap_supervisor(worker);
    }
    if (worker->report)
        munmap(worker->report, sizeof *worker->report);
    if (worker->segment)
        shmdt(worker->segment);
    g_free(worker->scratch);
    g_free(worker);
}

struct cltape_label cltape_worker_exit_label(struct cltape_worker_exit end)
{
    struct cltape_label label = {"finished"};
    const char *signal_name = sigabbrev_np(end.code);
    if (end.ending == CLTAPE_WORKER_HUNG)
        snprintf(label.text, sizeof label.text, "hung");
    else if (end.ending == CLTAPE_WORKER_EXITED)
        snprintf(label.text, sizeof label.text, "called exit(%d)", end.code);
    else if (end.ending == CLTAPE_WORKER_SIGNALLED && signal_name)
        snprintf(label.text, sizeof label.text, "crashed with SIG%s", signal_name);
    else if (end.ending == CLTAPE_WORKER_SIGNALLED)
        snprintf(label.text, sizeof label.text, "crashed with signal %d", end.code);
    return label;
}
