/* A kernel on a CPU device can read all of its worker's memory, so these tests search all of that.
 */
#include "tests/safety/guards.h"

#include <fcntl.h>
#include <signal.h>
#include <stdlib.h>
#include <unistd.h>

#define VARIABLES                                                               \
    "DEPLOY=hunter2-plain MESA_CI_TOKEN=hunter2-token ACME_MODE=value-of-acme " \
    "POCL_MAX_PTHREAD_COUNT=1 "

enum {
    LARGEST_MAPPING = 256 << 20 /* larger ones are a sanitizer's */
};

SUITE(environment);

static long only_child(long parent)
{
    return strtol(read_file(text("/proc/%ld/task/%ld/children", parent, parent)), NULL, 10);
}

static bool memory_holds(long process, const char *wanted)
{
    int memory = open(text("/proc/%ld/mem", process), O_RDONLY | O_CLOEXEC);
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

/* Which of the variables' values a worker holds once the trace's kernel has run. */
static const char *values_in_worker(const char *more_variables, const char *options)
{
    static const char *const values[] = {"hunter2-plain", "hunter2-token", "value-of-acme",
                                         "PTHREAD_COUNT=1"};
    run_ok("mkdir -p marks");
    record("intruder write_file $PWD/marks/ran");
    unlink("marks/ran");
    struct run *replay =
        run_start("exec env " VARIABLES "%s cltape replay " TRACE " %s --on "
                  "\"$FAULTY,CLTAPE_SANDBOX_WRITE=marks,FAULTY_HANG=clReleaseContext\"",
                  more_variables, options);
    wait_for_file("marks/ran");
    long worker = only_child(only_child(replay->group));
    const char *found = "";
    for (size_t i = 0; i < G_N_ELEMENTS(values); i++)
        if (memory_holds(worker, values[i]))
            found = text("%s%s ", found, values[i]);
    kill(replay->group, SIGTERM);
    run_finish(replay);
    return found;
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
