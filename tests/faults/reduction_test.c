/* `cltape minimize --reduce-source`. Most tests put a script in the place of C-Vise, which proposes
 * the candidates that they choose. */
#include "tests/harness/faults.h"

#include <signal.h>

SUITE(reduction);

#define SMALL "small.cltape"
#define CORRUPT "FAULTY_CORRUPT=compute:0:0:2"

/* `candidates` ends with NULL. With `lingers`, the script then makes a file and waits. */
static void propose(const char *const *candidates, bool lingers)
{
    g_autofree char *here = g_get_current_dir();
    const char *script = "#!/bin/sh\n";
    for (size_t i = 0; candidates[i]; i++) {
        write_file(text("candidate-%zu", i), candidates[i]);
        script = text("%scp '%s/candidate-%zu' kernel.cl && ./test\n", script, here, i);
    }
    run_ok("mkdir -p bin");
    write_file("bin/cvise", lingers ? text("%stouch '%s/lingers'; sleep 1000\n", script, here)
                                    : text("%sexit 0\n", script));
    run_ok("chmod +x bin/cvise");
}

static const char *command(const char *bad, const char *options)
{
    return text("env PATH=\"$PWD/bin:$PATH\" cltape minimize " TRACE " --json --reduce-source "
                "--effort 9999 -o " SMALL " --good %s --bad %s %s",
                faulty(""), faulty(bad), options);
}

/* Returns the source of the small trace, which must still show the fault. */
static const char *reduced_source(const char *bad, const char *options, const char *verdict)
{
    assert_verdict(run("cltape replay " SMALL " --json"), "match");
    assert_verdict(run("cltape replay " SMALL " --json --on %s %s", faulty(bad), options), verdict);
    return text_at(json_of(run_ok("cltape query " SMALL " --json 'SELECT source FROM programs'")),
                   "0.source");
}

static const char *reduce(const char *bad, const char *options, const char *verdict)
{
    run_ok("%s", command(bad, options));
    return reduced_source(bad, options, verdict);
}

Test(reduction, flattens_and_shrinks_without_a_reducer)
{
    run_ok("mkdir headers bin && for tool in $(ls /usr/bin | grep -E "
           "'^(clang|llvm-|ld$|oclgrind$|cltape)'); "
           "do ln -s /usr/bin/$tool bin; done");
    write_file("headers/parts.h", "#define TWICE(x) (2 * (x))\n"
                                  "int needed(int x) { return TWICE(x); }\n"
                                  "int unused(int x) { return x; }\n");
    record_kernel("zeroed",
                  "#include \"parts.h\"\n"
                  "kernel void other(global int *out) { *out = unused(1); }\n" COMPUTE(
                      "out[i] = needed(i) + STEP;"),
                  "-I headers -DSTEP=77", 4);
    json_t *report =
        json_of(run_ok("PATH=\"$PREFIX/bin\"; /usr/bin/%s", command(CORRUPT, "--no-check")));
    assert_contains(listed(report, "source.notes"), "install the package cvise");
    const char *source = reduced_source(CORRUPT, "", "mismatch");
    assert_contains(source, "out[i] = needed(i) + 77;");
    cr_assert_not(g_regex_match_simple("unused|other|TWICE|include", source, 0, 0), "%s", source);
    assert_contains(run_ok("cltape dump " SMALL)->out, "global_work_size=[1]");
}

Test(reduction, takes_no_candidate_that_is_undefined_or_that_passes)
{
    const char *bad = "OPENCL_LAYERS=$(dirname $FAULTY)/libcltape_miscompile.so,"
                      "MISCOMPILE_FIND=71,MISCOMPILE_REPLACE=72";
    record_kernel("zeroed",
                  COMPUTE("int needless = i * 3; out[i] = 71 + needless - 5 * i + out[i + 300];"),
                  "", 1);
    propose((const char *[]){COMPUTE("out[i] = 71 + 5 * i + out[i + 300];"), COMPUTE("out[i] = 5;"),
                             COMPUTE("int j; out[i] = 71 + j;"), COMPUTE("out[i - 1] = 71;"),
                             COMPUTE("out[i] = 71 + 1 / i;"), COMPUTE("for (;;) *out = 71;"), NULL},
            false);
    assert_contains(reduce(bad, "", "mismatch"), "out[i] = 71 + 5 * i + out[i + 300];");
    assert_contains(run_ok("cltape dump " SMALL)->out, "size=2048");
}

Test(reduction, keeps_a_crash_and_a_hang)
{
    const char *const faults[][2] = {{"FAULTY_CRASH=clEnqueueNDRangeKernel", "crash"},
                                     {"FAULTY_HANG=clEnqueueNDRangeKernel", "hang"}};
    record_kernel("zeroed", COMPUTE("out[i] = 12345;"), "", 1);
    propose((const char *[]){"kernel void compute(global int *out) {}", NULL}, false);
    for (size_t i = 0; i < G_N_ELEMENTS(faults); i++) {
        const char *limit = i ? "--timeout 2" : "";
        run_ok("%s", command(faults[i][0], text("--no-check %s", limit)));
        assert_lacks(reduced_source(faults[i][0], limit, faults[i][1]), "12345");
    }
}

Test(reduction, leaves_the_best_so_far_when_interrupted)
{
    record_kernel("zeroed", COMPUTE("out[i] = 12345; out[i] += 3;"), "", 1);
    propose((const char *[]){COMPUTE("out[i] += 3;"), NULL}, true);
    struct run *running = run_start("exec %s", command(CORRUPT, "--no-check"));
    wait_for_file("lingers");
    kill(running->group, SIGINT);
    assert_status(run_finish(running), 128 + SIGINT);
    assert_lacks(reduced_source(CORRUPT, "", "mismatch"), "12345");
}

Test(reduction, has_cvise_cut_down_a_failed_build)
{
    if (run("command -v cvise")->status)
        cr_skip_test("C-Vise is not installed");
    const char *bad = DEFINING("fussy=");
    record_kernel("zeroed", "int fussy(void) { return 4; }\n" COMPUTE("out[i] = 12345;"), "", 1);
    const char *source = reduce(bad, "", "mismatch");
    assert_contains(source, "fussy");
    assert_lacks(source, "12345");
}
