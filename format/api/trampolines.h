/* Trampolines stand for the addresses of extension functions, so that a layer sees their calls. */
#pragma once

#include "format/api/api.h"

#include <stdatomic.h>

/* Each platform has its own address for a function, and so needs its own binding. */
struct cltape_binding {
    uint64_t (*call)(struct cltape_binding *binding, uint64_t *words);
    const struct cltape_function *function; /* NULL for one that the table lacks */
    cltape_entry_point target;

    /* These are for `call`. */
    const union cltape_dispatch *driver;
    char name[96];
    atomic_uint noted_generation;
};

/* Returns the trampoline for a function and a target, or NULL if none is left. A new one gets a
 * copy of the binding. Only one thread may call this at a time. */
cltape_entry_point cltape_trampoline_bind(const struct cltape_binding *binding);

/* Calls a function of any signature with CLTAPE_MAX_PARAMETERS words. */
uint64_t cltape_invoke_unknown(cltape_entry_point target, const uint64_t *words);
