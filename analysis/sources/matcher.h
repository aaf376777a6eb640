/* What the steps of a match share; sources.h has the overview. All texts here are marked, as
 * model/programs/anchors.h describes. */
#pragma once

#include "analysis/sources/sources.h"

/* A program's source or an included file. */
struct cltape_recorded_text {
    const struct cltape_recorded_program *program; /* NULL for a file */
    char *name; /* the file's path, or a label like "program#3" */
    char *text;
    struct cltape_pieces *pieces;
    bool varies;         /* it is a file that builds have seen with different contents */
    GPtrArray *includes; /* of a program: the texts of its files */
    GPtrArray *files;    /* of the tree, that it is made of */
    char *new_text;      /* NULL if it is the same, or was not found */
    char *rest; /* of a program: words for its code that is in no file, and stays; or NULL */
};

struct cltape_matcher {
    struct cltape_source_tree *tree;
    const struct cltape_prescan *prescan;
    GPtrArray *programs, *headers; /* of cltape_recorded_text */
    GHashTable *added;             /* a file of the tree that is newly included, to its text */
    GPtrArray *notes;
    char *obstacle; /* why the new code cannot be built, or NULL */
    struct cltape_error *error;
};

/* Sets the error for two files of which either may be the one, and returns false. */
bool cltape_matcher_refuse_rivals(const struct cltape_matcher *matcher,
                                  const struct cltape_recorded_text *recorded,
                                  const struct cltape_tree_file *first,
                                  const struct cltape_tree_file *second);

/* A file's version within a program's text. */
struct cltape_program_part {
    struct cltape_tree_file *file;
    struct cltape_piece_range range;
};

/* programs.c: sets a program's `files`, and returns its cltape_program_part in
 * their order. Returns NULL for rivals. */
GArray *cltape_program_parts_find(struct cltape_matcher *matcher,
                                  struct cltape_recorded_text *program);

/* programs.c: whether a text seems to declare a function. */
bool cltape_text_declares(const char *text, const char *kernel);

/* gaps.c: sorts the parts, completes them, and sets the program's `rest`. Returns false for rivals.
 */
bool cltape_gaps_fill(const struct cltape_matcher *matcher, struct cltape_recorded_text *program,
                      GArray *parts);

/* host_edits.c: changes today's code as the host and its rules had changed the recorded text. It
 * may set the matcher's `obstacle`. */
void cltape_host_edits_repeat(struct cltape_matcher *matcher,
                              const struct cltape_recorded_text *recorded,
                              const struct cltape_tree_file *file, GString *code);

/* headers.c: sets the `files` of the included files. The programs must have theirs. */
bool cltape_headers_find(struct cltape_matcher *matcher);

/* headers.c: returns a file's text as the trace is to have it, and adds what it newly includes.
 * `old` is the recorded text that it goes into, or NULL. Free it. */
char *cltape_headers_adopt(struct cltape_matcher *matcher, const struct cltape_tree_file *file,
                           const struct cltape_recorded_text *old);

/* headers.c: returns the path of a newly included file. Free it. */
char *cltape_added_file_path(const struct cltape_tree_file *file);

/* signatures.c: returns why the trace's launches do not fit a program's new kernels, or NULL. It
 * adds to `stubs` an empty kernel for each that is gone but was never launched. Free it. */
char *cltape_signatures_compare(const struct cltape_matcher *matcher,
                                const struct cltape_recorded_text *program, GString *stubs);
