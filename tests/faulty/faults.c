#include "faults.h"

#include <signal.h>
#include <stdlib.h>
#include <unistd.h>

static bool fires(struct call_trigger *trigger, enum function function)
{
    return trigger->function == function && counter_fires(&trigger->counter);
}

/* LLVM's handler would return from a raised SIGSEGV, and ASan's would turn it into an exit. */
static void crash(void)
{
    sigset_t signals;
    sigemptyset(&signals);
    sigaddset(&signals, SIGSEGV);
    signal(SIGSEGV, SIG_DFL);
    pthread_sigmask(SIG_UNBLOCK, &signals, NULL);
    raise(SIGSEGV);
}

static _Noreturn void hang(void)
{
    for (;;)
        pause();
}

cl_int faults_inject(enum function function)
{
    if (fires(&settings.crash, function))
        crash();
    if (fires(&settings.hang, function))
        hang();
    if (fires(&settings.exit, function))
        exit(settings.exit_status);
    if (fires(&settings.kill, function))
        raise(SIGKILL);
    if (fires(&settings.abort, function))
        abort();
    return fires(&settings.fail, function) ? settings.fail_code : CL_SUCCESS;
}

bool faults_drop(enum function function)
{
    return fires(&settings.drop, function);
}
