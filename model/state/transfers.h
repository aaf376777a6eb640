/* Which bytes a call moves, and which way. */
#pragma once

#include "model/state/ledger.h"

enum cltape_direction {
    CLTAPE_NO_TRANSFER,
    CLTAPE_TO_DEVICE,
    CLTAPE_TO_HOST,
    CLTAPE_ON_DEVICE,
    CLTAPE_ON_HOST,
    CLTAPE_DIRECTION_COUNT
};

/* As the index and JSON spell them. */
extern const char *const cltape_direction_names[CLTAPE_DIRECTION_COUNT];

struct cltape_transfer {
    enum cltape_direction direction;
    cltape_id object; /* for a copy between two objects, the destination */
    cltape_id source; /* of such a copy */
    uint64_t bytes;
};

/* The mappings that an unmap will write back. */
GHashTable *cltape_mappings_new(void);

/* For a call that has succeeded. It keeps `mappings` up to date. */
struct cltape_transfer cltape_transfer_of(const struct cltape_ledger *ledger, GHashTable *mappings,
                                          const struct cltape_call *call);
