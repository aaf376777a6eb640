/* The quirks layer applies rules to a live program. It is two libraries. A loader or the stand-in
 * loads the one from layer/, which needs only libc, since a loader on Windows does not look beside
 * a layer for what that depends on. That one loads the one from host/, of which live.h has the
 * overview. This file is all that the first knows of the second. */
#pragma once

#include "recorder/layer/layer.h"

struct cltape_live_entry {
    /* A function's flag is set once a rule may concern it. Other calls go straight on. */
    atomic_bool is_wanted[CLTAPE_FUNCTION_COUNT];

    /* It takes an id, since each library has its own copy of the API table. */
    uint64_t (*call)(enum cltape_function_id id, cltape_entry_point target, uint64_t *words,
                     bool is_from_stand_in);
};

/* Reads the rules. Only the first caller's arguments count, and its loader serves for all calls
 * that actions make. */
typedef const struct cltape_live_entry *
cltape_live_open_function(const union cltape_dispatch *loader, bool is_from_stand_in);
CLTAPE_EXPORT cltape_live_open_function cltape_live_open;
