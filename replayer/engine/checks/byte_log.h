/* A byte for each byte of a trace's outputs, kept in a nameless file that workers share. Nearly all
 * are 0, and those take no room: the file is sparse. */
#pragma once

#include "format/base/error.h"

#include <stdint.h>
#include <stdio.h>

/* A NULL log reads as zeroes. True if any byte is not 0. */
bool cltape_byte_log_read(FILE *log, uint64_t offset, uint8_t *bytes, size_t size);

/* Does nothing for a NULL log, or if all the bytes are 0. */
bool cltape_byte_log_write(FILE *log, uint64_t offset, const uint8_t *bytes, size_t size,
                           struct cltape_error *error);
