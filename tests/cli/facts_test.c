/* Getting the facts about a trace's programs, caching them, and storing them in traces. */
#include "tests/harness/harness.h"

SUITE(facts);

/* The other tests share a cache of facts. */
#define OWN_CACHE "XDG_CACHE_HOME=$PWD/cache "
#define CACHED "cache/cltape/facts/*"

#define SCALE "kernel void compute(global float *x) { int i = get_global_id(0); x[i] = i + 0.1f; }"
#define STORING(value) "kernel void compute(global int *out) { *out = " value "; }\n"
#define CHOOSING(condition) "#if " condition "\n" STORING("1") "#else\n" STORING("2") "#endif"

static const char *here(void)
{
    return fixture_own(g_get_current_dir(), g_free);
}

static const struct run *add_facts(const char *environment)
{
    return run(OWN_CACHE "%s cltape repack " TRACE " --facts --json", environment);
}

static long long programs_with_facts(const char *environment)
{
    const struct run *repacking = add_facts(environment);
    assert_status(repacking, 0);
    return number_at(json_of(repacking), "facts.programs");
}

static const char *why_no_facts(const char *environment)
{
    const struct run *repacking = add_facts(environment);
    assert_status(repacking, 1);
    return text_at(json_of(repacking), "facts.lacking.0");
}

/* Returns the facts of a trace that has one program. */
static json_t *inspect(void)
{
    run_ok("rm -rf cache");
    assert_number(programs_with_facts(""), 1);
    return json_of(run_ok("cat " CACHED));
}

static json_t *inspect_kernel(const char *source, const char *options)
{
    record_kernel("zeroed", source, options, 1);
    return inspect();
}

static const char *macros_of(const char *source, const char *options)
{
    json_t *kernel = value_at(inspect_kernel(source, options), "kernels.0");
    return json_object_get(kernel, "macros") ? listed(kernel, "macros") : "";
}

/* Puts a shell script first in PATH, under the names of clang. */
static const char *with_fake_clang(const char *script)
{
    run_ok("mkdir -p tools");
    write_file("tools/clang", text("#!/bin/sh\n%s\n", script));
    run_ok("chmod +x tools/clang");
    return "PATH=\"$PWD/tools:$PREFIX/bin\"";
}

Test(facts, a_source_is_compiled_with_its_options_and_recorded_files)
{
    run_ok("mkdir 'my headers' && echo '#define TYPE NAME' >'my headers/type.h' &&"
           "echo '#include \"type.h\"' >'my headers/all.h'");
    const char *source = text("#include \"%s/my headers/all.h\"\n"
                              "kernel void compute(global uchar *x) { *(global TYPE *)x = 1; }",
                              here());
    record_kernel("zeroed", source, "-D NAME=short -cl-mad-enable", 1);
    run_ok("rm -r 'my headers'");
    assert_contains(listed(inspect(), "kernels.0.parameters.0.shape"), "short");
}

Test(facts, relaxed_math_comes_from_the_options)
{
    assert_lacks(listed(inspect_kernel(SCALE, ""), "kernels"), "precision");
    assert_contains(listed(inspect_kernel(SCALE, "-cl-fast-relaxed-math"), "kernels"), "precision");
}

Test(facts, links_and_binaries_lead_to_their_sources)
{
    record("program_kinds compile_and_link");
    assert_number(programs_with_facts(""), 4); /* two parts, a library and the whole */
    record("program_kinds binary_round_trip");
    run_ok("rm -r cache");
    assert_number(programs_with_facts(""), 2);
    assert_text(run_ok("ls " CACHED " | wc -l")->out, "1\n");
}

Test(facts, a_binary_without_its_source_says_how_to_record)
{
    run_ok("program_kinds cached_binary");
    record("program_kinds cached_binary");
    assert_contains(why_no_facts(""), "--from-source");
}

Test(facts, only_programs_whose_kernels_are_launched_are_inspected)
{
    record_kernel("zeroed", SCALE, "", 255); /* The launch is refused, and so is not made. */
    assert_number(programs_with_facts(""), 0);
}

