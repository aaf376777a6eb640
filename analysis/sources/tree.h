/* The files of code in the folder of --sources. Hidden folders are passed over, and so are those of
 * a build or a cache, whose copies of kernels may be stale. */
#pragma once

#include "analysis/sources/pieces.h"
#include "format/base/error.h"

struct cltape_tree_file {
    char *path;       /* within the tree */
    const char *name; /* the end of that */
    char *text;
    struct cltape_pieces *pieces; /* NULL until cltape_tree_file_pieces is called */
    bool may_be_kernels;          /* otherwise it is host code, and can only be included */
};

typedef struct cltape_source_tree {
    char *folder;
    GPtrArray *files;  /* a host's file is there once for each string of kernels in it */
    char *fingerprint; /* of all paths and texts */
} cltape_source_tree;

/* Fails if the folder or one of its files cannot be read, or if it has no code. */
struct cltape_source_tree *cltape_source_tree_read(const char *folder, struct cltape_error *error);
void cltape_source_tree_destroy(struct cltape_source_tree *tree);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(cltape_source_tree, cltape_source_tree_destroy)

const struct cltape_pieces *cltape_tree_file_pieces(struct cltape_tree_file *file);

/* Counts the last parts that two paths have in common, with either kind of slash and in any case.
 */
unsigned cltape_paths_shared_end(const char *first, const char *second);

/* Whether two files of a tree are in one folder. */
bool cltape_tree_files_are_siblings(const struct cltape_tree_file *first,
                                    const struct cltape_tree_file *second);
