/* How much room a folder takes, and whether a compiler can write there. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

uint64_t cltape_folder_size(const char *folder);

/* Whether the disk that holds `folder` has too little room left for a compiler. It writes nothing.
 */
bool cltape_disk_is_full(const char *folder);

/* If a compiler could run out of room in `folder`, a sentence that says so and what to do; or else
 * NULL. `role` is what to call the folder, and `variable` is what moves it. Free it. */
char *cltape_disk_explain_lack(const char *folder, const char *role, const char *variable);
