/* Removes a temporary file or folder, however this process ends.
 *
 * A signal handler could not do that after SIGKILL or a crash. So a cleaner is a child process that
 * sleeps until this one, and every process forked from it since, is gone. */
#pragma once

#include "format/base/error.h"

#include <glib.h>

typedef struct cltape_cleaner {
    char *path; /* absolute */
    GPid process;
    int lifeline;
} cltape_cleaner;

/* These make a private folder or an empty private file. Its path is `prefix` and random digits.
 * They give NULL and set errno if they fail. */
struct cltape_cleaner *cltape_temporary_folder(const char *prefix);
struct cltape_cleaner *cltape_temporary_file(const char *prefix);

/* Makes a temporary folder under TMPDIR. Returns NULL, with the error set, if it cannot. */
struct cltape_cleaner *cltape_scratch_folder(struct cltape_error *error);

/* Removes whatever is still at the path. */
void cltape_cleaner_destroy(struct cltape_cleaner *cleaner);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(cltape_cleaner, cltape_cleaner_destroy)

/* Removes a file, or a folder with all that it holds. Links are not followed. */
void cltape_remove_tree(const char *path);
