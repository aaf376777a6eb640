#include "replayer/targets/probe.h"

#include "format/call/driver_build.h"
#include "replayer/targets/environment.h"
#include "replayer/targets/loader.h"

#include <dlfcn.h>
#include <link.h>
#include <string.h>

struct walk {
    const struct cltape_probe *probe;
    struct cltape_worker *worker;
    struct cltape_probe_report *report;
    union cltape_dispatch dispatch;
    struct cltape_loaded_driver loaded;
    struct cltape_arena arena;
    guint platform_count;
    cl_platform_id platform;
    struct cltape_value platform_info;
    struct cltape_value libraries; /* those that were loaded once its devices were listed */
};

static void begin(struct walk *walk, enum cltape_probe_step step)
{
    walk->report->step = step;
    cltape_worker_allow(walk->worker, walk->probe->seconds);
}

static void report(struct walk *walk, enum cltape_probe_message kind, struct cltape_value details)
{
    struct cltape_probe_report *shared = walk->report;
    struct cltape_value items[] = {cltape_number(kind), cltape_number(shared->place.platform),
                                   cltape_number(shared->place.device), details};
    struct cltape_value message = cltape_list_of(items, G_N_ELEMENTS(items));
    struct cltape_buffer bytes = {0};
    cltape_value_encode(&(struct cltape_encoder){.output = &bytes}, &message);
    if (!bytes.failed && bytes.size <= sizeof shared->messages - shared->size) {
        memcpy(shared->messages + shared->size, bytes.data, bytes.size);
        shared->size += bytes.size;
    }
    cltape_buffer_release(&bytes);
}

static void skip_in_platform(struct walk *walk, const char *problem)
{
    const char *name = cltape_info_text(&walk->platform_info, CL_PLATFORM_NAME);
    g_autofree char *reason = g_strdup_printf("platform %s %s", name, problem);
    report(walk, CLTAPE_PROBE_SAYS_SKIPPED, cltape_text(reason));
}

static int list_library(struct dl_phdr_info *library, G_GNUC_UNUSED size_t size, void *paths)
{
    struct cltape_value path = cltape_text(library->dlpi_name);
    if (strchr(library->dlpi_name, '/'))
        g_array_append_val(paths, path);
    return 0;
}

static struct cltape_value list_libraries(struct walk *walk)
{
    g_autoptr(GArray) paths = g_array_new(false, false, sizeof(struct cltape_value));
    dl_iterate_phdr(list_library, paths);
    struct cltape_value list = cltape_list_of((void *)paths->data, paths->len);
    return cltape_value_copy(&walk->arena, &list);
}

/* The context is never released: a fault in that call is for a replay to find. */
static void try_context(struct walk *walk, cl_device_id device)
{
    begin(walk, CLTAPE_PROBE_MAKING_CONTEXT);
    cl_context_properties properties[] = {CL_CONTEXT_PLATFORM,
                                          (cl_context_properties)walk->platform, 0};
    cl_int status = CL_SUCCESS;
    if (!walk->dispatch.call.clCreateContext(properties, 1, &device, NULL, NULL, &status) &&
        status == CL_SUCCESS)
        status = CLTAPE_NULL_RESULT;
    report(walk, CLTAPE_PROBE_SAYS_CONTEXT, cltape_number((uint32_t)status));
    report(walk, CLTAPE_PROBE_SAYS_LIBRARIES, list_libraries(walk));
}

static void visit_device(struct walk *walk, cl_device_id device, bool is_sole)
{
    begin(walk, CLTAPE_PROBE_QUERYING);
    size_t size = 0;
    cl_int status = walk->dispatch.call.clGetDeviceInfo(device, CL_DEVICE_NAME, 0, NULL, &size);
    if (status != CL_SUCCESS) {
        g_autofree char *problem = g_strconcat(
            "has a device that cannot be queried: ", cltape_status_label(status).text, NULL);
        skip_in_platform(walk, problem);
        return;
    }
    struct cltape_value info = cltape_info_describe_device(&walk->arena, &walk->dispatch, device);
    struct cltape_value details[] = {cltape_text(walk->loaded.path), walk->platform_info, info,
                                     walk->libraries};
    report(walk, CLTAPE_PROBE_SAYS_DEVICE, cltape_list_of(details, G_N_ELEMENTS(details)));

    enum cltape_probe_contexts contexts = walk->probe->contexts;
    if (contexts == CLTAPE_PROBE_EVERY_CONTEXT ||
        (contexts == CLTAPE_PROBE_SOLE_CONTEXT && is_sole))
        try_context(walk, device);
}