Test(facts, a_macro_is_listed_only_if_it_changes_the_kernel)
{
    assert_text(macros_of("#ifdef cl_khr_fp64\n#pragma OPENCL EXTENSION cl_khr_fp64 : enable\n"
                          "#endif\n#ifdef __AMD__\n#error no\n#endif\n"
                          "#ifdef __clang__\nint unused(void) { return 1; }\n#endif\n"
                          "#ifdef __NV_CL_C_VERSION\n#define N 1\n#else\n#define N 2\n#endif\n"
                          "#if __OPENCL_VERSION__ >= 110\n" STORING("N") "#endif",
                          ""),
                "[\"__NV_CL_C_VERSION\"]");
    assert_text(macros_of(STORING("N"), "-DN=__OPENCL_VERSION__"), "[\"__OPENCL_VERSION__\"]");
}

Test(facts, macros_that_hide_or_need_each_other_are_found)
{
    assert_text(macros_of(CHOOSING("defined(cl_khr_fp64) || defined(cl_amd_fp64)"), ""),
                "[\"cl_khr_fp64\"]");
    assert_text(macros_of(CHOOSING("defined(__AMD__) && defined(__GPU__)"), ""),
                "[\"__AMD__\", \"__GPU__\"]");
    assert_text(macros_of(CHOOSING("defined(__AMD__)"), "-D__AMD__"), "");
}

/* PoCL takes its newest language if the options name none. */
Test(facts, the_language_is_the_one_that_the_reference_chose)
{
    const char *source = "kernel void compute(global int *x) {\n"
                         "#if __OPENCL_C_VERSION__ >= 200\n*(global short *)x = ctz(1);\n"
                         "#else\n*x = 1;\n#endif\n}";
    json_t *kernel = value_at(inspect_kernel(source, ""), "kernels.0");
    assert_contains(listed(kernel, "parameters.0.shape"), "short");
    assert_text(listed(kernel, "macros"), "[\"__OPENCL_C_VERSION__\"]");
    assert_text(macros_of(source, "-cl-std=CL1.2"), "");
}

Test(facts, a_program_that_clang_refuses_gets_its_first_error)
{
    write_file("compute.cl", "\n" STORING("SECRET"));
    record("env POCL_EXTRA_BUILD_FLAGS=-DSECRET=1 kernel_file zeroed compute.cl '' 1");
    assert_contains(why_no_facts(""), "line 2: use of undeclared identifier 'SECRET'");
}

Test(facts, the_cache_serves_equal_code_and_mends_itself)
{
    inspect_kernel(SCALE, "");
    const char *file = run_ok("ls -i " CACHED)->out;
    record_kernel("fresh", SCALE, "", 1);
    assert_number(programs_with_facts("TMPDIR=/nonexistent"), 1); /* No worker can start. */
    assert_text(run_ok("ls -i " CACHED)->out, file);

    run_ok("truncate -s 20 " CACHED);
    assert_number(programs_with_facts(""), 1);
    assert_text(text_at(json_of(run_ok("cat " CACHED)), "kernels.0.name"), "compute");
}

Test(facts, the_cache_forgets_what_is_not_used)
{
    run_ok("mkdir -p cache/cltape/facts && touch -d '40 days ago' cache/cltape/facts/old");
    record_kernel("zeroed", SCALE, "", 1);
    assert_number(programs_with_facts(""), 1);
    cr_assert_not(file_exists("cache/cltape/facts/old"));
}

Test(facts, a_missing_tool_is_named)
{
    record_kernel("zeroed", SCALE, "", 1);
    assert_contains(why_no_facts(WITHOUT_CLANG), "install clang");
    assert_contains(run_ok(WITHOUT_CLANG "cltape doctor")->out, "install clang");
    assert_contains(run_ok("cltape doctor")->out, "ok: kernels can be inspected");

    const char *copy = "PATH=$PWD/copy/bin:$PATH";
    run_ok("cp -r \"$PREFIX\" copy && printf '#!/bin/sh\\nexit 127' | tee copy/libexec/*/*");
    assert_contains(why_no_facts(copy), "cannot load its libraries");
    run_ok("printf '#!/bin/sh\\nkill -SEGV $$' | tee copy/libexec/*/*");
    assert_contains(why_no_facts(copy), "the inspector crashed with SIGSEGV");
    run_ok("rm -r copy/libexec");
    assert_contains(why_no_facts(copy), "cltape-inspect is missing");
}

