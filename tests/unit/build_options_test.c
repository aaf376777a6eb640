/* Which build options are kept from a compiler. */
#include "replayer/sandbox/unsafe_options.h"

#include <criterion/criterion.h>

Test(hazards, are_taken_out_however_they_are_spelled)
{
    const char *const hazards[] = {"-Xclang -load -Xclang /x/evil",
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
                                   "-DX=\"1 -load evil\""};
    for (size_t i = 0; i < G_N_ELEMENTS(hazards); i++) {
        g_autoptr(GString) options = g_string_new(NULL);
        g_string_printf(options, "-DA=1 -g %s -w", hazards[i]);
        g_autofree char *removed = cltape_unsafe_options_remove(options);
        cr_assert_not_null(removed, "%s", hazards[i]);
        cr_assert_not(cltape_options_are_unsafe(options->str));
        cr_assert(g_str_has_prefix(options->str, "-DA=1 ") && g_str_has_suffix(options->str, " -w"),
                  "%s", hazards[i]);
    }
}

Test(hazards, are_not_seen_in_what_programs_use)
{
    const char *const harmless[] = {
        "-w -cl-fast-relaxed-math -DNVIDIA_SM_20=1 -I\"/usr/share/darktable/kernels\"",
        "-I /a/b -I. -D INCLUDE_PATH=/usr/share/x -D M2S(x)=XM2S(x) -include /x/y.h",
        "-DOFFSET=-BORDER -D SCALE=1.0/255 -DLIST=a,-o -D load -cl-std=CL2.0 -D X=a/b",
        "-g -s \"/home/a/k.cl\" -cl-opt-disable",
        "-x spir -spir-std=1.2",
        "-cl-nv-maxrregcount=64 -O3 -fno-bin-llvmir -save-temps -mllvm -amdgpu-early-inline-all",
        "-Xclang -finclude-default-header -create-library -enable-link-options",
        "-I\"/home/me/My Files - copy/cl\"",
        "-invalid- --build-- options"};
    for (size_t i = 0; i < G_N_ELEMENTS(harmless); i++)
        cr_assert_not(cltape_options_are_unsafe(harmless[i]), "%s", harmless[i]);
}
