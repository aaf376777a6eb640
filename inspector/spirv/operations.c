/* Each vary_ function finds the builder before its instruction. */
#include "inspector/spirv/operations.h"

#include "inspector/ir/builtins.h"
#include "inspector/spirv/images.h"
#include "inspector/spirv/signatures.h"
#include "inspector/variation/accuracy.h"

enum {
    MOST_OPERANDS = 3
};

/* Returns OpenCL C's name for an instruction if that is another, or else the one given. The
 * instructions of OpenCL.std mostly have theirs behind a prefix. */
static const char *opencl_name(const char *instruction)
{
    static const char *const names[][2] = {
        {"Dot", "dot"},
        {"ocl_fclamp", "clamp"},
        {"ocl_fmax_common", "max"},
        {"ocl_fmin_common", "min"},
        {"BuiltInGlobalInvocationId", "get_global_id"},
        {"BuiltInGlobalLinearId", "get_global_linear_id"},
        {"BuiltInLocalInvocationId", "get_local_id"},
        {"BuiltInLocalInvocationIndex", "get_local_linear_id"},
        {"BuiltInWorkgroupId", "get_group_id"},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(names); i++)
        if (g_str_equal(names[i][0], instruction))
            return names[i][1];
    return instruction + (g_str_has_prefix(instruction, "ocl_") ? strlen("ocl_") : 0);
}

/* Calls a helper with the first operands of an instruction, and for its type. */
static LLVMValueRef call_like(struct cltape_module_editor *editor, const char *helper,
                              LLVMValueRef instruction, unsigned count)
{
    LLVMValueRef arguments[MOST_OPERANDS + 1] = {0};
    for (unsigned i = 0; i < MIN(count, MOST_OPERANDS); i++)
        arguments[i] = LLVMGetOperand(instruction, i);
    return cltape_editor_call_helper(editor, helper, LLVMTypeOf(instruction), arguments);
}

/* These values are only compared, so that a subnormal or NaN must show here. */
static void vary_operands(struct cltape_module_editor *editor, LLVMValueRef instruction,
                          const char *helper)
{
    for (unsigned i = 0; i < cltape_ir_operand_count(instruction); i++) {
        LLVMValueRef operand = LLVMGetOperand(instruction, i);
        if (cltape_ir_is_real(LLVMTypeOf(operand)) && !LLVMIsConstant(operand))
            cltape_editor_vary_operand(editor, instruction, i, helper, NULL, NULL);
    }
}

static void vary_id(const struct cltape_module_editor *editor, LLVMValueRef call, const char *name)
{
    const LLVMValueRef arguments[] = {LLVMGetOperand(call, 0), editor->variation, NULL};
    bool has_dimension = LLVMGetNumArgOperands(call);
    cltape_ir_replace(call, cltape_ir_call(editor->builder,
                                           cltape_helpers_use(editor->helpers, name, NULL, NULL),
                                           LLVMTypeOf(call), arguments + !has_dimension));
}

/* No helper is called with a pointer, since OpenCL C 1.2 lacks the generic address space. */
static void vary_function(struct cltape_module_editor *editor, LLVMValueRef call, const char *name)
{
    if (g_str_equal(name, "sincos")) {
        LLVMBuildStore(editor->builder, call_like(editor, "cos", call, 1), LLVMGetOperand(call, 1));
        cltape_ir_replace(call, call_like(editor, "sin", call, 1));
    } else if (g_str_equal(name, "lgamma_r")) {
        LLVMReplaceAllUsesWith(call, call_like(editor, "lgamma", call, 1));
    } else {
        cltape_ir_replace(call, call_like(editor, name, call, LLVMGetNumArgOperands(call)));
    }
}

/* The term follows a scope and a group operation. */
static void vary_collective(struct cltape_module_editor *editor, LLVMValueRef call)
{
    cltape_editor_vary_operand(editor, call, 2, "collective", NULL, NULL);
    cltape_editor_vary_result(editor, call, "collective", NULL, NULL);
}

static bool is_relational(const char *name)
{
    static const char *const names[] = {"IsNan",         "IsInf",   "IsFinite",  "IsNormal",
                                        "LessOrGreater", "Ordered", "Unordered", NULL};
    return g_strv_contains(names, name);
}

static void vary_call(struct cltape_module_editor *editor, LLVMValueRef call, LLVMValueRef callee)
{
    if (!cltape_is_spirv_builtin(callee)) {
        LLVMSetOperand(call, LLVMGetNumArgOperands(call) - 1, cltape_images_pass_on(editor, call));
        return;
    }
    g_autofree char *symbol = cltape_ir_demangle(cltape_ir_name(callee));
    if (!g_str_has_prefix(symbol, "__spirv_"))
        return;
    const char *name = opencl_name(symbol + strlen("__spirv_"));
    if (g_str_has_prefix(name, "Image"))
        cltape_images_vary(editor, call, name);
    else if (g_str_has_prefix(name, "get_") && editor->permutes_ids)
        vary_id(editor, call, name);
    else if (cltape_function_is_inexact(name) &&
             cltape_ir_is_real(LLVMTypeOf(LLVMGetOperand(call, 0))))
        vary_function(editor, call, name);
    else if (g_regex_match_simple("^Group.*F(Add|Mul)", name, G_REGEX_RAW, 0))
        vary_collective(editor, call);
    else if (is_relational(name))
        vary_operands(editor, call, "operand");
    else if (cltape_selection_helper(name, editor->assumes_finite))
        vary_operands(editor, call, cltape_selection_helper(name, editor->assumes_finite));
}

static void vary_instruction(struct cltape_module_editor *editor, LLVMValueRef instruction)
{
    LLVMOpcode opcode = LLVMGetInstructionOpcode(instruction);
    const char *helper = opcode == LLVMFAdd   ? "add"
                         : opcode == LLVMFSub ? "sub"
                         : opcode == LLVMFMul ? "mul"
                         : opcode == LLVMFDiv ? "divide"
                                              : NULL;
    LLVMPositionBuilderBefore(editor->builder, instruction);
    if (helper)
        cltape_ir_replace(instruction, call_like(editor, helper, instruction, 2));
    else if (opcode == LLVMFCmp)
        vary_operands(editor, instruction, "operand");
    else if (cltape_ir_callee(instruction))
        vary_call(editor, instruction, cltape_ir_callee(instruction));
}

void cltape_operations_vary(struct cltape_module_editor *editor)
{
    CLTAPE_FOR_EACH_FUNCTION (function, editor->module) {
        if (LLVMIsDeclaration(function))
            continue;
        editor->variation = LLVMGetLastParam(function);
        for (LLVMValueRef instruction = cltape_ir_first(function), next; instruction;
             instruction = next) {
            next = cltape_ir_next(instruction);
            vary_instruction(editor, instruction);
        }
    }
}
