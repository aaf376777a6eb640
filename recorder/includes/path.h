/* Composes paths without asking the file system. */
#pragma once

#include "recorder/includes/workspace.h"

/* Whether a path that starts with these two characters is absolute. */
bool cltape_path_is_absolute(const struct cltape_workspace *workspace, int first, int second);

/* Converts a path as written to the form that the functions below take: "C:\a" becomes "/C:/a". */
const char *cltape_path_read(struct cltape_workspace *workspace, const char *written);

/* Returns `name` if it is absolute, and otherwise `name` under `folder`, without "." and doubled
 * slashes. ".." stays, since it may follow a link. Returns NULL if the workspace ran out. */
char *cltape_path_join(struct cltape_workspace *workspace, const char *folder, const char *name);

/* Like cltape_path_join, under the folder that holds `file`. */
char *cltape_path_beside(struct cltape_workspace *workspace, const char *file, const char *name);

/* Cancels each ".." against the part before it, in a path made by the functions above. */
void cltape_path_collapse(char *path);
