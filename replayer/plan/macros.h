/* The macros that drivers predefine, and whose values therefore depend on the device. */
#pragma once

#include "model/prescan/prescan.h"
#include "model/programs/facts.h"
#include "replayer/targets/pairing.h"

/* Returns those that some units mention, with their values on a device's reference, as the list for
 * CLTAPE_INSPECT_MACROS (model/programs/inspector_request.h). It is made in the arena. */
struct cltape_value cltape_macros_list(struct cltape_arena *arena, const struct cltape_value *units,
                                       const struct cltape_recorded_device *device);

/* Returns the first of a kernel's macros whose value on a device's reference is not known, so that
 * the inspector may have compiled other code than the driver did; or NULL. */
const char *cltape_macro_of_unknown_value(const struct cltape_kernel_facts *kernel,
                                          const struct cltape_recorded_device *device);

/* Returns the first of a kernel's macros whose value on the pairing's device may not be the one on
 * the reference, or NULL. */
const char *cltape_macro_that_differs(const struct cltape_kernel_facts *kernel,
                                      const struct cltape_pairing *pairing);
