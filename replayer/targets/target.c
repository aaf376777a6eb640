#include "replayer/targets/target.h"

#include <glob.h>
#include <stdlib.h>
#include <string.h>

#define VENDORS_IN_PREFIX "/etc/OpenCL/vendors"

struct search {
    GPtrArray *drivers;
    const char *vendors_folder; /* where a bare .icd name is looked for */
    bool prefers_own_library;   /* an .icd file means the library that was installed with it */
};

static void add_problem(const struct search *search, const char *name, char *problem)
{
    struct cltape_driver *driver = g_new0(struct cltape_driver, 1);
    driver->name = g_strdup(name);
    driver->problem = problem;
    g_ptr_array_add(search->drivers, driver);
}

/* A loader, too, loads a library once however often it is named. */
static bool is_listed(const GPtrArray *drivers, const char *library)
{
    for (guint i = 0; i < drivers->len; i++) {
        const struct cltape_driver *driver = drivers->pdata[i];
        if (g_strcmp0(driver->library, library) == 0)
            return true;
    }
    return false;
}

/* Paths are made absolute because a worker may change its working folder. */
static void add_library(const struct search *search, const char *name, const char *library)
{
    bool is_relative = strchr(library, '/') && !g_path_is_absolute(library);
    g_autofree char *here = g_get_current_dir();
    g_autofree char *path = g_build_filename(is_relative ? here : "", library, NULL);
    if (is_listed(search->drivers, path))
        return;
    struct cltape_driver *driver = g_new0(struct cltape_driver, 1);
    driver->name = g_path_get_basename(name);
    driver->library = g_steal_pointer(&path);
    g_ptr_array_add(search->drivers, driver);
}

GPtrArray *cltape_list_matches(const char *folder, const char *pattern)
{
    g_autoptr(GString) escaped = g_string_new(NULL);
    for (const char *at = folder; *at; at++)
        g_string_append_printf(escaped, strchr("*?[\\", *at) ? "\\%c" : "%c", *at);
    g_string_append_printf(escaped, "/%s", pattern);

    GPtrArray *paths = g_ptr_array_new_with_free_func(g_free);
    glob_t found = {0};
    if (glob(escaped->str, GLOB_BRACE, NULL, &found) == 0)
        for (size_t i = 0; i < found.gl_pathc; i++)
            g_ptr_array_add(paths, g_strdup(found.gl_pathv[i]));
    globfree(&found);
    return paths;
}

/* Mesa's .icd files hold a bare name, which would load the system's build and not the prefix's. */
static char *find_own_library(const char *icd_path, const char *library)
{
    if (strchr(library, '/') && g_file_test(library, G_FILE_TEST_EXISTS))
        return NULL;
    g_autofree char *whole_path = g_canonicalize_filename(icd_path, NULL);
    g_autofree char *folder = g_path_get_dirname(whole_path);
    if (strcmp(folder, VENDORS_IN_PREFIX) == 0)
        return NULL;
    bool is_in_prefix = g_str_has_suffix(folder, VENDORS_IN_PREFIX);
    if (is_in_prefix)
        folder[strlen(folder) - strlen(VENDORS_IN_PREFIX)] = '\0';

    g_autofree char *name = g_path_get_basename(library);
    g_autoptr(GPtrArray) folders =
        cltape_list_matches(folder, is_in_prefix ? "{lib64,lib/*-linux-*,lib}" : ".");
    for (guint i = 0; i < folders->len; i++) {
        g_autofree char *path = g_canonicalize_filename(name, folders->pdata[i]);
        if (g_file_test(path, G_FILE_TEST_IS_REGULAR))
            return g_steal_pointer(&path);
    }
    return NULL;
}

/* Returns the first line that is not blank, without what editors put around it, or NULL. */
static char *first_line(const char *contents, size_t size)
{
    bool is_wide = g_str_has_prefix(contents, "\xff\xfe") || g_str_has_prefix(contents, "\xfe\xff");
    g_autofree char *narrow =
        is_wide ? g_convert(contents, (gssize)size, "UTF-8", "UTF-16", NULL, NULL, NULL) : NULL;
    const char *text = narrow ? narrow : contents;
    text += g_str_has_prefix(text, "\xef\xbb\xbf") ? 3 : 0;
    text += strspn(text, " \t\r\n");
    return *text ? g_strchomp(g_strndup(text, strcspn(text, "\r\n"))) : NULL;
}

static void add_icd_file(const struct search *search, const char *path)
{
    g_autofree char *contents = NULL;
    size_t size = 0;
    if (!g_file_test(path, G_FILE_TEST_IS_REGULAR) ||
        !g_file_get_contents(path, &contents, &size, NULL)) {
        add_problem(search, path, g_strdup("it is not a readable file"));
        return;
    }
    g_autofree char *library = first_line(contents, size);
    if (!library) {
        add_problem(search, path, g_strdup("it is blank, and should name a driver library"));
        return;
    }
    g_autofree char *own = search->prefers_own_library ? find_own_library(path, library) : NULL;
    add_library(search, path, own ? own : library);
}

static bool add_icd_files(const struct search *search, const char *folder, const char *pattern)
{
    g_autoptr(GPtrArray) paths = cltape_list_matches(folder, pattern);
    for (guint i = 0; i < paths->len; i++)
        add_icd_file(search, paths->pdata[i]);
    return paths->len > 0;
}

