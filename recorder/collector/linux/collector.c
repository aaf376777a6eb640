#include "recorder/collector/linux/collector.h"

#include "recorder/collector/recording.h"

#include <errno.h>
#include <fcntl.h>
#include <malloc.h>
#include <poll.h>
#include <stdlib.h>
#include <sys/eventfd.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/signalfd.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

enum {
    GRACE_MS = 2000,
    ENDING_WAIT_MS = 100,
    NS_PER_MS = 1000000,
    SMALL_STACK = 512 << 10,
    MOST_NOTES = 10,
};

struct client {
    struct cltape_recording recording;
    pid_t process;
    pthread_t thread;
    int finished_event;
    atomic_bool is_finished;
    struct client *next;
};

struct collector {
    const struct cltape_record_request *request;
    const struct cltape_interception *interception;
    unsigned notes; /* on processes that ran unrecorded */
    int messages, greetings, child_signals, finished_event;
    pid_t program;
    uint64_t give_up_waiting_ns; /* set once the program has ended */
    bool has_children, has_traces;
    struct client *clients;
};

static void send_message(struct collector *collector, enum cltape_collector_subject kind,
                         int number, const struct cltape_record_report *report)
{
    struct cltape_collector_message message = {.kind = kind, .number = number};
    if (report)
        message.report = *report;
    if (collector->messages >= 0)
        send(collector->messages, &message, sizeof message, MSG_NOSIGNAL);
}

static void send_report(void *collector, const struct cltape_record_report *report)
{
    send_message(collector, CLTAPE_COLLECTOR_REPORT, 0, report);
}

static void close_socket(struct collector *collector)
{
    close(collector->messages);
    collector->messages = -1;
}

static void send_unrecorded(void *context, long process, const char *reason)
{
    struct collector *collector = context;
    struct cltape_record_report report = {.kind = CLTAPE_REPORT_PROBLEM};
    snprintf(report.path, sizeof report.path, "process %ld", process);
    snprintf(report.text, sizeof report.text, "ran without being recorded: %s", reason);
    if (collector->notes++ < MOST_NOTES)
        send_report(collector, &report);
}

int cltape_exec_program(char *const *command, const struct cltape_inheritance *inheritance)
{
    sigaction(SIGCHLD, &inheritance->on_child, NULL);
    sigprocmask(SIG_SETMASK, &inheritance->blocked, NULL);
    execvp(command[0], command);
    return errno;
}

/* Starts the program, or tells `cltape record` why that failed. */
static bool start_program(struct collector *collector, const struct cltape_inheritance *inheritance)
{
    int failure = 0, failure_pipe[2];
    if (collector->greetings < 0 || pipe2(failure_pipe, O_CLOEXEC) != 0 ||
        (collector->program = fork()) < 0) {
        send_message(collector, CLTAPE_COLLECTOR_FAILED, errno, NULL);
        return false;
    }
    if (collector->program == 0) {
        cltape_interception_set_variables(collector->interception);
        failure = cltape_exec_program(collector->request->command, inheritance);
        _exit(write(failure_pipe[1], &failure, sizeof failure) < 0);
    }
    close(failure_pipe[1]);
    if (read(failure_pipe[0], &failure, sizeof failure) < 0)
        failure = errno;
    close(failure_pipe[0]);
    if (failure)
        send_message(collector, CLTAPE_PROGRAM_NOT_STARTED, failure, NULL);
    return !failure;
}

/* Whoever reads the program's output must see its end when the program closes it. */
static void close_inherited_files(const struct collector *collector)
{
    int highest =
        collector->messages > collector->greetings ? collector->messages : collector->greetings;
    for (int file = 0; file < highest; file++)
        if (file != collector->messages && file != collector->greetings)
            close(file);
    closefrom(highest + 1);
}

