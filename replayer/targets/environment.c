#include "replayer/targets/environment.h"

#include "common/text.h"
#include "format/call/driver_build.h"
#include "format/call/settings.h"

#include <errno.h>
#include <fnmatch.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

/* cltape, the C library, the loader and drivers' helpers use these, which are no drivers' settings.
 */
static const char general_names[] =
    "PATH HOME TMPDIR LANG LC_* LOCPATH TZ TERM NO_COLOR XDG_CACHE_HOME XDG_CONFIG_HOME "
    "LD_LIBRARY_PATH LD_PRELOAD LIBRARY_PATH GLIBC_TUNABLES MALLOC_* "
    "CLTAPE_SANDBOX_READ CLTAPE_SANDBOX_WRITE CLTAPE_SHARE_CACHE " CLTAPE_DRIVER_ENV " "
    "OPENCL_VENDOR_PATH OPENCL_LAYERS OPENCL_LAYER_PATH VK_ICD_FILENAMES VK_DRIVER_FILES "
    "VK_ADD_DRIVER_FILES XDG_DATA_DIRS ROCM_PATH DEVICE_LIB_PATH CONDA_BUILD_SYSROOT CUDA_MPS_* "
    "HWLOC_* TBB_MALLOC_* OMP_NUM_THREADS RUST_MIN_STACK RUST_BACKTRACE "
    "cl_cache_dir *SAN_OPTIONS GCOV_PREFIX* LLVM_PROFILE_FILE";

static bool is_restricted;

static bool is_listed(const char *variable, const char *list)
{
    g_autofree char *name = g_strndup(variable, strcspn(variable, "="));
    g_auto(GStrv) patterns = g_strsplit_set(list ? list : "", " ,:", 0);
    for (char **pattern = patterns; *pattern; pattern++)
        if (fnmatch(*pattern, name, 0) == 0)
            return true;
    return false;
}

static bool is_setting(const char *variable)
{
    return cltape_is_driver_setting(variable) || is_listed(variable, g_getenv(CLTAPE_DRIVER_ENV));
}

static bool is_kept(const char *variable)
{
    return is_setting(variable) || is_listed(variable, general_names);
}

char *cltape_environment_withheld(void)
{
    GString *names = g_string_new(NULL);
    for (char **variable = environ; *variable; variable++)
        if (cltape_is_withheld_setting(*variable) && !is_kept(*variable))
            g_string_append_printf(names, "%s%.*s", names->len ? ", " : "",
                                   (int)strcspn(*variable, "="), *variable);
    return g_string_free(names, !names->len);
}

bool cltape_environment_restrict(char **argv, struct cltape_error *error)
{
    g_autoptr(GPtrArray) kept = g_ptr_array_new();
    for (char **variable = environ; *variable; variable++)
        if (is_kept(*variable))
            g_ptr_array_add(kept, *variable);
    is_restricted = kept->len == g_strv_length(environ);
    if (is_restricted)
        return true;
    g_ptr_array_add(kept, NULL);
    /* Under the link's own name, the process would be listed as "exe". */
    g_autofree char *command = g_file_read_link("/proc/self/exe", NULL);
    execve(command ? command : "/proc/self/exe", argv, (char **)kept->pdata);
    return CLTAPE_FAIL(error,
                       "cannot start anew without the variables that a trace must not see: %s; "
                       "--no-sandbox replays a trace that you trust",
                       g_strerror(errno));
}

bool cltape_environment_is_restricted(void)
{
    return is_restricted;
}

static char **put(char **settings, const char *setting)
{
    g_auto(GStrv) halves = g_strsplit(setting, "=", 2);
    return halves[0] && halves[1] ? g_environ_setenv(settings, halves[0], halves[1], true)
                                  : settings;
}

static char **put_settings(char **variables, const struct cltape_target *target)
{
    for (guint i = 0; target && i < target->settings->len; i++)
        variables = put(variables, target->settings->pdata[i]);
    return variables;
}

char **cltape_environment_for(const struct cltape_target *target,
                              const struct cltape_target *fallback)
{
    return put_settings(put_settings(g_get_environ(), fallback), target);
}

char **cltape_environment_settings(const struct cltape_target *target)
{
    char **settings = g_new0(char *, 1);
    for (char **variable = environ; *variable; variable++)
        if (is_setting(*variable) && !is_listed(*variable, general_names))
            settings = put(settings, *variable);
    settings = put_settings(settings, target);
    qsort(settings, g_strv_length(settings), sizeof *settings, cltape_compare_texts);
    return settings;
}

