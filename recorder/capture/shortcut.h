/* clSetKernelArg is most of what programs call, and takes the driver about ten nanoseconds. Its
 * ordinary uses are recorded here, in a third of the general path's time and with the same records.
 */
#pragma once

#include "recorder/capture/core/thread.h"

/* False if the call was not made, and needs the general path. */
bool cltape_shortcut_set_arg(struct cltape_thread *thread, cltape_entry_point target,
                             const uint64_t *words, uint64_t *result);
