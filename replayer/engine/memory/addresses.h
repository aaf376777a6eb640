/* Turns addresses of the recorded process into memory of this one.
 *
 * An address lies in a live SVM or USM allocation, else in a live mapping, else in the mirror: a
 * copy of the layout of the program's own memory. Since neighbours stay neighbours there, pending
 * commands that shared host memory in the program share it again. */
#pragma once

#include "replayer/engine/memory/writers.h"

struct cltape_area {
    struct cltape_range range; /* recorded addresses */
    uint8_t *base;
};

struct cltape_allocation {
    struct cltape_area area;
    struct cltape_storage storage;
    void *context;
    cltape_entry_point copier; /* clEnqueueSVMMemcpy, or its USM form with the same signature */
    bool is_live;
    bool has_escaped; /* a pointer to it was stored, so any kernel may reach it */
};

struct cltape_addresses {
    const struct cltape_extents *host_ranges; /* all that the mirror will need, in whole pages */
    struct cltape_ranges allocations, freed, mappings, mirror;
    struct cltape_storage host;      /* the bytes outside allocations, by recorded address */
    struct cltape_extents host_ptrs; /* the ranges that CL_MEM_USE_HOST_PTR objects were given */
    GSList *escaped;                 /* the live allocations with `has_escaped` */
    uint8_t *dummy;
    uint64_t dummy_size;
};

void cltape_addresses_init(struct cltape_addresses *addresses,
                           const struct cltape_extents *host_ranges);

static inline uint8_t *cltape_area_pointer(const struct cltape_area *area, uint64_t address)
{
    return area->base + (address - area->range.begin);
}

/* NULL if no memory stands for all of these addresses. */
uint8_t *cltape_addresses_translate(struct cltape_addresses *addresses, uint64_t begin,
                                    uint64_t end);

/* The same, but NULL for the mirror: only memory that the driver handed out. */
uint8_t *cltape_addresses_in_driver(const struct cltape_addresses *addresses, uint64_t begin,
                                    uint64_t end);

/* At least `size` zeroes, and plenty in any case, for a pointer that the driver is not expected to
 * follow. Nearby addresses keep their distance and alignment. NULL if the system refuses. */
uint8_t *cltape_addresses_dummy(struct cltape_addresses *addresses, uint64_t address,
                                uint64_t size);

/* Zeroes the spare memory again. */
void cltape_addresses_wipe_dummy(struct cltape_addresses *addresses);

struct cltape_allocation *cltape_addresses_allocate(struct cltape_addresses *addresses,
                                                    cltape_id id, uint64_t address, uint64_t size,
                                                    void *base);
void cltape_addresses_free(struct cltape_addresses *addresses,
                           struct cltape_allocation *allocation);

/* The live allocation that an address points into, or NULL. */
struct cltape_allocation *cltape_addresses_allocation(const struct cltape_addresses *addresses,
                                                      uint64_t address);

/* The live allocation after `previous` (NULL: the first), or NULL. */
struct cltape_allocation *cltape_addresses_next(const struct cltape_addresses *addresses,
                                                const struct cltape_allocation *previous);

/* Like cltape_addresses_allocation, but a pointer just past its end counts too. */
struct cltape_allocation *cltape_addresses_pointee(const struct cltape_addresses *addresses,
                                                   uint64_t pointer);

/* Rewrites each of `count` 64-bit words that is a pointer to a live allocation. False if none is.
 */
bool cltape_addresses_relocate(struct cltape_addresses *addresses, void *words, size_t count);

/* The reverse. */
void cltape_addresses_restore(const struct cltape_addresses *addresses, void *words, size_t count);

/* If two words point into the same allocation, live or freed: what the second would have been when
 * recorded. Otherwise the second as it is. */
uint64_t cltape_addresses_as_recorded(const struct cltape_addresses *addresses, uint64_t recorded,
                                      uint64_t actual);

/* Gives the bytes at some recorded addresses: in their allocation, or else in host memory. */
struct cltape_place cltape_addresses_place(struct cltape_addresses *addresses,
                                           const struct cltape_layout *layout);
