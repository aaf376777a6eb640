/* How the code in the tree of --sources differs from a trace's. analysis/sources/ finds that out.
 * The texts are marked, as model/programs/anchors.h describes. */
#pragma once

#include "common/archive.h"

typedef struct cltape_source_changes {
    GHashTable
        *programs; /* by id, the source of each whose own text or included files have changed */

    /* These have a path and then its text, for each file. */
    GPtrArray *files; /* that the trace has too */
    GPtrArray *added; /* that every build is to find */

    /* The rest is for reports, and a worker's copy lacks it. */
    GPtrArray *replaced, *same, *missing, *notes; /* of lines */
    char *obstacle; /* why the trace cannot run with the new code, or NULL */
} cltape_source_changes;

struct cltape_source_changes *cltape_source_changes_create(void);
void cltape_source_changes_destroy(struct cltape_source_changes *changes);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(cltape_source_changes, cltape_source_changes_destroy)

void cltape_source_changes_archive(struct cltape_archive *archive, void *member);

/* `changes` may be NULL in these. */

static inline bool cltape_sources_have_changed(const struct cltape_source_changes *changes)
{
    return changes && g_hash_table_size(changes->programs);
}

/* Returns the new text of a recorded file, or NULL. */
const char *cltape_source_changes_file(const struct cltape_source_changes *changes,
                                       const char *path);

/* Returns a line for each text that was replaced or not found, and one that counts them. Unref it.
 */
GPtrArray *cltape_source_changes_describe(const struct cltape_source_changes *changes);
