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
    cltape_finalisation_take_over(loader);
    return loader;
}

void *cltape_libraries_open_layer(void)
{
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
