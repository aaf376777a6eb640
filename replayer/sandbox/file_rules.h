/* The sandbox's rules for files: which ones a worker may reach, enforced with Landlock. */
#pragma once

#include <glib.h>
#include <stdbool.h>

bool cltape_landlock_is_usable(void);

/* Restricts this process for good. Besides the system's files, it may read what belongs to the
 * `libraries` and what the `mentions` name, and write to the two folders. A failure sets errno. */
bool cltape_file_rules_enforce(const GPtrArray *libraries, const GPtrArray *mentions,
                               const char *cache, const char *scratch);
