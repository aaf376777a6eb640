/* Every test runs in a folder of its own. In the texts below, '@' stands for that folder, and
 * '^' marks where an anchor is expected; no other anchor may appear. */
#include "recorder/includes/includes.h"

#include "format/base/arena.h"
#include "format/base/buffer.h"

#include <criterion/criterion.h>
#include <errno.h>
#include <ftw.h>
#include <pthread.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

enum {
    MAX_HEADERS = 4,
    MAX_FILES = 256
};

struct named_text {
    const char *name;
    const char *text;
};

struct build {
    const char *source;
    const char *options;
    const char *driver_options;
    struct named_text headers[MAX_HEADERS];
    const char *finds; /* sorted, and relative to the test's folder */
    bool incomplete;
};

#define CHECK(...) check(&(struct build){.source = __VA_ARGS__})

static char folder[] = "/tmp/cltape-includes-XXXXXX";
static struct cltape_arena arena;
static struct named_text written[MAX_FILES];
static size_t written_count;

static char *finish(struct cltape_buffer *buffer)
{
    char *text = cltape_arena_copy(&arena, buffer->data, buffer->size);
    cltape_buffer_release(buffer);
    return text;
}

__attribute__((format(printf, 1, 2))) static char *format(const char *pattern, ...)
{
    char *text = NULL;
    va_list arguments;
    va_start(arguments, pattern);
    int size = vasprintf(&text, pattern, arguments);
    va_end(arguments);
    char *kept = cltape_arena_copy(&arena, text, (size_t)size);
    free(text);
    return kept;
}

static char *repeat(const char *text, size_t count)
{
    struct cltape_buffer buffer = {0};
    while (count-- > 0)
        cltape_buffer_append(&buffer, text, strlen(text));
    return finish(&buffer);
}

static char *fill_in(const char *text, bool keep_marks)
{
    struct cltape_buffer buffer = {0};
    for (; text && *text; text++) {
        if (*text == '@')
            cltape_buffer_append(&buffer, folder, strlen(folder));
        else if (*text != '^' || keep_marks)
            cltape_buffer_append(&buffer, text, 1);
    }
    return finish(&buffer);
}

static void put(const char *name, const char *text)
{
    char *path = format("%s", name);
    for (char *slash = strchr(path, '/'); slash; slash = strchr(slash + 1, '/')) {
        *slash = '\0';
        mkdir(path, 0700);
        *slash = '/';
    }
    FILE *file = fopen(path, "wb");
    cr_assert_not_null(file);
    fputs(fill_in(text, false), file);
    fclose(file);
    written[written_count++] = (struct named_text){format("%s/%s", folder, name), text};
}

static void set_up(void)
{
    cr_assert(mkdtemp(folder) && chdir(folder) == 0);
    put("a.h", "");
    put("b.h", "");
    put("c.h", "");
    put("private.h", "");
}

static int remove_entry(const char *path, const struct stat *status, int type, struct FTW *walk)
{
    (void)status, (void)type, (void)walk;
    return remove(path);
}

static void tear_down(void)
{
    nftw(folder, remove_entry, 8, FTW_DEPTH | FTW_PHYS);
    cltape_arena_release(&arena);
}

TestSuite(includes, .init = set_up, .fini = tear_down);

static void check_anchors(const char *text, struct cltape_anchors anchors, const char *expected)
{
    struct cltape_buffer marked = {0};
    size_t done = 0;
    for (size_t i = 0; i < anchors.count; i++) {
        cltape_buffer_append(&marked, text + done, anchors.offsets[i] - done);
        cltape_buffer_append(&marked, "^", 1);
        done = anchors.offsets[i];
    }
    cltape_buffer_append(&marked, text + done, strlen(text + done));
    const char *actual = finish(&marked);
    cr_expect_str_eq(actual, fill_in(expected, true), "wrong anchors or text:\n%s", actual);
}

static void check_file(const struct cltape_included_file *file)
{
    char *real_path = realpath(file->path, NULL);
    cr_assert_not_null(real_path);
    const char *expected = NULL;
    for (size_t i = 0; i < written_count; i++) {
        char *written_path = realpath(written[i].name, NULL);
        if (written_path && strcmp(written_path, real_path) == 0)
            expected = written[i].text;
        free(written_path);
    }
    free(real_path);
    check_anchors(cltape_arena_copy(&arena, file->text, file->size), file->anchors, expected);
}

