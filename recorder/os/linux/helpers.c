#include "recorder/os/os.h"

#include <signal.h>

enum {
    STACK_SIZE = 512 << 10
};

struct shared_work {
    void (*work)(void *);
    void *argument;
};

static void *help(void *data)
{
    const struct shared_work *shared = data;
    shared->work(shared->argument);
    return NULL;
}

/* A driver may handle faults in its shared memory, so those signals stay as they are. */
static unsigned start_helpers(pthread_t *threads, unsigned count, struct shared_work *shared)
{
    pthread_attr_t attributes;
    sigset_t signals, own;
    if (pthread_attr_init(&attributes) != 0)
        return 0;
    pthread_attr_setstacksize(&attributes, STACK_SIZE);
    sigfillset(&signals);
    sigdelset(&signals, SIGSEGV);
    sigdelset(&signals, SIGBUS);
    pthread_sigmask(SIG_BLOCK, &signals, &own);
    unsigned started = 0;
    while (started < count && pthread_create(&threads[started], &attributes, help, shared) == 0)
        started++;
    pthread_sigmask(SIG_SETMASK, &own, NULL);
    pthread_attr_destroy(&attributes);
    return started;
}

void cltape_os_work_together(void (*work)(void *), void *argument, unsigned helpers)
{
    if (!helpers) {
        work(argument);
        return;
    }
    pthread_t threads[CLTAPE_OS_MOST_HELPERS];
    struct shared_work shared = {work, argument};
    int cancelling;
    pthread_setcancelstate(PTHREAD_CANCEL_DISABLE, &cancelling);
    unsigned started = start_helpers(threads, helpers, &shared);
    work(argument);
    while (started)
        pthread_join(threads[--started], NULL);
    pthread_setcancelstate(cancelling, NULL);
}
