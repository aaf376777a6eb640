/* Watches memory that the host and kernels both write without any call to say so: fine-grained SVM,
 * and host and shared USM.
 *
 * A copy of the memory shows what has changed. A change while no kernel can write there is the
 * host's, and is sent as an INPUT. One while a kernel may be running is sent as CONTESTED. When the
 * kernel is complete, the memory is sent as an OUTPUT. All of these need the state lock. */
#pragma once

#include "recorder/capture/memory/pending.h"

/* Returns NULL if memory ran out. */
struct cltape_memory_watch *cltape_watch_create(cltape_id object, uint64_t address, uint64_t size);

/* Watches are reference-counted. These two functions and the next two accept NULL. */
struct cltape_memory_watch *cltape_watch_retain(struct cltape_memory_watch *watch);
void cltape_watch_release(struct cltape_memory_watch *watch);

/* Stops watching memory that has been freed. */
void cltape_watch_end(struct cltape_memory_watch *watch);

/* Has the memory sent whole at its next use. */
void cltape_watch_drop_copy(struct cltape_memory_watch *watch);

/* Says that the command can reach all of the memory. `access` is CLTAPE_TAKES or
 * CLTAPE_MAY_FILL. */
void cltape_watch_use(struct cltape_capture *capture, struct cltape_memory_watch *watch,
                      enum cltape_host_access access);

/* Sends what the host has written between a layout's first byte and its last. */
void cltape_watch_send_host_writes(struct cltape_memory_watch *watch,
                                   const struct cltape_layout *layout);

/* Sends the changes as CONTESTED if a kernel may be writing the memory. */
void cltape_watch_check_contest(struct cltape_memory_watch *watch);

/* Takes bytes that were sent as an OUTPUT into the copy, so that they do not count as the host's
 * writes. */
void cltape_watch_accept(struct cltape_memory_watch *watch, const struct cltape_layout *layout,
                         const struct cltape_buffer *spans);

/* Whether any memory is being watched. */
bool cltape_watches_exist(void);
