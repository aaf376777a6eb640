#include "cli/system.h"

#include "cli/options.h"
#include "cli/replay_report.h"
#include "live/variables.h"
#include "replayer/targets/environment.h"
#include "replayer/targets/worker.h"

#include <errno.h>
#include <fcntl.h>
#include <locale.h>
#include <sys/ioctl.h>
#include <sys/stat.h>
#include <unistd.h>

enum {
    USUAL_COLUMNS = 80
};

const struct cltape_command *const cltape_commands[] = {
    &cltape_record_command,   &cltape_replay_command,  &cltape_triage_command,
    &cltape_run_command,      &cltape_report_command,  &cltape_info_command,
    &cltape_dump_command,     &cltape_errors_command,  &cltape_query_command,
    &cltape_index_command,    &cltape_verify_command,  &cltape_repack_command,
    &cltape_suite_command,    &cltape_bless_command,   &cltape_merge_command,
    &cltape_check_command,    &cltape_diff_command,    &cltape_bisect_command,
    &cltape_minimize_command, &cltape_extract_command, &cltape_export_command,
    &cltape_devices_command,  &cltape_doctor_command,  NULL,
};

const char cltape_system_command_advice[] = "'cltape --help' lists them";

/* A file that got the number of a closed standard stream would be printed to, and a worker would
 * lose it. What takes the number here fails as the closed stream does, and no recorded program
 * inherits it. */
static void reserve_standard_streams(void)
{
    for (int stream = STDIN_FILENO; stream <= STDERR_FILENO; stream++)
        if (fcntl(stream, F_GETFD) < 0)
            open("/dev/null", (stream == STDIN_FILENO ? O_WRONLY : O_RDONLY) | O_CLOEXEC);
}

char **cltape_system_start(char **argv)
{
    setlocale(LC_CTYPE, "");
    cltape_worker_main(argv);
    reserve_standard_streams();
    return g_strdupv(argv);
}

bool cltape_system_restrict_environment(char **words, struct cltape_error *error)
{
    g_autofree char **argv = g_new0(char *, g_strv_length(words) + 2);
    argv[0] = program_invocation_name;
    for (size_t i = 0; words[i]; i++)
        argv[i + 1] = words[i];
    g_autofree char *withheld = cltape_environment_withheld();
    if (withheld)
        cltape_say("warning: drivers do not get %s, which may hold a credential that a trace could "
                   "read; to pass a variable, list its name in " CLTAPE_DRIVER_ENV,
                   withheld);
    return cltape_environment_restrict(argv, error);
}

void cltape_system_write(FILE *stream, const char *text)
{
    fputs(text, stream);
}

int cltape_system_columns(FILE *stream)
{
    struct winsize window;
    if (ioctl(fileno(stream), TIOCGWINSZ, &window) != 0 || g_strcmp0(g_getenv("TERM"), "dumb") == 0)
        return 0;
    return window.ws_col > 1 ? window.ws_col : USUAL_COLUMNS;
}

const char *cltape_system_why_unrecorded(const char *program,
                                         const struct cltape_record_result *result)
{
    g_autofree char *path = g_find_program_in_path(program);
    struct stat status;
    if (path && stat(path, &status) == 0 && status.st_mode & (S_ISUID | S_ISGID))
        return "it runs with other privileges, which turns off both ways in. Record the program "
               "that it starts instead, as that user";
    if (!result->found_loader)
        return "this system has no libOpenCL.so.1. Install an OpenCL loader and a driver";
    return "either it did not use OpenCL (check its settings), or something on the way cleared "
           "both "
           "OPENCL_LAYERS and LD_LIBRARY_PATH (env -i, sudo, Flatpak), or it brings a loader "
           "without "
           "layers or opens a driver itself. Try recording the program without its launcher";
}

/* `usable` gets the target's usable devices. Returns NULL if there is none. */
static struct cltape_device_list *open_target(const char *option, const char *target,
                                              GPtrArray *usable, struct cltape_error *error)
{
    g_autoptr(cltape_device_list) device_list = cltape_device_list_open(target, false, error);
    for (guint i = 0; device_list && i < device_list->devices->len; i++)
        if (cltape_device_is_usable(device_list->devices->pdata[i]))
            g_ptr_array_add(usable, device_list->devices->pdata[i]);
    if (!device_list || usable->len)
        return g_steal_pointer(&device_list);
    g_autofree char *found = cltape_device_list_describe(device_list);
    cltape_error_set(error, "%s=%s has no usable device; name another target%s", option, target,
                     found);
    return NULL;
}

bool cltape_system_target_profile(const char *target, struct cltape_portable_profile *profile,
                                  struct cltape_error *error)
{
    g_autoptr(GPtrArray) usable = g_ptr_array_new();
    g_autoptr(cltape_device_list) device_list = open_target("--portable", target, usable, error);
    g_autoptr(GArray) infos = g_array_new(false, false, sizeof(struct cltape_value));
    for (guint i = 0; i < usable->len; i++)
        g_array_append_val(infos, ((const struct cltape_device *)usable->pdata[i])->device_info);
    cltape_profile_init(profile, (const void *)infos->data, infos->len);
    return device_list;
}

/* Both drivers share the program's process, where the program's own settings go first. */
static void add_setting(const char *setting)
{
    g_auto(GStrv) parts = g_strsplit(setting, "=", 2);
    const char *own = g_getenv(parts[0]);
    bool extends = own && *own && g_str_equal(parts[0], "LD_LIBRARY_PATH");
    g_autofree char *value = extends ? g_strconcat(own, ":", parts[1], NULL) : g_strdup(parts[1]);
    g_setenv(parts[0], value, extends);
}

bool cltape_system_name_fallback(const char *text, struct cltape_error *error)
{
    g_autoptr(GPtrArray) usable = g_ptr_array_new();
    g_autoptr(cltape_device_list) device_list = open_target("--fallback", text, usable, error);
    if (!device_list)
        return false;
    const struct cltape_target *target = device_list->target;
    g_autoptr(GString) names = g_string_new(NULL);
    for (guint i = 0; i < usable->len; i++)
        g_string_append_printf(
            names, "%s^%s$", i ? "|" : "",
            cltape_info_text(&((const struct cltape_device *)usable->pdata[i])->device_info,
                             CL_DEVICE_NAME));
    g_setenv(CLTAPE_FALLBACK_VARIABLE, names->str, true);
    g_unsetenv(CLTAPE_FALLBACK_DRIVER_VARIABLE);
    if (target->names_driver)
        g_setenv(CLTAPE_FALLBACK_DRIVER_VARIABLE,
                 ((const struct cltape_device *)usable->pdata[0])->library, true);
    for (guint i = 0; i < target->settings->len; i++)
        add_setting(target->settings->pdata[i]);
    return true;
}

json_t *cltape_system_recorded_quirks(const struct cltape_summary *summary, GPtrArray *lines,
                                      struct cltape_error *error)
{
    g_autoptr(GPtrArray) rules = cltape_quirks_load(true, error);
    g_autoptr(GPtrArray) matching = rules ? cltape_summary_matching_rules(summary, rules) : NULL;
    for (guint i = 0; matching && i < matching->len; i++)
        g_ptr_array_add(lines, cltape_rule_describe(matching->pdata[i]));
    return matching ? cltape_quirks_json(matching) : NULL;
}