static void lift_soft_limit(unsigned resource)
{
    struct rlimit limit;
    if (getrlimit(resource, &limit) == 0)
        setrlimit(resource, &(struct rlimit){limit.rlim_max, limit.rlim_max});
}

/* The user's limits are meant for the program, which has inherited them by now, so they are lifted.
 * If a hard limit remains, threads get small stacks and share a heap: by default each would take
 * over 64 MiB. */
static void fit_into_limits(void)
{
    lift_soft_limit(RLIMIT_NOFILE);
    lift_soft_limit(RLIMIT_AS);
    lift_soft_limit(RLIMIT_DATA);
    pthread_attr_t attributes;
    if (cltape_os_memory_limit() == UINT64_MAX || pthread_attr_init(&attributes) != 0)
        return;
    pthread_attr_setstacksize(&attributes, SMALL_STACK);
    pthread_setattr_default_np(&attributes);
    pthread_attr_destroy(&attributes);
    mallopt(M_ARENA_MAX, 1);
}

static void *record_client(void *argument)
{
    struct client *client = argument;
    struct cltape_recording *recording = &client->recording;
    cltape_recording_run(recording);
    /* A dying process lets go of its memory a moment before its parent hears of it. */
    if (!recording->receiver.channel->exited && !recording->receiver.channel->stopped)
        cltape_os_wait(&recording->segment, &recording->ending, CLTAPE_ENDED_UNKNOWN,
                       ENDING_WAIT_MS);
    client->is_finished = true;
    eventfd_write(client->finished_event, 1);
    return NULL;
}

static void accept_client(struct collector *collector, struct cltape_os_greeting greeting)
{
    struct client *client = calloc(1, sizeof *client);
    if (!client || !cltape_recording_init(&client->recording, greeting, collector->request,
                                          !collector->has_traces)) {
        cltape_interception_refuse(collector->interception, greeting,
                                   "cltape record could not share memory with it", errno);
        free(client);
        return;
    }
    collector->has_traces = true;
    client->process = greeting.process;
    client->finished_event = collector->finished_event;
    int error = pthread_create(&client->thread, NULL, record_client, client);
    if (error) {
        cltape_interception_refuse(collector->interception, greeting,
                                   "cltape record got no thread for it", error);
        client->recording.receiver.channel->stopped = true;
        cltape_recording_finish(&client->recording, send_report, collector);
        free(client);
        return;
    }
    struct client **last = &collector->clients;
    while (*last)
        last = &(*last)->next;
    *last = client;
}

static void finish_clients(struct collector *collector)
{
    for (struct client **link = &collector->clients; *link;) {
        struct client *client = *link;
        if (!client->is_finished) {
            cltape_receiver_wake(&client->recording.receiver);
            link = &client->next;
            continue;
        }
        *link = client->next;
        pthread_join(client->thread, NULL);
        cltape_recording_finish(&client->recording, send_report, collector);
        free(client);
    }
}

static void note_process_end(struct collector *collector, pid_t process, int status)
{
    /* After an exec, the same process has several traces; the ending is the last one's. */
    struct client *last = NULL;
    for (struct client *client = collector->clients; client; client = client->next)
        last = client->process == process ? client : last;
    if (last && WIFSIGNALED(status))
        cltape_recording_set_ending(&last->recording, CLTAPE_ENDED_SIGNAL,
                                    (unsigned)WTERMSIG(status));
    else if (last)
        cltape_recording_set_ending(&last->recording, CLTAPE_ENDED_EXIT,
                                    (unsigned)WEXITSTATUS(status));
    if (process == collector->program) {
        send_message(collector, CLTAPE_PROGRAM_EXITED, status, NULL);
        collector->give_up_waiting_ns = cltape_os_now_ns() + (uint64_t)GRACE_MS * NS_PER_MS;
    }
}

