/* What calls do to the state. */
#pragma once

#include "model/state/state.h"

struct cltape_pending_free {
    uint64_t call;
    cltape_id allocation;
};

void cltape_effects_enter(struct cltape_state *state, const struct cltape_record *record);
void cltape_effects_leave(struct cltape_state *state, const struct cltape_record *record);