static int compare_names(const void *left, const void *right)
{
    return strcmp(*(const char *const *)left, *(const char *const *)right);
}

static const char *list_files(const struct cltape_includes *includes)
{
    const char *names[MAX_FILES];
    cr_assert_leq(includes->file_count, MAX_FILES);
    for (size_t i = 0; i < includes->file_count; i++) {
        cr_assert_eq(strncmp(includes->files[i].path, folder, strlen(folder)), 0);
        names[i] = includes->files[i].path + strlen(folder) + 1;
    }
    qsort(names, includes->file_count, sizeof *names, compare_names);
    const char *list = "";
    for (size_t i = 0; i < includes->file_count; i++)
        list = format("%s%s%s", list, i ? " " : "", names[i]);
    return list;
}

static void check(const struct build *build)
{
    struct cltape_embedded_header headers[MAX_HEADERS];
    struct cltape_build_inputs inputs = {.source = fill_in(build->source, false),
                                         .options = fill_in(build->options, false),
                                         .driver_options = fill_in(build->driver_options, false),
                                         .directory = folder,
                                         .headers = headers};
    inputs.source_size = strlen(inputs.source);
    for (size_t i = 0; i < MAX_HEADERS && build->headers[i].name; i++) {
        const char *text = fill_in(build->headers[i].text, false);
        headers[inputs.header_count++] =
            (struct cltape_embedded_header){build->headers[i].name, text, strlen(text)};
    }

    struct cltape_includes *includes = cltape_includes_create(&inputs);
    cr_assert_not_null(includes);
    const char *found = list_files(includes);
    cr_expect_str_eq(found, build->finds, "found \"%s\", not \"%s\", with \"%s\" in\n%.300s", found,
                     build->finds, inputs.options, inputs.source);
    cr_expect_eq(includes->complete, !build->incomplete, "wrong `complete` for\n%.300s",
                 inputs.source);
    check_anchors(inputs.source, includes->source_anchors, build->source);
    check_anchors(inputs.options, includes->option_anchors, build->options);
    for (size_t i = 0; i < inputs.header_count; i++)
        check_anchors(headers[i].text, includes->header_anchors[i], build->headers[i].text);
    for (size_t i = 0; i < includes->file_count; i++)
        check_file(&includes->files[i]);
    cltape_includes_destroy(includes);
}

static const char *const yes = "a.h", *const no = "b.h", *const maybe = "a.h b.h";

static void check_condition(const char *before, const char *condition, const char *verdict)
{
    CHECK(
        format("%s\n#if %s\n#include \"a.h\"\n#else\n#include \"b.h\"\n#endif", before, condition),
        .finds = verdict);
}

/* Reading text */

Test(includes, empty_build_finds_nothing)
{
    CHECK("", .finds = "");
    cltape_includes_destroy(NULL);
}

Test(includes, comments_and_strings_name_no_files)
{
    CHECK("// #include \"private.h\"\n"
          "/*\n#include \"private.h\"\n*/\n"
          "// continued \\\n#include \"private.h\"\n"
          "char *s = \"\\\n#include \\\"private.h\\\"\";\n"
          "int x; /*\n*/ #include \"private.h\"\n"
          "#define TEXT \\\n#include \"private.h\"\n",
          .finds = "");
}

Test(includes, quotes_hide_comment_openers)
{
    CHECK("char *s = \"\\\"/*\";\n#include \"a.h\"\n"
          "char q = '\"'; // /*\n#include \"b.h\"\n"
          "#warning don't\n#include \"c.h\"\n",
          .finds = "a.h b.h c.h");
}

Test(includes, directives_may_be_spelled_oddly)
{
    CHECK("\xef\xbb\xbf#include \"a.h\"\r\n#inc\\\r\nlude \"b\\ \n.h\"\r#include\"c.h\"",
          .finds = "a.h b.h c.h");
    CHECK("/* x\n */ # /* y\n */ include /**/ <a.h> // z\n%:include \"b.h\"\n?\?=import \"c.h\"",
          .finds = "a.h b.h c.h");
}

Test(includes, text_may_end_anywhere)
{
    const char *source = "#define F(x, ...) #x /* c */\n#if F(1) + 'a' \\\n> (2\n#include <a.h>\n"
                         "#elif __has_include(\"b.h\")\n#pragma push_macro(\"F\")\n#endif\n";
    for (size_t size = 1; size <= strlen(source); size++) {
        char *exact = memcpy(malloc(size), source, size);
        struct cltape_build_inputs inputs = {exact, size, "", "", .directory = folder};
        struct cltape_includes *includes = cltape_includes_create(&inputs);
        cr_expect_not_null(includes);
        cltape_includes_destroy(includes);
        free(exact);
    }
}

