/* The folders that cltape writes. The files of an output folder are written into a temporary
 * folder, and appear only once all are whole. */
#pragma once

#include "common/cleaner.h"
#include "format/base/error.h"

/* Returns the temporary folder, which lies within `folder` if that exists and beside it otherwise.
 * Destroy it whether or not it is committed. */
struct cltape_cleaner *cltape_output_folder_begin(const char *folder, struct cltape_error *error);

/* Moves all entries into `folder`, where they replace only files of no kind that cltape knows. */
bool cltape_output_folder_commit(const struct cltape_cleaner *draft, const char *folder,
                                 struct cltape_error *error);

/* Returns the path of one of cltape's own caches, which may not exist yet. Free it. */
char *cltape_cache_folder(const char *name);
