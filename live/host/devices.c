#include "common/patterns.h"
#include "live/host/live.h"
#include "live/system/libraries.h"
#include "live/variables.h"

#include <stdlib.h>

enum {
    FALLBACK = CLTAPE_MOST_LIVE_DEVICES,
    MOST_PLATFORMS = 64
};

struct cltape_live_device cltape_live_devices[CLTAPE_MOST_LIVE_DEVICES + 1];

static void *(CL_API_CALL *look_up_in_fallback)(const char *name);
static atomic_size_t device_count;
static GMutex lock; /* for adding a device */

/* A rule that was only read about may do more harm than good. */
static void read_shipped_rules(GPtrArray *rules)
{
    struct cltape_error error;
    char *path = cltape_live_path(CLTAPE_SHIPPED_RULES);
    if (path && !cltape_rules_read(rules, path, true, &error))
        cltape_live_say("warning: the shipped rules are not applied: %s", error.message);
    free(path);
    for (guint i = rules->len; i-- > 0;)
        if (!(((const struct cltape_rule *)rules->pdata[i])->keys & CLTAPE_KEY_BIT(reproduced)))
            g_ptr_array_remove_index(rules, i);
}

static void read_build_options(GPtrArray *rules)
{
    const char *options = g_getenv(CLTAPE_BUILD_OPTIONS_VARIABLE);
    struct cltape_error error;
    struct cltape_rule *rule = options ? cltape_options_rule_create(options, &error) : NULL;
    if (rule)
        g_ptr_array_add(rules, rule);
    else if (options)
        cltape_live_say("warning: " CLTAPE_BUILD_OPTIONS_VARIABLE " is not used: %s",
                        error.message);
}

void cltape_live_read_rules(void)
{
    static bool is_substituted[CLTAPE_FUNCTION_COUNT];
    GPtrArray *rules = cltape_live.rules = cltape_rules_create();
    const char *list = g_getenv(CLTAPE_QUIRKS_VARIABLE);
    g_auto(GStrv) paths = g_strsplit(list ? list : "", CLTAPE_LIST_SEPARATOR, 0);
    struct cltape_error error;
    read_shipped_rules(rules);
    for (char **path = paths; *path; path++)
        if (**path && !cltape_rules_read(rules, *path, false, &error))
            cltape_live_say("warning: a file's rules are not applied: %s", error.message);
    read_build_options(rules);
    for (guint i = 0; i < rules->len; i++)
        for (size_t id = 0; id < CLTAPE_FUNCTION_COUNT; id++)
            is_substituted[id] |= cltape_live_substitutes(rules->pdata[i], &cltape_functions[id]);
    cltape_live.host.uses_function = is_substituted;
}

static struct cltape_subject subject_of(const struct cltape_live_device *device)
{
    return (struct cltape_subject){&device->platform_info, &device->device_info, CLTAPE_THIS_SYSTEM,
                                   CLTAPE_THIS_SYSTEM};
}

static struct cltape_live_device describe(cl_device_id handle)
{
    struct cltape_live_device device = {
        .platform = cltape_pointer(CLTAPE_LIVE_NUMBER(Device, handle, CL_DEVICE_PLATFORM))};
    if (!device.platform)
        return device;
    cltape_live_hide_calls(true);
    device.platform_info =
        cltape_info_describe_platform(&device.arena, &cltape_live.loader, device.platform);
    device.device_info = cltape_info_describe_device(&device.arena, &cltape_live.loader, handle);
    cltape_live_hide_calls(false);
    return device;
}

static void install(size_t index, cl_device_id handle, struct cltape_live_device described)
{
    struct cltape_live_device *device = &cltape_live_devices[index];
    struct cltape_host_device *own = &cltape_live.host.devices[index];
    *device = described;
    own->handle = handle;
    own->quirks.rules = cltape_rules_select(cltape_live.rules, subject_of(device));
    for (guint i = 0; i < own->quirks.rules->len; i++) {
        const struct cltape_rule *rule = own->quirks.rules->pdata[i];
        g_autofree char *edits = cltape_rule_note_edits(rule);
        own->quirks.keys |= rule->keys;
        if (!rule->is_shipped && rule->keys & CLTAPE_BINARY_KEYS)
            device->cache_tag = device->cache_tag * 31 + g_str_hash(edits);
    }
    device->abilities = cltape_quirks_override(&own->quirks, &device->device_info, &device->arena);
}

