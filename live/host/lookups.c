#include "format/api/trampolines.h"
#include "live/host/live.h"
#include "quirks/routes.h"

bool cltape_live_substitutes(const struct cltape_rule *rule, const struct cltape_function *function)
{
    CLTAPE_FOR_EACH_SETTING (setting, rule, substitute) {
        const char *extension = cltape_function_extension(function);
        for (char **name = setting->texts; *name; name++)
            for (size_t id = 0; id < CLTAPE_FUNCTION_COUNT; id++)
                if (g_ascii_strcasecmp(*name, cltape_functions[id].name) == 0 &&
                    (id == function->id ||
                     (extension &&
                      !g_strcmp0(extension, cltape_function_extension(&cltape_functions[id])))))
                    return true;
    }
    return false;
}

/* Returns the platform's first device on which a rule has the function imitated, or NULL. */
static const struct cltape_live_device *find_imitator(cl_platform_id platform,
                                                      const struct cltape_function *function)
{
    if (!cltape_live.host.uses_function[function->id] || !cltape_equivalent_find(function))
        return NULL;
    g_autoptr(GArray) devices = cltape_live_list_devices(platform);
    for (guint i = 0; i < devices->len; i++) {
        size_t index = cltape_live_device_index(g_array_index(devices, cl_device_id, i));
        CLTAPE_FOR_EACH_RULE (rule, &cltape_live.host.devices[index].quirks,
                              CLTAPE_KEY_BIT(substitute))
            if (index < CLTAPE_MOST_LIVE_DEVICES && cltape_live_substitutes(rule, function))
                return &cltape_live_devices[index];
    }
    return NULL;
}

static uint64_t call_bound(struct cltape_binding *binding, uint64_t *words)
{
    const struct cltape_function *function = binding->function;
    return cltape_live.entry.is_wanted[function->id] || !binding->target
               ? cltape_live.entry.call(function->id, binding->target, words, true)
               : function->invoke(binding->target, words);
}

/* A function whose signature depends on the driver is left alone, unless it is imitated. */
uint64_t cltape_live_look_up(const struct cltape_function *function, cltape_entry_point target,
                             uint64_t *words)
{
    static GMutex lock;
    uint64_t found = function->invoke(target, words);
    const char *name = cltape_pointer(words[CLTAPE_POSITION(function, func_name)]);
    const struct cltape_function *wanted = name ? cltape_function_find(name) : NULL;
    const struct cltape_live_device *imitator =
        wanted
            ? find_imitator(CLTAPE_HAS(function, platform) ? cltape_pointer(*words) : NULL, wanted)
            : NULL;
    if (!imitator && (!wanted || !found || cltape_function_older(wanted)))
        return found;
    cl_version revision = imitator ? cltape_info_extension_version(&imitator->device_info,
                                                                   CLTAPE_COMMAND_BUFFER_EXTENSION)
                                   : 0;
    g_autoptr(GMutexLocker) locker G_GNUC_UNUSED = g_mutex_locker_new(&lock);
    cltape_entry_point trampoline = cltape_trampoline_bind(&(struct cltape_binding){
        call_bound, revision ? cltape_function_revision(wanted, revision) : wanted,
        .target = cltape_entry_point_of(cltape_pointer(found))});
    return trampoline ? (uintptr_t)trampoline : found;
}
