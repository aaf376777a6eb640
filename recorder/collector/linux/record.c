/* The front process, which is the one that the user started. To the shell it represents the
 * program: it passes signals on and gives the exit status. */
#include "recorder/record.h"

#include "format/base/buffer.h"
#include "recorder/collector/linux/collector.h"
#include "recorder/collector/output.h"
#include "recorder/os/linux/unrecorded.h"

#include <errno.h>
#include <poll.h>
#include <signal.h>
#include <stdio.h>
#include <string.h>
#include <sys/ioctl.h>
#include <sys/prctl.h>
#include <sys/signalfd.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <time.h>
#include <unistd.h>

/* The probe tells a signal that was sent to `cltape record` alone, which it must pass on, from one
 * sent to the whole process group, which the program already has. It is an idle process in the same
 * group, which is asked whether it got the signal too. */

struct signal_probe {
    pid_t process;
    int socket;
};

/* The members of a group get their signals one after another. */
static const struct timespec delivery_time = {.tv_nsec = 20L * 1000 * 1000};

static _Noreturn void answer_questions(int socket)
{
    dup2(socket, STDIN_FILENO);
    closefrom(STDIN_FILENO + 1);
    int signal;
    while (read(STDIN_FILENO, &signal, sizeof signal) == sizeof signal) {
        sigset_t wanted;
        sigemptyset(&wanted);
        sigaddset(&wanted, signal);
        bool seen = sigtimedwait(&wanted, NULL, &delivery_time) == signal;
        send(STDIN_FILENO, &seen, sizeof seen, MSG_NOSIGNAL);
    }
    _exit(0);
}

/* The signals in question must be blocked first. If the probe cannot start, it sees none. */
static void signal_probe_init(struct signal_probe *probe)
{
    int ends[2];
    *probe = (struct signal_probe){-1, -1};
    if (socketpair(AF_UNIX, SOCK_SEQPACKET | SOCK_CLOEXEC, 0, ends) != 0)
        return;
    *probe = (struct signal_probe){fork(), ends[0]};
    if (probe->process == 0)
        answer_questions(ends[1]);
    close(ends[1]);
}

static bool signal_probe_saw(const struct signal_probe *probe, int signal)
{
    bool seen = false;
    return send(probe->socket, &signal, sizeof signal, MSG_NOSIGNAL) > 0 &&
           read(probe->socket, &seen, sizeof seen) > 0 && seen;
}

static void signal_probe_release(const struct signal_probe *probe)
{
    if (probe->socket >= 0)
        close(probe->socket);
    if (probe->process > 0) {
        kill(probe->process, SIGKILL);
        waitpid(probe->process, NULL, 0);
    }
}

/* These signals are for job control or come from this process's own faults. All others are passed
 * on. */
static const int own_signals[] = {SIGTSTP, SIGTTIN, SIGTTOU, SIGCONT, SIGPIPE, SIGXFSZ,
                                  SIGSEGV, SIGBUS,  SIGILL,  SIGFPE,  SIGTRAP};

enum {
    ENTER_POLL_MS = 50
};

struct front {
    const struct cltape_record_request *request;
    struct cltape_record_result *result;
    struct signal_probe probe;
    int messages, signals;
    pid_t collector, program;
    struct cltape_inheritance inheritance;
    int start_failure, own_failure; /* errnos: of the command, and of what recording needs */
    bool has_exited, is_done, is_paused;
    struct cltape_buffer reports; /* held back, so as not to mix with the program's output */
};

static void note_exit(struct front *front, int status)
{
    front->has_exited = true;
    front->result->exit_status = WIFSIGNALED(status) ? 128 + WTERMSIG(status) : WEXITSTATUS(status);
}

/* If the collector is killed, the program becomes our child. */
static void look_for_orphan(struct front *front)
{
    int status;
    pid_t found =
        front->has_exited || !front->program ? -1 : waitpid(front->program, &status, WNOHANG);
    if (found > 0)
        note_exit(front, status);
    front->is_done = found != 0;
}

static void report_pause(const struct front *front)
{
    struct cltape_record_report report = {.kind = CLTAPE_REPORT_PAUSED};
    snprintf(report.text, sizeof report.text, ", or run 'kill -USR1 %d',", getpid());
    front->request->report(&report);
}

static void read_message(struct front *front)
{
    struct cltape_collector_message message;
    if (read(front->messages, &message, sizeof message) != sizeof message) {
        front->result->lost_collector = true;
        waitpid(front->collector, NULL, 0);
        return;
    }
    switch (message.kind) {
    case CLTAPE_PROGRAM_STARTED:
        front->program = message.number;
        if (front->is_paused)
            report_pause(front);
        break;
    case CLTAPE_PROGRAM_NOT_STARTED:
        front->start_failure = message.number;
        break;
    case CLTAPE_COLLECTOR_FAILED:
        front->own_failure = message.number;
        break;
    case CLTAPE_PROGRAM_EXITED:
        note_exit(front, message.number);
        break;
    case CLTAPE_COLLECTOR_REPORT:
        cltape_buffer_append(&front->reports, &message.report, sizeof message.report);
        break;
    case CLTAPE_COLLECTOR_DONE:
        front->result->has_descendants = message.number;
        front->is_done = true;
        break;
    }
}