static size_t find_index(cl_device_id handle)
{
    for (size_t i = 0; i < device_count; i++)
        if (cltape_live.host.devices[i].handle == handle)
            return i;
    return CLTAPE_MOST_LIVE_DEVICES;
}

size_t cltape_live_device_index(cl_device_id handle)
{
    size_t index = find_index(handle);
    if (!handle || index < CLTAPE_MOST_LIVE_DEVICES)
        return index;
    uint64_t parent = CLTAPE_LIVE_NUMBER(Device, handle, CL_DEVICE_PARENT_DEVICE);
    if (parent && cltape_pointer(parent) != handle)
        return cltape_live_device_index(cltape_pointer(parent));
    struct cltape_live_device described = describe(handle);
    g_autoptr(GMutexLocker) locker G_GNUC_UNUSED = g_mutex_locker_new(&lock);
    index = find_index(handle);
    if (described.platform && index == CLTAPE_MOST_LIVE_DEVICES && device_count < index) {
        install(device_count, handle, described);
        return device_count++;
    }
    if (described.platform && index == CLTAPE_MOST_LIVE_DEVICES)
        cltape_live_say("warning: rules apply only to the first %zu devices", index);
    cltape_arena_release(&described.arena);
    return index;
}

GArray *cltape_live_list_devices(cl_platform_id platform)
{
    GArray *devices = g_array_new(false, true, sizeof(cl_device_id));
    cl_uint count = 0;
    cltape_live_hide_calls(true);
    cltape_live.host.cl->clGetDeviceIDs(platform, CL_DEVICE_TYPE_ALL, 0, NULL, &count);
    g_array_set_size(devices, count);
    if (count)
        cltape_live.host.cl->clGetDeviceIDs(platform, CL_DEVICE_TYPE_ALL, count,
                                            (void *)devices->data, NULL);
    cltape_live_hide_calls(false);
    return devices;
}

/* The program's loader need not know this driver, since a handle leads to its own. */
static void load_fallback_driver(void)
{
    const char *driver = g_getenv(CLTAPE_FALLBACK_DRIVER_VARIABLE);
    struct cltape_error error;
    if (driver && !(look_up_in_fallback = (__typeof__(look_up_in_fallback))cltape_live_load(
                        driver, "clGetExtensionFunctionAddress", &error)))
        cltape_live_say("warning: the fallback's driver cannot be loaded into the program: %s",
                        error.message);
}

/* A process gets the C++ library of the first driver. A driver's own copy is newer than the
 * system's, and serves the other driver too. */
void cltape_live_preload_fallback_driver(void)
{
    const char *driver = g_getenv(CLTAPE_FALLBACK_DRIVER_VARIABLE);
    if (!driver || g_str_has_prefix(driver, "/usr/lib") || g_str_has_prefix(driver, "/lib"))
        return;
    g_autofree char *folder = g_path_get_dirname(driver);
    g_autofree char *beside = g_build_filename(folder, "libstdc++.so.6", NULL),
                    *above = g_build_filename(folder, "..", "libstdc++.so.6", NULL);
    if (g_file_test(beside, G_FILE_TEST_EXISTS) || g_file_test(above, G_FILE_TEST_EXISTS))
        load_fallback_driver();
}

static cl_uint list_fallback_platforms(cl_platform_id platforms[MOST_PLATFORMS])
{
    load_fallback_driver();
    __typeof__(clGetPlatformIDs) *list =
        !g_getenv(CLTAPE_FALLBACK_DRIVER_VARIABLE) ? cltape_live.host.cl->clGetPlatformIDs
        : look_up_in_fallback
            ? (__typeof__(list))cltape_entry_point_of(look_up_in_fallback("clIcdGetPlatformIDsKHR"))
            : NULL;
    cl_uint count = 0;
    cltape_live_hide_calls(true);
    cl_int status = list ? list(MOST_PLATFORMS, platforms, &count) : CL_INVALID_PLATFORM;
    cltape_live_hide_calls(false);
    return status == CL_SUCCESS ? MIN(count, MOST_PLATFORMS) : 0;
}

