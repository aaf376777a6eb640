/* Gives a folder a name that build options can have without quotes. */
#pragma once

/* Returns another path of the folder, with no space in it; or NULL. It may need a link, which goes
 * into `scratch`. Free it. */
char *cltape_folder_without_spaces(const char *folder, const char *scratch);
