#include "format/call/driver_build.h"

#include "format/base/hash.h"
#include "format/call/info.h"
#include "format/call/linux/driver_files.h"

#include <link.h>
#include <stdlib.h>
#include <sys/resource.h>

enum {
    MOST_LIBRARIES = 32,
    LARGEST_WHOLE_FILE = 2 << 20,
    END_SIZE = 4096, /* the first such bytes hold an ELF file's build ID */
};

/* A program may load other copies of these than a replay does, and still use the same driver. */
static const char *const general_libraries[] = {
    "ld-",        "libc.",       "libm.",    "libdl.",     "librt.",    "libpthread.",
    "libstdc++",  "libc++",      "libgcc_s", "libatomic.", "libz.",     "libzstd.",
    "liblzma.",   "libxml2.",    "libffi.",  "libedit.",   "libtinfo",  "libncurses",
    "libexpat.",  "libhwloc.",   "libnuma.", "libelf.",    "libtbb",    "libturbojpeg.",
    "libOpenCL.", "libsensors.", "libz3.",   "libasan.",   "libubsan.", "libtsan.",
};

/* A driver's library and those that it needs, as the dynamic linker has loaded them. */
struct libraries {
    char *paths[MOST_LIBRARIES];
    size_t count;
};

struct library_search {
    struct libraries *found;
    uintptr_t address; /* in the wanted library, unless `name` is given */
    const char *name;
};

static bool is_general(const char *name)
{
    for (size_t i = 0; i < CLTAPE_COUNT_OF(general_libraries); i++)
        if (strncmp(name, general_libraries[i], strlen(general_libraries[i])) == 0)
            return true;
    return false;
}

static bool holds(const struct dl_phdr_info *library, uintptr_t address, size_t size)
{
    for (size_t i = 0; i < library->dlpi_phnum; i++) {
        const ElfW(Phdr) *segment = &library->dlpi_phdr[i];
        uintptr_t offset = address - library->dlpi_addr - segment->p_vaddr;
        if (segment->p_type == PT_LOAD && segment->p_flags & PF_R && offset < segment->p_memsz &&
            size <= segment->p_memsz - offset)
            return true;
    }
    return false;
}

/* Returns the text of the library's nth dynamic entry with this tag, or NULL. */
static const char *dynamic_text(const struct dl_phdr_info *library, int64_t tag, size_t nth)
{
    const ElfW(Dyn) *entry = NULL, *wanted = NULL;
    uintptr_t texts = 0;
    for (size_t i = 0; i < library->dlpi_phnum; i++)
        if (library->dlpi_phdr[i].p_type == PT_DYNAMIC)
            entry = cltape_pointer(library->dlpi_addr + library->dlpi_phdr[i].p_vaddr);
    for (size_t seen = 0; entry && entry->d_tag != DT_NULL; entry++) {
        if (entry->d_tag == DT_STRTAB)
            texts = entry->d_un.d_ptr;
        if (entry->d_tag == tag && seen++ == nth)
            wanted = entry;
    }
    /* The dynamic linker relocates this address only where the section is writable. */
    texts += texts < library->dlpi_addr ? library->dlpi_addr : 0;
    return wanted && holds(library, texts + wanted->d_un.d_val, 1)
               ? cltape_pointer(texts + wanted->d_un.d_val)
               : NULL;
}

static bool is_wanted(const struct dl_phdr_info *library, const struct library_search *search)
{
    if (!search->name)
        return holds(library, search->address, 1);
    const char *soname = dynamic_text(library, DT_SONAME, 0);
    const char *slash = strrchr(library->dlpi_name, '/');
    return (soname && strcmp(soname, search->name) == 0) ||
           (slash && strcmp(slash + 1, search->name) == 0) ||
           strcmp(library->dlpi_name, search->name) == 0;
}

/* Adds the wanted library and those that it needs. It recurses inside the callback, because no
 * library can be unloaded during that. */
static int add_if_wanted(struct dl_phdr_info *library, size_t size, void *context)
{
    (void)size;
    const struct library_search *search = context;
    struct libraries *found = search->found;
    if (!is_wanted(library, search))
        return 0;
    for (size_t i = 0; i < found->count; i++)
        if (strcmp(found->paths[i], library->dlpi_name) == 0)
            return 1;
    char *path = found->count < MOST_LIBRARIES ? strdup(library->dlpi_name) : NULL;
    if (!path)
        return 1;
    found->paths[found->count++] = path;
    const char *needed;
    for (size_t i = 0; (needed = dynamic_text(library, DT_NEEDED, i)); i++)
        if (!is_general(needed))
            dl_iterate_phdr(add_if_wanted, &(struct library_search){found, .name = needed});
    return 1;
}

static uint64_t hash_quickly(int descriptor, const struct stat *status)
{
    off_t size = status->st_size;
    if (size <= LARGEST_WHOLE_FILE)
        return cltape_file_range_hash(descriptor, 0, size);
    uint64_t facts[] = {(uint64_t)size, (uint64_t)status->st_mtim.tv_sec,
                        cltape_file_range_hash(descriptor, 0, END_SIZE),
                        cltape_file_range_hash(descriptor, size - END_SIZE, size)};
    return cltape_hash(facts, sizeof facts).low;
}

/* A platform begins with a pointer to its dispatch table, which lies in the driver's library. */
uint64_t cltape_driver_fingerprint(cl_platform_id platform)
{
    struct libraries found = {0};
    uint64_t table = cltape_load((const uint8_t *)platform, sizeof(void *));
    dl_iterate_phdr(add_if_wanted, &(struct library_search){&found, (uintptr_t)table, NULL});
    uint64_t sum = 0;
    for (size_t i = 0; i < found.count; i++) {
        sum += cltape_library_hash(found.paths[i], hash_quickly);
        free(found.paths[i]);
    }
    return sum;
}

struct cltape_value cltape_info_add_build(struct cltape_arena *arena,
                                          const struct cltape_value *info, uint64_t fingerprint)
{
    struct cltape_value longer = *info;
    if (fingerprint)
        longer = cltape_info_add(arena, &longer, CLTAPE_PLATFORM_FINGERPRINT,
                                 cltape_bytes(&fingerprint, sizeof fingerprint));
    struct rlimit limit;
    if (getrlimit(RLIMIT_STACK, &limit) != 0)
        return longer;
    uint64_t bytes = limit.rlim_cur == RLIM_INFINITY ? CLTAPE_NO_STACK_LIMIT : limit.rlim_cur;
    return cltape_info_add(arena, &longer, CLTAPE_PLATFORM_STACK_LIMIT,
                           cltape_bytes(&bytes, sizeof bytes));
}
