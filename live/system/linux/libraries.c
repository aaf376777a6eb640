#include "live/system/libraries.h"

#include "recorder/os/os.h"

#include <dlfcn.h>
#include <stdlib.h>

char *cltape_live_path(const char *name)
{
    return cltape_os_sibling_path(name);
}

/* This takes the dynamic linker's message, which the program must not find. */
static cltape_entry_point find(const char *path, int flags, const char *function,
                               struct cltape_error *error)
{
    void *library = path ? dlopen(path, RTLD_LOCAL | flags) : NULL;
    void *address = library ? dlsym(library, function) : NULL;
    const char *failure = dlerror();
    cltape_error_set(error, "%s", failure ? failure : "it is not found");
    return cltape_entry_point_of(address);
}

cltape_entry_point cltape_live_load(const char *path, const char *function,
                                    struct cltape_error *error)
{
    return find(path, RTLD_NOW, function, error);
}

cltape_entry_point cltape_live_find_in_recorder(const char *function)
{
    char *path = cltape_live_path(CLTAPE_LAYER_FILE);
    cltape_entry_point found =
        find(path, RTLD_LAZY | RTLD_NOLOAD, function, &(struct cltape_error){""});
    free(path);
    return found;
}

void cltape_live_pin(cltape_entry_point function)
{
    Dl_info library;
    if (dladdr(cltape_pointer((uintptr_t)function), &library))
        dlopen(library.dli_fname, RTLD_LAZY | RTLD_NOLOAD | RTLD_NODELETE);
}
