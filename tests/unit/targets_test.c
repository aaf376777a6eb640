/* Every test runs in an empty folder, whose "scratch" subfolder is the temporary directory. */
#include "replayer/targets/pairing.h"

#include "common/cleaner.h"
#include "replayer/targets/environment.h"

#include <criterion/criterion.h>
#include <dlfcn.h>
#include <fcntl.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/wait.h>
#include <unistd.h>

#define TWO_DEVICES "POCL_DEVICES=basic pthread"
#define assert_has(text, part) cr_assert(strstr(text, part), "'%s' lacks '%s'", text, part)

static char folder[] = "/tmp/cltape-targets-XXXXXX";
static struct cltape_error error;
static struct cltape_target *target;
static struct cltape_device_list *device_list;

/* Criterion has the program's main. The C library gives a constructor the same arguments. */
__attribute__((constructor)) static void become_worker(G_GNUC_UNUSED int argc, char **argv)
{
    cltape_worker_main(argv);
}

static void enter(void)
{
    cr_assert(mkdtemp(folder) && chdir(folder) == 0 && g_mkdir_with_parents("scratch", 0700) == 0);
    setenv("TMPDIR", "scratch", true);
    setenv("XDG_CACHE_HOME", folder, true);
    unsetenv("OCL_ICD_VENDORS");
    unsetenv("OCL_ICD_FILENAMES");
    unsetenv("OPENCL_VENDOR_PATH");
}

static void leave(void)
{
    cltape_device_list_destroy(device_list);
    cltape_target_destroy(target);
    cltape_remove_tree(folder);
}

TestSuite(targets, .init = enter, .fini = leave, .timeout = 120);

static void put(const char *path, const char *contents)
{
    g_autofree char *parent = g_path_get_dirname(path);
    cr_assert(g_mkdir_with_parents(parent, 0700) == 0);
    cr_assert(g_file_set_contents(path, contents, -1, NULL));
}

/* '@' in `libraries` stands for the test's folder, and '?' for a driver with a problem. */
static void assert_drivers(const char *text, const char *libraries)
{
    g_autoptr(cltape_target) parsed = cltape_target_parse(text, &error);
    cr_assert(parsed, "%s", error.message);
    g_autoptr(GString) found = g_string_new(NULL);
    for (guint i = 0; i < parsed->drivers->len; i++) {
        const struct cltape_driver *driver = parsed->drivers->pdata[i];
        g_string_append_printf(found, i ? " %s" : "%s", driver->library ? driver->library : "?");
    }
    g_string_replace(found, folder, "@", 0);
    cr_assert_str_eq(found->str, libraries);
}

static void assert_refused(const char *text, const char *part)
{
    g_autoptr(cltape_target) parsed = cltape_target_parse(text, &error);
    cr_assert_null(parsed ? cltape_device_list_create(parsed, CLTAPE_DEVICE_LIST_QUICK, 60, &error)
                          : NULL);
    assert_has(error.message, part);
}

Test(targets, the_environment_gives_the_drivers)
{
    put("v/b.icd", "\xef\xbb\xbf \r\n libb.so \r\n");
    put("v/a.icd", "liba.so");
    put("v/again.icd", "liba.so\n");
    put("v/blank.icd", "\n");
    put("v/a.icd.bak", "libold.so");
    assert_drivers("OCL_ICD_VENDORS=v", "liba.so libb.so ?");
    assert_drivers("OCL_ICD_VENDORS=v/b.icd", "libb.so");
    assert_drivers("OCL_ICD_VENDORS=libc.so,OCL_ICD_FILENAMES=x/d.so::e.so",
                   "@/x/d.so e.so libc.so");
    setenv("OPENCL_VENDOR_PATH", "v", true);
    assert_drivers(NULL, "liba.so libb.so ?");
    assert_drivers("OCL_ICD_VENDORS=b.icd", "libb.so");
    assert_drivers("a.icd,OCL_ICD_FILENAMES=e.so", "liba.so");
}

