/* What output.c asks of the operating system. */
#pragma once

#include <stdbool.h>
#include <stdio.h>

/* An errno, or 0. Only trying tells for sure whether a file can be made. */
int cltape_trace_file_try(const char *path);

bool cltape_trace_file_exists(const char *path);

/* A pipe or a device. */
bool cltape_trace_file_is_special(const char *path);

/* For its owner alone, since it holds the user's data. Sets errno. */
FILE *cltape_trace_file_create(const char *path, bool must_be_new);

/* Puts the folder's entry for a new file on the disk. */
void cltape_trace_file_sync_name(const char *path);
