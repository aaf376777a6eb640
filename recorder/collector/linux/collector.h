/* The collector process: it starts the program, and writes a trace for each descendant that greets
 * it.
 *
 * It leaves the program's session, so it finishes the traces even if the whole job is killed, and
 * can stay behind for daemons when `cltape record` returns. */
#pragma once

#include "recorder/collector/linux/ways_in.h"
#include "recorder/record.h"

#include <signal.h>

/* What the collector tells `cltape record`, through a socket that keeps messages apart. */
struct cltape_collector_news {
    enum cltape_news_kind {
        CLTAPE_NEWS_STARTED,     /* `number` is the program's process id */
        CLTAPE_NEWS_NOT_STARTED, /* an errno */
        CLTAPE_NEWS_UNABLE,      /* an errno: the collector itself cannot work */
        CLTAPE_NEWS_EXITED,      /* a wait status */
        CLTAPE_NEWS_REPORT,
        CLTAPE_NEWS_DONE, /* `number` is true if descendants live on */
    } kind;
    int number;
    struct cltape_record_report report;
};

/* What the program would have inherited without us. */
struct cltape_inheritance {
    sigset_t blocked;
    struct sigaction on_child;
};

/* Turns this process into the program. Gives an errno if it cannot. */
int cltape_become_program(char *const *command, const struct cltape_inheritance *inheritance);

_Noreturn void cltape_collector_run(const struct cltape_record_request *request,
                                    const struct cltape_ways_in *ways,
                                    const struct cltape_inheritance *inheritance, int news);
