/* One launch of a trace, with all that is needed to make it again but the contents of its memory.
 */
#pragma once

#include "common/archive.h"
#include "format/call/layout.h"
#include "model/programs/launch_control.h"

struct cltape_launch_argument {
    GBytes *bytes; /* of a plain value; otherwise NULL */
    bool is_sampler;
    uint64_t number; /* a sampler's bits, an offset in an allocation, or else the argument's size */

    /* Only a mem object or an allocation has these. */
    struct cltape_memory memory;
    unsigned first;           /* the index of the first argument with that object */
    bool is_read, is_written; /* through this argument */
    bool is_untouched;        /* no command can have written to it */
};

typedef struct cltape_launch {
    uint64_t call;
    const char *kernel; /* interned */
    uint64_t work_dim, global_offset[3], global_size[3], local_size[3];
    GArray *arguments; /* cltape_launch_argument; at most CLTAPE_MOST_ARGUMENTS */
} cltape_launch;

/* One element of an argument's object. */
struct cltape_argument_element {
    uint64_t argument; /* the first with that object */
    uint64_t offset, size;
};

void cltape_launch_archive(struct cltape_archive *archive, void *member);

static inline struct cltape_launch_argument *
cltape_launch_argument(const struct cltape_launch *launch, size_t index)
{
    return &g_array_index(launch->arguments, struct cltape_launch_argument, index);
}

/* Whether an argument is the first with its object, and so stands for that. */
static inline bool cltape_launch_has_object_at(const struct cltape_launch *launch, size_t index)
{
    const struct cltape_launch_argument *argument = cltape_launch_argument(launch, index);
    return argument->memory.id && argument->first == index;
}

/* Whether any argument with the same object as this one reads it, or with `writes` writes it. */
bool cltape_launch_uses(const struct cltape_launch *launch, size_t index, bool writes);

/* Returns the number of the object that an address of Oclgrind's is nearest to, and sets `*offset`
 * to the distance from its start. */
uint64_t cltape_address_object(uint64_t address, int64_t *offset);

/* Returns the index of the argument whose object has that number there, or -1. */
int cltape_launch_find_object(const struct cltape_launch *launch, uint64_t number);

/* Sets `counts` to the number of work-groups on each axis. Returns their product, or UINT64_MAX if
 * that overflows. */
uint64_t cltape_launch_count_groups(const struct cltape_launch *launch, uint64_t counts[3]);

/* Gives a launch a local size, as a driver might if the program names none. */
void cltape_launch_choose_local_size(struct cltape_launch *launch);

/* Returns the ids of at most `wanted` groups of a grid, as triples of uint64_t. Faults gather at
 * the edges, so the first two are the first group and the last. Then come the other corners, their
 * neighbours and the middles, and then groups from all over the grid. A `suspect`, which may be
 * NULL, comes before all those with its neighbours. Unref the array. */
GArray *cltape_groups_choose(const uint64_t counts[3], uint64_t wanted, const uint64_t *suspect);
