/* Brings a module into the form that the analysis sees furthest in. */
#pragma once

#include "inspector/ir/values.h"

/* Drops what no kernel uses, inlines all but recursive functions and large ones with many callers,
 * and turns variables into values. An optimiser would go on to fold arithmetic and to move floats
 * as integers, and so hide what a driver may do otherwise. */
void cltape_ir_inline(LLVMModuleRef module);

/* Does the same with other passes over each function, before the inlining and after it. */
void cltape_ir_inline_with(LLVMModuleRef module, const char *passes);

/* Marks a function for the pass always-inline. */
void cltape_ir_always_inline(LLVMValueRef function);

/* `passes` is a pipeline as opt's -passes takes it. */
void cltape_ir_run_passes(LLVMModuleRef module, const char *passes);

/* Returns the name of a function that this one leads to, and that comes to call itself; or NULL. */
const char *cltape_ir_find_recursive(LLVMValueRef function);
