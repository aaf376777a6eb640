/* Puts the recorded bytes into the object that an output was read from, where they were free to
 * differ and could not be judged. What later kernels compute from them can then be judged again. */
#pragma once

#include "replayer/engine/checks/spans.h"

/* Call it while the output still has its actual bytes. It leaves the object alone if that has
 * changed since, is mapped, or cannot be waited for. */
void cltape_output_restore_object(const struct cltape_spans *start);

/* Notes that the host's copy of the output has got the recorded bytes. */
void cltape_output_note_restored(const struct cltape_spans *start);
