#include "replayer/targets/target.h"

#include "replayer/targets/drivers.h"

#include <string.h>

/* PoCL, Mesa, NVIDIA, Intel's GPU runtime (two generations) and ROCm. */
const char *const cltape_cache_variables[] = {
    "POCL_CACHE_DIR", "MESA_SHADER_CACHE_DIR", "CUDA_CACHE_PATH", "NEO_CACHE_DIR",
    "cl_cache_dir",   "AMD_COMGR_CACHE_DIR",   "XDG_CACHE_HOME",  NULL};

static bool names_driver(const char *part)
{
    return strchr(part, '/') ||
           g_regex_match_simple("\\.(icd|so(\\.[0-9]+)*)$", part, G_REGEX_RAW, 0);
}

static bool add_setting(struct cltape_target *target, const char *part, char ***environment,
                        struct cltape_error *error)
{
    const char *equals = strchr(part, '=');
    g_autofree char *name = g_strndup(part, (size_t)(equals - part));
    if (!g_regex_match_simple("^[A-Za-z_][A-Za-z0-9_]*$", name, G_REGEX_RAW, 0))
        return CLTAPE_FAIL(error, "'%s' in the target has '=' but is not NAME=VALUE", part);
    g_ptr_array_add(target->settings, g_strdup(part));
    *environment = g_environ_setenv(*environment, name, equals + 1, TRUE);
    return true;
}

static bool add_named_drivers(struct cltape_target *target, const char *place, char **environment,
                              struct cltape_error *error)
{
    cltape_drivers_add_named(target->drivers, place, environment);
    target->names_driver = true;
    for (guint i = 0; i < target->drivers->len; i++) {
        const struct cltape_driver *driver = target->drivers->pdata[i];
        if (driver->library)
            return true;
        cltape_error_set(error, "cannot use the driver %s: %s", driver->name, driver->problem);
    }
    return false;
}

static bool parse(struct cltape_target *target, char ***environment, struct cltape_error *error)
{
    g_auto(GStrv) parts = g_strsplit(target->text, ",", 0);
    const char *place = NULL;
    for (size_t i = 0; parts[i]; i++) {
        const char *part = g_strstrip(parts[i]);
        if (strchr(part, '=')) {
            if (!add_setting(target, part, environment, error))
                return false;
        } else if (names_driver(part)) {
            if (place)
                return CLTAPE_FAIL(error,
                                   "a target has one driver, not both %s and %s; for several, "
                                   "name a folder of .icd files",
                                   place, part);
            place = part;
        } else if (*part) {
            g_ptr_array_add(target->selectors, g_strdup(part));
        }
    }
    if (place)
        return add_named_drivers(target, place, *environment, error);
    cltape_drivers_add_installed(target->drivers, *environment);
    return true;
}

struct cltape_target *cltape_target_parse(const char *text, struct cltape_error *error)
{
    struct cltape_target *target = g_new0(struct cltape_target, 1);
    g_auto(GStrv) environment = g_get_environ();
    target->text = g_strdup(text ? text : "");
    target->settings = g_ptr_array_new_with_free_func(g_free);
    target->selectors = g_ptr_array_new_with_free_func(g_free);
    target->drivers = g_ptr_array_new_with_free_func(cltape_driver_destroy);
    if (parse(target, &environment, error))
        return target;
    cltape_target_destroy(target);
    return NULL;
}

void cltape_target_destroy(struct cltape_target *target)
{
    if (!target)
        return;
    g_clear_pointer(&target->cache_cleaner, cltape_cleaner_destroy);
    g_free(target->cache);
    g_free(target->text);
    g_ptr_array_unref(target->settings);
    g_ptr_array_unref(target->selectors);
    g_ptr_array_unref(target->drivers);
    g_free(target);
}

void cltape_target_use_cache(struct cltape_target *target, const char *folder)
{
    target->cache = g_strdup(folder);
}

bool cltape_target_isolate_cache(struct cltape_target *target, struct cltape_error *error)
{
    target->cache_cleaner = cltape_scratch_folder(error);
    if (!target->cache_cleaner)
        return false;
    cltape_target_use_cache(target, target->cache_cleaner->path);
    target->shares_cache = true;
    return true;
}

const char *cltape_target_setting(const struct cltape_target *target, const char *name)
{
    for (guint i = target->settings->len; i-- > 0;) {
        const char *setting = target->settings->pdata[i];
        if (g_str_has_prefix(setting, name) && setting[strlen(name)] == '=')
            return setting + strlen(name) + 1;
    }
    return NULL;
}

void cltape_driver_archive(struct cltape_archive *archive, void *member)
{
    struct cltape_driver *driver = cltape_archive_object(archive, member, sizeof *driver);
    if (!driver)
        return;
    cltape_archive_text(archive, &driver->name);
    cltape_archive_text(archive, &driver->library);
    cltape_archive_text(archive, &driver->problem);
}

void cltape_cache_variables_set(const char *folder)
{
    for (const char *const *name = cltape_cache_variables; *name; name++)
        g_setenv(*name, folder, true);
}
