/* `cltape bisect` finds the first target that differs, or that is slower. */
#include "tests/harness/faults.h"

SUITE(bisect);

#define WRONG "FAULTY_CORRUPT=blend"
#define FLAKY WRONG "," SCHEDULED

/* Each letter stands for a target: good, wrong, flaky, crashing, other fault, skipping or unfit.
 * The name of each target has its index. */
static const struct run *bisect(const char *kinds)
{
    static const char *const variables[] = {['g'] = "",
                                            ['w'] = WRONG,
                                            ['f'] = (FLAKY),
                                            ['c'] = "FAULTY_CRASH=clCreateBuffer",
                                            ['o'] = "FAULTY_CORRUPT=scale",
                                            ['s'] = "FAULTY_SKIP=compute",
                                            ['u'] = "FAULTY_NO_COMPILER=1"};
    const char *targets = "";
    for (const char *kind = kinds; *kind; kind++)
        targets =
            text("%s %s", targets, faulty(text("%s,N=%td", variables[(int)*kind], kind - kinds)));
    return run("cltape bisect " TRACE " --json%s", targets);
}

static json_t *check_boundary(const char *kinds, int unchanged, int changed)
{
    const struct run *search = bisect(kinds);
    assert_status(search, 0);
    json_t *report = json_of(search);
    assert_matches(text_at(report, "last_unchanged"), text(",N=%d$", unchanged));
    assert_matches(text_at(report, "first_changed"), text(",N=%d$", changed));
    return report;
}

Test(bisect, finds_a_regression_in_logarithmic_time)
{
    record("pipeline brief");
    json_t *report = check_boundary("gggggggggggwwwww", 10, 11);
    cr_assert_leq(number_at(report, "replays"), 2 + 4);
    assert_text(text_at(report, "diff.first.kernel"), "blend");
}

Test(bisect, finds_a_fix)
{
    record("pipeline brief");
    assert_text(text_at(check_boundary("ccgg", 1, 2), "first.function"), "clCreateBuffer");
}

Test(bisect, finds_the_fix_for_a_call_that_killed_the_program)
{
    const char *dies = "FAULTY_EXIT=clCreateCommandQueueWithProperties";
    try_record(ON_FAULTY "%s portability queue_on_device", dies);
    json_t *report = json_of(
        run_ok("cltape bisect " TRACE " --json %s %s %s", faulty(dies),
               faulty(text(OTHER_RELEASE ",%s", dies)),
               faulty(OTHER_RELEASE ",FAULTY_FAIL=clCreateCommandQueueWithProperties:-35")));
    assert_contains(text_at(report, "first_changed"), "FAULTY_FAIL");
    assert_contains(text_at(report, "last_unchanged"), OTHER_RELEASE);
}

Test(bisect, steps_over_targets_that_cannot_run_or_fail_earlier)
{
    record("pipeline brief");
    json_t *report = check_boundary("ugcuww", 1, 4);
    assert_number(length_at(report, "skipped"), 3);
    assert_number(length_at(report, "suspects"), 2);
}

Test(bisect, does_not_take_another_fault_for_its_own)
{
    record("pipeline brief");
    assert_text(text_at(check_boundary("goow", 2, 3), "first.kernel"), "blend");
}

Test(bisect, repeats_where_a_fault_is_flaky)
{
    record("pipeline brief");
    write_file("schedule", "110");
    cr_assert(flag_at(check_boundary("gff", 0, 1), "flaky"));
}

Test(bisect, tries_the_targets_between_ends_that_agree)
{
    record("pipeline brief");
    json_t *report = check_boundary("gguwgg", 1, 3);
    cr_assert(flag_at(report, "changes_back"));
    assert_text(text_at(report, "first.kernel"), "blend");
    cr_assert(flag_at(check_boundary("cgc", 0, 1), "changes_back"));
}

static json_t *check_no_change(const char *kinds)
{
    const struct run *search = bisect(kinds);
    assert_status(search, 1);
    assert_text(listed(json_of(search), "first_changed"), "null");
    return json_of(search);
}

Test(bisect, fails_if_all_targets_are_alike)
{
    record("everyday three_calls");
    cr_assert_not(flag_at(check_no_change("ggg"), "all_fail"));
}

Test(bisect, says_when_all_targets_fail)
{
    record("pipeline brief");
    json_t *report = check_no_change("ww");
    cr_assert(flag_at(report, "all_fail"));
    assert_matches(text_at(report, "reason"), "^all targets fail alike.*mismatch");
    assert_contains(listed(report, "notes"), "the target sets " WRONG);
    assert_matches(text_at(check_no_change("ccc"), "reason"), "^all targets fail alike.*crash");
}

Test(bisect, targets_that_all_lose_writes_fail_but_unwritten_bytes_do_not)
{
    fixture_fill_fresh_memory(0x5a);
    record_kernel("fresh", COMPUTE("out[i] = i + 1;"), "", 1);
    assert_text(text_at(check_no_change("gg"), "reason"), "no target differs from the first");
    cr_assert(flag_at(check_no_change("ss"), "all_fail"));
}

