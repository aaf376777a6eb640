#include "tests/fuzz/fuzz.h"

#include "common/cleaner.h"

#include <stdlib.h>
#include <sys/mman.h>
#include <unistd.h>

const char *fuzz_file(const uint8_t *bytes, size_t size)
{
    static int file;
    static char path[64];
    if (!file) {
        file = memfd_create("input", 0);
        g_snprintf(path, sizeof path, "/proc/self/fd/%d", file);
    }
    if (ftruncate(file, 0) != 0 || pwrite(file, bytes, size, 0) != (ssize_t)size)
        abort();
    return path;
}

char *fuzz_path(const char *name)
{
    static struct cltape_cleaner *folder;
    struct cltape_error error;
    if (!folder)
        folder = cltape_scratch_folder(&error);
    return g_build_filename(folder->path, name, NULL);
}
