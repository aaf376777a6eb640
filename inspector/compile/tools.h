/* The programs that turn a unit into LLVM's bitcode. */
#pragma once

#include "format/base/error.h"

#include <glib.h>
#include <llvm-c/Core.h>

struct cltape_tools {
    const char *clang, *llvm_spirv;
    LLVMContextRef context; /* of all modules */
};

/* Adds a copy of each word, up to a NULL, to an array of texts. */
G_GNUC_NULL_TERMINATED void cltape_words_add(GPtrArray *words, ...);

/* Runs a command in a folder, which may be NULL. It returns what the command printed, or NULL with
 * its first error. Free it. */
char *cltape_tool_run(const GPtrArray *command, const char *folder, struct cltape_error *error);

/* Compiles OpenCL C of cltape's own, without optimisation, to be linked into a program. */
LLVMModuleRef cltape_tool_compile_helpers(const struct cltape_tools *tools, const char *target,
                                          const char *helpers, struct cltape_error *error);

/* Reads a file of bitcode. */
LLVMModuleRef cltape_module_read(const struct cltape_tools *tools, const char *path,
                                 struct cltape_error *error);

/* Writes a scratch file, and fails with a clause for the user. */
bool cltape_scratch_write(const char *path, const void *bytes, size_t size,
                          struct cltape_error *error);

/* Fails because of errno, with the advice for a scratch folder. */
bool cltape_scratch_fail(const char *path, struct cltape_error *error);

typedef struct LLVMOpaqueModule LLVMOpaqueModule;
G_DEFINE_AUTOPTR_CLEANUP_FUNC(LLVMOpaqueModule, LLVMDisposeModule)
