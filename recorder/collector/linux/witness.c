#include "recorder/collector/linux/witness.h"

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

void cltape_witness_init(struct cltape_witness *witness)
{
    int ends[2];
    *witness = (struct cltape_witness){-1, -1};
    if (socketpair(AF_UNIX, SOCK_SEQPACKET | SOCK_CLOEXEC, 0, ends) != 0)
        return;
    *witness = (struct cltape_witness){fork(), ends[0]};
    if (witness->process == 0)
        answer_questions(ends[1]);
    close(ends[1]);
}

bool cltape_witness_saw(const struct cltape_witness *witness, int signal)
{
    bool seen = false;
    return send(witness->socket, &signal, sizeof signal, MSG_NOSIGNAL) > 0 &&
           read(witness->socket, &seen, sizeof seen) > 0 && seen;
}

void cltape_witness_release(const struct cltape_witness *witness)
{
    if (witness->socket >= 0)
        close(witness->socket);
    if (witness->process > 0) {
        kill(witness->process, SIGKILL);
        waitpid(witness->process, NULL, 0);
    }
}
