/* All that format/ asks of the operating system, besides threads. Paths are UTF-8 on Windows. */
#pragma once

#include <stdbool.h>
#include <stdio.h>

/* Opens a file for reading, so that children do not inherit it. Sets errno on failure. */
FILE *cltape_file_open(const char *path);

/* Waits until what was written is on the disk, and sets errno on failure. It succeeds on a pipe or
 * a device. */
bool cltape_file_sync(FILE *file);
