#include "replayer/targets/loader.h"

#include "format/call/settings.h"
#include <dlfcn.h>
#include <link.h>
#include <stdlib.h>

enum {
    MOST_HANDLES = 1024
};

/* A folder of .icd files is the one way of choosing drivers that all loaders have in common. */
bool cltape_loader_pin(const char *scratch, const GPtrArray *drivers, struct cltape_error *error)
{
    /* Older Khronos loaders need the final slash. */
    g_autofree char *folder = g_strconcat(scratch, "/vendors/", NULL);
    g_mkdir_with_parents(folder, 0700);
    for (guint i = 0; i < drivers->len; i++) {
        const struct cltape_driver *driver = drivers->pdata[i];
        g_autofree char *path = g_strdup_printf("%s%u.icd", folder, i);
        g_autofree char *line = g_strconcat(driver->library, "\n", NULL);
        g_autoptr(GError) failure = NULL;
        if (!g_file_set_contents_full(path, line, -1, G_FILE_SET_CONTENTS_NONE, 0600, &failure))
            return CLTAPE_FAIL(error, "%s; set TMPDIR to a folder with room", failure->message);
    }
    setenv("OCL_ICD_VENDORS", folder, true);
    unsetenv("OCL_ICD_FILENAMES");

    /* To sort platforms, ocl-icd starts all their devices, and one that crashes spoils the rest. */
    setenv("OCL_ICD_PLATFORM_SORT", "none", true);
    unsetenv("OCL_ICD_DEFAULT_PLATFORM");
    return true;
}

/* A driver outside the system's folders may bring a newer C++ library, which serves the others
 * too, while theirs would not serve it. Failures show when the driver is loaded for its use. */
static void load_self_contained(const GPtrArray *drivers)
{
    for (guint i = 0; drivers->len > 1 && i < drivers->len; i++) {
        const struct cltape_driver *driver = drivers->pdata[i];
        if (g_regex_match_simple("^/(?!(usr/)?lib)", driver->library, G_REGEX_RAW, 0))
            dlopen(driver->library, RTLD_LAZY | RTLD_LOCAL);
    }
}

bool cltape_loader_open(const struct cltape_worker *worker, const GPtrArray *drivers,
                        union cltape_dispatch *dispatch, struct cltape_error *error)
{
    if (!cltape_loader_pin(cltape_worker_scratch(worker), drivers, error))
        return false;
    /* A user may have turned the quirks layer on for all programs, and it would hide faults. */
    g_setenv(CLTAPE_NO_QUIRKS_VARIABLE, "1", true);
    load_self_contained(drivers);
    return cltape_loader_find(dispatch, error);
}

const char *cltape_loader_find(union cltape_dispatch *dispatch, struct cltape_error *error)
{
    void *loader = dlopen("libOpenCL.so.1", RTLD_LAZY | RTLD_LOCAL);
    struct link_map *mapping;
    if (!loader || dlinfo(loader, RTLD_DI_LINKMAP, &mapping) != 0) {
        cltape_error_set(error, "%s; install an OpenCL loader, such as ocl-icd", dlerror());
        return NULL;
    }
    for (size_t i = 0; i < CLTAPE_SLOT_COUNT; i++)
        dispatch->slots[i] = cltape_entry_point_of(dlsym(loader, cltape_functions[i].name));
    return mapping->l_name;
}

static cltape_entry_point find_platform_lister(void *library)
{
    static const char name[] = "clIcdGetPlatformIDsKHR";
    cltape_entry_point look_up =
        cltape_entry_point_of(dlsym(library, "clGetExtensionFunctionAddress"));
    void *lister = look_up ? ((void *(*)(const char *))look_up)(name) : NULL;
    return cltape_entry_point_of(lister ? lister : dlsym(library, name));
}

