/* Hashes the files that a driver consists of. */
#pragma once

#include <stdint.h>
#include <sys/stat.h>

/* Hashes an open regular file. */
typedef uint64_t (*cltape_file_hasher)(int descriptor, const struct stat *status);

/* Hashes a library together with the plug-ins and data that a library of its name is known to open.
 * The result depends neither on where they are installed nor on the library's name. */
uint64_t cltape_library_hash(const char *library, cltape_file_hasher hasher);

/* Hashes the names and contents of the files that match a glob pattern with braces, and returns 0
 * if none does. A relative pattern starts at `folder`, which is taken literally. */
uint64_t cltape_matches_hash(const char *folder, const char *pattern, cltape_file_hasher hasher);

/* These return 0 for a file that cannot be read. */
uint64_t cltape_path_hash(const char *path, cltape_file_hasher hasher);
uint64_t cltape_file_range_hash(int descriptor, off_t start, off_t end);
