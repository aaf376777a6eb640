#include "inspector/ir/editing.h"

enum {
    MOST_ARGUMENTS = 8
};

LLVMValueRef cltape_ir_call(LLVMBuilderRef builder, const char *name, LLVMTypeRef result,
                            const LLVMValueRef *arguments)
{
    LLVMTypeRef parameters[MOST_ARGUMENTS];
    unsigned count = 0;
    for (; arguments[count]; count++)
        parameters[count] = LLVMTypeOf(arguments[count]);
    LLVMTypeRef type = LLVMFunctionType(result, parameters, count, false);
    LLVMModuleRef module =
        LLVMGetGlobalParent(LLVMGetBasicBlockParent(LLVMGetInsertBlock(builder)));
    LLVMValueRef function = LLVMGetNamedFunction(module, name);
    if (!function) {
        function = LLVMAddFunction(module, name, type);
        LLVMSetFunctionCallConv(function, LLVMSPIRFUNCCallConv);
    }
    LLVMValueRef call =
        LLVMBuildCall2(builder, type, function, (LLVMValueRef *)arguments, count, "");
    LLVMSetInstructionCallConv(call, LLVMSPIRFUNCCallConv);
    return call;
}

void cltape_ir_replace(LLVMValueRef instruction, LLVMValueRef value)
{
    LLVMReplaceAllUsesWith(instruction, value);
    LLVMInstructionEraseFromParent(instruction);
}

GPtrArray *cltape_ir_module_instructions(LLVMModuleRef module)
{
    GPtrArray *instructions = g_ptr_array_new();
    CLTAPE_FOR_EACH_FUNCTION (function, module)
        for (LLVMValueRef each = LLVMIsDeclaration(function) ? NULL : cltape_ir_first(function);
             each; each = cltape_ir_next(each))
            g_ptr_array_add(instructions, each);
    return instructions;
}
