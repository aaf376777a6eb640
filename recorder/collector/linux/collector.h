/* The collector process. It starts the program, and writes a trace for each descendant that sends
 * it a greeting.
 *
 * It leaves the program's session, so it finishes the traces even if the whole job is killed, and
 * can stay behind for daemons when `cltape record` returns. */
#pragma once

#include "recorder/collector/linux/interception.h"
#include "recorder/record.h"

#include <signal.h>

/* What the collector tells `cltape record`, through a socket that keeps messages apart. */
struct cltape_collector_message {
    enum cltape_collector_subject {
        CLTAPE_PROGRAM_STARTED,     /* `number` is the program's process id */
        CLTAPE_PROGRAM_NOT_STARTED, /* an errno */
        CLTAPE_COLLECTOR_FAILED,    /* an errno: the collector itself cannot work */
        CLTAPE_PROGRAM_EXITED,      /* a wait status */
        CLTAPE_COLLECTOR_REPORT,
        CLTAPE_COLLECTOR_DONE, /* `number` is true if descendants live on */
    } kind;
    int number;
    struct cltape_record_report report;
};

/* The signal settings that the program would have inherited without cltape. */
struct cltape_inheritance {
    sigset_t blocked;
    struct sigaction on_child;
};

/* Executes the program in this process. Returns an errno if it cannot. */
int cltape_exec_program(char *const *command, const struct cltape_inheritance *inheritance);

_Noreturn void cltape_collector_run(const struct cltape_record_request *request,
                                    const struct cltape_interception *interception,
                                    const struct cltape_inheritance *inheritance, int messages);
