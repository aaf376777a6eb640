/* Watches the memory of CL_MEM_USE_HOST_PTR objects. Writing it without a map is undefined, but
 * works where the device shares it, and programs rely on that.
 *
 * The recorder keeps a baseline of the memory as a replay will have it: as it was sent in any INPUT
 * or OUTPUT, and as commands left it. Whatever differs before the next command that uses it was
 * written by the host, and is sent as an INPUT.
 *
 * Comparing costs time, so it has a budget unless --watch-host-ptr is given. Beyond the budget only
 * a sample of each large object is compared. If the program has been seen to write without a map, a
 * sample is not enough, and the trace notes that it may lack such writes.
 *
 * All functions need the state lock. */
#pragma once

#include "recorder/capture/memory/pending.h"

/* These start and stop watching an object's memory. An object with a parent shares the parent's
 * watch. */
void cltape_host_ptr_watch(struct cltape_captured_object *mem, const struct cltape_layout *layout);
void cltape_host_ptr_inherit(struct cltape_captured_object *mem,
                             const struct cltape_captured_object *parent);
void cltape_host_ptr_unwatch(struct cltape_captured_object *mem);

/* Takes all such memory to be as a snapshot has just shown it. */
void cltape_host_ptrs_watch_anew(void);

/* Whether any such memory is being watched, or may be once a pause ends. */
bool cltape_host_ptrs_may_exist(void);

/* These say that a command uses an object's memory: as one side of a transfer or a map, or through
 * a kernel. `mem` may be NULL. */
void cltape_host_ptr_transfer(struct cltape_capture *capture,
                              const struct cltape_captured_object *mem, enum cltape_side side,
                              const struct cltape_captured_object *other, bool writes);
void cltape_host_ptr_use_in_kernel(struct cltape_capture *capture,
                                   const struct cltape_captured_object *mem, bool is_const);
void cltape_host_ptr_use_all(struct cltape_capture *capture);

/* Call this before a thread blocks. What has changed under running commands until then may be the
 * host's work, and is kept for a CONTESTED record. */
void cltape_host_ptrs_before_waiting(void);

/* Takes bytes that have just been sent in an INPUT or OUTPUT into the baselines. */
void cltape_host_ptr_accept(const struct cltape_layout *layout, const struct cltape_buffer *spans);

void cltape_host_ptr_forget(void);
