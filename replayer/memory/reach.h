/* Which bytes an address argument stands for. */
#pragma once

#include "format/call/layout.h"

/* `memory` is the mem object that the call makes or transfers, or NULL. The bytes need not begin at
 * the address. False for a bare pointer, such as a kernel argument. */
bool cltape_address_reach(const struct cltape_call *call, const struct cltape_memory *memory,
                          uint64_t address, struct cltape_layout *layout);

/* The mem object whose bytes a call exchanges with the host, or 0. */
cltape_id cltape_transferred_object(const struct cltape_call *call);