Test(facts, clang_is_confined_and_gets_only_harmless_options)
{
    write_file("secret", "error: leaked\n");
    write_file("compute.cl", SCALE);
    record("kernel_file zeroed compute.cl '-DA=1 -g -cl-opt-disable -Werror' 1");
    const char *why = why_no_facts(
        text("TOKEN=secret %s",
             with_fake_clang(text("read -r line <%s/secret; echo >%s/written;"
                                  "case \" $* \" in *' -g '*|*opt-disable*|*Werror*) line=unsafe;; "
                                  "*A=1*) ;; *) exit 1;; esac;"
                                  "echo \"x.cl:1:1: error: <$line$TOKEN>\" >&2; exit 1",
                                  here(), here()))));
    assert_contains(why, "<>");
    cr_assert_not(file_exists("written"));
}

Test(facts, stored_facts_need_no_clang_and_lose_nothing)
{
    record("everyday two_kernels");
    const char *calls = run_ok("cltape dump " TRACE)->out;
    assert_number(programs_with_facts(""), 1);
    assert_text(run_ok("cltape dump " TRACE)->out, calls);
    assert_verdict(replay_on_pocl(), "match");
    run_ok("cltape repack " TRACE);
    assert_number(programs_with_facts(WITHOUT_CLANG), 1);
}

Test(facts, a_cut_keeps_them)
{
    record("everyday two_kernels");
    assert_number(programs_with_facts(""), 1);
    run_ok(WITHOUT_CLANG "cltape extract " TRACE " --call %lld -o cut.cltape",
           call_id("clEnqueueNDRangeKernel", 1));
    run_ok("mv cut.cltape " TRACE);
    assert_number(programs_with_facts(WITHOUT_CLANG), 1);
}

Test(facts, a_blessing_stores_them_for_the_code_that_it_holds)
{
    record_kernel("zeroed", SCALE, "", 1);
    run_ok("cltape bless " TRACE " --on pocl.icd -o blessed.cltape && cp blessed.cltape " TRACE);
    assert_number(programs_with_facts(WITHOUT_CLANG), 1);

    const struct run *blessing = run_ok(WITHOUT_CLANG "cltape bless blessed.cltape --on pocl.icd "
                                                      "--build-options=-DCHANGED -o " TRACE);
    assert_contains(blessing->err, "stores no facts about program#1: clang is not in PATH");
    assert_contains(why_no_facts(WITHOUT_CLANG), "install clang");
}

/* Replays on another release of the driver, which flips a bit of one launch's first element. */
static const struct run *replay_flipped(const char *environment, int launch, int bit)
{
    return run(OWN_CACHE "%s cltape replay " TRACE " --json --on \"$FAULTY," OTHER_RELEASE
                         ",FAULTY_CORRUPT=compute:%d:0:0:%d\"",
               environment, launch, bit);
}

Test(facts, a_match_needs_none)
{
    record_kernel("zeroed", SCALE, "", 1);
    assert_verdict(run(OWN_CACHE "cltape replay " TRACE " --json"), "match");
    cr_assert_not(file_exists("cache/cltape/facts"));
}

Test(facts, without_clang_only_stored_ones_decide_a_difference)
{
    record_kernel("zeroed", SCALE, "", 1);
    json_t *report = assert_verdict(replay_flipped(WITHOUT_CLANG, 1, 0), "unsupported");
    assert_contains(text_at(report, "reason"), "install clang");

    assert_number(programs_with_facts(""), 1);
    assert_verdict(replay_flipped(WITHOUT_CLANG, 1, 0), "match");
    assert_verdict(replay_flipped(WITHOUT_CLANG, 1, 7), "mismatch");
}

Test(facts, they_hold_for_each_build_of_a_program)
{
    const char *source = "kernel void compute(global float *x) { int i = get_global_id(0);\n"
                         "#ifdef AGAIN\nx[i] = i + 0.1f;\n"
                         "#else\nx[i] = 1;\n#endif\n}";
    record_kernel("rebuilt", source, "", 1);
    assert_verdict(replay_flipped("", 2, 0), "match");
    json_t *report = assert_verdict(replay_flipped("", 2, 7), "unsupported");
    assert_contains(text_at(report, "reason"), "built several times");
}

Test(facts, a_binary_has_those_of_its_source_in_another_trace)
{
    record("program_kinds cached_binary");
    run_ok("mv " TRACE " cold.cltape");
    record("program_kinds cached_binary");
    const char *fault = OTHER_RELEASE ",FAULTY_CORRUPT=increment";
    assert_contains(text_at(assert_verdict(replay_on_faulty("%s", fault), "unsupported"), "reason"),
                    "--from-source");
    assert_verdict(replay_on_faulty_with(fault, "--programs-from cold.cltape"), "mismatch");
}
