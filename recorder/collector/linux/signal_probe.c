#include "recorder/collector/linux/signal_probe.h"

#include <signal.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <time.h>
#include <unistd.h>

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

void cltape_signal_probe_init(struct cltape_signal_probe *probe)
{
    int ends[2];
    *probe = (struct cltape_signal_probe){-1, -1};
    if (socketpair(AF_UNIX, SOCK_SEQPACKET | SOCK_CLOEXEC, 0, ends) != 0)
        return;
    *probe = (struct cltape_signal_probe){fork(), ends[0]};
    if (probe->process == 0)
        answer_questions(ends[1]);
    close(ends[1]);
}

bool cltape_signal_probe_saw(const struct cltape_signal_probe *probe, int signal)
{
    bool seen = false;
    return send(probe->socket, &signal, sizeof signal, MSG_NOSIGNAL) > 0 &&
           read(probe->socket, &seen, sizeof seen) > 0 && seen;
}

void cltape_signal_probe_release(const struct cltape_signal_probe *probe)
{
    if (probe->socket >= 0)
        close(probe->socket);
    if (probe->process > 0) {
        kill(probe->process, SIGKILL);
        waitpid(probe->process, NULL, 0);
    }
}
