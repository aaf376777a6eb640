/* SVM and USM allocations, found by address. */
#pragma once

#include "format/base/ranges.h"
#include "recorder/capture/core/call.h"

struct cltape_captured_allocation {
    struct cltape_range range;
    cltape_id id;
    cl_context context;
    struct cltape_memory_watch *watch; /* NULL unless the host may use it without a map */
    bool is_read_only;                 /* to kernels */
    bool is_svm;                       /* and not USM */
    struct cltape_captured_allocation *next_freed;
};

void cltape_allocations_after_allocate(struct cltape_capture *capture);
void cltape_allocations_before_free(struct cltape_capture *capture);
void cltape_allocations_after_free(struct cltape_capture *capture);

/* The functions below need the state lock. */

/* Returns the allocation that holds all of a layout, or NULL. */
struct cltape_captured_allocation *cltape_allocation_of(const struct cltape_layout *layout);

/* Returns the allocation that a pointer points into or just past, or NULL. */
struct cltape_captured_allocation *cltape_allocation_near(uint64_t pointer);

/* Returns the first allocation that ends after an address, or NULL. */
struct cltape_captured_allocation *cltape_allocation_from(uint64_t address);

/* These say that the command's kernel can reach one allocation, which may be NULL, or all of
 * them. */
void cltape_allocation_use_in_kernel(struct cltape_capture *capture,
                                     const struct cltape_captured_allocation *allocation);
void cltape_allocations_use_all(struct cltape_capture *capture);

/* Call this before a thread blocks. It is the last moment at which that thread can have caused a
 * change in watched memory. */
void cltape_allocations_before_waiting(void);

/* Has all watched memory sent whole again, each at its next use. */
void cltape_allocations_watch_anew(void);

void cltape_allocations_forget(void);