/* Searching */

Test(includes, folders_may_be_given_in_any_form)
{
    put("my dir/x.h", "");
    put("inc/x.h", "");
    put("o'brien/x.h", "");
    CHECK("#include <x.h>", "-Iinc", .finds = "inc/x.h");
    CHECK("#include <x.h>", " -w\t-I  ./inc/ -I", .finds = "inc/x.h");
    CHECK("#include <x.h>", "-isystem ^@/inc", .finds = "inc/x.h");
    CHECK("#include <x.h>", "-I o'brien -D C='c'", .finds = "o'brien/x.h");
    CHECK("#include <x.h>", "-I\"my dir\"", .finds = "my dir/x.h");
    CHECK("#include <x.h>", "-I \"^@/my dir\"", .finds = "my dir/x.h");
    CHECK("#include <x.h>", "-I'^@/my dir'", .finds = "my dir/x.h");
    CHECK("#include <x.h>", "-I^@/my\\ dir", .finds = "my dir/x.h");
}

Test(includes, first_folder_hides_later_ones)
{
    put("one/x.h", "");
    put("two/x.h", "");
    CHECK("#include \"x.h\"", "-I none -I one -I two", .finds = "one/x.h");
}

Test(includes, every_order_that_a_driver_may_use_counts)
{
    put("one/a.h", "");
    put("driver/a.h", "");
    CHECK("#include \"a.h\"", "-I one", "-I @/driver", .finds = "a.h driver/a.h one/a.h");
}

Test(includes, rival_files_do_not_hide_each_other_behind_one_guard)
{
    put("x.h", "#ifndef X\n#define X\n#include \"a.h\"\n#endif");
    put("one/x.h", "#ifndef X\n#define X\n#include \"b.h\"\n#endif");
    CHECK("#include \"x.h\"\n#ifndef X\n#include \"private.h\"\n#endif", "-I one",
          .finds = "a.h b.h one/x.h x.h");
}

Test(includes, quoted_names_are_first_sought_beside_the_includer)
{
    put("sub/x.h", "#include \"a.h\"\n#include <b.h>\n#include \"../c.h\"");
    put("sub/a.h", "");
    put("sub/b.h", "");
    CHECK("#include \"sub/x.h\"", .finds = "b.h sub/../c.h sub/a.h sub/x.h");
}

Test(includes, include_next_goes_on_to_later_folders)
{
    put("one/x.h", "#include_next <x.h>");
    put("two/x.h", "");
    put("three/x.h", "");
    CHECK("#include <x.h>", "-I one -I two -I three", .finds = "one/x.h two/x.h");
}

Test(includes, forced_includes_follow_all_definitions)
{
    put("x.h", "#include NAME\n#define LATER \"b.h\"");
    CHECK("#include LATER", "-include x.h -DNAME=<a.h> -include ^@/c.h",
          .finds = "a.h b.h c.h x.h");
}

Test(includes, embedded_headers_come_before_folders)
{
    put("inc/x.h", "");
    CHECK("#include \"lib/y.h\"", "-I inc",
          .headers = {{"./lib/y.h", "#include \"z.h\"\n#include \"../x.h\"\n#include <x.h>"},
                      {"lib/z.h", "#include \"^@/a.h\""},
                      {"x.h", "#include \"b.h\""},
                      {"x.h", "#include \"@/private.h\""}},
          .finds = "a.h b.h");
    CHECK("#include \"a.h\"\n#include <b.h>", .headers = {{"a.h", ""}, {"b.h", ""}},
          .finds = "a.h");
}

Test(includes, missing_files_and_folders_are_passed_over)
{
    put("one/x.h/file", "");
    put("two/x.h", "");
    errno = EDOM;
    struct cltape_build_inputs inputs = {"#include <none>", 15, "", "", .directory = folder};
    cltape_includes_destroy(cltape_includes_create(&inputs));
    cr_expect_eq(errno, EDOM);
    CHECK("#include \"none.h\"\n#include \"\"\n#include <x.h>", "-Ione -Itwo", .finds = "two/x.h");
}

