#include "recorder/collector/linux/collector.h"

#include "recorder/collector/recording.h"

#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <stdlib.h>
#include <sys/eventfd.h>
#include <sys/prctl.h>
#include <sys/signalfd.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

enum {
    GRACE_MS = 2000,
    ENDING_WAIT_MS = 100,
    NS_PER_MS = 1000000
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
    int news, greetings, child_signals, finished_event;
    pid_t program;
    uint64_t give_up_waiting_ns; /* set once the program has ended */
    bool has_children, has_traces;
    struct client *clients;
};

static void tell(struct collector *collector, struct cltape_collector_news news)
{
    if (collector->news >= 0)
        send(collector->news, &news, sizeof news, MSG_NOSIGNAL);
}

static void tell_number(struct collector *collector, enum cltape_news_kind kind, int number)
{
    tell(collector, (struct cltape_collector_news){.kind = kind, .number = number});
}

static void tell_report(void *collector, const struct cltape_record_report *report)
{
    tell(collector, (struct cltape_collector_news){.kind = CLTAPE_NEWS_REPORT, .report = *report});
}

static void stop_telling(struct collector *collector)
{
    close(collector->news);
    collector->news = -1;
}

/* Gives an errno, or 0. */
static int start_program(struct collector *collector, const struct cltape_ways_in *ways,
                         const struct cltape_inheritance *inheritance)
{
    int failure = 0, failure_pipe[2];
    if (pipe2(failure_pipe, O_CLOEXEC) != 0 || (collector->program = fork()) < 0)
        return errno;
    if (collector->program == 0) {
        cltape_ways_in_arm(ways);
        sigaction(SIGCHLD, &inheritance->on_child, NULL);
        sigprocmask(SIG_SETMASK, &inheritance->blocked, NULL);
        execvp(collector->request->command[0], collector->request->command);
        failure = errno;
        _exit(write(failure_pipe[1], &failure, sizeof failure) < 0);
    }
    close(failure_pipe[1]);
    if (read(failure_pipe[0], &failure, sizeof failure) < 0)
        failure = errno;
    close(failure_pipe[0]);
    return failure;
}

/* Whoever reads the program's output must see its end when the program closes it. */
static void close_inherited_files(const struct collector *collector)
{
    const int ours[] = {collector->news, collector->greetings, collector->child_signals,
                        collector->finished_event};
    int highest = 0;
    for (size_t i = 0; i < CLTAPE_COUNT_OF(ours); i++)
        highest = ours[i] > highest ? ours[i] : highest;
    for (int file = 0; file < highest; file++)
        if (file != ours[0] && file != ours[1] && file != ours[2] && file != ours[3])
            close(file);
    closefrom(highest + 1);
}

static void *serve_client(void *argument)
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

static void accept_client(struct collector *collector, const struct cltape_os_greeting *greeting)
{
    struct client *client = calloc(1, sizeof *client);
    if (!client || !cltape_recording_init(&client->recording, *greeting, collector->request,
                                          !collector->has_traces)) {
        free(client);
        return;
    }
    collector->has_traces = true;
    client->process = greeting->process;
    client->finished_event = collector->finished_event;
    if (pthread_create(&client->thread, NULL, serve_client, client) != 0) {
        client->recording.receiver.channel->stopped = true;
        cltape_recording_finish(&client->recording, tell_report, collector);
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
        cltape_recording_finish(&client->recording, tell_report, collector);
        free(client);
    }
}

static void note_death(struct collector *collector, pid_t process, int status)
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
        tell_number(collector, CLTAPE_NEWS_EXITED, status);
        collector->give_up_waiting_ns = cltape_os_now_ns() + (uint64_t)GRACE_MS * NS_PER_MS;
    }
}

static void handle_events(struct collector *collector)
{
    struct signalfd_siginfo signal;
    while (read(collector->child_signals, &signal, sizeof signal) > 0)
        continue;
    eventfd_t finished;
    eventfd_read(collector->finished_event, &finished);

    int status;
    pid_t process;
    while ((process = waitpid(-1, &status, WNOHANG)) > 0)
        note_death(collector, process, status);
    collector->has_children = process == 0;

    struct cltape_os_greeting greeting;
    while (read(collector->greetings, &greeting, sizeof greeting) == sizeof greeting)
        accept_client(collector, &greeting);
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
        tell_report(collector, &report);
    }
    tell_number(collector, CLTAPE_NEWS_DONE, true);
    stop_telling(collector);
}

/* Whoever killed `cltape record` meant the program, and SIGKILL cannot be passed on. */
static void follow_killed_front(struct collector *collector)
{
    if (!collector->give_up_waiting_ns)
        kill(collector->program, SIGKILL);
    stop_telling(collector);
}

static void collect(struct collector *collector)
{
    for (handle_events(collector); collector->has_children || collector->clients;
         handle_events(collector)) {
        bool is_awaited = collector->give_up_waiting_ns && collector->news >= 0;
        if (is_awaited && cltape_os_now_ns() >= collector->give_up_waiting_ns)
            go_into_background(collector);
        struct pollfd sources[] = {
            {.fd = collector->news}, /* for its hang-up */
            {.fd = collector->greetings, .events = POLLIN},
            {.fd = collector->child_signals, .events = POLLIN},
            {.fd = collector->finished_event, .events = POLLIN},
        };
        poll(sources, CLTAPE_COUNT_OF(sources), is_awaited ? GRACE_MS / 20 : -1);
        if (sources[0].revents)
            follow_killed_front(collector);
    }
}

_Noreturn void cltape_collector_run(const struct cltape_record_request *request,
                                    const struct cltape_ways_in *ways,
                                    const struct cltape_inheritance *inheritance, int news)
{
    sigset_t signals;
    sigfillset(&signals);
    sigprocmask(SIG_SETMASK, &signals, NULL);
    sigemptyset(&signals);
    sigaddset(&signals, SIGCHLD);
    prctl(PR_SET_CHILD_SUBREAPER, 1); /* so that daemons remain our children */

    struct collector collector = {
        .request = request,
        .news = news,
        .greetings = cltape_ways_in_listen(ways),
        .child_signals = signalfd(-1, &signals, SFD_NONBLOCK | SFD_CLOEXEC),
        .finished_event = eventfd(0, EFD_NONBLOCK | EFD_CLOEXEC),
    };
    bool is_ready =
        collector.greetings >= 0 && collector.child_signals >= 0 && collector.finished_event >= 0;
    int failure = is_ready ? start_program(&collector, ways, inheritance) : errno;
    if (failure) {
        tell_number(&collector, CLTAPE_NEWS_NOT_STARTED, failure);
    } else {
        setsid();
        tell_number(&collector, CLTAPE_NEWS_STARTED, collector.program);
        close_inherited_files(&collector);
        collect(&collector);
    }
    cltape_ways_in_release(ways);
    tell_number(&collector, CLTAPE_NEWS_DONE, false);
    _exit(0);
}
