/* SVM and USM allocations, found by address. */
#pragma once

#include "format/base/ranges.h"
#include "recorder/capture/capture.h"

struct cltape_allocation {
    struct cltape_range range;
    cltape_id id;
    struct cltape_watch *watch; /* NULL unless the host may use it without a map */
    bool is_read_only;          /* to kernels */
    struct cltape_allocation *next_freed;
};

void cltape_allocations_after_allocate(struct cltape_capture *capture);
void cltape_allocations_before_free(struct cltape_capture *capture);
void cltape_allocations_after_free(struct cltape_capture *capture);

/* The rest needs the state lock. */

/* The allocation that holds all of a layout, or NULL. */
struct cltape_allocation *cltape_allocation_of(const struct cltape_layout *layout);

/* The one that a pointer points into, or just past. */
struct cltape_allocation *cltape_allocation_near(uint64_t pointer);

/* Accepts NULL. */
void cltape_allocation_use_in_kernel(struct cltape_capture *capture,
                                     const struct cltape_allocation *allocation);
void cltape_allocations_use_all(struct cltape_capture *capture);

/* The last moment at which a change may be the doing of the thread that waits. */
void cltape_allocations_before_waiting(void);

void cltape_allocations_forget(void);