Test(includes, pipes_are_not_opened)
{
    cr_assert_eq(mkfifo("pipe.h", 0600), 0);
    CHECK("#include \"pipe.h\"\n#include \"a.h\"", .finds = "a.h", .incomplete = true);
}

/* Macros */

Test(includes, macros_may_name_files)
{
    CHECK("#define A \"a.h\"\n#define B <b.h>\n#define C A\n#include C\n#include B",
          .finds = "a.h b.h");
    CHECK("#define N \"private.h\"\n#undef N\n#define N \"a.h\"\n#include N", .finds = "a.h");
}

Test(includes, names_may_be_pasted_and_stringified)
{
    put("v2/k_float.h", "");
    put("k 1.h", "");
    const char *macros = "#define Q(...) #__VA_ARGS__\n#define S(x) Q(x)\n"
                         "#define J(a, b) a ## b\n#define CAT(a, b) J(a, b)\n"
                         "#define N 2\n#define T float\n#define a a\n#define CALL S\n";
    CHECK(format("%s#include S( CAT(v, N)/CAT(k_, T).h )", macros), .finds = "v2/k_float.h");
    CHECK(format("%s#include CALL(a.h)\n#include S(J(,b).J(h,))", macros), .finds = "a.h b.h");
    CHECK(format("%s#include S(k   J(,)1.h)", macros), .finds = "k 1.h");
}

Test(includes, definitions_may_be_quoted_or_escaped)
{
    put("x y.h", "");
    CHECK("#include N", "-DN=\"a.h\"", .finds = "a.h");
    CHECK("#include N", "-D N=\\\"a.h\\\"", .finds = "a.h");
    CHECK("#include N", "-D N='\"x y.h\"'", .finds = "x y.h");
    CHECK("#include N", "-D \"N=\\\"x y.h\\\"\"", .finds = "x y.h");
    CHECK("#if N == 1\n#include <a.h>\n#else\n#include <b.h>\n#endif", "-DN=\"1\"", .finds = "a.h");
}

Test(includes, options_apply_in_order)
{
    const char *source = "#if X\n#include <a.h>\n#else\n#include <b.h>\n#endif";
    CHECK(source, "-DX", .finds = "a.h");
    CHECK(source, "-DX -U X", .finds = "b.h");
    CHECK(source, "-DX=0", "-DX=2", .finds = "a.h");
}

Test(includes, popped_macros_come_back)
{
    CHECK("#define N <a.h>\n#pragma push_macro(\"N\")\n#undef N\n#pragma pop_macro(\"N\")\n"
          "#include N",
          .finds = "a.h");
}

Test(includes, names_that_cannot_be_worked_out_are_reported)
{
    put("_build/x.h", "");
    CHECK("#include NOT_A_MACRO", .finds = "", .incomplete = true);
    CHECK("#include __VENDOR_HEADER__", .finds = "", .incomplete = true);
    CHECK("#include S(__ARCH__.h)", "-DQ(x)=#x -DS(x)=Q(x)", .finds = "", .incomplete = true);
    CHECK("#include S(_build/x.h)", "-DQ(x)=#x -DS(x)=Q(x)", .finds = "_build/x.h");
}

/* Conditions */

Test(includes, dead_branches_stay_private)
{
    CHECK("#if 0\n#if 1\n#include \"@/private.h\"\n#else\n#include <private.h>\n#endif\n"
          "#elifdef NOBODY\n#include <private.h>\n#elifndef NOBODY\n#include <a.h>\n"
          "#elif 1\n#include <private.h>\n#else\n#include <private.h>\n#endif",
          .finds = "a.h");
}

Test(includes, unbalanced_conditionals_are_survived)
{
    CHECK("#endif\n#else\n#include <a.h>\n#if 0\n#include <private.h>", .finds = "a.h");
}

Test(includes, arithmetic_follows_c)
{
    static const char *const truths[] = {"1 + 2 * 3 == 7 && 7 - 2 - 1 == 4",
                                         "-1 < 0 && -1 > 0u && 2 >= 2 && 2 <= 2 && 1 != 2",
                                         "-7 / 2 == -3 && -7 % 2 == -1 && -8 >> 1 == -4",
                                         "(0x10 | 010 | 0b1) == 25UL && (6 & 3) == 1 << 1",
                                         "~0 == -1 && !0 && +1 && 'a' == 97",
                                         "(0 ? 1 : 0 ? 2 : 3) == 3 && (1 ? -1 : 0u) > 0",
                                         "true && !false && !NOBODY",
                                         "1 || 1 / 0"};
    for (size_t i = 0; i < CLTAPE_COUNT_OF(truths); i++) {
        check_condition("", truths[i], yes);
        check_condition("", format("!(%s)", truths[i]), no);
    }
    check_condition("", "1 / 0", maybe);
    check_condition("", "1 << 64", maybe);
    check_condition("", "(-0x7fffffffffffffff - 1) / -1", maybe);
    check_condition("", "0 +", maybe);
}

