/* The identity of a driver's build, and the settings that it runs under. Each test has a made-up
 * installation of PoCL in its folder, which is only read. */
#include "common/cleaner.h"
#include "format/call/driver_build.h"
#include "model/prescan/prescan.h"
#include "replayer/targets/environment.h"
#include "replayer/targets/hashes.h"

#include <criterion/criterion.h>
#include <fcntl.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <unistd.h>

static char folder[] = "/tmp/cltape-builds-XXXXXX";
static struct cltape_arena arena;

static const char *const parts[] = {
    "lib/libpocl.so.2",
    "lib/libclang-cpp.so.1",
    "lib/pocl/libpocl-devices-pthread.so",
    "share/pocl/kernel-avx2.bc",
    "share/pocl/include/a.h",
    "bin/llvm-spirv",
    "lib/clang/15/include/opencl-c-base.h",
};

static void enter(void)
{
    cr_assert(mkdtemp(folder) && chdir(folder) == 0);
    clearenv();
    setenv("XDG_CACHE_HOME", folder, true);
}

static void leave(void)
{
    cltape_arena_release(&arena);
    cltape_remove_tree(folder);
}

TestSuite(builds, .init = enter, .fini = leave);

/* A file of 1 MiB with one byte in its middle, and always with the same inode and time. */
static void put(const char *prefix, const char *part, char byte)
{
    g_autofree char *path = g_build_filename(prefix, part, NULL);
    g_autofree char *parent = g_path_get_dirname(path);
    g_mkdir_with_parents(parent, 0700);
    int file = open(path, O_WRONLY | O_CREAT | O_CLOEXEC, 0600);
    cr_assert(ftruncate(file, 1 << 20) == 0 && pwrite(file, &byte, 1, 1 << 19) == 1);
    futimens(file, (struct timespec[]){{1, 0}, {1, 0}});
    close(file);
}

static void install(const char *prefix)
{
    for (size_t i = 0; i < G_N_ELEMENTS(parts); i++)
        put(prefix, parts[i], (char)i);
}

static uint64_t hash_of(const char *prefix)
{
    g_autofree char *driver = g_build_filename(prefix, parts[0], NULL);
    g_autofree char *compiler = g_build_filename(prefix, parts[1], NULL);
    struct cltape_value paths[] = {cltape_text(driver), cltape_text(compiler)};
    struct cltape_value libraries = cltape_list_of(paths, G_N_ELEMENTS(paths));
    return cltape_driver_hash(driver, &libraries, NULL);
}

Test(builds, every_part_counts_but_not_its_place)
{
    install("one");
    install("an [odd], {place}*");
    sleep(3); /* a hash is remembered only once its file has settled */
    uint64_t original = hash_of("one");
    cr_assert(g_file_test("cltape/hashes", G_FILE_TEST_IS_DIR));
    cr_assert_eq(hash_of("an [odd], {place}*"), original);
    for (size_t i = 0; i < G_N_ELEMENTS(parts); i++) {
        put("one", parts[i], 'x');
        cr_assert_neq(hash_of("one"), original, "%s", parts[i]);
        put("one", parts[i], (char)i);
        cr_assert_eq(hash_of("one"), original, "%s", parts[i]);
    }
    put("one", "share/doc/README", 'x');
    cr_assert_eq(hash_of("one"), original);
}

static struct cltape_value platform_with(uint64_t stack_limit)
{
    struct cltape_value info = cltape_info_add(&arena, &cltape_null, CL_PLATFORM_NAME,
                                               cltape_text("Portable Computing Language"));
    return cltape_info_add(&arena, &info, CLTAPE_PLATFORM_STACK_LIMIT,
                           cltape_bytes(&stack_limit, sizeof stack_limit));
}

static void assert_differences(const char *recorded_setting, uint64_t recorded_limit,
                               const char *target_text, const char *expected)
{
    struct cltape_error error;
    g_autoptr(cltape_target) target = cltape_target_parse(target_text, &error);
    struct cltape_value setting = cltape_text(recorded_setting);
    struct cltape_value settings = cltape_list_of(&setting, 1);
    struct cltape_value recorded = platform_with(recorded_limit), here = platform_with(8 << 20);
    recorded = cltape_info_add_settings(&arena, &recorded, &settings);
    const cl_device_type type = CL_DEVICE_TYPE_CPU;
    struct cltape_device device = {
        .platform_info = cltape_info_add_target(&arena, &here, target),
        .device_info =
            cltape_info_add(&arena, &cltape_null, CL_DEVICE_TYPE, cltape_bytes(&type, sizeof type)),
    };
    g_autoptr(GPtrArray) sentences = cltape_settings_differences(&device, &recorded, "it");
    g_ptr_array_add(sentences, NULL);
    g_autofree char *actual = g_strjoinv("; ", (char **)sentences->pdata);
    cr_assert_str_eq(actual, expected);
}

#define CBS "POCL_WORK_GROUP_METHOD=cbs"

Test(builds, settings_that_can_change_results_are_named)
{
    assert_differences(CBS, 0, "", "it had " CBS ", which the target does not set");
    assert_differences(CBS, 0, "POCL_WORK_GROUP_METHOD=loops",
                       "it had " CBS ", but the target sets it to loops");
    assert_differences("", 0, "ACME=1", "the target sets ACME=1, which it did not");
    assert_differences(
        "", 64 << 20, "",
        "it had the stack limit ulimit -s 65536, but this replay has ulimit -s 8192");
    setenv("POCL_WORK_GROUP_METHOD", "cbs", true);
    assert_differences("", 0, "", "the target sets " CBS ", which it did not");
    assert_differences(CBS, 8 << 20, "", "");
}

Test(builds, other_settings_are_not)
{
    setenv("EDITOR", "ed", true);
    assert_differences("OCL_ICD_VENDORS=pocl.icd", 8 << 20,
                       "POCL_CACHE_DIR=a,CLTAPE_SANDBOX_READ=b", "");
    assert_differences("RUSTICL_FEATURES=fp64", 0, "POCL_DEBUG=all", "");
}
