/* Finds the files that a name in an #include may mean. Where drivers search in different orders,
 * that is every file that one of them would find first. */
#pragma once

#include "recorder/includes/directives.h"
#include "recorder/includes/includes.h"

/* The contents of a source, header or file. A file is read once, however many paths lead to it. */
struct cltape_text {
    const char *bytes;
    size_t size;
    /* Set when the text is first entered. */
    struct cltape_directives directives;
    struct cltape_macro *once; /* a guard macro, defined by #pragma once */
    /* The position, from 1, of its first path in the result, or 0. */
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

/* Within each of the first two groups the first folder with a match hides the others. How the
 * groups are ordered is up to the driver. */
enum cltape_folder_group {
    CLTAPE_FOLDERS_OF_PROGRAM,
    CLTAPE_FOLDERS_OF_DRIVER,
    CLTAPE_FOLDERS_UNORDERED,
};

enum cltape_match {
    CLTAPE_MATCH_NONE,
    CLTAPE_MATCH_FOR_SOME_DRIVERS,
    CLTAPE_MATCH_FOR_ALL_DRIVERS,
};

/* Set the first three members and zero the rest. */
struct cltape_include_search {
    struct cltape_workspace *workspace;
    struct cltape_arena *storage; /* for the paths and bytes, which outlive the workspace */
    const char *working_directory;

    struct cltape_buffer folders;
    struct cltape_buffer on_disk; /* of struct cltape_file *, in the order found */
    struct cltape_table by_path, by_identity, embedded;
    size_t bytes_read;

    /* Anchors (see includes.h) are collected as addresses, so that a token need not know which text
     * it came from, and are sorted into the texts at the end. */
    struct cltape_buffer beginnings, backslashes;
};

/* Adds a header that was given to clCompileProgram. The first of each name wins. */
void cltape_search_embed(struct cltape_include_search *search,
                         const struct cltape_embedded_header *header);

void cltape_search_add_folder(struct cltape_include_search *search,
                              const struct cltape_header_name *folder,
                              enum cltape_folder_group group);

/* Loads the files and anchors the name if it is absolute. `next` is for #include_next.
 * `found`, unless NULL, gains each struct cltape_file * it lacks. */
enum cltape_match cltape_search_find(struct cltape_include_search *search,
                                     const struct cltape_file *includer,
                                     const struct cltape_header_name *name, bool next,
                                     struct cltape_buffer *found);

/* Sort the anchors once, when all files have been found. Then each text's can be listed. */
void cltape_search_sort_anchors(struct cltape_include_search *search);
struct cltape_anchors cltape_search_anchors_in(const struct cltape_include_search *search,
                                               const char *text, size_t size);

void cltape_search_release(struct cltape_include_search *search);
