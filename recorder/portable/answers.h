/* Answers a program's queries with only what both its device and a profile have, and with no sign
 * of a hardware vendor. Nothing else about the driver changes: it still accepts what it always did.
 *
 * This part keeps no state, and knows nothing of recording. */
#pragma once

#include "recorder/portable/profile.h"

/* Whether the call asks about a hidden extension, and so is refused without reaching the driver. */
bool cltape_portable_refuses(const struct cltape_portable_profile *profile,
                             const struct cltape_function *function, const uint64_t *words);

/* Makes any call through `target`, as `function->invoke` does, and fits its answer to the profile.
 */
uint64_t cltape_portable_call(const struct cltape_portable_profile *profile,
                              const struct cltape_function *function, cltape_entry_point target,
                              uint64_t *words);
