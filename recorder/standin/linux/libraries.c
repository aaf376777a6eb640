/* The dynamic linker has stopped at the stand-in, so its search is carried on here: the rest of
 * LD_LIBRARY_PATH, then the libraries' run paths, then what the system's cache gave `cltape
 * record`. */
#include "recorder/standin/standin.h"

#include "recorder/os/os.h"

#include <dlfcn.h>
#include <errno.h>
#include <link.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

/* The dynamic linker cannot be given a dependency afterwards. But it reads the length of a
 * library's list of destructors only at exit, so the loader's is set to 0 and the list is run from
 * here. */

typedef void destructor(void);
typedef ElfW(Dyn) dynamic_entry;

static destructor *const *destructors;
static size_t destructor_count;

static dynamic_entry *find_entry(const struct link_map *library, int tag)
{
    for (dynamic_entry *entry = library->l_ld; entry->d_tag != DT_NULL; entry++)
        if (entry->d_tag == tag)
            return entry;
    return NULL;
}

struct memory_page {
    uintptr_t start, size;
    bool is_data;      /* it was loaded as writable */
    bool is_protected; /* the dynamic linker has made it read-only since */
};

static int describe_page(struct dl_phdr_info *library, size_t size, void *argument)
{
    struct memory_page *page = argument;
    (void)size;
    for (size_t i = 0; i < library->dlpi_phnum; i++) {
        const ElfW(Phdr) *segment = &library->dlpi_phdr[i];
        uintptr_t begin = library->dlpi_addr + segment->p_vaddr, end = begin + segment->p_memsz;
        if (begin >= page->start + page->size || end <= page->start)
            continue;
        page->is_data |= segment->p_type == PT_LOAD && segment->p_flags & PF_W;
        page->is_protected |= segment->p_type == PT_GNU_RELRO && end >= page->start + page->size;
    }
    return page->is_data;
}

static bool clear(dynamic_entry *entry)
{
    struct memory_page page = {.size = (uintptr_t)getpagesize()};
    page.start = (uintptr_t)&entry->d_un / page.size * page.size;
    dl_iterate_phdr(describe_page, &page);
    if (!page.is_data ||
        (page.is_protected && mprotect((void *)page.start, page.size, PROT_READ | PROT_WRITE) != 0))
        return false;
    entry->d_un.d_val = 0;
    if (page.is_protected)
        mprotect((void *)page.start, page.size, PROT_READ);
    return true;
}

static void delay_finalisation(void *loader)
{
    struct link_map *library;
    if (!loader || destructors || dlinfo(loader, RTLD_DI_LINKMAP, &library) != 0)
        return;
    dynamic_entry *list = find_entry(library, DT_FINI_ARRAY),
                  *size = find_entry(library, DT_FINI_ARRAYSZ);
    size_t count = list && size ? size->d_un.d_val / sizeof *destructors : 0;
    if (count && clear(size)) {
        destructors = (destructor *const *)(library->l_addr + list->d_un.d_ptr);
        destructor_count = count;
    }
}

__attribute__((destructor)) static void finalise_loader(void)
{
    while (destructor_count)
        destructors[--destructor_count]();
}

struct loader_search {
    struct link_map *self;
    const char *name; /* that the program asked for */
    void *loader;
};

static void try_folder(struct loader_search *search, const char *folder, size_t length)
{
    char *path;
    if (search->loader || asprintf(&path, "%.*s/%s", length ? (int)length : 1,
                                   length ? folder : ".", search->name) < 0)
        return;
    void *library = dlopen(path, RTLD_LAZY | RTLD_LOCAL);
    free(path);
    /* Stand-ins are skipped: this one, and that of any other installation. */
    if (library && !dlsym(library, CLTAPE_STANDIN_MARK))
        search->loader = library;
}

static void try_library_path(struct loader_search *search)
{
    for (const char *folder = getenv("LD_LIBRARY_PATH"); folder;) {
        size_t length = strcspn(folder, ":;");
        try_folder(search, folder, length);
        folder = folder[length] ? folder + length + 1 : NULL;
    }
}

/* Returns the folders of LD_LIBRARY_PATH, of the object's run path, and the system's defaults. Free
 * the result. */
