/* Turns a unit of SPIR-V into a module. */
#pragma once

#include "inspector/compile/tools.h"
#include "model/programs/inspector_request.h"

/* The module has the values that the unit gives its specialisation constants. */
LLVMModuleRef cltape_spirv_translate(const struct cltape_tools *tools,
                                     const struct cltape_value *unit, struct cltape_error *error);
