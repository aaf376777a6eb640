#include "recorder/collector/linux/interception.h"

#include "recorder/collector/layer_list.h"
#include "recorder/os/linux/unrecorded.h"
#include "recorder/record.h"

#include <dirent.h>
#include <dlfcn.h>
#include <errno.h>
#include <fcntl.h>
#include <libgen.h>
#include <link.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

static const char *const loader_names[] = {"libOpenCL.so.1", "libOpenCL.so"};

struct joined_path {
    char text[CLTAPE_PATH_SIZE];
};

static struct joined_path join(const char *folder, const char *name)
{
    struct joined_path path;
    snprintf(path.text, sizeof path.text, "%s/%s", folder, name);
    return path;
}

static bool make_folder_in(struct cltape_interception *interception, const char *parent)
{
    /* The name goes into lists that are split at colons and semicolons, and in which $ expands. */
    if (!parent || parent[0] != '/' || strpbrk(parent, ":;$"))
        return false;
    int length =
        snprintf(interception->folder, sizeof interception->folder, "%s/cltape-XXXXXX", parent);
    return (size_t)length < sizeof interception->folder && mkdtemp(interception->folder);
}

static bool link_library(const struct cltape_interception *interception, const char *library,
                         const char *name, struct cltape_error *error)
{
    struct joined_path target;
    if (!realpath(library, target.text))
        return CLTAPE_FAIL(error, "cannot find %s: %s; install cltape again", library,
                           strerror(errno));
    return symlink(target.text, join(interception->folder, name).text) == 0 ||
           CLTAPE_FAIL(error, "cannot make a link in %s: %s; set TMPDIR to another folder",
                       interception->folder, strerror(errno));
}

/* Under another cltape, the search ends at that one's stand-in, which would call itself. */
static struct joined_path real_loader(void *found, const char *found_path)
{
    struct joined_path path;
    snprintf(path.text, sizeof path.text, "%s", found_path);
    if (!dlsym(found, CLTAPE_STANDIN_MARK))
        return path;
    path = join(dirname(path.text), CLTAPE_LOADER_LINK);
    if (access(path.text, F_OK) != 0 && getenv(CLTAPE_LOADER_VARIABLE))
        snprintf(path.text, sizeof path.text, "%s", getenv(CLTAPE_LOADER_VARIABLE));
    return path;
}

/* The stand-in gets only the names that the system's loader has, so that no dlopen succeeds that
 * would otherwise fail. */
static bool link_stand_in(struct cltape_interception *interception, const char *library_folder,
                          const char *name, struct cltape_error *error)
{
    void *loader = dlopen(name, RTLD_LAZY | RTLD_LOCAL);
    struct link_map *map;
    if (!loader || dlinfo(loader, RTLD_DI_LINKMAP, &map) != 0)
        return true;
    bool linked =
        (interception->has_loader ||
         link_library(interception, real_loader(loader, map->l_name).text, CLTAPE_LOADER_LINK,
                      error)) &&
        link_library(interception, join(library_folder, CLTAPE_STANDIN_FILE).text, name, error);
    interception->has_loader = true;
    dlclose(loader);
    return linked;
}

static bool fill_folder(struct cltape_interception *interception, const char *library_folder,
                        struct cltape_error *error)
{
    if (mkfifo(join(interception->folder, CLTAPE_COLLECTOR_PIPE).text, 0600) != 0)
        return CLTAPE_FAIL(error, "cannot make a pipe in %s: %s; set TMPDIR to another folder",
                           interception->folder, strerror(errno));
    for (size_t i = 0; i < CLTAPE_COUNT_OF(loader_names); i++)
        if (!link_stand_in(interception, library_folder, loader_names[i], error))
            return false;
    return link_library(interception, join(library_folder, CLTAPE_LAYER_FILE).text,
                        CLTAPE_LAYER_FILE, error);
}

bool cltape_interception_init(struct cltape_interception *interception, const char *library_folder,
                              struct cltape_error *error)
{
    interception->has_loader = false;
    if (!make_folder_in(interception, getenv("TMPDIR")) && !make_folder_in(interception, "/tmp"))
        return CLTAPE_FAIL(error, "cannot make a folder in /tmp: %s; set TMPDIR to another folder",
                           strerror(errno));
    if (fill_folder(interception, library_folder, error))
        return true;
    cltape_interception_release(interception);
    return false;
}

