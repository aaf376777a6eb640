#include "replayer/targets/environment.h"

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

static int compare_texts(const void *first, const void *second)
{
    return strcmp(*(char *const *)first, *(char *const *)second);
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
    qsort(settings, g_strv_length(settings), sizeof *settings, compare_texts);
    return settings;
}
