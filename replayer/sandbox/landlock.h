/* The sandbox's rules for files. */
#pragma once

#include <glib.h>
#include <stdbool.h>

enum cltape_access {
    CLTAPE_MAY_READ = 1,
    CLTAPE_MAY_WRITE = 2,
};

bool cltape_landlock_is_usable(void);

/* `places` maps each path to its cltape_access; a missing one is passed over. Sets errno. */
bool cltape_landlock_restrict(GHashTable *places);
