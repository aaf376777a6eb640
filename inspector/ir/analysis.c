#include "inspector/ir/analysis.h"

void cltape_ir_list_instructions(struct cltape_ir_analysis *analysis)
{
    g_autoptr(GHashTable) listed = g_hash_table_new(NULL, NULL);
    g_hash_table_add(listed, analysis->kernel);
    g_ptr_array_add(analysis->functions, analysis->kernel);
    for (guint i = 0; i < analysis->functions->len; i++) {
        for (LLVMValueRef instruction = cltape_ir_first(analysis->functions->pdata[i]); instruction;
             instruction = cltape_ir_next(instruction)) {
            LLVMValueRef callee = cltape_ir_defined_callee(instruction);
            if (callee && g_hash_table_add(listed, callee))
                g_ptr_array_add(analysis->functions, callee);
            g_ptr_array_add(analysis->instructions, instruction);
        }
    }
}

const struct cltape_ir_builtin *cltape_ir_builtin_of(const struct cltape_ir_analysis *analysis,
                                                     LLVMValueRef instruction)
{
    if (!LLVMIsACallInst(instruction) || cltape_ir_defined_callee(instruction))
        return NULL;
    LLVMValueRef callee = cltape_ir_callee(instruction);
    const struct cltape_ir_builtin *builtin = g_hash_table_lookup(analysis->builtins, callee);
    if (!builtin) {
        builtin = cltape_ir_find_builtin(instruction);
        g_hash_table_insert(analysis->builtins, callee, (void *)builtin);
    }
    return builtin;
}

LLVMValueRef cltape_ir_kernel_metadata(const struct cltape_ir_analysis *analysis, const char *name)
{
    LLVMContextRef context = LLVMGetTypeContext(LLVMTypeOf(analysis->kernel));
    unsigned kind = LLVMGetMDKindIDInContext(context, name, (unsigned)strlen(name));
    LLVMValueRef node = NULL;
    size_t count;
    LLVMValueMetadataEntry *entries = LLVMGlobalCopyAllMetadata(analysis->kernel, &count);
    for (unsigned i = 0; i < count; i++)
        if (LLVMValueMetadataEntriesGetKind(entries, i) == kind)
            node = LLVMMetadataAsValue(context, LLVMValueMetadataEntriesGetMetadata(entries, i));
    LLVMDisposeValueMetadataEntries(entries);
    return node;
}

const char *cltape_ir_parameter_type(const struct cltape_ir_analysis *analysis, unsigned index)
{
    LLVMValueRef types = cltape_ir_kernel_metadata(analysis, "kernel_arg_base_type");
    LLVMValueRef type =
        types && index < LLVMGetMDNodeNumOperands(types) ? LLVMGetOperand(types, index) : NULL;
    unsigned length;
    const char *text = type ? LLVMGetMDString(type, &length) : NULL;
    g_autofree char *terminated = text ? g_strndup(text, length) : NULL;
    return g_intern_string(terminated ? terminated : "");
}

unsigned cltape_ir_traits_of(const struct cltape_ir_analysis *analysis, LLVMTypeRef type)
{
    int64_t size = cltape_ir_size(analysis->layout, type);
    unsigned width = size == 2 || size == 4 || size == 8 ? (unsigned)size : 1;
    return width | (cltape_ir_is_real(type) ? CLTAPE_IR_REAL : CLTAPE_IR_INTEGER);
}

bool cltape_ir_is_memory_parameter(const struct cltape_ir_analysis *analysis, unsigned index)
{
    LLVMTypeRef type = LLVMTypeOf(LLVMGetParam(analysis->kernel, index));
    if (strcmp(cltape_ir_parameter_type(analysis, index), "sampler_t") == 0)
        return false;
    /* Images and pipes are pointers, or else have types of the target's own. */
    if (LLVMGetTypeKind(type) != LLVMPointerTypeKind)
        return !cltape_ir_is_number(type) && LLVMGetTypeKind(type) != LLVMStructTypeKind;
    unsigned space = LLVMGetPointerAddressSpace(type);
    return space != CLTAPE_IR_PRIVATE && space != CLTAPE_IR_LOCAL;
}