Test(targets, a_prefix_means_its_own_library)
{
    put("p[1]/etc/OpenCL/vendors/a.icd", "liba.so.1");
    put("p[1]/lib/x86_64-linux-gnu/liba.so.1", "");
    assert_drivers("p[1]/", "@/p[1]/lib/x86_64-linux-gnu/liba.so.1");
    assert_drivers("p[1]/etc/OpenCL/vendors/a.icd", "@/p[1]/lib/x86_64-linux-gnu/liba.so.1");
    assert_drivers("OCL_ICD_VENDORS=p[1]/etc/OpenCL/vendors", "liba.so.1");
}

Test(targets, bad_ones_are_refused_with_what_there_is)
{
    put("text.so", "no library");
    assert_refused("absent.icd", "pocl.icd");
    assert_refused("absent/", "no such file");
    assert_refused("scratch/", "no .icd file");
    assert_refused("text.so", "text.so");
    assert_refused("libm.so.6", "not an OpenCL driver");
    assert_refused("a.icd,b.so", "one driver");
    assert_refused("=1", "NAME=VALUE");
    assert_refused("pocl.icd,LD_PRELOAD=absent.so", "LD_PRELOAD names absent.so");
    assert_refused("pocl.icd,abacus", "Portable Computing Language");
}

/* What the bodies below are given. */
struct input {
    int signal_number, pipe;
    double seconds;
    struct cltape_pairing pairing;
};

static void archive_input(struct cltape_archive *archive, void *member)
{
    struct input *input = cltape_archive_object(archive, member, sizeof *input);
    cltape_archive_descriptor(archive, &input->pipe);
    cltape_device_archive(archive, &input->pairing.device);
}

static struct cltape_worker *start(void (*body)(struct cltape_worker *, void *), struct input input,
                                   double seconds)
{
    g_auto(GStrv) environment = cltape_environment_for(target, NULL);
    struct cltape_worker_request request = {body,        archive_input,       &input,
                                            environment, .shared_size = 4096, .seconds = seconds};
    struct cltape_worker *worker = cltape_worker_start(&request, &error);
    cr_assert(worker, "%s", error.message);
    return worker;
}

static void beat_then_rest(struct cltape_worker *worker, G_GNUC_UNUSED void *context)
{
    for (int i = 0; i < 30; i++) {
        cltape_worker_allow(worker, 1);
        g_usleep(50000);
    }
    cltape_worker_allow(worker, 0);
    g_usleep(1200000);
    *(int *)cltape_worker_shared(worker) = getchar();
}

static void die(G_GNUC_UNUSED struct cltape_worker *worker, void *input)
{
    raise(((struct input *)input)->signal_number);
    exit(0);
}

/* Leaves a file and a daemon behind, and sends the daemon's id down a pipe. */
static void hang_with_helper(struct cltape_worker *worker, void *data)
{
    const struct input *input = data;
    g_autofree char *litter = g_build_filename(cltape_worker_scratch(worker), "a", "b", NULL);
    g_mkdir_with_parents(litter, 0700);
    if (fork() == 0) {
        pid_t helper = setsid();
        if (write(input->pipe, &helper, sizeof helper) > 0)
            cltape_worker_allow(worker, input->seconds);
    }
    sleep(100);
    _exit(1);
}

static void assert_ends(void (*body)(struct cltape_worker *, void *), struct input input,
                        const char *label)
{
    g_autoptr(cltape_worker) worker = start(body, input, 60);
    struct cltape_label ending = cltape_worker_exit_label(cltape_worker_wait(worker));
    cr_assert_str_eq(ending.text, label);
}

Test(targets, a_worker_that_moves_its_deadline_finishes)
{
    g_autoptr(cltape_worker) worker = start(beat_then_rest, (struct input){0}, 1);
    cr_assert_eq(cltape_worker_wait(worker).ending, CLTAPE_WORKER_FINISHED);
    cr_assert_eq(*(int *)cltape_worker_shared(worker), EOF);
}

