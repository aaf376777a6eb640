/* An *excerpt* is a stretch of a run's records. With an opening before it, it is a trace of its
 * own.
 *
 * The opening gets only the objects that the excerpt uses. An object is not made only to be
 * released, so the excerpt loses its retains and releases of all others. It also loses the results
 * of the commands that ran before the cut. */
#pragma once

#include "model/composing/opening.h"

typedef struct cltape_excerpt {
    /* Set these, and zero the rest. */
    const char *path;
    const char *sequel;  /* a section that continues `path` after its own opening; or NULL */
    uint64_t begin, end; /* the positions of its first record and its last; see below */

    struct cltape_opening *opening;
    GHashTable *snapshot; /* what the opening in `path` holds, if the excerpt begins after that */
    GHashTable *frees;    /* each call that frees an allocation, to that allocation */
    struct cltape_arena arena;
} cltape_excerpt;

/* As `begin`, this stands for the record after the NOTE that ends the trace's own opening. */
#define CLTAPE_AFTER_OPENING UINT64_MAX

/* Reads the traces, and finds what the opening needs. */
bool cltape_excerpt_plan(struct cltape_excerpt *excerpt, struct cltape_error *error);

/* Writes the excerpt after its opening. The composer must have `path` as its source, and have read
 * nothing. */
void cltape_excerpt_write(const struct cltape_excerpt *excerpt, bool keeps_results,
                          struct cltape_composer *composer);

void cltape_excerpt_release(struct cltape_excerpt *excerpt);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(cltape_excerpt, cltape_excerpt_release)
