/* `record --deep`: keeps what each launch did to the memory that it can write.
 *
 * The recorder waits for each launch, reads that memory in a queue of its own, and sends it as a
 * DEEP record: whole if it is small or the user has named the kernel, and otherwise as a sketch.
 * Before a launch, it does the same for each argument that has changed since its last record, so
 * that a kernel is not blamed for a wrong copy.
 *
 * A replay must be able to find the same bytes, and the program must go on as it would have. So a
 * record is left out whenever either is in doubt. versions.h knows when other commands may be
 * changing an object, and reading.h when a wait may never end. */
#pragma once

#include "recorder/capture/core/call.h"

/* Call these for every call: just before its ENTER is sent, and after all else. */
void cltape_deep_before_call(struct cltape_capture *capture);
void cltape_deep_after_call(struct cltape_capture *capture);