/* The input is the program's, so the empty line stays there for it. */
static bool has_enter_waiting(void)
{
    struct stat input;
    int size = 0;
    return fstat(STDIN_FILENO, &input) == 0 && !S_ISREG(input.st_mode) &&
           ioctl(STDIN_FILENO, FIONREAD, &size) == 0 && size > 0 && size <= (int)strlen("\r\n");
}

static void end_pause(struct front *front)
{
    if (!front->is_paused)
        return;
    front->is_paused = false;
    kill(front->collector, SIGUSR1);
    front->request->report(&(struct cltape_record_report){.kind = CLTAPE_REPORT_STARTED});
}

static void pass_signal(struct front *front)
{
    struct signalfd_siginfo received;
    if (read(front->signals, &received, sizeof received) != sizeof received)
        return;
    int signal = (int)received.ssi_signo;
    if (signal == SIGUSR1 && front->request->is_paused)
        end_pause(front);
    else if (signal != SIGCHLD && !signal_probe_saw(&front->probe, signal) && !front->has_exited)
        kill(front->program, signal);
}

static void follow_program(struct front *front)
{
    while (!front->is_done) {
        struct pollfd sources[] = {
            {.fd = front->result->lost_collector ? -1 : front->messages, .events = POLLIN},
            {.fd = front->program ? front->signals : -1, .events = POLLIN},
        };
        poll(sources, CLTAPE_COUNT_OF(sources), front->is_paused ? ENTER_POLL_MS : -1);
        if (front->is_paused && front->program && has_enter_waiting())
            end_pause(front);
        if (sources[0].revents)
            read_message(front);
        else if (sources[1].revents)
            pass_signal(front);
        if (front->result->lost_collector)
            look_for_orphan(front);
    }
}

/* The signals stay blocked afterwards, so that a pending one cannot replace the program's exit
 * status. */
static int take_over_signals(struct cltape_inheritance *inheritance)
{
    sigset_t signals;
    sigfillset(&signals);
    for (size_t i = 0; i < CLTAPE_COUNT_OF(own_signals); i++)
        sigdelset(&signals, own_signals[i]);
    sigset_t blocked = signals;
    sigaddset(&blocked, SIGPIPE);
    sigaddset(&blocked, SIGXFSZ);
    sigprocmask(SIG_BLOCK, &blocked, &inheritance->blocked);
    sigaction(SIGCHLD, &(struct sigaction){.sa_handler = SIG_DFL}, &inheritance->on_child);
    return signalfd(-1, &signals, SFD_CLOEXEC);
}

static void run(struct front *front, const struct cltape_record_request *request,
                const struct cltape_interception *interception)
{
    int ends[2];
    front->signals = take_over_signals(&front->inheritance);
    prctl(PR_SET_CHILD_SUBREAPER, 1);
    if (front->signals < 0 || socketpair(AF_UNIX, SOCK_SEQPACKET | SOCK_CLOEXEC, 0, ends) != 0 ||
        (front->collector = fork()) < 0) {
        front->own_failure = errno;
        return;
    }
    if (front->collector == 0) {
        close(front->signals);
        close(ends[0]);
        cltape_collector_run(request, interception, &front->inheritance, ends[1]);
    }
    close(ends[1]);
    front->messages = ends[0];
    signal_probe_init(&front->probe);
    follow_program(front);
    signal_probe_release(&front->probe);
    if (!front->result->has_descendants)
        waitpid(front->collector, NULL, 0);
    close(front->messages);
    close(front->signals);
}

/* Executes the program without recording it. Returns an errno if that fails too. */
static int run_unrecorded(const struct front *front, const struct cltape_record_request *request)
{
    struct cltape_record_report report = {.kind = CLTAPE_REPORT_UNRECORDED};
    snprintf(report.path, sizeof report.path, "%s", request->command[0]);
    snprintf(report.text, sizeof report.text, "runs without being recorded: %s",
             cltape_unrecorded_reason("the collector could not start", front->own_failure).text);
    request->report(&report);
    prctl(PR_SET_CHILD_SUBREAPER, 0);
    return cltape_exec_program(request->command, &front->inheritance);
}

bool cltape_record(const struct cltape_record_request *request, struct cltape_record_result *result,
                   struct cltape_error *error)
{
    struct cltape_interception interception;
    if (!cltape_output_prepare(request, error) ||
        !cltape_interception_init(&interception, request->library_folder, error))
        return false;
    *result =
        (struct cltape_record_result){.exit_status = 1, .found_loader = interception.has_loader};
    struct front front = {request, result, .is_paused = request->is_paused};
    run(&front, request, &interception);
    if (!result->has_descendants)
        cltape_interception_release(&interception);
    int failure = front.own_failure ? run_unrecorded(&front, request) : front.start_failure;

    const struct cltape_record_report *reports =
        CLTAPE_ITEMS(&front.reports, struct cltape_record_report);
    for (size_t i = 0; i < CLTAPE_ITEM_COUNT(&front.reports, struct cltape_record_report); i++) {
        result->has_traces = true;
        request->report(&reports[i]);
    }
    cltape_buffer_release(&front.reports);
    return !failure || CLTAPE_FAIL(error, "cannot run %s: %s; check the command after --",
                                   request->command[0], strerror(failure));
}
