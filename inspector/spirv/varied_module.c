#include "inspector/spirv/varied_module.h"

#include "format/call/build_options.h"
#include "inspector/compile/spirv.h"
#include "inspector/ir/inlining.h"
#include "inspector/spirv/operations.h"
#include "inspector/spirv/signatures.h"

#include <llvm-c/Analysis.h>
#include <llvm-c/DebugInfo.h>
#include <llvm-c/IRReader.h>
#include <llvm-c/Linker.h>

#define DEPENDS_ON_ORDER "__spirv_Atomic|Pipe"
#define DEPENDS_ON_LOCAL_IDS "Subgroup|__spirv_Group(?!AsyncCopy|WaitEvents)"

static void empty_kernel(LLVMValueRef kernel)
{
    for (LLVMValueRef instruction = cltape_ir_first(kernel), next; instruction;
         instruction = next) {
        next = cltape_ir_next(instruction);
        if (LLVMGetFirstUse(instruction))
            LLVMReplaceAllUsesWith(instruction, LLVMGetUndef(LLVMTypeOf(instruction)));
        LLVMInstructionEraseFromParent(instruction);
    }
    while (LLVMGetFirstBasicBlock(kernel))
        LLVMDeleteBasicBlock(LLVMGetFirstBasicBlock(kernel));
    LLVMContextRef context = LLVMGetTypeContext(LLVMTypeOf(kernel));
    LLVMBuilderRef builder = LLVMCreateBuilderInContext(context);
    LLVMPositionBuilderAtEnd(builder, LLVMAppendBasicBlockInContext(context, kernel, ""));
    LLVMBuildRetVoid(builder);
    LLVMDisposeBuilder(builder);
}

/* The other kernels stay, since the trace may still make them. */
static void drop_unused_code(LLVMModuleRef module, const char *const *launched)
{
    CLTAPE_FOR_EACH_FUNCTION (function, module) {
        if (LLVMIsDeclaration(function))
            continue;
        if (!cltape_ir_is_kernel(function))
            LLVMSetLinkage(function, LLVMInternalLinkage);
        else if (!LLVMGetFirstUse(function) && !g_strv_contains(launched, cltape_ir_name(function)))
            empty_kernel(function);
    }
    cltape_ir_run_passes(module, "globaldce");
}

/* An import may be one of OpenCL's built-ins, which would not be varied with the others. */
static bool check_imports(LLVMModuleRef module, struct cltape_error *error)
{
    CLTAPE_FOR_EACH_FUNCTION (function, module)
        if (LLVMIsDeclaration(function) && !cltape_is_spirv_builtin(function))
            return CLTAPE_FAIL(
                error, "its SPIR-V leaves the function %.200s to the driver" CLTAPE_USE_SOURCE,
                cltape_ir_name(function));
    return true;
}

static bool uses_any(LLVMModuleRef module, const char *pattern)
{
    CLTAPE_FOR_EACH_FUNCTION (function, module)
        if (LLVMIsDeclaration(function) &&
            g_regex_match_simple(pattern, cltape_ir_name(function), G_REGEX_RAW, 0))
            return true;
    return false;
}

/* A part cannot know what the others do, but they must all agree on a work-item's ids. `helpers`
 * gets their OpenCL C, or NULL if none is called. */
static bool call_helpers(LLVMModuleRef module, const struct cltape_value *request, bool is_part,
                         char **helpers, struct cltape_error *error)
{
    const char *options =
        cltape_value_text(CLTAPE_PART(CLTAPE_PART(request, INSPECT_UNITS)->items, UNIT_OPTIONS));
    struct cltape_module_editor editor = {
        .module = module,
        .builder = LLVMCreateBuilderInContext(LLVMGetModuleContext(module)),
        .helpers = cltape_helpers_create(CLTAPE_PART(request, INSPECT_RELAXED_MATH)->number,
                                         !is_part && !uses_any(module, DEPENDS_ON_LOCAL_IDS)),
        .permutes_ids = is_part || uses_any(module, DEPENDS_ON_ORDER),
        .assumes_finite = cltape_build_options_find(options, "-cl-finite-math-only") ||
                          cltape_build_options_find(options, "-cl-fast-relaxed-math"),
    };
    cltape_operations_vary(&editor);
    *helpers = cltape_helpers_text(editor.helpers);
    cltape_helpers_destroy(editor.helpers);
    LLVMDisposeBuilder(editor.builder);
    return !editor.unknown_call ||
           CLTAPE_FAIL(error,
                       "its SPIR-V uses an image in an unknown way, in %.200s" CLTAPE_USE_SOURCE,
                       editor.unknown_call);
}

/* Returns a copy without named metadata, which LLVM's C API cannot erase. llvm-spirv refuses a
 * module that names two versions of its language. */