static void visit_platform(struct walk *walk, unsigned first_device)
{
    bool has_more_platforms = walk->report->place.platform + 1 < walk->platform_count;
    walk->report->has_more = has_more_platforms;
    begin(walk, CLTAPE_PROBE_LISTING);
    walk->platform_info =
        cltape_info_describe_platform(&walk->arena, &walk->dispatch, walk->platform);
    struct cltape_error error;
    g_autoptr(GPtrArray) devices = cltape_loader_devices(&walk->dispatch, walk->platform, &error);
    if (!devices) {
        skip_in_platform(walk, error.message);
        return;
    }
    walk->platform_info = cltape_info_add_build(&walk->arena, &walk->platform_info,
                                                cltape_driver_fingerprint(walk->platform));
    walk->libraries = list_libraries(walk);
    for (unsigned i = first_device; i < devices->len; i++) {
        walk->report->place.device = i;
        walk->report->has_more = has_more_platforms || i + 1 < devices->len;
        visit_device(walk, devices->pdata[i], walk->platform_count == 1 && devices->len == 1);
        if (walk->probe->stops_after_first)
            break;
    }
}

/* The dynamic linker only warns of a library that it cannot preload. A replay without that library
 * would pass for one with it. */
static bool has_preloads(struct walk *walk)
{
    g_auto(GStrv) libraries =
        g_strsplit_set(walk->probe->preloads ? walk->probe->preloads : "", " :", 0);
    for (char **library = libraries; *library; library++) {
        if (!**library || dlopen(*library, RTLD_LAZY | RTLD_NOLOAD))
            continue;
        g_autofree char *reason = g_strdup_printf(
            "the target's LD_PRELOAD names %s, which cannot be loaded; check its path", *library);
        report(walk, CLTAPE_PROBE_SAYS_NO_DRIVER, cltape_text(reason));
        return false;
    }
    return true;
}

static GPtrArray *start_driver(struct walk *walk)
{
    const struct cltape_probe *probe = walk->probe;
    g_autoptr(GPtrArray) drivers = g_ptr_array_new();
    g_ptr_array_add(drivers, (void *)probe->driver);
    struct cltape_error error;
    GPtrArray *platforms = NULL;
    /* PoCL lists no device without a cache, and a replay does not use the usual one. */
    cltape_cache_variables_set(cltape_worker_scratch(walk->worker));
    if (cltape_loader_open(walk->worker, drivers, &walk->dispatch, &error) &&
        cltape_loader_load(probe->driver, &walk->loaded, &error))
        platforms = cltape_loader_platforms(&walk->dispatch, &walk->loaded, &error);
    if (!platforms)
        report(walk,
               walk->loaded.is_no_driver ? CLTAPE_PROBE_SAYS_NO_DRIVER : CLTAPE_PROBE_SAYS_SKIPPED,
               cltape_text(error.message));
    return platforms;
}

static void run(struct cltape_worker *worker, void *probe)
{
    struct walk walk = {.probe = probe, .worker = worker, .report = cltape_worker_shared(worker)};
    struct cltape_probe_place first = walk.probe->first;
    g_autoptr(GPtrArray) platforms = has_preloads(&walk) ? start_driver(&walk) : NULL;
    walk.platform_count = platforms ? platforms->len : 0;
    for (unsigned i = first.platform; i < walk.platform_count; i++) {
        walk.report->place = (struct cltape_probe_place){i, 0};
        walk.platform = platforms->pdata[i];
        visit_platform(&walk, i == first.platform ? first.device : 0);
        if (walk.probe->stops_after_first)
            break;
    }
}

static void archive_probe(struct cltape_archive *archive, void *member)
{
    struct cltape_probe *probe = cltape_archive_object(archive, member, sizeof *probe);
    cltape_driver_archive(archive, &probe->driver);
    cltape_archive_text(archive, &probe->preloads);
}

struct cltape_worker *cltape_probe_start(const struct cltape_probe *probe,
                                         const struct cltape_target *target,
                                         struct cltape_error *error)
{
    g_auto(GStrv) environment = cltape_environment_for(target, NULL);
    struct cltape_probe input = *probe;
    input.preloads = cltape_target_setting(target, "LD_PRELOAD");
    struct cltape_worker_request request = {run,
                                            archive_probe,
                                            &input,
                                            environment,
                                            .shared_size = sizeof(struct cltape_probe_report),
                                            .seconds = probe->seconds};
    return cltape_worker_start(&request, error);
}
