/* Which bytes each enqueued command reads and writes.
 *
 * These are the uses that there is evidence for, whereas arguments.h lists all that may be. So a
 * launch has none unless its kernel has facts. Which part of an argument it reaches is not known,
 * and its use has all of it. */
#pragma once

#include "model/programs/facts.h"
#include "model/state/state.h"

struct cltape_memory_use {
    cltape_id object;
    cltape_id storage; /* the buffer, image or allocation that owns the bytes */
    struct cltape_layout
        layout;         /* in the storage; an image's pixels are not traced to its buffer */
    bool reads, writes; /* a map that invalidates its bytes does neither */
};

typedef struct cltape_use_lister cltape_use_lister;

/* The state must track arguments. `program_table` has the facts. */
struct cltape_use_lister *
cltape_use_lister_create(const struct cltape_state *state,
                         const struct cltape_program_table *program_table);
void cltape_use_lister_destroy(struct cltape_use_lister *lister);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(cltape_use_lister, cltape_use_lister_destroy)

/* Takes every record, after the state has. For the LEAVE of a call that enqueued a command, it
 * returns an array of cltape_memory_use, which the next call reuses. Otherwise it returns NULL. */
const GArray *cltape_memory_uses_list(struct cltape_use_lister *lister,
                                      const struct cltape_record *record);

/* Returns the facts about the kernel that a call takes, or NULL. */
const struct cltape_kernel_facts *
cltape_kernel_facts_of(const struct cltape_state *state,
                       const struct cltape_program_table *program_table,
                       const struct cltape_call *call);

/* Whether two valid layouts share a byte. It gives false after some thousands of rows. */
bool cltape_layouts_overlap(const struct cltape_layout *first, const struct cltape_layout *second);

/* Whether `whole` has no gaps, and has all of `part`. */
bool cltape_layout_covers(const struct cltape_layout *whole, const struct cltape_layout *part);
