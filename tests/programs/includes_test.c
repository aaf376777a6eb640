/* Every file that a build includes is in the trace, and nothing else from the disk is. */
#include "tests/programs/checks.h"

SUITE(includes);

#define STEP "#define STEP 1\n"
#define WRONG_STEP "#define STEP 9\n"

enum {
    MOST_FILES = 4,
    DECOY_SIZE = 200000,
};

/* In all texts, @ stands for the absolute path of the project's folder. */
struct build {
    const char *prologue; /* of the source; it must define STEP as 1 */
    const char *options;
    const char *files[MOST_FILES][2]; /* the paths and texts of those that it includes */
    const char *decoy;                /* the path of one that it does not */
};

static const char *placed(const char *pattern)
{
    g_autofree char *here = g_get_current_dir();
    GString *result = g_string_new(pattern);
    g_string_replace(result, "@", text("%s/project", here), 0);
    return fixture_own(g_string_free(result, false), g_free);
}

/* The decoy does not compress, so the trace's size gives it away in whatever form it is stored. */
static void write_decoy(const char *path)
{
    write_file(path, WRONG_STEP "// ");
    run_ok("head -c %d /dev/urandom | base64 -w 0 >>'%s'", DECOY_SIZE, path);
}

static size_t lay_out(const struct build *build)
{
    size_t count = 0;
    for (; count < MOST_FILES && build->files[count][0]; count++)
        write_file(text("project/%s", build->files[count][0]), placed(build->files[count][1]));
    write_decoy(text("project/%s", build->decoy));
    write_file("project/main.cl", text("%s\nkernel void increment(global uchar *bytes) "
                                       "{ bytes[get_global_id(0)] += STEP; }\n",
                                       placed(build->prologue)));
    return count;
}

static void record_build(const struct build *build)
{
    size_t count = lay_out(build);
    const struct run *recording =
        record("env -C project program_kinds from_file main.cl '%s'", placed(build->options));
    assert_lacks(recording->err, "cltape: warning");
    cr_assert_lt(file_size(TRACE), DECOY_SIZE / 2, "the decoy is in the trace");
    assert_number(number_at(trace_info(), "included_files"), count);
}

static void check_build(const struct build *build)
{
    record_build(build);
    run_ok("rm -r project");
    check_match(TRACE);
    cr_assert_not(file_exists("project"));
}

#define BUILD_ON(driver, name, ...)                \
    Test(includes, name)                           \
    {                                              \
        use_##driver();                            \
        check_build(&(struct build){__VA_ARGS__}); \
    }
#define BUILD(name, ...) BUILD_ON(pocl, name, __VA_ARGS__)

BUILD(in_the_working_folder, "#include \"amount.h\"", "", {{"amount.h", STEP}}, "other.h")
BUILD(by_relative_folder, "#include <amount.h>", "-I inc", {{"inc/amount.h", STEP}}, "inc/other.h")
BUILD(by_absolute_folder, "#include \"amount.h\"", "-I@/inc", {{"inc/amount.h", STEP}},
      "inc/other.h")
BUILD(by_absolute_name, "#include \"@/inc/amount.h\"", "", {{"inc/amount.h", STEP}}, "inc/other.h")
BUILD(above_the_working_folder, "#include <amount.h>", "-I../project/inc", {{"inc/amount.h", STEP}},
      "other.h")
BUILD(first_of_two_folders, "#include <amount.h>", "-Inone -Ia -Ib", {{"a/amount.h", STEP}},
      "b/amount.h")
BUILD(nested, "#include <lib/outer.h>", "-Iinc",
      {{"inc/lib/outer.h", "#include \"inner.h\"\n"},
       {"inc/lib/inner.h", "#include \"../../far/last.h\"\n"},
       {"far/last.h", "#include \"@/amount.h\"\n"},
       {"amount.h", STEP}},
      "inc/inner.h")
BUILD(through_a_macro, "#define NAME \"amount.h\"\n#include NAME", "-Iinc",
      {{"inc/amount.h", STEP}}, "inc/NAME")
BUILD(through_macros_from_the_options,
      "#define QUOTE(x) #x\n#define M2S(x) QUOTE(x)\n#include M2S(FOLDER/amount.h)",
      "-D FOLDER=inc -I @", {{"inc/amount.h", STEP}}, "FOLDER/amount.h")
BUILD(past_a_dead_branch, "#ifdef OTHER\n#include <other.h>\n#else\n#include <amount.h>\n#endif",
      "-Iinc", {{"inc/amount.h", STEP}}, "inc/other.h")
BUILD(past_a_comment, "/*\n#include <other.h>\n*/ # include \\\n<amount.h>", "-Iinc",
      {{"inc/amount.h", STEP}}, "inc/other.h")
BUILD(on_a_macro_of_the_compiler, "#if __OPENCL_VERSION__ >= 110\n#include <amount.h>\n#endif",
      "-Iinc", {{"inc/amount.h", STEP}}, "inc/other.h")

/* PoCL 3.1 ignores a quoted folder, so darktable needs both forms there. */
BUILD(by_quoted_and_plain_folder, "#include <amount.h>", "-I\"@/inc\" -I@/inc",
      {{"inc/amount.h", STEP}}, "inc/other.h")
BUILD_ON(pocl_7_1, by_quoted_folder, "#include <amount.h>", "-I\"@/inc\"", {{"inc/amount.h", STEP}},
         "inc/other.h")
BUILD_ON(intel, by_quoted_folder_with_a_space, "#include <amount.h>", "-I \"@/my inc\"",
         {{"my inc/amount.h", STEP}}, "my/amount.h")

Test(includes, through_a_symbolic_link)
{
    run_ok("mkdir -p project/real && ln -s real project/link");
    check_build(&(struct build){
        "#include <amount.h>", "-Ilink", {{"real/amount.h", STEP}}, "real/other.h"});
}

Test(includes, replay_takes_the_recorded_text_and_not_what_is_there_now)
{
    record_build(
        &(struct build){"#include <amount.h>", "-I@/inc", {{"inc/amount.h", STEP}}, "other.h"});
    write_file("project/inc/amount.h", WRONG_STEP);
    check_match(TRACE);
    check_increments_matter("FAULTY_CORRUPT");
    assert_text(read_file("project/inc/amount.h"), WRONG_STEP);
}
