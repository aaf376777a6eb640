#include "inspector/compile/tools.h"

#include "model/programs/build_log.h"

#include <errno.h>
#include <llvm-c/BitReader.h>
#include <llvm/Config/llvm-config.h>
#include <string.h>
#include <unistd.h>

void cltape_words_add(GPtrArray *words, ...)
{
    va_list arguments;
    va_start(arguments, words);
    for (const char *word; (word = va_arg(arguments, const char *));)
        g_ptr_array_add(words, g_strdup(word));
    va_end(arguments);
}

char *cltape_tool_run(const GPtrArray *command, const char *folder, struct cltape_error *error)
{
    g_autofree char **argv = g_new0(char *, command->len + 1);
    memcpy(argv, command->pdata, command->len * sizeof *argv);
    g_autofree char *printed = NULL, *log = NULL;
    g_autoptr(GError) failure = NULL;
    int status;
    if (g_spawn_sync(folder, argv, NULL, G_SPAWN_LEAVE_DESCRIPTORS_OPEN, NULL, NULL, &printed, &log,
                     &status, &failure) &&
        g_spawn_check_wait_status(status, &failure))
        return g_steal_pointer(&printed);
    g_autoptr(GPtrArray) errors = cltape_build_log_errors(log ? log : "");
    g_autofree char *first = errors->len ? cltape_build_error_describe(errors->pdata[0]) : NULL;
    cltape_error_set(error, "%s", first ? first : failure->message);
    return NULL;
}

LLVMModuleRef cltape_module_read(const struct cltape_tools *tools, const char *path,
                                 struct cltape_error *error)
{
    LLVMMemoryBufferRef bitcode = NULL;
    LLVMModuleRef module = NULL;
    char *message = NULL;
    if (!LLVMCreateMemoryBufferWithContentsOfFile(path, &bitcode, &message)) {
        LLVMParseBitcodeInContext2(tools->context, bitcode, &module);
        LLVMDisposeMemoryBuffer(bitcode);
    }
    LLVMDisposeMessage(message);
    if (!module)
        cltape_error_set(error, "its output is not bitcode for LLVM %d", LLVM_VERSION_MAJOR);
    return module;
}

bool cltape_scratch_write(const char *path, const void *bytes, size_t size,
                          struct cltape_error *error)
{
    unlink(path); /* GLib would leave the rest of a longer file. */
    return g_file_set_contents_full(path, bytes, (gssize)size, G_FILE_SET_CONTENTS_NONE, 0600,
                                    NULL) ||
           cltape_scratch_fail(path, error);
}

bool cltape_scratch_fail(const char *path, struct cltape_error *error)
{
    return CLTAPE_FAIL(error, "the inspector cannot write %s: %s; set TMPDIR to a folder with room",
                       path, g_strerror(errno));
}

LLVMModuleRef cltape_tool_compile_helpers(const struct cltape_tools *tools, const char *target,
                                          const char *helpers, struct cltape_error *error)
{
    if (!*tools->clang) {
        cltape_error_set(error, "clang is not in PATH; install clang-%d", LLVM_VERSION_MAJOR);
        return NULL;
    }
    if (!cltape_scratch_write("helpers.cl", helpers, strlen(helpers), error))
        return NULL;
    g_autoptr(GPtrArray) command = g_ptr_array_new_with_free_func(g_free);
    cltape_words_add(command, tools->clang, "-cl-std=CL1.2", "-target", target, "-Dstatic=", "-O1",
                     "-Xclang", "-disable-llvm-passes", "-Xclang", "-disable-lifetime-markers",
                     "-ffp-contract=off", "-w", "-emit-llvm", "-c", "helpers.cl", "-o",
                     "helpers.bc", NULL);
    struct cltape_error cause;
    g_autofree char *printed = cltape_tool_run(command, NULL, &cause);
    LLVMModuleRef module = printed ? cltape_module_read(tools, "helpers.bc", &cause) : NULL;
    if (!module)
        cltape_error_set(error, "clang does not compile cltape's own functions (%.300s)",
                         cause.message);
    return module;
}
