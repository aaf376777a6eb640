/* Turns a unit of SPIR-V into a module, and back. */
#pragma once

#include "inspector/compile/tools.h"
#include "model/programs/inspector_request.h"

/* How a module names the instructions that LLVM lacks. */
enum cltape_builtin_names {
    CLTAPE_OPENCL_NAMES, /* as clang would */
    CLTAPE_SPIRV_NAMES,  /* such as __spirv_Dot, which lose nothing on the way back */
};

/* The module has the values that the unit gives its specialisation constants. */
LLVMModuleRef cltape_spirv_translate(const struct cltape_tools *tools,
                                     const struct cltape_value *unit,
                                     enum cltape_builtin_names names, struct cltape_error *error);

/* Returns SPIR-V that needs no newer version than the unit's, and no other extensions. */
GBytes *cltape_spirv_write(const struct cltape_tools *tools, LLVMModuleRef module,
                           const struct cltape_value *unit, struct cltape_error *error);
