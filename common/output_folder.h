/* A folder of outputs. Its files are written into a temporary folder, and appear only once all are
 * whole. */
#pragma once

#include "common/cleaner.h"
#include "format/base/error.h"

/* Gives the temporary folder, which lies within `folder` if that exists and beside it otherwise.
 * Destroy it in any case. */
struct cltape_cleaner *cltape_output_folder_begin(const char *folder, struct cltape_error *error);

/* Moves all entries into `folder`, where they replace only files of no kind that cltape knows. */
bool cltape_output_folder_commit(const struct cltape_cleaner *draft, const char *folder,
                                 struct cltape_error *error);
