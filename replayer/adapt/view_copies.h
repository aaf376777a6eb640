/* Views into a buffer that this device cannot make: a sub-buffer at an offset that it finds
 * misaligned, or an image with a pitch that it does not take. Such a view becomes an object of its
 * own. Its bytes are copied from the buffer before each command that uses it, and back after each
 * command that may write it. So the buffer is always up to date, and the view is not. */
#pragma once

#include "replayer/adapt/host.h"

/* These make a new mem object, a retain or release, and a command, with or without such a view. */
void cltape_view_copies_create(struct cltape_request *request);
void cltape_view_copies_count_reference(struct cltape_request *request);
void cltape_view_copies_surround(struct cltape_request *request, cltape_step step);