enum {
    MOST_SETTINGS = 256, /* a trace may claim any number */
};

/* A blessed trace keeps these, so those that do not matter, such as paths, are left out. */
struct cltape_value cltape_info_add_target(struct cltape_arena *arena,
                                           const struct cltape_value *info,
                                           const struct cltape_target *target)
{
    g_auto(GStrv) settings = cltape_environment_settings(target);
    g_autoptr(GString) texts = g_string_new(NULL);
    for (char **setting = settings; *setting; setting++)
        if (cltape_setting_can_change_results(*setting, cltape_info_text(info, CL_PLATFORM_NAME)))
            g_string_append_len(texts, *setting, (gssize)strlen(*setting) + 1);
    return cltape_info_add(arena, info, CLTAPE_PLATFORM_SETTINGS,
                           cltape_bytes(texts->str, texts->len));
}

/* Returns an info's settings that can change results on the named platform, as an environment. */
static char **settings_in(const struct cltape_value *info, const char *platform_name)
{
    const struct cltape_value *texts = cltape_value_lookup(info, CLTAPE_PLATFORM_SETTINGS);
    size_t size = texts->type == CLTAPE_VALUE_BYTES ? texts->count : 0;
    GPtrArray *settings = g_ptr_array_new();
    for (size_t at = 0; at < size && settings->len < MOST_SETTINGS;
         at += strlen(texts->text + at) + 1)
        if (strchr(texts->text + at, '=') &&
            cltape_setting_can_change_results(texts->text + at, platform_name))
            g_ptr_array_add(settings, g_strdup(texts->text + at));
    g_ptr_array_add(settings, NULL);
    return (char **)g_ptr_array_free(settings, false);
}

static const char *value_in(char **settings, const char *setting)
{
    g_autofree char *name = g_strndup(setting, strcspn(setting, "="));
    return g_environ_getenv(settings, name);
}

static void compare_variables(GPtrArray *sentences, char **before, char **now, const char *origin)
{
    for (char **setting = before; *setting; setting++) {
        const char *value = value_in(now, *setting);
        if (!value)
            g_ptr_array_add(sentences, g_strdup_printf("%s had %s, which the target does not set",
                                                       origin, *setting));
        else if (strcmp(value, value_in(before, *setting)) != 0)
            g_ptr_array_add(sentences,
                            g_strdup_printf("%s had %s, but the target sets it to %s", origin,
                                            *setting, *value ? value : "nothing"));
    }
    for (char **setting = now; *setting; setting++)
        if (!value_in(before, *setting))
            g_ptr_array_add(sentences, g_strdup_printf("the target sets %s, which %s did not",
                                                       *setting, origin));
}

/* The limit is spelled as the shell's command, so that the user can set it. */
static char *describe_limit(uint64_t bytes)
{
    return bytes == CLTAPE_NO_STACK_LIMIT
               ? g_strdup("ulimit -s unlimited")
               : g_strdup_printf("ulimit -s %" G_GUINT64_FORMAT, bytes / 1024);
}

/* A CPU device keeps a kernel's private memory on the stack of a thread. */
static void compare_stacks(GPtrArray *sentences, const struct cltape_device *device,
                           const struct cltape_value *platform_info, const char *origin)
{
    uint64_t before = cltape_info_number(platform_info, CLTAPE_PLATFORM_STACK_LIMIT);
    uint64_t now = cltape_info_number(&device->platform_info, CLTAPE_PLATFORM_STACK_LIMIT);
    if (!before || !now || before == now ||
        !(cltape_info_number(&device->device_info, CL_DEVICE_TYPE) & CL_DEVICE_TYPE_CPU))
        return;
    g_autofree char *old = describe_limit(before), *new = describe_limit(now);
    g_ptr_array_add(sentences, g_strdup_printf("%s had the stack limit %s, but this replay has %s",
                                               origin, old, new));
}

GPtrArray *cltape_settings_differences(const struct cltape_device *device,
                                       const struct cltape_value *platform_info, const char *origin)
{
    platform_info = platform_info ? platform_info : &cltape_null;
    const char *platform_name = cltape_info_text(&device->platform_info, CL_PLATFORM_NAME);
    g_auto(GStrv) before = settings_in(platform_info, platform_name);
    g_auto(GStrv) now = settings_in(&device->platform_info, platform_name);
    GPtrArray *sentences = g_ptr_array_new_with_free_func(g_free);
    compare_variables(sentences, before, now, origin);
    compare_stacks(sentences, device, platform_info, origin);
    return sentences;
}