static Dl_serinfo *folders_of(struct link_map *object)
{
    Dl_serinfo size, *folders;
    if (dlinfo(object, RTLD_DI_SERINFOSIZE, &size) != 0 ||
        !(folders = malloc(size.dls_size + sizeof size)))
        return NULL;
    *folders = size;
    dlinfo(object, RTLD_DI_SERINFO, folders);
    return folders;
}

static const char *folder_at(const Dl_serinfo *folders, size_t index)
{
    const Dl_serpath *paths = folders ? folders->dls_serpath : NULL;
    return paths && index < folders->dls_cnt ? paths[index].dls_name : NULL;
}

static bool is_among(const Dl_serinfo *folders, const char *folder)
{
    for (size_t i = 0; folder_at(folders, i); i++)
        if (strcmp(folder_at(folders, i), folder) == 0)
            return true;
    return false;
}

/* The stand-in has no run path, so what is not among its own folders comes from one. Whoever asked
 * for it was loaded before it. */
static void try_run_paths(struct loader_search *search)
{
    Dl_serinfo *common = folders_of(search->self);
    for (struct link_map *object = search->self->l_prev; object; object = object->l_prev) {
        Dl_serinfo *folders = folders_of(object);
        for (size_t i = 0; folder_at(folders, i); i++)
            if (!is_among(common, folder_at(folders, i)))
                try_folder(search, folder_at(folders, i), strlen(folder_at(folders, i)));
        free(folders);
    }
    free(common);
}

/* A launcher may have kept LD_LIBRARY_PATH, and dropped the variable that names the loader. */
static void *try_default_folders(struct loader_search *search)
{
    Dl_serinfo *folders = folders_of(search->self);
    for (size_t i = 0; folder_at(folders, i); i++)
        try_folder(search, folder_at(folders, i), strlen(folder_at(folders, i)));
    free(folders);
    return search->loader;
}

static void *open_sibling(const char *name)
{
    char *path = cltape_os_sibling_path(name);
    void *library = path ? dlopen(path, RTLD_LAZY | RTLD_LOCAL) : NULL;
    free(path);
    return library;
}

/* The loader is opened at once, while the search can still see which library asked for it. */
__attribute__((constructor)) static void open_at_once(void)
{
    cltape_standin_open();
}

void *cltape_libraries_open_loader(void)
{
    static const char in_this_library;
    struct loader_search search = {0};
    Dl_info self;
    if (dladdr1(&in_this_library, &self, (void **)&search.self, RTLD_DL_LINKMAP)) {
        search.name = basename(self.dli_fname);
        try_library_path(&search);
        try_run_paths(&search);
    }
    void *loader = search.loader ? search.loader : open_sibling(CLTAPE_LOADER_LINK);
    if (!loader && getenv(CLTAPE_LOADER_VARIABLE))
        loader = dlopen(getenv(CLTAPE_LOADER_VARIABLE), RTLD_LAZY | RTLD_LOCAL);
    if (!loader && search.self)
        loader = try_default_folders(&search);
    delay_finalisation(loader);
    return loader;
}

void *cltape_libraries_open_quirks(void)
{
    const char *list = getenv("OPENCL_LAYERS"),
               *end = list ? strstr(list, CLTAPE_QUIRKS_FILE) : NULL;
    if (!end)
        return NULL;
    const char *colon = memrchr(list, ':', (size_t)(end - list)), *start = colon ? colon + 1 : list;
    char *path = strndup(start, (size_t)(end - start) + strlen(CLTAPE_QUIRKS_FILE));
    void *layer = path ? dlopen(path, RTLD_LAZY | RTLD_LOCAL) : NULL;
    free(path);
    return layer;
}

/* The installed folder of the stand-in belongs to no recording. */
static bool is_for_recording(void)
{
    char *pipe = cltape_os_sibling_path(CLTAPE_COLLECTOR_PIPE);
    bool is_for = !pipe || access(pipe, F_OK) == 0;
    free(pipe);
    return is_for;
}

void *cltape_libraries_open_layer(void)
{
    if (!is_for_recording())
        return NULL;
    void *layer = open_sibling(CLTAPE_LAYER_FILE);
    const char *failure = layer ? NULL : dlerror();
    errno = 0;
    if (failure)
        cltape_os_report_unrecorded(failure);
    return layer;
}

cltape_entry_point cltape_libraries_find(void *library, const char *name)
{
    void *address = library ? dlsym(library, name) : NULL;
    dlerror(); /* the program must not find our failures there */
    return cltape_entry_point_of(address);
}
