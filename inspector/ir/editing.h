/* What the passes that change a module share. */
#pragma once

#include "inspector/ir/values.h"

/* Calls a function, and declares it if it is new. `arguments` ends with NULL. */
LLVMValueRef cltape_ir_call(LLVMBuilderRef builder, const char *name, LLVMTypeRef result,
                            const LLVMValueRef *arguments);

/* Gives an instruction's uses to another value, and erases it. */
void cltape_ir_replace(LLVMValueRef instruction, LLVMValueRef value);

/* Returns the instructions that a module has now, in their order. Unref the array. */
GPtrArray *cltape_ir_module_instructions(LLVMModuleRef module);
