/* Where the bytes go that are written to a path. The collector and the other commands share it. */
#pragma once

#include <limits.h>
#include <stdbool.h>
#include <sys/stat.h>

struct cltape_destination {
    char path[PATH_MAX]; /* absolute, and at the end of all symbolic links; it need not exist */
    bool is_stream;      /* a pipe, a device or a descriptor, which cannot be replaced */
    int descriptor;      /* N for /dev/fd/N, 1 for /dev/stdout and so on; otherwise -1 */
};

/* Gives an errno, or 0. A descriptor's path names this process, so it also holds in a child. */
int cltape_destination_find(const char *path, struct cltape_destination *destination);

/* If the destination is standard output, that is set aside for it, and all that this process and
 * its children print from now on goes to standard error. */
void cltape_destination_reserve(struct cltape_destination *destination);

/* Whether two paths lead to one ordinary file, or will once it exists. */
bool cltape_is_same_file(const char *first, const char *second);

/* Whether two results of stat are of one file that did not change between them. */
bool cltape_is_same_version(const struct stat *first, const struct stat *second);
