/* The texts of a build. A file on disk is read once, however many paths lead to it. */
#pragma once

#include "recorder/includes/directives.h"
#include "recorder/includes/table.h"

struct cltape_text {
    const char *bytes;
    size_t size;
    /* Set when the text is first entered. */
    struct cltape_directives directives;
    struct cltape_macro *once; /* a guard, raised by #pragma once */
    size_t listed_at;
};

enum cltape_input_kind {
    CLTAPE_INPUT_SOURCE,
    CLTAPE_INPUT_EMBEDDED,
    CLTAPE_INPUT_ON_DISK
};

struct cltape_file {
    enum cltape_input_kind kind;
    const char *path;
    struct cltape_text *text;
    size_t entered_at; /* the macros' version when it was last entered */
};

/* Set the first two members and zero the rest. */
struct cltape_files {
    struct cltape_workspace *workspace;
    struct cltape_arena *storage; /* for the paths and bytes, which outlive the workspace */

    struct cltape_buffer on_disk; /* of struct cltape_file *, in the order found */
    struct cltape_table by_path, by_identity, embedded;
    size_t bytes_read;
};

/* The first header of a name wins. */
void cltape_files_embed(struct cltape_files *files, const char *name, const char *text,
                        size_t size);

/* These return NULL if there is no such file. The first may rewrite `path`. */
struct cltape_file *cltape_files_find_embedded(struct cltape_files *files, char *path);
struct cltape_file *cltape_files_load(struct cltape_files *files, const char *path);

void cltape_files_release(struct cltape_files *files);