/* The last two of four targets have these variables, which must show in the kernel `compute`. */
static void check_change(const char *variables)
{
    const char *good = faulty(""), *bad = faulty(variables);
    json_t *report =
        json_of(run_ok("cltape bisect " TRACE " --json %s %s,N=1 %s,N=2 %s", good, good, bad, bad));
    assert_matches(text_at(report, "first_changed"), ",N=2$");
    assert_matches(text_at(report, "last_unchanged"), ",N=1$");
    assert_text(text_at(report, "first.kernel"), "compute");
}

Test(bisect, finds_a_change_in_what_a_kernel_prints)
{
    record_kernel("zeroed", COMPUTE("if (!i) printf(\"done\\n\");"), "", 1);
    check_change("FAULTY_SKIP=compute");
}

Test(bisect, finds_where_writes_of_zeroes_to_new_memory_got_lost)
{
    record_kernel("fresh", COMPUTE("out[i] = 0;"), "", 1);
    check_change("FAULTY_SKIP=compute");
}

Test(bisect, finds_where_a_launch_is_first_refused)
{
    record_kernel("zeroed", COMPUTE("out[i] = i;"), "", 64);
    check_change(OTHER_RELEASE ",FAULTY_MAX_WORK_GROUP_SIZE=32");
}

Test(bisect, gives_each_target_a_cache_of_its_own)
{
    record("everyday compiler_warns");
    run_ok("mkdir shared");
    assert_status(run("POCL_CACHE_DIR=$PWD/shared cltape bisect " TRACE " pocl.icd pocl.icd,N=1"),
                  1);
    assert_text(run_ok("ls shared")->out, "");
    run_ok("POCL_CACHE_DIR=$PWD/shared cltape replay " TRACE " --fresh-cache");
    assert_text(run_ok("ls shared")->out, "");
    run_ok("POCL_CACHE_DIR=$PWD/shared cltape replay " TRACE);
    cr_assert_str_not_empty(run_ok("ls shared")->out);
}

#define SLOW "POCL_EXTRA_BUILD_FLAGS=-DROUNDS=200000"

Test(bisect, finds_where_a_kernel_became_slower)
{
    record_kernel("zeroed",
                  "#ifndef ROUNDS\n#define ROUNDS 1000\n#endif\n"
                  "kernel void compute(global uint *out) { uint x = get_global_id(0); for (int i = "
                  "0; i < ROUNDS; i++) x = x * x + 7; out[get_global_id(0)] = x; }",
                  "", 1);
    json_t *profile = value_at(assert_verdict(replay_with("--profile"), "match"), "profile");
    assert_text(text_at(profile, "0.kernel"), "compute");
    assert_number(number_at(profile, "0.launches"), 1);
    cr_assert_gt(number_at(profile, "0.ns"), 0);

    json_t *report = json_of(
        run_ok("cltape bisect " TRACE " --json --slower 100%% %s %s", faulty(""), faulty(SLOW)));
    assert_contains(text_at(report, "first_changed"), SLOW);
    assert_text(text_at(report, "slowdown.kernel"), "compute");
    assert_status(run("cltape bisect " TRACE " --slower 100 %s %s", faulty(SLOW), faulty("")), 1);
    report = json_of(run_ok("cltape bisect " TRACE " --json --slower 1000 %s %s %s", faulty(""),
                            faulty(SLOW), faulty("")));
    assert_contains(text_at(report, "first_changed"), SLOW);
    cr_assert(flag_at(report, "changes_back"));
    assert_status(run("cltape bisect " TRACE " --slower much pocl pocl"), 2);
}

Test(bisect, takes_no_made_up_times)
{
    record("pipeline brief");
    const struct run *timing = run_ok("cltape replay " TRACE " --profile --json --on " RUSTICL);
    json_t *report = json_of(timing);
    cr_assert(strstr(timing->err, "times are not real") ||
              number_at(report, "profile.0.ns") > number_at(report, "profile.0.launches"));
}

/* The recipe of docs/bisecting.md. One commit on the way does not compile. */
Test(bisect, git_finds_the_commit_that_broke_a_driver)
{
    record("pipeline brief");
    write_file("step.sh", "make -s libdriver.so >&2 || exit 125\n"
                          "cltape replay ../" TRACE " --on ./libdriver.so --no-quirks\n");
    run_ok("cp -r \"$SOURCES/faulty\" driver");
    write_file("driver/Makefile", "CFLAGS = -D_GNU_SOURCE -fPIC -fvisibility=hidden\n"
                                  "libdriver.so: $(patsubst %.c,%.o,$(wildcard *.c))\n"
                                  "\t$(CC) -shared -Wl,-z,nodelete -o $@ $^\n");
    write_file("history.sh",
               "export GIT_CONFIG_GLOBAL=/dev/null GIT_{AUTHOR,COMMITTER}_{NAME,EMAIL}=test\n"
               "save() { git commit -q -a --allow-empty -m \"$1\"; }\n"
               "cd driver; git init -q; git add .; save first; git tag good\n"
               "save second\n"
               "echo oops >>launches.c; save broken\n"
               "sed -i '$d' launches.c; save mended\n"
               "sed -i 's/offset, global, local, wait/offset, local, local, wait/' launches.c; "
               "save guilty\n"
               "save last\n"
               "git bisect start HEAD good && git bisect run sh ../step.sh\n");
    assert_matches(run_ok("bash history.sh")->out, "is the first bad commit(\n.*)*\n +guilty$");
}
