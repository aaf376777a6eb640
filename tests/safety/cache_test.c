/* The caches of compiled kernels, as users have them: one for each trace and build. */
#include "tests/safety/guards.h"

#include <errno.h>
#include <unistd.h>

#define KERNELS "\"$XDG_CACHE_HOME\"/cltape/kernels"
#define SMALLER "kernel void compute(global int *x) { int i = get_global_id(0); x[i] = min(i, 9); }"

static void enter(void)
{
    fixture_enter();
    g_unsetenv("CLTAPE_SHARE_CACHE");
    run_ok("cp " GOLDEN("buffers") " " TRACE);
    g_unsetenv("POCL_CACHE_DIR");
}

TestSuite(kernel_cache, .init = enter, .fini = fixture_leave);

static size_t count_folders(const char *root)
{
    return count_occurrences(run_ok("ls %s", root)->out, "\n");
}

static const char *compiled_files(void)
{
    return run_ok("find " KERNELS " -name '*.so' -printf '%%p %%i %%C@\\n' | sort")->out;
}

Test(kernel_cache, a_trace_and_its_copies_stay_warm)
{
    assert_verdict(replay_on_pocl(), "match");
    const char *first = compiled_files();
    cr_assert_str_not_empty(first);
    run_ok("cp " TRACE " copy.cltape && cltape replay " TRACE " copy.cltape");
    assert_verdict(replay_with("--no-sandbox"), "match");
    assert_text(compiled_files(), first);
    assert_text(run_ok("ls \"$XDG_CACHE_HOME\"")->out, "cltape\n");
}

Test(kernel_cache, other_traces_and_settings_get_other_folders)
{
    run_ok("cp " GOLDEN("rectangles") " other.cltape && cltape replay --check *.cltape");
    assert_number(count_folders(KERNELS), 2);
    run_ok("cltape replay --check " TRACE " --on A_COMPILER_SETTING=1");
    assert_number(count_folders(KERNELS), 3);
    run_ok("CLTAPE_SHARE_CACHE=1 POCL_CACHE_DIR=shared cltape replay --check *.cltape");
    assert_number(count_folders("shared/cltape/kernels"), 1);
}

/* The copy reports the same names and versions, and its files keep their sizes and times. */
Test(kernel_cache, none_outlives_a_change_of_the_kernel_library)
{
    run_ok(
        "folder=$(dirname \"$(realpath \"$LOADER\")\") && mkdir -p copy/share copy${folder#/usr} "
        "&& cp -a $folder/libpocl.so.* $folder/pocl copy${folder#/usr} && "
        "cp -a /usr/share/pocl copy/share && realpath copy${folder#/usr}/libpocl.so.2 >copy.icd");
    record_kernel("zeroed", SMALLER, "", 16);
    const char *const ways[] = {"", "--no-sandbox",
                                "--on ./copy.icd,POCL_CACHE_DIR=named,CLTAPE_SHARE_CACHE=1"};
    for (size_t i = 0; i < G_N_ELEMENTS(ways); i++)
        assert_verdict(replay_with("--on ./copy.icd %s", ways[i]), "match");
    run_ok("for file in copy/share/pocl/*.bc; do LC_ALL=C sed -i "
           "'s/_cl_minii/_cl_tmpii/g; s/_cl_maxii/_cl_minii/g; s/_cl_tmpii/_cl_maxii/g' $file && "
           "touch -r /usr/${file#copy/} $file; done");
    for (size_t i = 0; i < G_N_ELEMENTS(ways); i++)
        assert_verdict(replay_with("--on ./copy.icd %s", ways[i]), "mismatch");
}

Test(kernel_cache, old_and_surplus_folders_are_removed_unless_in_use)
{
    run_ok("mkdir -p " KERNELS " && cd " KERNELS " && mkdir recent newer older stale held && "
           "truncate -s 1500M newer/code older/code && touch -d '2 days ago' newer && "
           "touch -d '3 days ago' older && touch -d '40 days ago' stale held");
    run_ok("flock -s " KERNELS "/held cltape replay --check " TRACE);
    assert_text(run_ok("ls " KERNELS " | grep -v '^[0-9a-f]*$'")->out, "held\nnewer\nrecent\n");
}

