/* All that format/ asks of the operating system, besides threads. Paths are UTF-8 on Windows. */
#pragma once

#include <stdbool.h>
#include <stdint.h>
#include <stdio.h>

/* Opens a file for reading, so that children do not inherit it. Sets errno on failure. */
FILE *cltape_file_open(const char *path);

/* Reads exactly these bytes, and may be called by several threads at once. On failure errno is set,
 * or is 0 at the file's end. */
bool cltape_file_read_at(FILE *file, uint64_t offset, void *to, size_t size);

/* Waits until what was written is on the disk, and sets errno on failure. It succeeds on a pipe or
 * a device. */
bool cltape_file_sync(FILE *file);
