/* Sends bulk data through the channel's ring of chunks, each chunk only if it was not sent
 * recently. Any thread may use it.
 *
 * The program waits meanwhile, and one core cannot copy and hash as fast as a GPU takes data. So on
 * a machine with cores to spare, a few threads share a large transfer. They end with it. */
#pragma once

#include "recorder/channel/sender.h"

/* Sets the number of each of the bytes' chunks. */
void cltape_bulk_send(const uint8_t *bytes, size_t size, uint64_t *numbers);

/* Data may come again at another offset. Returns how many of the first bytes to send apart, so that
 * the rest falls into chunks that were sent before; or 0. */
size_t cltape_bulk_find_shift(const uint8_t *bytes, size_t size);

/* Forgets all chunks, so that the next gets the number 0. */
void cltape_bulk_restart(void);

void cltape_bulk_forget(void);
