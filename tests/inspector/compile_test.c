/* From a unit of a request to a module. */
#include "inspector/compile/options.h"
#include "inspector/compile/program.h"

#include "common/cleaner.h"

#include <criterion/criterion.h>
#include <llvm/Config/llvm-config.h>
#include <unistd.h>

#define VERSIONED(tool) tool "-" G_STRINGIFY(LLVM_VERSION_MAJOR)

static char *folder;

static void enter_folder(void)
{
    folder = g_dir_make_tmp(NULL, NULL);
    cr_assert(folder && chdir(folder) == 0);
}

static void leave_folder(void)
{
    cltape_remove_tree(folder);
    g_free(folder);
}

TestSuite(compile, .init = enter_folder, .fini = leave_folder);

/* Returns the module's text. Free it. */
static char *compile(struct cltape_value *units, size_t count)
{
    g_autofree char *clang = g_find_program_in_path(VERSIONED("clang"));
    g_autofree char *llvm_spirv = g_find_program_in_path(VERSIONED("llvm-spirv"));
    struct cltape_tools tools = {clang, llvm_spirv, LLVMContextCreate()};
    struct cltape_value device[] = {cltape_text("-target"), cltape_text("spir64")};
    struct cltape_value fields[CLTAPE_INSPECT_FIELD_COUNT] = {
        [CLTAPE_INSPECT_UNITS] = cltape_list_of(units, count),
        [CLTAPE_INSPECT_DEVICE] = cltape_list_of(device, G_N_ELEMENTS(device)),
    };
    struct cltape_value request = cltape_list_of(fields, G_N_ELEMENTS(fields));
    struct cltape_error error;
    g_autoptr(cltape_linked_program) program =
        cltape_linked_program_create(&tools, &request, &error);
    LLVMModuleRef module = program ? cltape_linked_program_compile(program, "", &error) : NULL;
    cr_assert(module, "%s", error.message);
    char *printed = LLVMPrintModuleToString(module), *text = g_strdup(printed);
    LLVMDisposeMessage(printed);
    LLVMDisposeModule(module);
    LLVMContextDispose(tools.context);
    return text;
}

/* `second` may be NULL. */
static void assert_sources_give(const char *first, const char *second, const char *part)
{
    struct cltape_value fields[2][CLTAPE_UNIT_FIELD_COUNT] = {
        {[CLTAPE_UNIT_SOURCE] = cltape_text(first)},
        {[CLTAPE_UNIT_SOURCE] = cltape_text(second ? second : "")}};
    struct cltape_value units[] = {cltape_list_of(fields[0], CLTAPE_UNIT_FIELD_COUNT),
                                   cltape_list_of(fields[1], CLTAPE_UNIT_FIELD_COUNT)};
    g_autofree char *text = compile(units, second ? 2 : 1);
    cr_assert(strstr(text, part), "no %s in:\n%s", part, text);
}

Test(compile, accepts_what_drivers_accept)
{
    assert_sources_give("kernel void k(global uint *x) { *x = intel_sub_group_shuffle(*x, 1); }",
                        NULL, "intel_sub_group_shuffle");
    assert_sources_give("global int n; kernel void k(global int *x) { *x = ctz(n); }", NULL, "ctz");
}

Test(compile, parts_may_share_an_inline_function)
{
    assert_sources_give("inline int one(void) { return 41; } int two(void);"
                        "kernel void k(global int *x) { *x = one() + two(); }",
                        "inline int one(void) { return 41; } int two(void) { return one(); }",
                        "ret i32 41");
}

Test(compile, specialisation_constants_get_their_values)
{
    const char *source =
        "#define SPEC(T) __attribute__((overloadable)) T __spirv_SpecConstant(int, T);\n"
        "SPEC(long) SPEC(bool)\n"
        "kernel void k(global long *x) {\n"
        "    x[0] = __spirv_SpecConstant(1, 11L);\n"
        "    x[1] = __spirv_SpecConstant(2, 22L);\n"
        "    if (__spirv_SpecConstant(3, (bool)false)) x[2] = 33;\n"
        "}";
    int status;
    g_autofree char *il = NULL;
    size_t size;
    cr_assert(g_file_set_contents("k.cl", source, -1, NULL));
    cr_assert(g_spawn_command_line_sync(
        "sh -c '" VERSIONED("clang") " -target spir64 -O0 -emit-llvm -c k.cl && " VERSIONED(
            "llvm-spirv") " k.bc'",
        NULL, NULL, &status, NULL));
    cr_assert(g_file_get_contents("k.spv", &il, &size, NULL));

    const int64_t wide = INT64_C(5000000000);
    struct cltape_value constants[] = {cltape_number(2), cltape_bytes(&wide, sizeof wide),
                                       cltape_number(3), cltape_bytes("\1", 1)};
    struct cltape_value fields[CLTAPE_UNIT_FIELD_COUNT] = {
        [CLTAPE_UNIT_IL] = cltape_bytes(il, size),
        [CLTAPE_UNIT_CONSTANTS] = cltape_list_of(constants, G_N_ELEMENTS(constants))};
    struct cltape_value unit = cltape_list_of(fields, G_N_ELEMENTS(fields));
    g_autofree char *text = compile(&unit, 1);
    cr_assert(strstr(text, "store i64 11,") && strstr(text, "store i64 5000000000,") &&
                  strstr(text, "br i1 true"),
              "%s", text);
}

Test(compile, only_known_options_reach_clang)
{
    struct cltape_value fields[CLTAPE_UNIT_FIELD_COUNT] = {
        [CLTAPE_UNIT_OPTIONS] =
            cltape_text("-cl-std=CL2.2 -cl-nv-verbose -Xclang -load -Xclang x.so -cl-mad-enable -o "
                        "out -D @file "
                        "-DA=\"b c\" -I/etc -I @more -include near.h -fplugin=p")};
    struct cltape_value unit = cltape_list_of(fields, G_N_ELEMENTS(fields));
    struct cltape_clang_options options = cltape_clang_options_read(&unit, "/the root");
    cr_assert_str_eq(options.standard, "-cl-std=CL2.0");
    g_ptr_array_extend_and_steal(options.language, g_steal_pointer(&options.preprocessor));
    g_ptr_array_add(options.language, NULL);
    g_autofree char *words = g_strjoinv("|", (char **)options.language->pdata);
    cr_assert_str_eq(words, "-cl-mad-enable|-D|A=b c|-I|/the root/etc|-I|./@more|-include|near.h");
    cltape_clang_options_release(&options);
}