/* Returns whether the device has become the fallback. */
static bool try_fallback(cl_device_id handle, char *const *patterns)
{
    struct cltape_live_device device = describe(handle);
    const char *const texts[] = {cltape_info_text(&device.device_info, CL_DEVICE_NAME),
                                 cltape_info_text(&device.platform_info, CL_PLATFORM_NAME), NULL},
                      *const type[] = {cltape_info_device_type(&device.device_info), NULL};
    bool is_type =
        cltape_patterns_match(patterns, (const char *[]){"cpu", "gpu", NULL}, CLTAPE_WHOLE);
    g_autoptr(GMutexLocker) locker G_GNUC_UNUSED = g_mutex_locker_new(&lock);
    if (!cltape_live.host.has_fallback && device.platform &&
        cltape_patterns_match(patterns, is_type ? type : texts, CLTAPE_PART)) {
        install(FALLBACK, handle, device);
        cltape_live.host.has_fallback = true;
    } else {
        cltape_arena_release(&device.arena);
    }
    return cltape_live.host.has_fallback;
}

static void choose_fallback(cl_device_id faulty)
{
    const char *wanted = g_getenv(CLTAPE_FALLBACK_VARIABLE);
    if (!wanted || cltape_live.host.has_fallback)
        return;
    g_auto(GStrv) patterns = g_strsplit(wanted, "|", 0);
    cl_platform_id platforms[MOST_PLATFORMS];
    for (cl_uint i = 0, count = list_fallback_platforms(platforms); i < count; i++) {
        g_autoptr(GArray) devices = cltape_live_list_devices(platforms[i]);
        for (guint k = 0; k < devices->len; k++) {
            cl_device_id handle = g_array_index(devices, cl_device_id, k);
            if (handle == faulty || !try_fallback(handle, patterns))
                continue;
            if (cltape_live.recorder)
                cltape_live.recorder->note_change(
                    "it was recorded with a fallback device, for which a replay takes that of "
                    "--fallback",
                    NULL, NULL, cltape_live.host.devices[FALLBACK].handle, &cltape_live.loader);
            return;
        }
    }
    cltape_live_say("warning: the fallback '%s' is not found, or is the program's own device",
                    wanted);
}

/* What a program will use is not known yet, so a warning is shown only if it is for any program. */
static void announce(size_t index)
{
    static const char *const sure_uses[] = {"launches", "builds", NULL};
    const struct cltape_live_device *device = &cltape_live_devices[index];
    for (guint i = 0; i < cltape_live.rules->len; i++) {
        const struct cltape_rule *rule = cltape_live.rules->pdata[i];
        char *mismatch = cltape_rule_explain_mismatch(rule, subject_of(device));
        g_autofree char *warning = cltape_rule_text(rule, CLTAPE_KEY_warn);
        if (!mismatch && rule->keys & CLTAPE_LIMIT_KEYS)
            cltape_live_note_rule(rule, "the program sees other limits or extensions");
        if (!mismatch && *warning && !(rule->keys & CLTAPE_KEY_BIT(kernel)) &&
            cltape_rule_fits_usage(rule, sure_uses))
            cltape_live_note_rule(rule, warning);
        cltape_live_note_idle_rule(rule, mismatch, !mismatch);
    }
}

size_t cltape_live_open_context(cl_context context)
{
    struct cltape_arena arena = {0};
    struct cltape_value handles = CLTAPE_LIVE_ASK(&arena, Context, context, CL_CONTEXT_DEVICES);
    size_t first = CLTAPE_MOST_LIVE_DEVICES;
    for (size_t at = handles.count / sizeof(cl_device_id); at-- > 0;) {
        size_t index = cltape_live_device_index(cltape_pointer(
            cltape_load(handles.bytes + at * sizeof(cl_device_id), sizeof(cl_device_id))));
        if (index == CLTAPE_MOST_LIVE_DEVICES)
            continue;
        const struct cltape_host_device *device = &cltape_live.host.devices[index];
        announce(index);
        if (device->quirks.keys & CLTAPE_KEY_BIT(fallback))
            choose_fallback(device->handle);
        cltape_live_want(device->quirks.keys);
        if (first == CLTAPE_MOST_LIVE_DEVICES || device->quirks.keys >> (CLTAPE_KEY_warn + 1))
            first = index;
    }
    cltape_arena_release(&arena);
    return first;
}
