/* The engine's one hook for adaptation. An adapter makes the target's devices take calls as the
 * recorded ones did, and knows what a device may lack without being at fault.
 *
 * No member may be NULL. The caller frees each text. */
#pragma once

#include "replayer/engine/core/invocation.h"

struct cltape_adapter {
    /* Sets up the engine's `adaptation` and holds the preflight, which may give the verdict. */
    void (*begin)(struct cltape_engine *engine);

    /* Tells whether a function can be called on a device, itself or through an equivalent. `*own`
     * gets the driver's entry point, or NULL if that is not to be used. */
    bool (*find)(struct cltape_engine *engine, const struct cltape_pairing *pairing,
                 const struct cltape_function *function, cltape_entry_point *own);

    /* Makes a call whose arguments the recorded driver took. Others go straight to the driver. */
    void (*call)(struct cltape_engine *engine, struct cltape_request *request);

    /* Tells whether to leave out a call that failed when recorded, because a limit of that device
     * stopped it, and here it would run and change memory. */
    bool (*leaves_out)(struct cltape_engine *engine, const struct cltape_invocation *invocation);

    /* Gives the limit of either device that explains why a call's status differs, or NULL. */
    char *(*explain_status)(const struct cltape_engine *engine,
                            const struct cltape_invocation *invocation);
};