Test(targets, a_worker_that_dies_says_how)
{
    signal(SIGCHLD, SIG_IGN); /* as some launchers leave it */
    assert_ends(die, (struct input){0}, "called exit(0)");
    assert_ends(die, (struct input){.signal_number = SIGKILL}, "crashed with SIGKILL");
}

static void count_descriptors(struct cltape_worker *worker, G_GNUC_UNUSED void *input)
{
    for (int descriptor = STDERR_FILENO + 1; descriptor < 1024; descriptor++)
        *(int *)cltape_worker_shared(worker) += fcntl(descriptor, F_GETFD) >= 0;
}

Test(targets, a_worker_inherits_only_the_descriptors_of_its_input)
{
    int channel[2];
    cr_assert(pipe(channel) == 0);
    for (int given = 0; given < 2; given++) {
        g_autoptr(cltape_worker) worker =
            start(count_descriptors, (struct input){.pipe = given ? channel[1] : 0}, 60);
        cr_assert_eq(cltape_worker_wait(worker).ending, CLTAPE_WORKER_FINISHED);
        cr_assert_eq(*(int *)cltape_worker_shared(worker), given);
    }
}

Test(targets, a_hung_worker_is_killed_with_its_helpers)
{
    int channel[2];
    pid_t helper;
    cr_assert(pipe(channel) == 0);
    assert_ends(hang_with_helper, (struct input){.pipe = channel[1], .seconds = 1}, "hung");
    cr_assert(read(channel[0], &helper, sizeof helper) > 0);
    cr_assert(kill(helper, 0) != 0);
    cr_assert(rmdir("scratch") == 0);
}

static void check_interruption(int signal_number)
{
    int channel[2], status;
    pid_t helper;
    cr_assert(pipe(channel) == 0);
    pid_t parent = fork();
    if (parent == 0) {
        signal(SIGINT, SIG_DFL);
        cltape_worker_wait(start(hang_with_helper, (struct input){.pipe = channel[1]}, 0));
        _exit(0);
    }
    close(channel[1]);
    cr_assert(read(channel[0], &helper, sizeof helper) > 0);
    kill(parent, signal_number);
    cr_assert(waitpid(parent, &status, 0) == parent && WTERMSIG(status) == signal_number);
    if (signal_number ==
        SIGKILL) /* the pipe closes when the supervisor, the last to go, has gone */
        cr_assert(read(channel[0], &status, 1) == 0);
    cr_assert(kill(helper, 0) != 0);
    cr_assert(rmdir("scratch") == 0);
}

Test(targets, ctrl_c_leaves_nothing_behind)
{
    check_interruption(SIGINT);
}

Test(targets, a_killed_parent_leaves_nothing_behind)
{
    check_interruption(SIGKILL);
}

/* Made-up devices, each written as "DRIVER/TYPE/NAME/VERSION"; a driver has one platform. */
static GPtrArray *make_devices(struct cltape_arena *arena, const char *list)
{
    static const struct cltape_driver drivers[] = {{.name = "one.icd"}, {.name = "two.icd"}};
    static const char *const platforms[] = {"Abacus", "Slide Rule"};
    g_auto(GStrv) entries = g_strsplit(list, ",", 0);
    GPtrArray *devices = g_ptr_array_new_with_free_func(g_free);
    for (unsigned i = 0; entries[i]; i++) {
        g_auto(GStrv) fields = g_strsplit(entries[i], "/", 0);
        size_t driver = fields[0][0] == '2';
        cl_device_type type = fields[1][0] == 'g' ? CL_DEVICE_TYPE_GPU : CL_DEVICE_TYPE_CPU;
        struct cltape_value info[] = {
            cltape_number(CL_PLATFORM_NAME),  cltape_text(platforms[driver]),
            cltape_number(CL_DEVICE_TYPE),    cltape_bytes(&type, sizeof type),
            cltape_number(CL_DEVICE_NAME),    cltape_text(fields[2]),
            cltape_number(CL_DRIVER_VERSION), cltape_text(fields[3]),
        };
        struct cltape_value pairs = cltape_list_of(info, G_N_ELEMENTS(info));
        struct cltape_device *device = g_new0(struct cltape_device, 1);
        *device = (struct cltape_device){i, &drivers[driver], .is_selected = true};
        device->platform_info = device->device_info = cltape_value_copy(arena, &pairs);
        g_ptr_array_add(devices, device);
    }
    return devices;
}

