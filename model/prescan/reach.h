/* Which bytes an address argument stands for. */
#pragma once

#include "format/call/layout.h"

/* `memory` is the mem object that the call transfers, or NULL. The bytes need not begin at
 * the address. False for a bare pointer, such as a kernel argument. */
bool cltape_address_reach(const struct cltape_call *call, const struct cltape_memory *memory,
                          uint64_t address, struct cltape_layout *layout);

/* How far beyond its address argument any driver could go for a call, valid or not. */
uint64_t cltape_address_exposure(const struct cltape_call *call,
                                 const struct cltape_memory *memory);

/* The mem object whose bytes a call exchanges with the host, or 0. */
cltape_id cltape_transferred_object(const struct cltape_call *call);
