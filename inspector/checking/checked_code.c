#include "inspector/checking/checked_code.h"

#include "inspector/checking/steps.h"
#include "inspector/ir/inlining.h"

#include <llvm-c/Analysis.h>
#include <llvm-c/BitWriter.h>
#include <llvm-c/Linker.h>

static const char helpers_text[] = {
#include <checking/helpers.inc>
    0};

/* A vector of three is to be loaded as that, and not with a fourth lane. */
static const char *const compiler_words[] = {
    "-gline-tables-only",   "-fdebug-compilation-dir=/", "-fno-discard-value-names", "-Xclang",
    "-fpreserve-vec3-type",
};

/* helpers.cl has a function for each. */
static const char *const replaced_builtins[] = {
    "get_work_dim",    "get_global_offset",
    "get_global_size", "get_enqueued_local_size",
    "get_num_groups",  "get_group_id",
    "get_global_id",   "get_global_linear_id",
    "barrier",         NULL,
};

static struct cltape_value list_compiler_words(struct cltape_arena *arena,
                                               const struct cltape_value *request)
{
    const struct cltape_value *own = CLTAPE_PART(request, INSPECT_DEVICE);
    struct cltape_value words =
        cltape_list(arena, cltape_value_length(own) + G_N_ELEMENTS(compiler_words));
    for (words.count = 0; words.count < cltape_value_length(own); words.count++)
        words.items[words.count] = own->items[words.count];
    for (size_t i = 0; i < G_N_ELEMENTS(compiler_words); i++)
        words.items[words.count++] = cltape_text(compiler_words[i]);
    return words;
}

static LLVMModuleRef compile(const struct cltape_tools *tools, const struct cltape_value *request,
                             const char *prelude, struct cltape_arena *arena,
                             struct cltape_error *error)
{
    struct cltape_value fields[CLTAPE_INSPECT_FIELD_COUNT] = {
        [CLTAPE_INSPECT_UNITS] = *CLTAPE_PART(request, INSPECT_UNITS),
        [CLTAPE_INSPECT_DEVICE] = list_compiler_words(arena, request),
    };
    struct cltape_value changed = cltape_list_of(fields, G_N_ELEMENTS(fields));
    g_autoptr(cltape_linked_program) program = cltape_linked_program_create(tools, &changed, error);
    g_autoptr(LLVMOpaqueModule) module =
        program ? cltape_linked_program_compile(program, prelude, error) : NULL;
    if (!module || LLVMPointerSize(LLVMGetModuleDataLayout(module)) == sizeof(uint64_t))
        return g_steal_pointer(&module);
    cltape_error_set(error, "it is for a device with 32-bit addresses, and Oclgrind's have 64");
    return NULL;
}

static bool is_listed(const struct cltape_value *names, LLVMValueRef kernel)
{
    for (size_t i = 0; i < cltape_value_length(names); i++)
        if (g_str_equal(cltape_value_text(&names->items[i]), cltape_ir_name(kernel)))
            return true;
    return false;
}

static void keep_only(LLVMModuleRef module, const struct cltape_value *launched)
{
    CLTAPE_FOR_EACH_FUNCTION (function, module)
        if (!LLVMIsDeclaration(function) &&
            !(cltape_ir_is_kernel(function) &&
              (is_listed(launched, function) || LLVMGetFirstUse(function))))
            LLVMSetLinkage(function, LLVMInternalLinkage);
    for (LLVMValueRef variable = LLVMGetFirstGlobal(module); variable;
         variable = LLVMGetNextGlobal(variable))
        if (!LLVMIsDeclaration(variable))
            LLVMSetLinkage(variable, LLVMInternalLinkage);
    cltape_ir_run_passes(module, "globaldce,function(dce)");
}

/* Oclgrind lacks some hints for optimisers, and what kernels print could pass for its reports. */
static void drop_calls(LLVMModuleRef module)
{
    g_autoptr(GRegex) dropped = g_regex_new(
        "^(printf$|llvm\\.(assume|dbg|experimental\\.noalias|lifetime))", G_REGEX_RAW, 0, NULL);
    g_autoptr(GPtrArray) instructions = cltape_ir_module_instructions(module);
    for (guint i = 0; i < instructions->len; i++) {
        LLVMValueRef call = instructions->pdata[i], callee = cltape_ir_callee(call);
        if (callee && g_str_has_prefix(cltape_ir_name(callee), "llvm.expect")) {
            cltape_ir_replace(call, LLVMGetOperand(call, 0));
        } else if (callee && g_regex_match(dropped, cltape_ir_name(callee), 0, NULL)) {
            if (LLVMGetFirstUse(call))
                LLVMReplaceAllUsesWith(call, LLVMConstNull(LLVMTypeOf(call)));
            LLVMInstructionEraseFromParent(call);
        }
    }
}

static void replace_builtins(LLVMModuleRef module)
{
    CLTAPE_FOR_EACH_FUNCTION (function, module) {
        g_autofree char *builtin = cltape_ir_demangle(cltape_ir_name(function));
        g_autofree char *helper = g_strconcat("cltape_", builtin, NULL);
        if (LLVMIsDeclaration(function) && g_strv_contains(replaced_builtins, builtin))
            LLVMSetValueName2(function, helper, strlen(helper));
    }
}