static LLVMModuleRef copy_code(LLVMModuleRef module)
{
    g_autoptr(GRegex) named = g_regex_new("^![a-z].*$", G_REGEX_MULTILINE | G_REGEX_RAW, 0, NULL);
    char *whole = LLVMPrintModuleToString(module), *message = NULL;
    g_autofree char *code = g_regex_replace_literal(named, whole, -1, 0, "", 0, NULL);
    LLVMDisposeMessage(whole);
    LLVMModuleRef copy = NULL;
    if (LLVMParseIRInContext(LLVMGetModuleContext(module),
                             LLVMCreateMemoryBufferWithMemoryRangeCopy(code, strlen(code), ""),
                             &copy, &message))
        g_error("LLVM cannot read its own text: %s", message);
    return copy;
}

/* The helpers go through SPIR-V too, so that they name built-ins as the program does. */
static LLVMModuleRef translate_helpers(const struct cltape_tools *tools,
                                       const struct cltape_value *unit, LLVMModuleRef compiled,
                                       struct cltape_error *error)
{
    g_autoptr(GBytes) il = cltape_spirv_write(tools, compiled, unit, error);
    if (!il)
        return NULL;
    struct cltape_value fields[CLTAPE_UNIT_FIELD_COUNT] = {
        [CLTAPE_UNIT_IL] = cltape_bytes(g_bytes_get_data(il, NULL), g_bytes_get_size(il))};
    struct cltape_value own = cltape_list_of(fields, G_N_ELEMENTS(fields));
    g_autoptr(LLVMOpaqueModule) translated =
        cltape_spirv_translate(tools, &own, CLTAPE_SPIRV_NAMES, error);
    return translated ? copy_code(translated) : NULL;
}

static bool link_helpers(const struct cltape_tools *tools, const struct cltape_value *unit,
                         LLVMModuleRef module, const char *text, struct cltape_error *error)
{
    g_autoptr(LLVMOpaqueModule) compiled =
        cltape_tool_compile_helpers(tools, LLVMGetTarget(module), text, error);
    LLVMModuleRef helpers = compiled ? translate_helpers(tools, unit, compiled, error) : NULL;
    if (!helpers)
        return false;
    if (LLVMLinkModules2(module, helpers))
        return CLTAPE_FAIL(error, "its SPIR-V has a name that begins with cltape_");

    /* The parts of a link each have their own helpers. */
    CLTAPE_FOR_EACH_FUNCTION (function, module)
        if (g_str_has_prefix(cltape_ir_name(function), "cltape_") && !LLVMIsDeclaration(function) &&
            !cltape_ir_is_kernel(function))
            LLVMSetLinkage(function, LLVMInternalLinkage);
    cltape_ir_run_passes(module, "globaldce,function(mem2reg)");
    return true;
}

static bool vary(const struct cltape_tools *tools, const struct cltape_value *request,
                 const char *const *kernels, struct cltape_program_facts *facts,
                 struct cltape_error *error)
{
    const struct cltape_value *unit = CLTAPE_PART(request, INSPECT_UNITS)->items;
    bool is_part = CLTAPE_PART(request, INSPECT_KIND)->number == CLTAPE_CODE_COMPILED;
    g_autoptr(LLVMOpaqueModule) module =
        cltape_spirv_translate(tools, unit, CLTAPE_SPIRV_NAMES, error);
    if (!module)
        return false;
    LLVMStripModuleDebugInfo(module);
    if (!is_part)
        drop_unused_code(module, kernels);
    cltape_ir_run_passes(module, "function(mem2reg)"); /* which shows where samplers come from */

    g_autofree char *helpers = NULL;
    if (!(is_part || check_imports(module, error)) || !cltape_signatures_extend(module, error) ||
        !call_helpers(module, request, is_part, &helpers, error))
        return false;
    if (!helpers && !is_part)
        return true;
    if (helpers && !link_helpers(tools, unit, module, helpers, error))
        return false;
    if (LLVMVerifyModule(module, LLVMReturnStatusAction, NULL))
        return CLTAPE_FAIL(error, "its SPIR-V is not valid once it is varied; report that to "
                                  "cltape's developers, with the trace");
    facts->rare_variations = helpers ? cltape_helpers_rare_variations(helpers) : 0;
    facts->varied_module = cltape_spirv_write(tools, module, unit, error);
    return facts->varied_module;
}

void cltape_varied_module_write(const struct cltape_tools *tools,
                                const struct cltape_value *request, const char *const *kernels,
                                struct cltape_program_facts *facts)
{
    struct cltape_error error;
    if (!vary(tools, request, kernels, facts, &error))
        facts->why_not_varied = g_strdup(error.message);
}