Test(includes, drivers_macros_are_unknown)
{
    check_condition("", "defined cl_khr_fp64", maybe);
    check_condition("", "defined(M_PI_H)", maybe);
    check_condition("", "__OPENCL_VERSION__ >= CL_VERSION_2_0", maybe);
    check_condition("", "__has_extension(x) && 1", maybe);
    check_condition("", "defined FP_FAST_FMA && 0", no);
    check_condition("", "POCL_DEVICE_ADDRESS_BITS == 64 || 1", yes);
    check_condition("", "defined __BLUR_H__", no);
    check_condition("#undef __AMD__", "defined __AMD__", no);
    check_condition("#define __AMD__ 2", "__AMD__ == 2", yes);
}

Test(includes, unknown_branches_leave_candidates)
{
    const char *either = "#ifdef __AMD__\n#define N 1\n#elif __NV__\n#define N 2\n"
                         "#else\n#define N 3\n#endif";
    check_condition(either, "N == 2", maybe);
    check_condition(either, "N == 0 || N == 4 || N != N", no);
    check_condition("#if __A\n#else\n#define N\n#endif", "defined N", maybe);
    check_condition("#define N\n#if __A\n#undef N\n#endif", "defined N", maybe);
    CHECK("#ifdef __AMD__\n#define N <a.h>\n#else\n#define N <b.h>\n#endif\n#include N",
          .finds = "a.h b.h");
}

Test(includes, branches_know_their_own_condition_and_nothing_of_each_other)
{
    CHECK("#if defined(__AMD__)\n#define AMD\n#ifndef __AMD__\n#include <private.h>\n#endif\n"
          "#elif defined AMD || defined __AMD__\n#include <private.h>\n#endif",
          .finds = "");
}

Test(includes, has_include_takes_the_file_but_does_not_enter_it)
{
    put("inc/x.h", "#include <private.h>");
    CHECK("#if __has_include(<x.h>)\n#else\n#include <b.h>\n#endif", "-Iinc -Dx=y",
          .finds = "inc/x.h");
    check_condition("", "__has_include(\"^@/inc/x.h\")", "a.h inc/x.h");
    check_condition("", "__has_include(\"c.h\")", "a.h b.h c.h");
    check_condition("", "defined __has_include && __has_include(\"none.h\")", no);
    check_condition("", "__has_include(<opencl-c.h>)", maybe);
    check_condition("", "0 && __has_include(\"private.h\")", no);
}

/* Repeated inclusion */

/* Each of the files includes all of them. */
static void check_web_of_guards(const char *pragma, const char *prefix, const char *suffix)
{
    const char *all = "";
    const char *names = "";
    for (int i = 10; i < 50; i++) {
        all = format("%s#include \"%d.h\"\n", all, i);
        names = format("%s %d.h", names, i);
    }
    for (int i = 10; i < 50; i++) {
        const char *guard = format("%s%d%s", prefix, i, suffix);
        put(format("%d.h", i),
            format("%s\n#if !defined(%s)\n#define %s\n%s#endif", pragma, guard, guard, all));
    }
    CHECK(all, .finds = names + 1);
    CHECK(format("#ifdef cl_khr_fp64\n%s#endif\n%s", all, all), .finds = names + 1);
}

Test(includes, guards_end_mutual_recursion)
{
    check_web_of_guards("", "GUARD_", "");
    check_web_of_guards("#pragma once", "GUARD_", "");
    check_web_of_guards("", "__FILE_", "_H__");
}

Test(includes, guards_that_a_driver_might_define_end_it_too)
{
    check_web_of_guards("", "__FILE_", "__");
}

Test(includes, pragma_once_holds_for_every_path_to_a_file)
{
    put("sub/x.h", "#pragma once\n#ifdef AGAIN\n#include <private.h>\n#endif\n#include \"^@/a.h\"");
    CHECK("#include <sub/x.h>\n#define AGAIN\n#include <sub/../sub/x.h>",
          .finds = "a.h sub/../sub/x.h sub/x.h");
}

