/* Keeps a cache within its bounds. Each entry is a file or a folder, whose time of modification is
 * that of its last use. A shared lock on an entry keeps it from being removed. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

/* A compiler removes its files when it fails, so a disk that was too full need not be quite full
 * afterwards. */
enum {
    CLTAPE_NEEDED_BYTES = 16 << 20
};

/* Removes the entries that have gone unused for long, and the least recently used ones beyond a
 * total size or on a full disk. While there is room, it does that only now and then. */
void cltape_cache_folder_prune(const char *folder, uint64_t largest_total);

void cltape_cache_entry_remove(const char *path);

bool cltape_disk_is_full(const char *folder);
