/* The arguments of kernels, and the memory that each command reads and writes.
 *
 * A launch reaches memory through its kernel's arguments, a command buffer through its commands,
 * and any other command through its own operands. */
#pragma once

#include "model/state/objects.h"

/* One command's use of one mem object or allocation. */
struct cltape_access {
    uint32_t call;
    bool writes; /* or may: a kernel counts as writing all that it is not declared only to read */
    cltape_id object;
};

/* Takes every record after the object tracker has, and keeps its findings in the objects. */
void cltape_argument_tracker_follow(struct cltape_object_tracker *objects,
                                    const struct cltape_record *record);

/* Frees what is kept in a kernel or a command buffer. */
void cltape_argument_tracker_clear(struct cltape_recorded_object *object);

/* Appends a cltape_access for each use of memory by the command that a call enqueues. An object may
 * come more than once. Pointers that a kernel finds in memory are not followed. */
void cltape_accesses_of(const struct cltape_object_tracker *objects, const struct cltape_call *call,
                        GArray *accesses);