static void handle_events(struct collector *collector)
{
    struct signalfd_siginfo signal;
    while (read(collector->child_signals, &signal, sizeof signal) > 0)
        if (signal.ssi_signo == SIGUSR1 && collector->request->is_paused)
            cltape_sections_start_all();
    eventfd_t finished;
    eventfd_read(collector->finished_event, &finished);

    int status;
    pid_t process;
    while ((process = waitpid(-1, &status, WNOHANG)) > 0)
        note_process_end(collector, process, status);
    collector->has_children = process == 0;

    struct cltape_os_greeting greeting;
    while (read(collector->greetings, &greeting, sizeof greeting) == sizeof greeting)
        accept_client(collector, greeting);
    finish_clients(collector);
}

/* Lets `cltape record` return, unless a trace is only being finished. */
static void go_into_background(struct collector *collector)
{
    for (struct client *client = collector->clients; client; client = client->next)
        if (!cltape_os_segment_is_shared(&client->recording.segment))
            return;
    for (struct client *client = collector->clients; client; client = client->next) {
        struct cltape_record_report report = {.kind = CLTAPE_REPORT_STILL_WRITING};
        snprintf(report.path, sizeof report.path, "%s", client->recording.path);
        send_report(collector, &report);
    }
    cltape_interception_take_notes(collector->interception, send_unrecorded, collector);
    send_message(collector, CLTAPE_COLLECTOR_DONE, true, NULL);
    close_socket(collector);
}

static void collect(struct collector *collector)
{
    for (handle_events(collector); collector->has_children || collector->clients;
         handle_events(collector)) {
        bool is_awaited = collector->give_up_waiting_ns && collector->messages >= 0;
        if (is_awaited && cltape_os_now_ns() >= collector->give_up_waiting_ns)
            go_into_background(collector);
        struct pollfd sources[] = {
            {.fd = collector->messages}, /* for its hang-up */
            {.fd = collector->greetings, .events = POLLIN},
            {.fd = collector->child_signals, .events = POLLIN},
            {.fd = collector->finished_event, .events = POLLIN},
        };
        bool may_miss_events = collector->child_signals < 0 || collector->finished_event < 0;
        poll(sources, CLTAPE_COUNT_OF(sources), is_awaited || may_miss_events ? GRACE_MS / 20 : -1);
        /* Whoever killed `cltape record` meant the program, and SIGKILL cannot be passed on. */
        if (sources[0].revents && !collector->give_up_waiting_ns)
            kill(collector->program, SIGKILL);
        if (sources[0].revents)
            close_socket(collector);
    }
}

_Noreturn void cltape_collector_run(const struct cltape_record_request *request,
                                    const struct cltape_interception *interception,
                                    const struct cltape_inheritance *inheritance, int messages)
{
    sigset_t signals;
    sigfillset(&signals);
    sigprocmask(SIG_SETMASK, &signals, NULL);
    sigemptyset(&signals);
    sigaddset(&signals, SIGCHLD);
    sigaddset(&signals, SIGUSR1);
    prctl(PR_SET_CHILD_SUBREAPER, 1); /* so that daemons remain our children */

    struct collector collector = {.request = request,
                                  .interception = interception,
                                  .messages = messages,
                                  .greetings = cltape_interception_listen(interception)};
    if (start_program(&collector, inheritance)) {
        setsid();
        send_message(&collector, CLTAPE_PROGRAM_STARTED, collector.program, NULL);
        close_inherited_files(&collector);
        fit_into_limits();
        /* There is room for these now, and SIGCHLD has stayed pending. */
        collector.child_signals = signalfd(-1, &signals, SFD_NONBLOCK | SFD_CLOEXEC);
        collector.finished_event = eventfd(0, EFD_NONBLOCK | EFD_CLOEXEC);
        collect(&collector);
        cltape_interception_take_notes(interception, send_unrecorded, &collector);
    }
    cltape_interception_release(interception);
    send_message(&collector, CLTAPE_COLLECTOR_DONE, false, NULL);
    _exit(0);
}
