#include "inspector/spirv/editor.h"

enum {
    MOST_ARGUMENTS = 4
};

/* Returns the name of a real type in OpenCL C. Free it. */
static char *name_type(LLVMTypeRef type)
{
    LLVMTypeKind kind = LLVMGetTypeKind(cltape_ir_lane_type(type));
    const char *lane = kind == LLVMHalfTypeKind    ? "half"
                       : kind == LLVMFloatTypeKind ? "float"
                                                   : "double";
    return cltape_ir_is_vector(type) ? g_strdup_printf("%s%u", lane, cltape_ir_lanes(type))
                                     : g_strdup(lane);
}

LLVMValueRef cltape_editor_call_helper(struct cltape_module_editor *editor, const char *helper,
                                       LLVMTypeRef result, const LLVMValueRef *arguments)
{
    LLVMValueRef all[MOST_ARGUMENTS + 1] = {0};
    unsigned count = 0;
    for (; arguments[count]; count++)
        all[count] = arguments[count];
    all[count] = LLVMBuildXor(editor->builder, editor->variation,
                              cltape_editor_uint(editor, cltape_site_number(++editor->sites)), "");
    g_autofree char *type = name_type(LLVMTypeOf(arguments[0]));
    return cltape_ir_call(editor->builder, cltape_helpers_use(editor->helpers, helper, type, NULL),
                          result, all);
}

void cltape_editor_vary_operand(struct cltape_module_editor *editor, LLVMValueRef instruction,
                                unsigned index, const char *helper, LLVMValueRef second,
                                LLVMValueRef third)
{
    LLVMValueRef operand = LLVMGetOperand(instruction, index);
    LLVMSetOperand(instruction, index,
                   cltape_editor_call_helper(editor, helper, LLVMTypeOf(operand),
                                             (LLVMValueRef[]){operand, second, third, NULL}));
}

/* The helper gets the result last, so that it is not among the users that turn to the helper. */
void cltape_editor_vary_result(struct cltape_module_editor *editor, LLVMValueRef instruction,
                               const char *helper, LLVMValueRef second, LLVMValueRef third)
{
    LLVMTypeRef type = LLVMTypeOf(instruction);
    LLVMPositionBuilderBefore(editor->builder, LLVMGetNextInstruction(instruction));
    LLVMValueRef varied = cltape_editor_call_helper(
        editor, helper, type, (LLVMValueRef[]){LLVMGetUndef(type), second, third, NULL});
    LLVMReplaceAllUsesWith(instruction, varied);
    LLVMSetOperand(varied, 0, instruction);
}