static void add_folder(const struct search *search, const char *folder)
{
    if (add_icd_files(search, folder, "*.icd"))
        return;
    if (!search->prefers_own_library)
        add_problem(search, folder, g_strdup("it holds no .icd file; install an OpenCL driver"));
    else if (!add_icd_files(search, folder, "." VENDORS_IN_PREFIX "/*.icd"))
        add_problem(search, folder,
                    g_strdup("there is no .icd file in it, nor in its etc/OpenCL/vendors"));
}

static char *describe_absence(const char *vendors_folder)
{
    g_autoptr(GPtrArray) paths = cltape_list_matches(vendors_folder, "*.icd");
    GString *text = g_string_new(NULL);
    g_string_printf(text, "there is no such file here or in %s, which has", vendors_folder);
    for (guint i = 0; i < paths->len; i++)
        g_string_append_printf(text, "%s %s", i ? "," : "", strrchr(paths->pdata[i], '/') + 1);
    if (paths->len == 0)
        g_string_append(text, " no .icd file");
    return g_string_free(text, FALSE);
}

/* Like ocl-icd, this tries the vendors folder before the working folder. */
static void add_bare_icd_name(const struct search *search, const char *name)
{
    g_autofree char *installed = g_build_filename(search->vendors_folder, name, NULL);
    if (g_file_test(installed, G_FILE_TEST_EXISTS))
        add_icd_file(search, installed);
    else if (g_file_test(name, G_FILE_TEST_EXISTS))
        add_icd_file(search, name);
    else
        add_problem(search, name, describe_absence(search->vendors_folder));
}

static void add_place(const struct search *search, const char *place)
{
    bool is_bare = !strchr(place, '/');
    bool is_icd = g_str_has_suffix(place, ".icd");
    bool exists = g_file_test(place, G_FILE_TEST_EXISTS);
    g_autofree char *local = g_strconcat("./", place, NULL);
    if (g_file_test(place, G_FILE_TEST_IS_DIR))
        add_folder(search, place);
    else if (is_bare && is_icd)
        add_bare_icd_name(search, place);
    else if (is_bare)
        add_library(search, place, exists && search->prefers_own_library ? local : place);
    else if (!exists)
        add_problem(search, place, g_strdup("there is no such file or folder"));
    else if (is_icd)
        add_icd_file(search, place);
    else
        add_library(search, place, place);
}

static const char *setting(char **environment, const char *name, const char *fallback)
{
    const char *value = g_environ_getenv(environment, name);
    return value && *value ? value : fallback;
}

static const char *default_vendors_folder(char **environment)
{
    return setting(environment, "OPENCL_VENDOR_PATH", VENDORS_IN_PREFIX);
}

void cltape_drivers_add_installed(GPtrArray *drivers, char **environment)
{
    struct search search = {drivers, default_vendors_folder(environment), false};
    g_auto(GStrv) libraries = g_strsplit(setting(environment, "OCL_ICD_FILENAMES", ""), ":", 0);
    for (char **library = libraries; *library; library++)
        if (**library)
            add_library(&search, *library, *library);

    const char *place = setting(environment, "OCL_ICD_VENDORS", NULL);
    if (place)
        add_place(&search, place);
    else
        add_folder(&search, search.vendors_folder);
}

/* Adds the drivers at `place`: an .icd file, a folder of them, a library or an install prefix. */
static void add_named_place(GPtrArray *drivers, const char *place, char **environment)
{
    struct search search = {drivers, default_vendors_folder(environment), true};
    const char *chosen_folder = setting(environment, "OCL_ICD_VENDORS", "");
    g_autofree char *in_chosen_folder = g_build_filename(chosen_folder, place, NULL);
    if (*chosen_folder && g_file_test(in_chosen_folder, G_FILE_TEST_IS_REGULAR))
        search.vendors_folder = chosen_folder;
    add_place(&search, place);
}

/* rusticl shows no device unless it is asked for one. */
static const char *settings_for(const char *library)
{
    return strstr(library, "Rusticl") ? ",RUSTICL_ENABLE=llvmpipe" : "";
}

char *cltape_library_target(const char *library)
{
    return g_strconcat(library, settings_for(library), NULL);
}

GPtrArray *cltape_installed_targets(void)
{
    g_autoptr(GPtrArray) drivers = g_ptr_array_new_with_free_func(cltape_driver_destroy);
    g_auto(GStrv) environment = g_get_environ();
    g_auto(GStrv) plain = g_environ_unsetenv(g_get_environ(), "OCL_ICD_VENDORS");
    cltape_drivers_add_installed(drivers, environment);
    cltape_drivers_add_installed(drivers, plain);
    GPtrArray *texts = g_ptr_array_new_with_free_func(g_free);
    for (guint i = 0; i < drivers->len; i++) {
        const struct cltape_driver *driver = drivers->pdata[i];
        g_autoptr(GPtrArray) named = g_ptr_array_new_with_free_func(cltape_driver_destroy);
        if (!driver->library)
            continue;
        add_named_place(named, driver->name, environment);
        g_ptr_array_add(
            texts, g_strconcat(is_listed(named, driver->library) ? driver->name : driver->library,
                               settings_for(driver->library), NULL));
    }
    return texts;
}

void cltape_driver_destroy(void *driver)
{
    struct cltape_driver *self = driver;
    g_free(self->name);
    g_free(self->library);
    g_free(self->problem);
    g_free(self);
}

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
    add_named_place(target->drivers, place, environment);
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

bool cltape_target_isolate_cache(struct cltape_target *target, struct cltape_error *error)
{
    target->cache_cleaner = cltape_scratch_folder(error);
    if (!target->cache_cleaner)
        return false;
    target->cache = g_strdup(target->cache_cleaner->path);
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
