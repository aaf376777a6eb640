/* Collects anchors as addresses, so that a token need not know which text it came from, and
 * shares them out among the texts at the end. A zeroed set is empty. */
#pragma once

#include "recorder/includes/includes.h"
#include "recorder/includes/workspace.h"

struct cltape_anchor_set {
    struct cltape_buffer beginnings, backslashes;
};

/* Does nothing if `slash` is NULL. */
void cltape_anchor_set_add(struct cltape_workspace *workspace, struct cltape_anchor_set *set,
                           const char *slash);

/* The list may be NULL, and ends with NULL. */
void cltape_anchor_set_add_backslashes(struct cltape_workspace *workspace,
                                       struct cltape_anchor_set *set,
                                       const char *const *backslashes);

/* Call this once, between the last addition and the first cltape_anchor_set_within. */
void cltape_anchor_set_sort(struct cltape_anchor_set *set);

struct cltape_anchors cltape_anchor_set_within(const struct cltape_anchor_set *set,
                                               const char *text, size_t size,
                                               struct cltape_arena *storage);

void cltape_anchor_set_release(struct cltape_anchor_set *set);
