/* Varies the pixels that a module reads and writes. The builder stands before the call. */
#pragma once

#include "inspector/spirv/editor.h"

/* `instruction` is the name of the one that the call stands for, such as ImageWrite. */
void cltape_images_vary(struct cltape_module_editor *editor, LLVMValueRef call,
                        const char *instruction);

/* Returns the variation for a call of one of the module's own functions, which has the modes of the
 * callee's samplers. */
LLVMValueRef cltape_images_pass_on(const struct cltape_module_editor *editor, LLVMValueRef call);
