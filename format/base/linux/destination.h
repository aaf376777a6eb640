/* Finds out where an output path really leads: to a file, a pipe, a device or an open descriptor.
 * The collector and the other commands share this. */
#pragma once

#include <limits.h>
#include <stdbool.h>
#include <sys/stat.h>

struct cltape_destination {
    char path[PATH_MAX]; /* absolute, and at the end of all symbolic links; it need not exist */
    bool is_stream;      /* a pipe, a device or a descriptor, which cannot be replaced */
    int descriptor;      /* N for /dev/fd/N, 1 for /dev/stdout and so on; otherwise -1 */
};

/* Resolves the path, and returns 0 or an errno. A descriptor's path contains this process's id, so
 * it is still valid in a child. */
int cltape_destination_find(const char *path, struct cltape_destination *destination);

/* If the destination is standard output, moves it to a new descriptor. All that this process and
 * its children print from then on goes to standard error. */
void cltape_destination_reserve(struct cltape_destination *destination);

/* Whether two paths lead to one ordinary file, or will once it exists. */
bool cltape_is_same_file(const char *first, const char *second);

/* Whether two results of stat are of one file that did not change between them. */
bool cltape_is_same_version(const struct stat *first, const struct stat *second);
