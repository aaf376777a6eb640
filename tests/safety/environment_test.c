/* A kernel on a CPU device can read all of its worker's memory, so these tests search it all. */
#include "tests/safety/guards.h"

#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <stdlib.h>
#include <unistd.h>

#define VARIABLES                                                                 \
    "DEPLOY=hunter2-plain MESA_CI_TOKEN=hunter2-token "                           \
    "MESA_UPLOAD=https://example.invalid/hunter2-token "                          \
    "MESA_MIRROR=ftp://me:hunter2-token@example.invalid ACME_MODE=value-of-acme " \
    "POCL_MAX_PTHREAD_COUNT=1 "

enum {
    LARGEST_MAPPING = 256 << 20 /* larger ones are a sanitizer's */
};

SUITE(environment);

static bool memory_holds(long process, const char *wanted)
{
    int memory = open(text("/proc/%ld/mem", process), O_RDONLY | O_CLOEXEC);
    /* A probe's supervisor may have ended already. */
    if (memory < 0 && errno == ESRCH)
        return false;
    cr_assert_geq(memory, 0);
    g_auto(GStrv) lines = g_strsplit(read_file(text("/proc/%ld/maps", process)), "\n", 0);
    bool is_found = false;
    for (char **line = lines; *line && **line && !is_found; line++) {
        char *rest;
        size_t start = strtoul(*line, &rest, 16), size = strtoul(rest + 1, &rest, 16) - start;
        if (!g_str_has_prefix(rest, " rw") || size > LARGEST_MAPPING)
            continue;
        g_autofree char *bytes = g_malloc(size);
        ssize_t got = pread(memory, bytes, size, (off_t)start);
        is_found = got > 0 && memmem(bytes, (size_t)got, wanted, strlen(wanted));
    }
    close(memory);
    return is_found;
}

static bool family_holds(long process, const char *wanted)
{
    bool is_found = memory_holds(process, wanted);
    g_auto(GStrv) children =
        g_strsplit(read_file(text("/proc/%ld/task/%ld/children", process, process)), " ", 0);
    for (char **child = children; *child && **child && !is_found; child++)
        is_found = family_holds(strtol(*child, NULL, 10), wanted);
    return is_found;
}

/* Which of the texts a worker or its parents hold once the trace's kernel has run. */
static const char *found_in_worker(const char *const *values, const char *variables,
                                   const char *options)
{
    run_ok("mkdir -p marks");
    record("intruder write_file $PWD/marks/ran");
    unlink("marks/ran");
    struct run *replay =
        run_start("exec env %s cltape replay " TRACE " %s --on "
                  "\"$FAULTY,CLTAPE_SANDBOX_WRITE=marks,FAULTY_HANG=clReleaseContext\"",
                  variables, options);
    wait_for_file("marks/ran");
    const char *found = "";
    for (size_t i = 0; values[i]; i++)
        if (family_holds(replay->group, values[i]))
            found = text("%s%s ", found, values[i]);
    kill(replay->group, SIGTERM);
    run_finish(replay);
    return found;
}

static const char *values_in_worker(const char *more_variables, const char *options)
{
    static const char *const values[] = {"hunter2-plain", "hunter2-token", "value-of-acme",
                                         "PTHREAD_COUNT=1", NULL};
    return found_in_worker(values, text(VARIABLES "%s", more_variables), options);
}

Test(environment, a_worker_holds_only_what_drivers_need)
{
    assert_text(values_in_worker("", ""), "PTHREAD_COUNT=1 ");
    assert_text(values_in_worker("", "--no-sandbox"),
                "hunter2-plain hunter2-token value-of-acme PTHREAD_COUNT=1 ");
}

Test(environment, an_unknown_drivers_variables_pass_on_request)
{
    assert_text(values_in_worker("CLTAPE_DRIVER_ENV='OTHER, ACME_*'", ""),
                "value-of-acme PTHREAD_COUNT=1 ");
    record("everyday two_kernels");
    const char *command = "FAULTY_CORRUPT='*' cltape replay " TRACE " --json --on \"$FAULTY\"";
    assert_verdict(run("CLTAPE_DRIVER_ENV=FAULTY_CORRUPT %s", command), "mismatch");
    g_unsetenv("CLTAPE_DRIVER_ENV");
    assert_verdict(run("%s", command), "match");
    assert_verdict(replay_on_faulty("FAULTY_CORRUPT=*"), "mismatch");
}

Test(environment, a_trace_holds_no_credential_with_a_drivers_prefix)
{
    record("env " VARIABLES "everyday two_kernels");
    const char *settings = listed(trace_info(), "settings");
    assert_contains(settings, "POCL_MAX_PTHREAD_COUNT=1");
    assert_lacks(settings, "hunter2");
}

/* Some GPUs are not found without such switches. */
Test(environment, a_gpu_drivers_switches_pass_but_no_text_beside_them)
{
    const char *variables =
        "OverrideGpuAddressSpace=48 GPU_ENABLE_LC=false CUDA_MODULE_LOADING=LAZY "
        "HSA_OVERRIDE_GFX_VERSION=10.3.0 GPU_FARM=hunter2 DeployPass=hunter2 PIN=4711";
    const char *wanted[] = {"OverrideGpuAddressSpace=48",
                            "GPU_ENABLE_LC=false",
                            "LOADING=LAZY",
                            "GFX_VERSION=10.3.0",
                            "hunter2",
                            "PIN=4711",
                            NULL};
    assert_text(found_in_worker(wanted, text("NEOReadDebugKeys=1 %s", variables), ""),
                "OverrideGpuAddressSpace=48 GPU_ENABLE_LC=false LOADING=LAZY GFX_VERSION=10.3.0 ");
    assert_text(found_in_worker(wanted, variables, ""),
                "GPU_ENABLE_LC=false LOADING=LAZY GFX_VERSION=10.3.0 ");
}

Test(environment, a_driver_without_a_device_may_lack_a_variable)
{
    const char *command = "cltape replay " GOLDEN("buffers") " --on POCL_DEVICES=none";
    assert_contains(run("%s", command)->out, "add NAME=VALUE to the target");
    assert_lacks(run("%s --no-sandbox", command)->out, "NAME=VALUE");
}

static const struct run *replay_with_url(const char *url, const char *listed)
{
    return run("POCL_EXTRA_BUILD_FLAGS='-Dget_global_id=nope -DU=%s' CLTAPE_DRIVER_ENV=%s "
               "cltape replay " TRACE " --on pocl.icd --json",
               url, listed);
}

Test(environment, a_setting_with_a_url_is_passed_or_else_named)
{
    record("everyday two_kernels");
    assert_verdict(replay_with_url("a://b", ""), "mismatch");
    const char *const private[] = {"a://me:hunter2@b", "a://b/c?signature=hunter2"};
    for (size_t i = 0; i < G_N_ELEMENTS(private); i++) {
        const struct run *replay = replay_with_url(private[i], "");
        assert_verdict(replay, "match");
        assert_matches(replay->err, "do not get POCL_EXTRA_BUILD_FLAGS, .*CLTAPE_DRIVER_ENV");
        cr_assert_null(strstr(replay->err, "hunter2"));
    }
    assert_verdict(replay_with_url(private[0], "POCL_EXTRA_BUILD_FLAGS"), "mismatch");
}
