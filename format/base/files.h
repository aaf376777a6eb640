/* All that format/ asks of the operating system, besides threads. Paths are UTF-8 on Windows. */
#pragma once

#include <stdbool.h>
#include <stdio.h>

/* For reading, and not inherited by children. These set errno when they fail. */
FILE *cltape_file_open(const char *path);

/* Waits until what was written is on the disk. A pipe or a device has none, and succeeds. */
bool cltape_file_sync(FILE *file);
