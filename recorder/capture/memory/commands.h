/* Follows commands through queues and events, and notices where the program learns of their end. */
#pragma once

#include "recorder/capture/capture.h"
#include "recorder/capture/memory/order.h"

/* Before the ENTER of a call that enqueues. `add_effects` may be NULL; it runs with the state
 * locked. */
void cltape_commands_begin(struct cltape_capture *capture,
                           void (*add_effects)(struct cltape_capture *));

/* After its LEAVE. */
void cltape_commands_end(struct cltape_capture *capture);

/* The command's own node, made when first asked for; NULL if memory ran out. Needs the state lock.
 */
struct cltape_node *cltape_commands_node(struct cltape_capture *capture);

/* Whether finishing the call's queue and wait list would have to wait for a user event. */
bool cltape_commands_are_held_back(struct cltape_capture *capture);

void cltape_commands_after_queue_properties(struct cltape_capture *capture);
void cltape_commands_after_create_command_buffer(struct cltape_capture *capture);
void cltape_commands_after_create_user_event(struct cltape_capture *capture);
void cltape_commands_before_set_user_event(struct cltape_capture *capture);
void cltape_commands_before_wait(struct cltape_capture *capture);
void cltape_commands_after_wait(struct cltape_capture *capture);
void cltape_commands_after_poll(struct cltape_capture *capture);

/* The program is about to learn an event's execution status. */
void cltape_commands_see_status(cl_event handle, cl_int status, enum cltape_completion how);
