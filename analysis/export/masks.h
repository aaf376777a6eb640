/* Says how an exported program must compare each output. Only a replay can tell which types the
 * bytes have, how far rounding moves them, and which of them nothing has initialised. */
#pragma once

#include "analysis/export/noise.h"
#include "analysis/session.h"

typedef struct cltape_masks {
    struct cltape_run *zeroed; /* the run with zeroes in new memory, or NULL */
    struct cltape_run *filled; /* one with another fill, if kernels get uninitialised memory */
    GHashTable *noise;         /* as cltape_noise_measure gives it; or NULL */
    char *shortfall;           /* why the trace does not match there, or NULL */
    bool fills;                /* the program must give new objects zeroes, or noise */
    bool has_noise;
    bool may_print; /* some kernel that the trace launches may print */
} cltape_masks;

/* Replays the trace on the target, which may be NULL. Returns NULL if the session fails. */
struct cltape_masks *cltape_masks_create(struct cltape_session *session, const char *target);
void cltape_masks_destroy(struct cltape_masks *masks);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(cltape_masks, cltape_masks_destroy)

/* Returns the shortest string of types that repeats over the OUTPUT record at a position.
 * kit/support.h defines the letters. Free it. */
char *cltape_masks_types(const struct cltape_masks *masks, uint64_t position, size_t size);

/* Returns the kit's name for such a string, or NULL. Free it. */
char *cltape_masks_name(const char *types);

/* Returns the bytes of an output of which the trace has only hashes, or NULL unless they are known
 * to be right. */
GBytes *cltape_masks_output(const struct cltape_masks *masks, uint64_t position);
