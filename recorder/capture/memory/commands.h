/* Follows commands through queues and events, and notices where the program learns that they have
 * ended.
 *
 * Host memory is read only at the moments when the program itself could rely on it. What a command
 * takes from the host is sent as an INPUT when the command may start. What it gives to the host is
 * sent as an OUTPUT when the program can first know that it is complete: after a blocking call, a
 * wait or a poll, or in a callback.
 *
 * order.h knows which other commands a completion implies. pending.h knows which memory each
 * unfinished command touches. The remaining files say what each kind of command and memory
 * needs. */
#pragma once

#include "recorder/capture/core/call.h"
#include "recorder/capture/memory/order.h"

/* Call this before the ENTER of a call that enqueues. It runs `add_effects`, which may be NULL,
 * with the state locked. */
void cltape_commands_begin(struct cltape_capture *capture,
                           void (*add_effects)(struct cltape_capture *));

/* Call this after the LEAVE of such a call. */
void cltape_commands_end(struct cltape_capture *capture);

/* Returns the command's own node, which it creates on first use, or NULL if memory ran out. It
 * needs the state lock. */
struct cltape_order_node *cltape_commands_node(struct cltape_capture *capture);

/* Whether finishing the call's queue and wait list would have to wait for a user event. */
bool cltape_commands_are_held_back(struct cltape_capture *capture);

void cltape_commands_after_queue_properties(struct cltape_capture *capture);
void cltape_commands_after_create_command_buffer(struct cltape_capture *capture);
void cltape_commands_after_create_user_event(struct cltape_capture *capture);
void cltape_commands_before_set_user_event(struct cltape_capture *capture);
void cltape_commands_before_wait(struct cltape_capture *capture);
void cltape_commands_after_wait(struct cltape_capture *capture);
void cltape_commands_after_poll(struct cltape_capture *capture);

/* Call this when the program is about to learn an event's execution status. */
void cltape_commands_see_status(cl_event handle, cl_int status, enum cltape_completion how);
