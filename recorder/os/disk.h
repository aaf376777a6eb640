/* File access for the search for included files. Paths have the form that includes/workspace.h
 * gives them. */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

enum cltape_disk_entry {
    CLTAPE_DISK_ABSENT, /* or something else that a compiler passes over, such as a folder */
    CLTAPE_DISK_FILE,
    CLTAPE_DISK_UNUSABLE, /* a compiler might read it, but we must not: a pipe, a device */
};

struct cltape_disk_file {
    uint64_t identity[2]; /* the same for every path to one file */
    uint64_t size;
};

enum cltape_disk_entry cltape_disk_examine(const char *path, struct cltape_disk_file *file);

/* Reads up to `*size` bytes of a regular file, and sets `*size` to how many there were. */
bool cltape_disk_read(const char *path, char *bytes, size_t *size);
