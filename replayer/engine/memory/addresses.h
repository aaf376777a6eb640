/* Turns addresses of the recorded process into memory of this one.
 *
 * An address lies in a live SVM or USM allocation, else in a live mapping, else in the mirror: a
 * copy of the layout of the program's own memory. Since neighbours stay neighbours there, pending
 * commands that shared host memory in the program share it again. */
#pragma once

#include "replayer/engine/memory/writers.h"

/* Some recorded addresses, and where they begin here. */
struct cltape_area {
    struct cltape_range range; /* recorded addresses */
    uint8_t *base;
};

/* An SVM or USM allocation. It is kept after it is freed, to recognise pointers into it. */
struct cltape_allocation {
    struct cltape_area area;
    struct cltape_range actual; /* its addresses here */
    struct cltape_storage storage;
    void *context;
    cltape_entry_point copier; /* clEnqueueSVMMemcpy, or its USM form with the same signature */
    bool is_live;
    bool has_escaped; /* a pointer to it was stored, so any kernel may reach it */
};

struct cltape_addresses {
    const struct cltape_extents *host_ranges; /* all that the mirror will need, in whole pages */
    struct cltape_ranges allocations, freed, mappings, mirror;
    struct cltape_ranges actual;     /* the live allocations once more, by their addresses here */
    GHashTable *by_id;               /* and by their ids */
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

/* Gives the memory for a range of recorded addresses, or NULL if no one area has all of it. */
uint8_t *cltape_addresses_translate(struct cltape_addresses *addresses, uint64_t begin,
                                    uint64_t end);

/* Does the same, but only in memory that the driver handed out, and so not in the mirror. */
uint8_t *cltape_addresses_in_driver(const struct cltape_addresses *addresses, uint64_t begin,
                                    uint64_t end);

/* Gives dummy memory for a pointer that the driver is not expected to follow: at least `size`
 * zeroes, and 512 MiB in any case. Nearby addresses keep their distance and alignment. It gives
 * NULL if the system refuses. */
uint8_t *cltape_addresses_dummy(struct cltape_addresses *addresses, uint64_t address,
                                uint64_t size);

/* Zeroes the dummy memory again. */
void cltape_addresses_wipe_dummy(struct cltape_addresses *addresses);

/* Adds an allocation that was recorded at `address`, and frees any that it overlaps. */
struct cltape_allocation *cltape_addresses_allocate(struct cltape_addresses *addresses,
                                                    cltape_id id, uint64_t address, uint64_t size,
                                                    void *base);
void cltape_addresses_free(struct cltape_addresses *addresses,
                           struct cltape_allocation *allocation);

/* Gives the live allocation that an address points into, or NULL. */
struct cltape_allocation *cltape_addresses_allocation(const struct cltape_addresses *addresses,
                                                      uint64_t address);

/* Gives the live allocation after `previous`, or the first if that is NULL. It gives NULL at the
 * end. */
struct cltape_allocation *cltape_addresses_next(const struct cltape_addresses *addresses,
                                                const struct cltape_allocation *previous);

/* Works like cltape_addresses_allocation, but a pointer just past the end counts too. */
struct cltape_allocation *cltape_addresses_pointee(const struct cltape_addresses *addresses,
                                                   uint64_t pointer);

/* Turns each of `count` 64-bit words that is a recorded pointer into a live allocation into a
 * pointer here. It gives false if there is none. */
bool cltape_addresses_relocate(struct cltape_addresses *addresses, void *words, size_t count);

/* Turns such pointers here back into recorded ones. */
void cltape_addresses_restore(const struct cltape_addresses *addresses, void *words, size_t count);

/* If both words point into the same allocation, live or freed, gives what `actual` would have been
 * when recorded. Otherwise it gives `actual` as it is. */
uint64_t cltape_addresses_as_recorded(const struct cltape_addresses *addresses, uint64_t recorded,
                                      uint64_t actual);

/* Gives the bytes at some recorded addresses: in their allocation, or else in host memory. */
struct cltape_place cltape_addresses_place(struct cltape_addresses *addresses,
                                           const struct cltape_layout *layout);
