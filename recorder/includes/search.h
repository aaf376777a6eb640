/* Finds the files that a name in an #include may mean. Where drivers search in different orders,
 * that is every file that one of them would find first. */
#pragma once

#include "recorder/includes/anchors.h"
#include "recorder/includes/files.h"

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
struct cltape_search {
    struct cltape_workspace *workspace;
    struct cltape_files *files;
    const char *working_directory;

    struct cltape_buffer folders;
    struct cltape_anchor_set anchors;
};

void cltape_search_add_folder(struct cltape_search *search, const struct cltape_header_name *folder,
                              enum cltape_folder_group group);

/* Loads the files and anchors the name if it is absolute. `next` is for #include_next.
 * `found`, unless NULL, gains each struct cltape_file * it lacks. */
enum cltape_match cltape_search_find(struct cltape_search *search,
                                     const struct cltape_file *includer,
                                     const struct cltape_header_name *name, bool next,
                                     struct cltape_buffer *found);

void cltape_search_release(struct cltape_search *search);