/* Pruning reads the size of every file in every cache. */
Test(kernel_cache, one_pruning_serves_for_the_replays_that_follow)
{
    run_ok("mkdir -p " KERNELS " && touch -d '1 hour ago' " KERNELS "/.pruned");
    run_ok("cltape replay --check " TRACE);
    run_ok("mkdir " KERNELS "/stale && touch -d '40 days ago' " KERNELS "/stale");
    run_ok("cltape replay --check " TRACE " && test -d " KERNELS "/stale");
}

Test(kernel_cache, a_programs_own_is_used_only_on_request_and_never_removed)
{
    const char *target = "POCL_CACHE_DIR=own,CLTAPE_SHARE_CACHE=direct";
    const char *compiled = "find own -name '*.so' | wc -l";
    record("env POCL_CACHE_DIR=own everyday two_kernels");
    assert_text(run_ok("%s", compiled)->out, "2\n");
    assert_verdict(replay_with("--on %s", target), "match");
    assert_text(run_ok("%s", compiled)->out, "2\n");
    assert_verdict(replay_with("--on POCL_CACHE_DIR=own"), "match");
    assert_text(run_ok("%s", compiled)->out, "4\n");
    make_fail("fallocate", ENOSPC);
    assert_verdict(replay_on_faulty("%s,FAULTY_ABORT=clBuildProgram", target), "unsupported");
    assert_text(run_ok("%s", compiled)->out, "4\n");
}

/* The driver fails the self-test too, which is then repeated outside the sandbox. */
Test(kernel_cache, a_self_test_outside_the_sandbox_shares_none_with_traces)
{
    const char *fault = "FAULTY_FAIL=clCreateKernel:-5,CLTAPE_SHARE_CACHE=1";
    assert_verdict(replay_on_faulty("%s", fault), "mismatch");
    assert_number(count_folders(KERNELS), 2);
    assert_text(run_ok("find " KERNELS " -name program.bc | wc -l")->out, "3\n");
}

Test(kernel_cache, a_full_disk_is_not_the_drivers_fault)
{
    const char *const faults[] = {"FAULTY_FAIL=clBuildProgram:-11", "FAULTY_ABORT=clBuildProgram",
                                  OTHER_RELEASE ",FAULTY_FAIL=clBuildProgram:-5"};
    assert_verdict(replay_on_faulty("%s", faults[0]), "mismatch");
    make_fail("fallocate", ENOSPC);
    for (size_t i = 0; i < G_N_ELEMENTS(faults); i++) {
        json_t *report =
            assert_verdict(replay_on_faulty("POCL_CACHE_DIR=full,%s", faults[i]), "unsupported");
        assert_matches(text_at(report, "reason"),
                       "kernel cache .*/full/.* is full .*POCL_CACHE_DIR");
        assert_number(count_folders("full/cltape/kernels"), 0);
    }
    assert_verdict(replay_on_faulty("FAULTY_CORRUPT=*"), "mismatch");
}

/* The cache is on a small disk that only this shell sees, and `folder` fills that. */
static const struct run *replay_after_filling(const char *folder)
{
    return run("unshare -rm sh -c 'mount -t tmpfs -o size=20m none disk && "
               "mkdir -p disk/%s disk/cltape/kernels && touch disk/cltape/kernels/.pruned; "
               "cat /dev/zero >disk/%s/filling; "
               "cltape replay " TRACE " --json --on POCL_CACHE_DIR=disk'",
               folder, folder);
}

Test(kernel_cache, what_one_trace_left_makes_way_on_a_full_disk)
{
    if (run("mkdir disk && unshare -rm mount -t tmpfs none disk")->status != 0)
        cr_skip_test("this system allows no private mounts");
    assert_verdict(replay_after_filling("cltape/kernels/other"), "match");
    json_t *report = assert_verdict(replay_after_filling("documents"), "unsupported");
    assert_matches(text_at(report, "reason"), "kernel cache .* is full");
}

Test(kernel_cache, a_limit_on_the_size_of_files_is_not_the_drivers_fault)
{
    json_t *report =
        assert_verdict(run("prlimit --fsize=4096 cltape replay " TRACE " --json"), "unsupported");
    assert_contains(text_at(report, "reason"), "ulimit -f");
    assert_verdict(replay_on_pocl(), "match");
}