static void set_list(const char *variable, const char *first, const char *second)
{
    bool has_both = first && *first && second && *second;
    char *list;
    if (asprintf(&list, "%s%s%s", first ? first : "", has_both ? ":" : "", second ? second : "") <
        0)
        return;
    setenv(variable, list, true);
    free(list);
}

void cltape_interception_set_variables(const struct cltape_interception *interception)
{
    char *layers = cltape_layer_list_add(getenv("OPENCL_LAYERS"),
                                         join(interception->folder, CLTAPE_LAYER_FILE).text);
    set_list("OPENCL_LAYERS", layers, NULL);
    free(layers);
    set_list("LD_LIBRARY_PATH", interception->folder, getenv("LD_LIBRARY_PATH"));
}

bool cltape_name_quirks_layer(const char *library_folder, struct cltape_error *error)
{
    struct joined_path path;
    if (!realpath(join(library_folder, CLTAPE_QUIRKS_FILE).text, path.text))
        return CLTAPE_FAIL(error,
                           "cannot find " CLTAPE_QUIRKS_FILE " in %s: %s; install cltape again",
                           library_folder, strerror(errno));
    if (strpbrk(path.text, ":;$"))
        return CLTAPE_FAIL(
            error,
            "a loader cannot be given %s; install cltape in a folder without ':', ';' and '$'",
            path.text);
    char *layers = cltape_layer_list_add(getenv("OPENCL_LAYERS"), path.text);
    set_list("OPENCL_LAYERS", layers, NULL);
    free(layers);
    return true;
}

/* The program takes this process's place, so nothing may be left that needs removing. */
bool cltape_run_unrecorded(const struct cltape_record_request *request,
                           struct cltape_record_result *result, struct cltape_error *error)
{
    (void)result;
    void *found = dlopen(loader_names[0], RTLD_LAZY | RTLD_LOCAL);
    struct link_map *map;
    struct joined_path loader, folder;
    if (found && dlinfo(found, RTLD_DI_LINKMAP, &map) == 0 && !dlsym(found, CLTAPE_STANDIN_MARK) &&
        realpath(map->l_name, loader.text) &&
        realpath(join(request->library_folder, CLTAPE_STANDIN_FOLDER).text, folder.text)) {
        setenv(CLTAPE_LOADER_VARIABLE, loader.text, true);
        set_list("LD_LIBRARY_PATH", folder.text, getenv("LD_LIBRARY_PATH"));
    }
    execvp(request->command[0], request->command);
    return CLTAPE_FAIL(error, "cannot run %s: %s; check the command after --", request->command[0],
                       strerror(errno));
}

int cltape_interception_listen(const struct cltape_interception *interception)
{
    return open(join(interception->folder, CLTAPE_COLLECTOR_PIPE).text,
                O_RDWR | O_NONBLOCK | O_CLOEXEC);
}

void cltape_interception_refuse(const struct cltape_interception *interception,
                                struct cltape_os_greeting greeting, const char *failure, int error)
{
    if (symlink(cltape_unrecorded_reason(failure, error).text,
                join(interception->folder, cltape_unrecorded_name(greeting).text).text) != 0)
        errno = 0; /* the process gives up waiting in the end */
}

void cltape_interception_take_notes(const struct cltape_interception *interception,
                                    void (*take)(void *context, long process, const char *reason),
                                    void *context)
{
    const size_t prefix = strlen(CLTAPE_UNRECORDED_PREFIX);
    DIR *folder = opendir(interception->folder);
    if (!folder)
        return;
    for (const struct dirent *entry; (entry = readdir(folder));) {
        struct cltape_unrecorded_text reason = {""};
        if (strncmp(entry->d_name, CLTAPE_UNRECORDED_PREFIX, prefix) != 0)
            continue;
        if (take && readlinkat(dirfd(folder), entry->d_name, reason.text, sizeof reason - 1) > 0)
            take(context, strtol(entry->d_name + prefix, NULL, 10), reason.text);
        unlinkat(dirfd(folder), entry->d_name, 0);
    }
    closedir(folder);
}

void cltape_interception_release(const struct cltape_interception *interception)
{
    cltape_interception_take_notes(interception, NULL, NULL);
    const char *const files[] = {loader_names[0], loader_names[1], CLTAPE_LOADER_LINK,
                                 CLTAPE_LAYER_FILE, CLTAPE_COLLECTOR_PIPE};
    for (size_t i = 0; i < CLTAPE_COUNT_OF(files); i++)
        unlink(join(interception->folder, files[i]).text);
    rmdir(interception->folder);
}