Test(includes, pragma_once_in_an_unknown_branch_may_not_have_happened)
{
    put("x.h", "#pragma once\n#include N");
    CHECK("#define N <a.h>\n#if __A\n#include <x.h>\n#endif\n"
          "#undef N\n#define N <b.h>\n#include <x.h>\n"
          "#undef N\n#define N <private.h>\n#include <x.h>",
          .finds = "a.h b.h x.h");
}

Test(includes, a_file_may_include_itself)
{
    put("x.h", "#ifndef SECOND\n#define SECOND\n#include \"x.h\"\n#else\n#include <a.h>\n#endif");
    put("y.h", "#include \"y.h\"\n#include \"y.h\"\n#include <b.h>");
    CHECK("#include <x.h>\n#include <y.h>", .finds = "a.h b.h x.h y.h");
}

/* Anchors */

Test(includes, absolute_options_are_anchored_even_if_unused)
{
    CHECK("", "-I^/none -I ^/none -I none -D P=/none -include ^@/none.h", .finds = "");
}

Test(includes, absolute_names_are_anchored_where_they_were_written)
{
    put("x.h", "#define A \"^@/a.h\"\n#define UNUSED \"@/private.h\"\n#define DIR ^@\n");
    CHECK("#include \"^@/x.h\"\n#include <\\\n^@/none.h>\n#include A\n#include A\n"
          "#define B <DIR/b.h>\n#include B\n#define S(x) #x\n#include S( ^@/c.h)",
          .finds = "a.h b.h c.h x.h");
}

Test(includes, definitions_in_options_are_anchored)
{
    const char *source = "#include M2S(INCLUDE_PATH/a.h)\n#include M2S(INCLUDE_PATH/b.h)";
    CHECK(source, "-D INCLUDE_PATH=^@ -D XM2S(x)=#x -D M2S(x)=XM2S(x)", .finds = "a.h b.h");
    CHECK(source, "-D INCLUDE_PATH=\"^@\" -D XM2S(x)=#x -D M2S(x)=XM2S(x)", .finds = "a.h b.h");
    CHECK("#include A\n#include B", "-DA=\"^@/a.h\" -DB=\\\"^@/b.h\\\"", .finds = "a.h b.h");
}

/* Limits */

Test(includes, runaway_macros_are_cut_short)
{
    const char *source = "#include <a.h>\n#define M0 x\n";
    for (int i = 1; i <= 64; i++)
        source = format("%s#define M%d M%d M%d\n", source, i, i - 1, i - 1);
    CHECK(format("%s#include M64", source), .finds = "a.h", .incomplete = true);
}

Test(includes, runaway_recursion_is_cut_short)
{
    put("x.h", "#undef X\n#define X\n#include \"x.h\"\n#include \"x.h\"");
    CHECK("#include <x.h>", .finds = "x.h", .incomplete = true);
}

static void *check_deep_nesting(void *unused)
{
    enum {
        DEEP = 5000
    };
    put("x.h", format("#undef X\n#define X\n#if %s1%s\n#endif\n#include \"x.h\"", repeat("F(", 60),
                      repeat(")", 60)));
    CHECK("#define F(x) x\n#include <x.h>", .finds = "x.h", .incomplete = true);
    CHECK(repeat("#if 1\n", DEEP), .finds = "", .incomplete = true);
    CHECK(format("#if %s1", repeat("(-", DEEP)), .finds = "", .incomplete = true);
    CHECK(format("#if %s1", repeat("1?1:", DEEP)), .finds = "", .incomplete = true);
    return unused;
}

Test(includes, deep_nesting_fits_a_small_stack)
{
    pthread_attr_t attributes;
    pthread_t thread;
    pthread_attr_init(&attributes);
    pthread_attr_setstacksize(&attributes, (size_t)512 * 1024); /* sanitizers need most of it */
    cr_assert_eq(pthread_create(&thread, &attributes, check_deep_nesting, NULL), 0);
    pthread_join(thread, NULL);
    pthread_attr_destroy(&attributes);
}

Test(includes, too_many_candidates_are_reported)
{
    const char *source = "";
    for (int i = 0; i < 100; i++)
        source = format("%s#if __V == %d\n#define N <none%d.h>\n#endif\n", source, i, i);
    CHECK(format("%s#include N", source), .finds = "", .incomplete = true);
}
