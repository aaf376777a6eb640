#include "analysis/faults/doctor.h"

#include "replayer/inspection/inspector.h"
#include "replayer/sandbox/self_test.h"
#include "replayer/targets/environment.h"
#include "replayer/targets/loader.h"

#include <fcntl.h>
#include <stdlib.h>
#include <unistd.h>

enum {
    SECONDS = 60,
    MOST_HANDLES = 256,
};

CLTAPE_PRINTF(4, 5)
static void tell(const struct cltape_doctor *doctor, enum cltape_health health, const char *advice,
                 const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    g_autofree char *finding = g_strdup_vprintf(format, arguments);
    va_end(arguments);
    doctor->tell(health, g_strchomp(finding), advice);
}

/* Opening the loader loads no driver yet. */
static bool check_loader(const struct cltape_doctor *doctor)
{
    union cltape_dispatch dispatch;
    struct cltape_error error;
    const char *path = cltape_loader_find(&dispatch, &error);
    if (path)
        tell(doctor, CLTAPE_HEALTHY, NULL, "the OpenCL loader is %s", path);
    else
        tell(doctor, CLTAPE_BROKEN, "on Debian and Ubuntu, install the package ocl-icd-libopencl1",
             "%s", error.message);
    return path;
}

/* A GPU's driver lists nothing if it may not open the device. */
static void check_permissions(const struct cltape_doctor *doctor)
{
    g_autoptr(GPtrArray) nodes = cltape_list_matches("/dev", "{dri/renderD*,kfd,nvidiactl}");
    for (guint i = 0; i < nodes->len; i++)
        if (access(nodes->pdata[i], R_OK | W_OK) != 0)
            tell(doctor, CLTAPE_DOUBTFUL,
                 "join the group that owns it, usually render or video, and log in again",
                 "you may not use %s", (const char *)nodes->pdata[i]);
}

/* PoCL lists no device if it cannot write its cache. */
static void check_cache(const struct cltape_doctor *doctor)
{
    const char *cache = g_get_user_cache_dir();
    if (g_mkdir_with_parents(cache, S_IRWXU) != 0 || access(cache, W_OK) != 0)
        tell(doctor, CLTAPE_DOUBTFUL,
             "set XDG_CACHE_HOME to a folder that you can write to; some drivers do not start "
             "without one",
             "the cache folder %s cannot be written", cache);
}

static void check_inspector(const struct cltape_doctor *doctor)
{
    g_autofree char *for_source = cltape_inspector_check();
    g_autofree char *for_spirv = cltape_inspector_check_spirv();
    if (for_source)
        tell(doctor, CLTAPE_DOUBTFUL, for_source,
             "kernels cannot be inspected, so a result that differs is judged only if its trace "
             "stores facts");
    else if (for_spirv)
        tell(doctor, CLTAPE_HEALTHY, for_spirv,
             "kernels can be inspected, but not those in SPIR-V");
    else
        tell(doctor, CLTAPE_HEALTHY, NULL, "kernels can be inspected, in OpenCL C and in SPIR-V");
}

/* Recognises a text such as "crashed while listing devices". Programs that meet such a driver die
 * too. */
static bool has_died(const char *skipped)
{
    return strstr(skipped, " while ");
}

static const char *advice_on(const char *skipped)
{
    static const char *const advice[][2] = {
        {"rusticl has no device", "if you want it, set RUSTICL_ENABLE to your GPU's driver, such "
                                  "as radeonsi or iris, or to llvmpipe"},
        {"has no device", "that is fine unless you have such hardware"},
        {"has no platform", "that is fine unless you have such hardware; if you do, check that its "
                            "kernel module is loaded"},
        {"holds no .icd", "install your GPU's OpenCL driver, or pocl-opencl-icd for the processor"},
        {"cannot open shared object", "install that driver again, or delete its .icd file"},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(advice); i++)
        if (strstr(skipped, advice[i][0]))
            return advice[i][1];
    return "update that driver, or delete its .icd file; it can bring down any OpenCL program";
}

struct device_check {
    const struct cltape_doctor *doctor;
    struct cltape_device_list *device_list;
    const struct cltape_device *device;
    const char *title, *trace, *log;
};

/* This is the input of the worker that runs `cltape record`. */
struct recording {
    const struct cltape_driver *driver;
    const char *log;
    const char **command;
};

static void archive_recording(struct cltape_archive *archive, void *member)
{
    struct recording *recording = cltape_archive_object(archive, member, sizeof *recording);
    cltape_driver_archive(archive, &recording->driver);
    cltape_archive_text(archive, &recording->log);
    cltape_archive_strv(archive, &recording->command);
}

static void record(struct cltape_worker *worker, void *input)
{
    const struct recording *recording = input;
    struct cltape_error error;
    g_autoptr(GPtrArray) drivers = g_ptr_array_new();
    g_ptr_array_add(drivers, (void *)recording->driver);
    cltape_loader_pin(cltape_worker_scratch(worker), drivers, &error);
    dup2(creat(recording->log, S_IRUSR | S_IWUSR), STDERR_FILENO);
    execv(recording->command[0], (char **)recording->command);
    perror(recording->command[0]);
}

static struct cltape_worker *start_recording(const struct device_check *check,
                                             struct cltape_error *error)
{
    g_autofree char *option = g_strdup_printf(
        "--" CLTAPE_SELF_TEST "=%u.%u", check->device->platform_index, check->device->device_index);
    const char *cltape = check->doctor->cltape;
    const char *command[] = {cltape, "record", "-o",   check->trace, "--",
                             cltape, "doctor", option, NULL};
    struct recording recording = {check->device->driver, check->log, command};
    g_auto(GStrv) environment = cltape_environment_for(check->device_list->target, NULL);
    struct cltape_worker_request request = {record, archive_recording, &recording, environment,
                                            .seconds = SECONDS};
    return cltape_worker_start(&request, error);
}

