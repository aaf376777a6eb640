/* Finds the facts about a program's kernels in its LLVM IR, which may come from clang at any level
 * of optimisation, or from llvm-spirv. */
#pragma once

#include "model/programs/facts.h"

#include <llvm-c/Core.h>

/* Returns the facts about each kernel of a linked module, without `macros` and the varied source.
 * `has_relaxed_math` says that a build option allows what -cl-unsafe-math-optimizations does. This
 * simplifies the module, so take its hashes first. */
struct cltape_program_facts *cltape_ir_inspect(LLVMModuleRef module, bool has_relaxed_math);

/* Returns a table from each kernel's interned name to a hash (a char *) of its code, with all the
 * functions and variables that it uses. The rest of the module does not change it. Unref it. */
GHashTable *cltape_ir_hash_kernels(LLVMModuleRef module);