/* `expected` has each recorded device's stand-in, with '=' after it if it is identical. */
static void assert_choice(const char *recorded, const char *surveyed, const char *expected)
{
    struct cltape_arena arena = {0};
    g_autoptr(GPtrArray) wanted = make_devices(&arena, recorded);
    g_autoptr(GPtrArray) offered = make_devices(&arena, surveyed);
    struct cltape_pairing pairings[4] = {0};
    for (guint i = 0; i < wanted->len; i++) {
        const struct cltape_device *device = wanted->pdata[i];
        pairings[i].recorded_platform = (uintptr_t)device->driver;
        pairings[i].platform_info = pairings[i].device_info = &device->device_info;
    }
    size_t count = MAX(wanted->len, 1);
    cr_assert(cltape_pairings_choose(pairings, count, offered));
    g_autoptr(GString) found = g_string_new(NULL);
    for (size_t i = 0; i < count; i++)
        g_string_append_printf(found, "%u%s", pairings[i].device->number,
                               pairings[i].is_identical ? "=" : "");
    cr_assert_str_eq(found->str, expected, "%s on %s gave %s", recorded, surveyed, found->str);
    cltape_arena_release(&arena);
}

Test(targets, the_most_alike_device_is_chosen)
{
    assert_choice("1/gpu/X/2", "1/gpu/X/1,1/gpu/X/2", "1=");
    assert_choice("1/gpu/X/3", "1/gpu/Y/3,1/gpu/X/2", "1");
    assert_choice("1/gpu/X/1", "2/cpu/Y/1,2/gpu/Z/2", "1");
    assert_choice("1/gpu/Big Iron 9/1", "1/gpu/Tiny 1/1,1/gpu/Big Iron 7/1", "1");
    assert_choice("", "1/cpu/X/1,1/gpu/Y/1", "0");
}

Test(targets, several_devices_are_spread_within_one_platform)
{
    assert_choice("1/gpu/X/1,1/gpu/X/1,1/gpu/X/1", "1/gpu/X/1,1/gpu/X/1", "0=1=0=");
    assert_choice("1/gpu/X/1,1/gpu/X/1", "1/cpu/Y/1,1/gpu/X/1", "1=1=");
    assert_choice("1/gpu/Z/1,1/gpu/X/1", "1/gpu/X/1,1/gpu/Y/1", "10=");
    assert_choice("1/gpu/X/1,1/cpu/Y/1", "1/gpu/X/1,2/cpu/Y/1", "0=0");
    assert_choice("1/gpu/X/1,2/cpu/Y/1", "1/gpu/X/1,2/cpu/Y/1", "0=1=");
}

Test(targets, selectors_narrow_the_devices)
{
    const char *const cases[][2] = {
        {"", "012"},   {"GPU", "02"},  {"cpu,gpu", "012"},  {"2,0", "02"}, {"7", ""},
        {"4090", "2"}, {"aBaC", "01"}, {"abacus,gpu", "0"}, {"two", "2"},  {"one", "1"},
    };
    struct cltape_arena arena = {0};
    g_autoptr(GPtrArray) devices = make_devices(&arena, "1/gpu/X 7/1,1/cpu/Stone/1,2/gpu/R 4090/1");
    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
        g_autoptr(cltape_target) parsed = cltape_target_parse(cases[i][0], &error);
        cr_assert_eq(cltape_selectors_apply(parsed->selectors, devices), cases[i][1][0] != '\0');
        for (guint n = 0; n < devices->len; n++)
            cr_assert_eq(cltape_device_is_usable(devices->pdata[n]),
                         strchr(cases[i][1], '0' + (int)n) != NULL, "%s: %u", cases[i][0], n);
    }
    cltape_arena_release(&arena);
}

