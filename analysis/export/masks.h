/* How an exported program must compare each output. Only a replay can tell which types the bytes
 * have, and which of them nothing has initialised. */
#pragma once

#include "analysis/session.h"

typedef struct cltape_masks {
    struct cltape_run *zeroed; /* or NULL */
    struct cltape_run *filled; /* if its kernels get fresh memory */
    char *shortfall;           /* why the trace does not match there, or NULL */
    bool fills;                /* the program must give new objects zeroes, or noise */
    bool has_noise;
    bool may_print; /* a kernel that it launches */
} cltape_masks;

/* NULL if the session fails. */
struct cltape_masks *cltape_masks_create(struct cltape_session *session, const char *target);
void cltape_masks_destroy(struct cltape_masks *masks);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(cltape_masks, cltape_masks_destroy)

/* For the OUTPUT record at a position: the shortest string of types that repeats over it, as
 * kit/support.h defines them. Free it. */
char *cltape_masks_types(const struct cltape_masks *masks, uint64_t position, size_t size);

/* The kit's name for such a string, or NULL. Free it. */
char *cltape_masks_name(const char *types);

/* The bytes of an output of which the trace has only hashes; NULL unless they are known to be
 * right. */
GBytes *cltape_masks_output(const struct cltape_masks *masks, uint64_t position);
