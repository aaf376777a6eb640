/* Gives a module's functions the variation as their last parameter. */
#pragma once

#include "format/base/error.h"
#include "inspector/ir/values.h"

/* This is the next step for a module that cannot be varied. */
#define CLTAPE_USE_SOURCE "; record the program with OpenCL C source"

/* Tells whether a function stands for an instruction of SPIR-V. All others take the variation. */
bool cltape_is_spirv_builtin(LLVMValueRef function);

/* Calls pass 0 for now. It fails if a function is used in any other way. */
bool cltape_signatures_extend(LLVMModuleRef module, struct cltape_error *error);
