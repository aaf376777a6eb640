/* Which bytes each call moves between the host and a device, and the mappings that are open. */
#pragma once

#include "format/base/ranges.h"
#include "model/state/objects.h"

enum cltape_direction {
    CLTAPE_NO_TRANSFER,
    CLTAPE_TO_DEVICE,
    CLTAPE_TO_HOST,
    CLTAPE_ON_DEVICE,
    CLTAPE_ON_HOST,
    CLTAPE_DIRECTION_COUNT
};

/* The directions as the index and JSON spell them. */
extern const char *const cltape_direction_names[CLTAPE_DIRECTION_COUNT];

struct cltape_transfer {
    enum cltape_direction direction;
    cltape_id object; /* for a copy between two objects, the destination */
    cltape_id source; /* of such a copy */
    uint64_t bytes;
};

struct cltape_open_mapping {
    uint64_t call, ticket;             /* of the map */
    struct cltape_range range;         /* empty if the object uses the program's own memory */
    struct cltape_transfer write_back; /* what the unmap will move */
};

struct cltape_transfer_tracker {
    struct cltape_transfer latest; /* of the latest call that ended; none if it failed */
    GHashTable *mappings;          /* by ticket */
    struct cltape_ranges ranges;   /* of those mappings */
};

void cltape_transfer_tracker_init(struct cltape_transfer_tracker *transfers);
void cltape_transfer_tracker_release(struct cltape_transfer_tracker *transfers);

/* Takes every call at its LEAVE, after the object tracker has. */
void cltape_transfer_tracker_follow(struct cltape_transfer_tracker *transfers,
                                    const struct cltape_object_tracker *objects,
                                    const struct cltape_call *call);

/* Returns the newest mapping in the driver's memory that holds an address, or NULL. */
const struct cltape_open_mapping *cltape_mapping_at(const struct cltape_transfer_tracker *transfers,
                                                    uint64_t address);
