/* Turns each operation that leaves a device some freedom into the call of a helper. */
#pragma once

#include "inspector/spirv/editor.h"

/* It also passes the variation on to the module's own functions. */
void cltape_operations_vary(struct cltape_module_editor *editor);
