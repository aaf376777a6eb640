/* Builds what the program sees as one command from several of the driver's commands, or from
 * none. */
#pragma once

#include "opencl.h"

/* Commands that run one after another, also on an out-of-order queue. The first is enqueued with
 * `&chain.last` as its event, and each later one as
 *
 *     chain_extend(&chain, clEnqueue...(chain.queue, ..., CHAIN_EVENTS(&chain))); */
struct chain {
    cl_command_queue queue;
    cl_event last;
    cl_event added;
};

#define CHAIN_EVENTS(chain) 1, &(chain)->last, &(chain)->added

/* Aborts unless `status` is success: half a command cannot be taken back. */
void chain_extend(struct chain *chain, cl_int status);

/* Gives the last event to the program as that of a `type` command, if `event` is not NULL. */
void chain_finish(struct chain *chain, cl_command_type type, cl_event *event);

/* Enqueues a command that does nothing, but looks like one of this type and is ordered like one. */
cl_int command_enqueue_empty(cl_command_queue queue, cl_command_type type, bool blocking,
                             cl_uint wait_count, const cl_event *wait_list, cl_event *event);
