/* How build options are split, and which of them are kept from a compiler. */
#include "format/call/build_options.h"
#include "model/programs/unsafe_options.h"

#include <criterion/criterion.h>

/* Lists each option in brackets, with the letter of its kind and its value after a known one. */
static void assert_split(const char *options, bool has_windows_paths, const char *expected)
{
    g_autoptr(GString) list = g_string_new(NULL);
    struct cltape_build_option option;
    while (cltape_build_option_next(&options, has_windows_paths, &option)) {
        g_autofree char *value = g_malloc0((size_t)(option.value_end - option.value.at) + 1);
        cltape_build_option_value(&option, value, NULL);
        g_string_append_printf(list, "[%.*s]", (int)(option.end - option.begin), option.begin);
        if (option.kind != CLTAPE_OPTION_OTHER)
            g_string_append_printf(list, "%c:%s", " DUISH"[option.kind], value);
    }
    cr_assert_str_eq(list->str, expected);
}

Test(build_options, keep_their_values_and_quotes)
{
    assert_split(" \t", false, "");
    assert_split("-DA=1  -D B -UC -w", false, "[-DA=1]D:A=1[-D B]D:B[-UC]U:C[-w]");
    assert_split("-I\"a -b\" -I 'c d' -Ie\\ f", false,
                 "[-I\"a -b\"]I:a -b[-I 'c d']I:c d[-Ie\\ f]I:e f");
    assert_split("-isystem a --include=b \"-imacros\" c", false,
                 "[-isystem a]S:a[--include=b]H:b[\"-imacros\" c]H:c");
    assert_split("-x spir -DA=1 + 2 -g", false, "[-x spir][-DA=1 + 2]D:A=1[-g]");
    assert_split("-mllvm -x -Xclang -include -Xclang a.h", false,
                 "[-mllvm -x][-Xclang -include -Xclang a.h]H:a.h");
}

Test(build_options, may_be_unfinished_or_have_stray_signs)
{
    assert_split("-w -I", false, "[-w][-I]");
    assert_split("-Xclang", false, "[-Xclang]");
    assert_split("-I/o'neil -I/d'arc -I\"a -g\\", false,
                 "[-I/o'neil]I:/o'neil[-I/d'arc]I:/d'arc[-I\"a]I:\"a[-g\\]");
    assert_split("-I\"C:\\a\\\" -I\\\\b", true, "[-I\"C:\\a\\\"]I:C:\\a\\[-I\\\\b]I:\\\\b");
}

Test(build_options, are_not_found_inside_others)
{
    const char *options = "-cl-std=CL1.2 -cl-std=CL2.0 -DA=\" -cl-std=CL3.0\"";
    cr_assert_eq(cltape_build_options_find(options, "-cl-std="), strstr(options, "-cl-std=CL2.0"));
    cr_assert_null(cltape_build_options_find(options, "-std"));
    cr_assert_null(cltape_build_options_find(NULL, "-w"));
}

Test(unsafe_options, are_taken_out_however_they_are_spelled)
{
    const char *const unsafe[] = {"-Xclang -load -Xclang /x/evil",
                                  "-fplugin=evil",
                                  "-fpass-plugin=evil",
                                  "-mllvm -load=evil",
                                  "--load-pass-plugin evil",
                                  "-Wf,-load,evil",
                                  "-Wb,--load=evil",
                                  "-Wl,-plugin,evil",
                                  "@file",
                                  "\"-load\" evil",
                                  "-lo\\ad evil",
                                  "'-B' folder",
                                  "-o file",
                                  "-ofile",
                                  "-MF file",
                                  "--config file",
                                  "-save-temps=/x/y",
                                  "-unheard-of ../x",
                                  "-unheard-of=libx.so.1",
                                  "-DX=\"1 -load evil\"",
                                  "-DX='1 -load evil'",
                                  "-DX=1\\ -load evil",
                                  "-I -load evil",
                                  "-Xclang\t-load\nevil"};
    for (size_t i = 0; i < G_N_ELEMENTS(unsafe); i++) {
        g_autoptr(GString) options = g_string_new(NULL);
        g_string_printf(options, "-DA=1 -g %s -w", unsafe[i]);
        g_autofree char *removed = cltape_unsafe_options_remove(options);
        cr_assert_not_null(removed, "%s", unsafe[i]);
        cr_assert_not(cltape_options_are_unsafe(options->str));
        cr_assert(g_str_has_prefix(options->str, "-DA=1 ") && g_str_has_suffix(options->str, " -w"),
                  "%s", unsafe[i]);
    }
}

Test(unsafe_options, are_not_seen_in_what_programs_use)
{
    const char *const safe[] = {
        "-w -cl-fast-relaxed-math -DNVIDIA_SM_20=1 -I\"/usr/share/darktable/kernels\"",
        "-I /a/b -I. -D INCLUDE_PATH=/usr/share/x -D M2S(x)=XM2S(x) -include /x/y.h",
        "-DOFFSET=-BORDER -D SCALE=1.0/255 -DLIST=a,-o -D load -cl-std=CL2.0 -D X=a/b",
        "-g -s \"/home/a/k.cl\" -cl-opt-disable",
        "-x spir -spir-std=1.2",
        "-cl-nv-maxrregcount=64 -O3 -fno-bin-llvmir -save-temps -mllvm -amdgpu-early-inline-all",
        "-Xclang -finclude-default-header -create-library -enable-link-options",
        "-I\"/home/me/My Files - copy/cl\"",
        "-invalid- --build-- options"};
    for (size_t i = 0; i < G_N_ELEMENTS(safe); i++)
        cr_assert_not(cltape_options_are_unsafe(safe[i]), "%s", safe[i]);
}
