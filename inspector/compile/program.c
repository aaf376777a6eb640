#include "inspector/compile/program.h"

#include "inspector/compile/spirv.h"

#include <llvm-c/Linker.h>

struct cltape_linked_program *cltape_linked_program_create(const struct cltape_tools *tools,
                                                           const struct cltape_value *request,
                                                           struct cltape_error *error)
{
    g_autoptr(cltape_linked_program) program = g_new(struct cltape_linked_program, 1);
    *program = (struct cltape_linked_program){
        tools, CLTAPE_PART(request, INSPECT_UNITS),
        g_ptr_array_new_with_free_func((GDestroyNotify)cltape_source_destroy)};
    for (size_t i = 0; i < cltape_value_length(program->units); i++) {
        const struct cltape_value *unit = &program->units->items[i];
        g_autofree char *folder = g_strdup_printf("%zu", i);
        struct cltape_source *source = NULL;
        if (CLTAPE_PART(unit, UNIT_SOURCE)->type &&
            !(source = cltape_source_create(tools, unit, CLTAPE_PART(request, INSPECT_DEVICE),
                                            folder, error)))
            return NULL;
        g_ptr_array_add(program->sources, source);
    }
    return g_steal_pointer(&program);
}

void cltape_linked_program_destroy(struct cltape_linked_program *program)
{
    g_ptr_array_unref(program->sources);
    g_free(program);
}

/* Several units may define one `inline` function, which clang has been told to keep. */
static void weaken_inline_functions(LLVMModuleRef module)
{
    static const char hint[] = "inlinehint";
    unsigned kind = LLVMGetEnumAttributeKindForName(hint, strlen(hint));
    for (LLVMValueRef function = LLVMGetFirstFunction(module); function;
         function = LLVMGetNextFunction(function))
        if (!LLVMIsDeclaration(function) && LLVMGetLinkage(function) == LLVMExternalLinkage &&
            LLVMGetEnumAttributeAtIndex(function, (unsigned)LLVMAttributeFunctionIndex, kind))
            LLVMSetLinkage(function, LLVMWeakODRLinkage);
}

LLVMModuleRef cltape_linked_program_compile(const struct cltape_linked_program *program,
                                            const char *prelude, struct cltape_error *error)
{
    g_autoptr(LLVMOpaqueModule) linked = NULL;
    cltape_error_set(error, "it has no code");
    for (guint i = 0; i < program->sources->len; i++) {
        struct cltape_source *source = program->sources->pdata[i];
        LLVMModuleRef module =
            source ? cltape_source_compile(source, prelude, error)
                   : cltape_spirv_translate(program->tools, &program->units->items[i],
                                            CLTAPE_OPENCL_NAMES, error);
        if (!module)
            return NULL;
        if (program->sources->len > 1)
            weaken_inline_functions(module);
        if (!linked) {
            linked = module;
        } else if (LLVMLinkModules2(linked, module)) {
            cltape_error_set(error, "LLVM cannot link its parts; define each function only once");
            return NULL;
        }
    }
    return g_steal_pointer(&linked);
}
