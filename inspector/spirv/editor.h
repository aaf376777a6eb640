/* Inserts calls into a module whose functions take the variation. */
#pragma once

#include "inspector/ir/editing.h"
#include "inspector/variation/helpers.h"

struct cltape_module_editor {
    LLVMModuleRef module;
    LLVMBuilderRef builder;
    struct cltape_helpers *helpers;
    bool permutes_ids, assumes_finite;

    LLVMValueRef variation;   /* the parameter of the function that is being changed */
    unsigned sites;           /* how many calls have been given a number */
    const char *unknown_call; /* the name of a built-in that could not be varied, or NULL */
};

/* Returns a constant of the variation's type. */
static inline LLVMValueRef cltape_editor_uint(const struct cltape_module_editor *editor,
                                              uint32_t number)
{
    return LLVMConstInt(LLVMTypeOf(editor->variation), number, false);
}

/* Calls a helper in its form for the first argument's type, which is real. It adds the variation,
 * with a number for this place. `arguments` ends with NULL. */
LLVMValueRef cltape_editor_call_helper(struct cltape_module_editor *editor, const char *helper,
                                       LLVMTypeRef result, const LLVMValueRef *arguments);

/* These pass an operand of an instruction, or its result, through a helper. That also gets `second`
 * and `third`, as far as they are not NULL. The last one moves the builder behind the instruction.
 */
void cltape_editor_vary_operand(struct cltape_module_editor *editor, LLVMValueRef instruction,
                                unsigned index, const char *helper, LLVMValueRef second,
                                LLVMValueRef third);
void cltape_editor_vary_result(struct cltape_module_editor *editor, LLVMValueRef instruction,
                               const char *helper, LLVMValueRef second, LLVMValueRef third);