/* Surveys the faulty driver, and after it PoCL. */
static void device_list_both(const char *parts, enum cltape_device_list_depth depth)
{
    g_autofree char *program = g_file_read_link("/proc/self/exe", NULL);
    g_autofree char *faulty = g_canonicalize_filename("../faulty/libcltape_faulty.so", program);
    g_autofree char *text = g_strconcat("both/,", parts, NULL);
    put("both/faulty.icd", faulty);
    put("both/pocl.icd", "libpocl.so.2");
    target = cltape_target_parse(text, &error);
    device_list = target ? cltape_device_list_create(target, depth, 60, &error) : NULL;
    cr_assert(device_list, "%s", error.message);
}

Test(targets, a_device_list_goes_on_after_a_device_that_crashes)
{
    device_list_both(TWO_DEVICES ",FAULTY_KILL=clCreateContext", CLTAPE_DEVICE_LIST_THOROUGH);
    cr_assert_eq(device_list->devices->len, 4);
    for (guint i = 0; i < 4; i++)
        cr_assert_eq(cltape_device_is_usable(device_list->devices->pdata[i]), i >= 2);
    cr_assert_eq(device_list->skipped->len, 2);
    assert_has((char *)device_list->skipped->pdata[1], "SIGKILL while making a context");
    cr_assert_null(dlopen("libpocl.so.2", RTLD_LAZY | RTLD_NOLOAD));
}

Test(targets, the_next_best_device_replaces_one_without_a_context)
{
    struct cltape_pairing pairing = {0};
    device_list_both("FAULTY_FAIL=clCreateContext:-6", CLTAPE_DEVICE_LIST_QUICK);
    cr_assert_eq(device_list->skipped->len, 0);
    cr_assert(cltape_device_list_choose(device_list, &pairing, 1, &error));
    cr_assert_str_eq(pairing.device->driver->name, "pocl.icd");

    pairing.device->is_selected = false;
    cr_assert_not(cltape_device_list_choose(device_list, &pairing, 1, &error));
    assert_has(error.message, "CL_OUT_OF_HOST_MEMORY");
}

struct opened {
    cl_uint platform_count;
    char name[256];
};

static void open_device(struct cltape_worker *worker, void *context)
{
    struct cltape_pairing *pairing = &((struct input *)context)->pairing;
    struct opened *opened = cltape_worker_shared(worker);
    union cltape_dispatch loader;
    if (!cltape_pairings_open(worker, pairing, 1, &loader, &error))
        return;
    loader.call.clGetPlatformIDs(0, NULL, &opened->platform_count);
    loader.call.clGetDeviceInfo(pairing->device_handle, CL_DEVICE_NAME, sizeof opened->name,
                                opened->name, NULL);
}

Test(targets, opening_loads_the_chosen_driver_alone)
{
    struct cltape_pairing pairing = {0};
    device_list_both(TWO_DEVICES ",FAULTY_DEVICE_NAME=Abacus,3", CLTAPE_DEVICE_LIST_QUICK);
    cr_assert(cltape_device_list_choose(device_list, &pairing, 1, &error));
    g_autoptr(cltape_worker) worker = start(open_device, (struct input){.pairing = pairing}, 60);
    cr_assert_eq(cltape_worker_wait(worker).ending, CLTAPE_WORKER_FINISHED);
    const struct opened *opened = cltape_worker_shared(worker);
    cr_assert_eq(pairing.device->number, 3);
    cr_assert_eq(opened->platform_count, 1);
    cr_assert_str_eq(opened->name, cltape_info_text(&pairing.device->device_info, CL_DEVICE_NAME));
    cr_assert_str_neq(opened->name, "Abacus");
}
