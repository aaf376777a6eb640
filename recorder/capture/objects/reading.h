/* Waits for commands and reads memory, although the program has not asked for either.
 *
 * A command may need something that the program does only after the current call has returned: it
 * may set a user event, signal a semaphore, write a flag in shared memory, or unlock what one of
 * its callbacks waits for. So the recorder never blocks in the driver. It polls, and gives up after
 * a while: soon, if any of those is possible. Call these without the state lock. */
#pragma once

#include "recorder/capture/core/call.h"

/* A mem object or an allocation. */
struct cltape_readable {
    struct cltape_memory memory;
    cl_mem handle; /* NULL for an allocation */
};

/* Call this after every call, to learn of user events, semaphores and native kernels. */
void cltape_reading_follow(const struct cltape_capture *capture);

bool cltape_reading_has_unset_user_events(void);

/* From now on, any command may be waiting for the program. */
void cltape_reading_expect_ties(void);

/* Waits for all commands in the call's queue, and for its wait list. Returns false if they fail, or
 * may be waiting for the program. */
bool cltape_reading_await(struct cltape_capture *capture);

/* Waits for all commands in a queue. Returns their status, or a positive one if it gives up. */
cl_int cltape_reading_await_queue(const cl_icd_dispatch *cl, cl_command_queue queue);

/* Does the same for an event of a queue that has been flushed. */
cl_int cltape_reading_await_event(const cl_icd_dispatch *cl, cl_event event);

/* Reads a whole object, an image as its packed pixels. Returns NULL if that cannot be done. Give
 * the bytes back, so that the next read need not ask the system for as many pages again. */
uint8_t *cltape_reading_take(struct cltape_capture *capture, const struct cltape_readable *object);
void cltape_reading_give_back(uint8_t *bytes);

/* Does the same on any device, not on that of the call's queue. */
uint8_t *cltape_reading_take_in(struct cltape_capture *capture,
                                const struct cltape_readable *object, cl_context context,
                                cl_device_id device);

/* Frees the bytes that were given back. */
void cltape_reading_trim(void);

void cltape_reading_forget(void);
