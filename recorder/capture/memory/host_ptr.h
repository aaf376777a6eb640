/* The memory of CL_MEM_USE_HOST_PTR objects. Writing it without a map is undefined, but works where
 * the device shares it, and programs rely on that.
 *
 * The recorder remembers that memory as a replay will have it: as it was sent in any INPUT or
 * OUTPUT, and as commands left it. What differs before the next command that uses it, the host has
 * written, and is sent as an INPUT. Unless --watch-host-ptr is given, the comparisons have a
 * budget. Beyond it only a sample of each large object is compared; but once the program has been
 * seen to write without a map, the trace says that it may lack such writes.
 *
 * The functions after the hooks need the state lock. */
#pragma once

#include "recorder/capture/memory/pending.h"

struct cltape_host_ptr;
struct cltape_object;

void cltape_host_ptr_after_retain(struct cltape_capture *capture);
void cltape_host_ptr_before_release(struct cltape_capture *capture);

/* Starts to watch a new object's memory; one with a parent shares that one's. */
void cltape_host_ptr_watch(struct cltape_object *mem, const struct cltape_layout *layout);
void cltape_host_ptr_inherit(struct cltape_object *mem, const struct cltape_object *parent);
void cltape_host_ptr_unwatch(struct cltape_object *mem);

/* Whether this process watches any. */
bool cltape_host_ptrs_exist(void);

/* The command reads or writes one side of a transfer, or maps it. These accept NULL. */
void cltape_host_ptr_transfer(struct cltape_capture *capture, const struct cltape_object *mem,
                              enum cltape_side side, const struct cltape_object *other,
                              bool writes);
void cltape_host_ptr_use_in_kernel(struct cltape_capture *capture, const struct cltape_object *mem,
                                   bool is_const);
void cltape_host_ptr_use_all(struct cltape_capture *capture);

/* What has changed so far under running commands may be the host's; see suspects.h. */
void cltape_host_ptrs_before_waiting(void);

/* These bytes have just been sent. */
void cltape_host_ptr_accept(const struct cltape_layout *layout, const struct cltape_buffer *spans);

void cltape_host_ptr_forget(void);