bool cltape_loader_load(const struct cltape_driver *driver, struct cltape_loaded_driver *loaded,
                        struct cltape_error *error)
{
    void *library = dlopen(driver->library, RTLD_LAZY | RTLD_LOCAL);
    if (!library) {
        cltape_error_set(error, "%s", dlerror());
        loaded->is_no_driver = g_str_has_prefix(error->message, driver->library);
        return false;
    }
    struct link_map *mapping = NULL;
    bool is_mapped = dlinfo(library, RTLD_DI_LINKMAP, &mapping) == 0;
    loaded->path = is_mapped ? mapping->l_name : driver->library;
    loaded->get_platforms = (clIcdGetPlatformIDsKHR_fn)find_platform_lister(library);
    loaded->is_no_driver = !loaded->get_platforms;
    return loaded->get_platforms ||
           CLTAPE_FAIL(error, "%s is not an OpenCL driver: it has no clIcdGetPlatformIDsKHR",
                       loaded->path);
}

static cl_int add_platforms(GPtrArray *platforms, clIcdGetPlatformIDsKHR_fn get_platforms)
{
    cl_platform_id found[MOST_HANDLES] = {0};
    cl_uint count = 0;
    cl_int status = get_platforms(MOST_HANDLES, found, &count);
    for (cl_uint i = 0; status == CL_SUCCESS && i < count && i < MOST_HANDLES && found[i]; i++)
        g_ptr_array_add(platforms, found[i]);
    return status;
}

GPtrArray *cltape_loader_platforms(const union cltape_dispatch *dispatch,
                                   const struct cltape_loaded_driver *loaded,
                                   struct cltape_error *error)
{
    /* The loader goes first, so that the driver starts up as it does under any program. */
    g_autoptr(GPtrArray) accepted = g_ptr_array_new();
    g_autoptr(GPtrArray) own = g_ptr_array_new();
    add_platforms(accepted, dispatch->call.clGetPlatformIDs);
    cl_int status = add_platforms(own, loaded->get_platforms);
    if (status != CL_SUCCESS && status != CL_PLATFORM_NOT_FOUND_KHR)
        cltape_error_set(error, "it fails to initialise: %s", cltape_status_label(status).text);
    else if (own->len == 0)
        cltape_error_set(error, "it has no platform");
    else
        cltape_error_set(error, "the OpenCL loader does not accept its platform");

    for (guint i = own->len; i-- > 0;)
        if (!g_ptr_array_find(accepted, own->pdata[i], NULL))
            g_ptr_array_remove_index(own, i);
    return own->len ? g_steal_pointer(&own) : NULL;
}

static cl_int add_devices(GPtrArray *devices, const union cltape_dispatch *dispatch,
                          cl_platform_id platform, cl_device_type type)
{
    cl_device_id found[MOST_HANDLES] = {0};
    cl_uint count = 0;
    cl_int status = dispatch->call.clGetDeviceIDs(platform, type, MOST_HANDLES, found, &count);
    for (cl_uint i = 0; status == CL_SUCCESS && i < count && i < MOST_HANDLES && found[i]; i++)
        if (!g_ptr_array_find(devices, found[i], NULL))
            g_ptr_array_add(devices, found[i]);
    return status;
}

GPtrArray *cltape_loader_devices(const union cltape_dispatch *dispatch, cl_platform_id platform,
                                 struct cltape_error *error)
{
    g_autoptr(GPtrArray) devices = g_ptr_array_new();
    cl_int status = add_devices(devices, dispatch, platform, CL_DEVICE_TYPE_ALL);
    if (status != CL_SUCCESS && status != CL_DEVICE_NOT_FOUND) {
        cltape_error_set(error, "cannot list its devices: %s", cltape_status_label(status).text);
        return NULL;
    }
    if (devices->len == 0) /* "all" leaves custom devices out */
        add_devices(devices, dispatch, platform, CL_DEVICE_TYPE_CUSTOM);
    cltape_error_set(error, "has no device");
    return devices->len ? g_steal_pointer(&devices) : NULL;
}
