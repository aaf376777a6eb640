/* The one way in which commands write a file that the user named.
 *
 * The bytes go to a draft in the same folder, which takes the file's place when it is whole. Until
 * then the draft has no name, or a cleaner, so no way of ending leaves it behind. It replaces only
 * a file of its own kind, and never a trace that is being recorded. Symbolic links are followed.
 *
 * A pipe, a device or /dev/fd/N is a *stream*, and is written to directly. Once an output is
 * /dev/stdout, whatever else the command prints goes to standard error. */
#pragma once

#include "common/cleaner.h"
#include "format/base/error.h"
#include "format/base/linux/destination.h"
#include "format/trace/file_kind.h"

#include <glib.h>
#include <stdio.h>

enum cltape_output_flags {
    /* Without this only the owner can read the file, since most outputs hold a program's data. With
     * it the file keeps its mode, or gets the usual one. */
    CLTAPE_OUTPUT_PUBLIC = 1 << 0,
    /* The draft can be opened by its path even for a stream, and also by SQLite. */
    CLTAPE_OUTPUT_NAMED_DRAFT = 1 << 1,
    /* The new file is made from the old one, which therefore must not change in the meantime. */
    CLTAPE_OUTPUT_IN_PLACE = 1 << 2,
};

typedef struct cltape_output_file cltape_output_file;

/* Checks, before any long work, that `path` can be written and is not `input`, which may be NULL. A
 * results file needs no more than this, since SQLite changes it in transactions. */
bool cltape_output_file_check(const char *path, enum cltape_file_kind kind, const char *input,
                              struct cltape_error *error);

/* These write a whole file. */
bool cltape_output_file_write(const char *path, enum cltape_file_kind kind, unsigned flags,
                              const GString *text, struct cltape_error *error);
bool cltape_output_file_copy(const char *path, enum cltape_file_kind kind, const char *source,
                             struct cltape_error *error);

/* To write one bit by bit: begin, write to the stream, commit and destroy. */
struct cltape_output_file *cltape_output_file_begin(const char *path, enum cltape_file_kind kind,
                                                    unsigned flags, struct cltape_error *error);
FILE *cltape_output_file_stream(const struct cltape_output_file *file);
bool cltape_output_file_commit(struct cltape_output_file *file, struct cltape_error *error);
void cltape_output_file_destroy(struct cltape_output_file *file);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(cltape_output_file, cltape_output_file_destroy)

/* Returns an absolute path by which this process can open the draft, or NULL if there is none. */
const char *cltape_output_file_draft(const struct cltape_output_file *file);

/* Returns the path of the file that the draft will replace, or NULL if there is none. */
const char *cltape_output_file_replaced(const struct cltape_output_file *file);

/* Sets the error for a write that failed with this errno, and gives false. */
bool cltape_output_file_fail(const struct cltape_output_file *file, int number,
                             struct cltape_error *error);

bool cltape_is_being_recorded(const char *path);

/* The folders that cltape writes. The files of an output folder are written into a temporary
 * folder, and appear only once all are whole. */
/* Returns the temporary folder, which lies within `folder` if that exists and beside it otherwise.
 * Destroy it whether or not it is committed. */
struct cltape_cleaner *cltape_output_folder_begin(const char *folder, struct cltape_error *error);

/* Fails if the folder has any entry but the draft, which may be NULL. `option` is what named it. */
bool cltape_output_folder_is_empty(const char *folder, const struct cltape_cleaner *draft,
                                   const char *option, struct cltape_error *error);

/* Moves all entries into `folder`, where they replace only files of no kind that cltape knows. */
bool cltape_output_folder_commit(const struct cltape_cleaner *draft, const char *folder,
                                 struct cltape_error *error);

/* Returns the path of one of cltape's own caches, which may not exist yet. Free it. */
char *cltape_cache_folder(const char *name);
