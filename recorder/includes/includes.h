/* Finds the files that an OpenCL C build includes, by preprocessing it as far as that takes.
 *
 * Only the driver's compiler knows its predefined macros, so a condition that depends on one is
 * followed both ways. A branch that is certainly dead is not followed, so its files stay out of the
 * trace.
 *
 * This is the only header for use outside this folder. From the bottom up, the parts are: the
 * workspace, lexer, directives, macros and their expansion, the search for files, conditions, and
 * the options and the walk in includes.c. */
#pragma once

#include "format/base/arena.h"

/* A header given to clCompileProgram by name. */
struct cltape_embedded_header {
    const char *name;
    const char *text;
    size_t size;
};

struct cltape_build_inputs {
    const char *source;
    size_t source_size;
    const char *options;        /* the program's own; never NULL */
    const char *driver_options; /* what the environment makes the driver add; never NULL */
    const char *directory;      /* the absolute working directory */
    const struct cltape_embedded_header *headers;
    size_t header_count;
    /* With drive letters and backslashes. Files are then listed as "/C:/a/b.h". */
    bool has_windows_paths;
};

/* Anchors are the offsets in a text at which an absolute include path begins, in rising order.
 * Inserting one folder's name at every anchor moves the whole build under that folder. After them
 * come the backslashes in Windows paths, with CLTAPE_ANCHOR_BACKSLASH added. */
struct cltape_anchors {
    const size_t *offsets;
    size_t count;
};

struct cltape_included_file {
    const char *path; /* absolute, as the compiler composes it: links and ".." are not resolved */
    const char *text;
    size_t size;
    struct cltape_anchors anchors;
    size_t same_as; /* the position, from 1, of an earlier path to the same file; or 0 */
};

struct cltape_includes {
    const struct cltape_included_file *files;
    size_t file_count;
    struct cltape_anchors source_anchors;
    struct cltape_anchors option_anchors;        /* absolute -I and -include paths count too */
    const struct cltape_anchors *header_anchors; /* one for each embedded header */
    bool complete; /* false if a limit was reached, or an include's name could not be worked out */
    struct cltape_arena storage; /* holds all of this */
};

/* Returns NULL if memory ran out. */
struct cltape_includes *cltape_includes_create(const struct cltape_build_inputs *inputs);
void cltape_includes_destroy(struct cltape_includes *includes);