/* Returns the notes. */
static struct cltape_value finish_kernels(const struct cltape_checked_module *checked)
{
    g_autoptr(GArray) notes = g_array_new(false, false, sizeof(struct cltape_value));
    CLTAPE_FOR_EACH_FUNCTION (function, checked->module) {
        if (!cltape_ir_is_kernel(function))
            continue;
        g_autoptr(GPtrArray) functions = g_ptr_array_new();
        g_autoptr(GPtrArray) instructions = g_ptr_array_new();
        struct cltape_ir_analysis kernel = {function, .functions = functions,
                                            .instructions = instructions};
        cltape_ir_list_instructions(&kernel);
        struct cltape_value own =
            cltape_notes_write(checked, &kernel, cltape_variables_fill_local(checked, &kernel));
        g_array_append_val(notes, own);
    }
    return cltape_checked_keep(checked, cltape_list_of((void *)notes->data, notes->len));
}

static struct cltape_value write_bitcode(const struct cltape_checked_module *checked)
{
    LLVMMemoryBufferRef bitcode = LLVMWriteBitcodeToMemoryBuffer(checked->module);
    struct cltape_value bytes = cltape_checked_keep(
        checked, cltape_bytes(LLVMGetBufferStart(bitcode), LLVMGetBufferSize(bitcode)));
    LLVMDisposeMemoryBuffer(bitcode);
    return bytes;
}

static bool verify(LLVMModuleRef module, struct cltape_error *error)
{
    char *message = NULL;
    bool is_valid = !LLVMVerifyModule(module, LLVMReturnStatusAction, &message) ||
                    CLTAPE_FAIL(error,
                                "its code is not valid once it has its checks (%.*s); report that "
                                "to cltape's developers, with the trace",
                                (int)MIN(strcspn(message, "\n"), 200), message);
    LLVMDisposeMessage(message);
    return is_valid;
}

/* No pass may simplify control flow, which would load what the source does not. */
static bool transform(const struct cltape_checked_module *checked, LLVMModuleRef helpers,
                      struct cltape_value *fields, struct cltape_error *error)
{
    LLVMModuleRef module = checked->module;
    bool is_watched = checked->kind == CLTAPE_CHECKED_WATCHED_MODULE;
    cltape_lanes_separate(checked);
    if (is_watched)
        cltape_watches_add(checked);
    cltape_variables_fill_private(checked);
    cltape_ir_inline_with(module, "sroa,dce");
    cltape_generic_pointers_resolve(checked);
    /* Only now does it show which lanes are used of a vector that was copied to a variable. */
    if (!is_watched)
        cltape_lanes_separate(checked);
    fields[CLTAPE_CHECKED_KERNELS] = finish_kernels(checked);
    if (checked->kind == CLTAPE_CHECKED_ARITHMETIC_MODULE)
        cltape_arithmetic_test(checked);
    cltape_images_test(checked);
    replace_builtins(module);
    if (LLVMLinkModules2(module, LLVMCloneModule(helpers)))
        return CLTAPE_FAIL(error, "it has a name that begins with cltape_");
    cltape_ir_run_passes(module, "always-inline");
    drop_calls(module);
    if (!verify(module, error))
        return false;
    fields[checked->kind] = write_bitcode(checked);
    return true;
}

static LLVMModuleRef compile_helpers(const struct cltape_tools *tools, LLVMModuleRef module,
                                     struct cltape_error *error)
{
    LLVMModuleRef helpers =
        cltape_tool_compile_helpers(tools, LLVMGetTarget(module), helpers_text, error);
    if (!helpers)
        return NULL;
    cltape_ir_run_passes(helpers, "function(sroa,simplifycfg)");
    CLTAPE_FOR_EACH_FUNCTION (function, helpers)
        if (!LLVMIsDeclaration(function))
            cltape_ir_always_inline(function);
    return helpers;
}

GBytes *cltape_checked_code_make(const struct cltape_tools *tools,
                                 const struct cltape_value *request, const char *prelude,
                                 struct cltape_error *error)
{
    struct cltape_arena arena = {0};
    struct cltape_value fields[CLTAPE_CHECKED_FIELD_COUNT] = {0};
    g_autoptr(LLVMOpaqueModule) module = compile(tools, request, prelude, &arena, error);
    g_autoptr(LLVMOpaqueModule) helpers = module ? compile_helpers(tools, module, error) : NULL;
    bool is_made = helpers;
    if (is_made)
        keep_only(module, CLTAPE_PART(request, INSPECT_KERNELS));
    /* All number their variables alike. The notes that stay are those of the plain module. */
    for (enum cltape_checked_field kind = CLTAPE_CHECKED_KERNELS; is_made && kind-- > 0;) {
        g_autoptr(LLVMOpaqueModule) copy = LLVMCloneModule(module);
        g_autoptr(GArray) variables = g_array_new(false, false, sizeof(struct cltape_value));
        struct cltape_checked_module checked = {copy, LLVMCreateBuilderInContext(tools->context),
                                                kind, &arena, variables};
        is_made = transform(&checked, helpers, fields, error);
        LLVMDisposeBuilder(checked.builder);
    }
    struct cltape_value code = cltape_list_of(fields, G_N_ELEMENTS(fields));
    GBytes *encoded = is_made ? cltape_request_encode(&code) : NULL;
    cltape_arena_release(&arena);
    return encoded;
}
