/* Several commands in place of one. Each waits for the one before it, so that any queue runs them
 * in order; the first has the original's wait list, and the last gives its event. */
#pragma once

#include "replayer/adapt/request.h"

struct cltape_chain {
    struct cltape_request *original;
    cl_command_queue queue;
    cl_event tail;
};

/* `link` is any command; its queue, events and blocking flag are set here, and `step` makes it.
 * After a failure, which becomes the original's status, nothing more is made. */
void cltape_chain_add(struct cltape_chain *chain, struct cltape_request *link, cltape_step step);

/* Waits if the original blocks. */
void cltape_chain_end(struct cltape_chain *chain);