static bool check_recording(const struct device_check *check)
{
    struct cltape_error error = {""};
    g_autoptr(cltape_worker) worker = start_recording(check, &error);
    struct cltape_worker_exit outcome =
        worker ? cltape_worker_wait(worker) : (struct cltape_worker_exit){0};
    if (outcome.ending == CLTAPE_WORKER_EXITED && !outcome.code &&
        g_file_test(check->trace, G_FILE_TEST_EXISTS))
        return true;
    g_autofree char *log = NULL;
    g_file_get_contents(check->log, &log, NULL, NULL);
    bool has_failed = outcome.ending == CLTAPE_WORKER_HUNG || (outcome.code && outcome.code != 2);
    tell(check->doctor, CLTAPE_BROKEN,
         has_failed ? "update its driver; other OpenCL programs will fail on it too" : NULL,
         "%s: a tiny program %s\n%s", check->title,
         outcome.ending == CLTAPE_WORKER_HUNG ? "hangs on it"
         : has_failed                         ? "fails on it"
                                              : "cannot be recorded",
         log ? log : error.message);
    return false;
}

static void check_replay(const struct device_check *check)
{
    struct cltape_error error;
    struct cltape_replay_options options = {
        .timeout = SECONDS, .repeat = 1, .rules = check->doctor->rules};
    g_autoptr(cltape_prescan) prescan = cltape_prescan_create(check->trace, &error);
    struct cltape_replay_setup setup = {prescan, check->device_list, &options};
    g_autoptr(cltape_replay) replay = prescan ? cltape_replay_run(setup, &error) : NULL;
    g_autofree char *cause = replay ? cltape_findings_explain(&replay->findings) : NULL;
    if (replay && replay->findings.verdict == CLTAPE_VERDICT_MATCH &&
        replay->findings.outputs_checked)
        tell(check->doctor, CLTAPE_HEALTHY, NULL,
             "%s: a tiny program was recorded, and its replay matches", check->title);
    else
        tell(check->doctor, CLTAPE_BROKEN, NULL,
             "%s: a tiny program was recorded, but its replay fails: %s", check->title,
             cause ? cause : error.message);
}

static void check_device(const struct cltape_doctor *doctor, struct cltape_device_list *device_list,
                         const struct cltape_device *device)
{
    struct cltape_error error;
    g_autofree char *title = cltape_device_title(&device->device_info, &device->platform_info);
    g_autoptr(cltape_cleaner) folder = cltape_scratch_folder(&error);
    if (!folder) {
        tell(doctor, CLTAPE_BROKEN, NULL, "%s", error.message);
        return;
    }
    g_autofree char *trace = g_build_filename(folder->path, "tiny.cltape", NULL),
                    *log = g_build_filename(folder->path, "log", NULL);
    struct device_check check = {doctor, device_list, device, title, trace, log};
    if (check_recording(&check))
        check_replay(&check);
}

static void check_target(const struct cltape_doctor *doctor)
{
    struct cltape_error error;
    g_autoptr(cltape_device_list) device_list =
        cltape_device_list_open(doctor->target, false, &error);
    if (!device_list) {
        tell(doctor, CLTAPE_BROKEN,
             doctor->target ? "run this without --on to check all drivers" : NULL, "%s",
             error.message);
        return;
    }
    unsigned usable = 0;
    for (guint i = 0; i < device_list->devices->len; i++) {
        struct cltape_device *device = device_list->devices->pdata[i];
        if (device->is_selected && cltape_device_list_try(device_list, device, &error) &&
            cltape_device_is_usable(device)) {
            check_device(doctor, device_list, device);
            usable++;
        }
    }
    for (guint i = 0; i < device_list->skipped->len; i++)
        tell(doctor, has_died(device_list->skipped->pdata[i]) ? CLTAPE_BROKEN : CLTAPE_DOUBTFUL,
             advice_on(device_list->skipped->pdata[i]), "%s",
             (const char *)device_list->skipped->pdata[i]);
    if (!usable)
        tell(doctor, CLTAPE_BROKEN, advice_on("holds no .icd"), "there is no usable OpenCL device");
}

void cltape_doctor_run(const struct cltape_doctor *doctor)
{
    const char *shortfall = cltape_sandbox_shortfall();
    if (shortfall)
        tell(doctor, CLTAPE_DOUBTFUL,
             "a replay on a CPU device is refused; use a newer kernel with Landlock among its lsm= "
             "modules, or give --no-sandbox for traces that you trust",
             "%s", shortfall);
    else
        tell(doctor, CLTAPE_HEALTHY, NULL, "replays are confined with Landlock and seccomp");
    check_permissions(doctor);
    check_cache(doctor);
    check_inspector(doctor);
    if (check_loader(doctor))
        check_target(doctor);
}

bool cltape_doctor_self_test(const char *place)
{
    char *dot;
    unsigned long platform = strtoul(place, &dot, 10), device = strtoul(dot + !!*dot, NULL, 10);
    union cltape_dispatch loader;
    struct cltape_error error;
    cl_platform_id platforms[MOST_HANDLES] = {0};
    if (!cltape_loader_find(&loader, &error) ||
        loader.call.clGetPlatformIDs(MOST_HANDLES, platforms, NULL) != CL_SUCCESS ||
        platform >= MOST_HANDLES || !platforms[platform])
        return false;
    g_autoptr(GPtrArray) devices = cltape_loader_devices(&loader, platforms[platform], &error);
    return devices && device < devices->len &&
           cltape_self_test(&loader.call, devices->pdata[device]);
}
