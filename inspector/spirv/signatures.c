#include "inspector/spirv/signatures.h"

bool cltape_is_spirv_builtin(LLVMValueRef function)
{
    return LLVMIsDeclaration(function) &&
           g_regex_match_simple("^((_Z\\d+)?__spirv_|llvm\\.|__translate_sampler_initializer$|"
                                "printf$|_Z6printf)",
                                cltape_ir_name(function), G_REGEX_RAW, 0);
}

/* The values are both functions or both calls. The indices are those of the function itself, which
 * is -1, of its result, and of each parameter. */
static void copy_attributes(LLVMValueRef from, LLVMValueRef to, unsigned parameter_count)
{
    bool is_call = LLVMIsACallInst(from);
    for (LLVMAttributeIndex index = (LLVMAttributeIndex)LLVMAttributeFunctionIndex;
         index != parameter_count + 1; index++) {
        unsigned count =
            (is_call ? LLVMGetCallSiteAttributeCount : LLVMGetAttributeCountAtIndex)(from, index);
        g_autofree LLVMAttributeRef *attributes = g_new(LLVMAttributeRef, count + 1);
        (is_call ? LLVMGetCallSiteAttributes : LLVMGetAttributesAtIndex)(from, index, attributes);
        for (unsigned i = 0; i < count; i++)
            (is_call ? LLVMAddCallSiteAttribute : LLVMAddAttributeAtIndex)(to, index,
                                                                           attributes[i]);
    }
}

/* The rest of a function's metadata are hints, and lists that would lack the new parameter. */
static void copy_required_sizes(LLVMValueRef from, LLVMValueRef to)
{
    static const char *const names[] = {"reqd_work_group_size", "intel_reqd_sub_group_size"};
    LLVMContextRef context = LLVMGetTypeContext(LLVMTypeOf(from));
    size_t count;
    LLVMValueMetadataEntry *entries = LLVMGlobalCopyAllMetadata(from, &count);
    for (size_t i = 0; i < G_N_ELEMENTS(names); i++) {
        unsigned kind = LLVMGetMDKindIDInContext(context, names[i], (unsigned)strlen(names[i]));
        for (unsigned entry = 0; entry < count; entry++)
            if (LLVMValueMetadataEntriesGetKind(entries, entry) == kind)
                LLVMGlobalSetMetadata(to, kind,
                                      LLVMValueMetadataEntriesGetMetadata(entries, entry));
    }
    LLVMDisposeValueMetadataEntries(entries);
}

/* Returns a function with one more parameter, which has taken the old one's name and body. */
static LLVMValueRef take_over(LLVMValueRef old)
{
    LLVMTypeRef type = LLVMGlobalGetValueType(old);
    unsigned count = LLVMCountParams(old);
    g_autofree LLVMTypeRef *parameters = g_new(LLVMTypeRef, count + 1);
    LLVMGetParamTypes(type, parameters);
    parameters[count] = LLVMInt32TypeInContext(LLVMGetTypeContext(type));
    g_autofree char *name = g_strdup(cltape_ir_name(old));
    LLVMSetValueName2(old, "", 0);
    LLVMValueRef function =
        LLVMAddFunction(LLVMGetGlobalParent(old), name,
                        LLVMFunctionType(LLVMGetReturnType(type), parameters, count + 1, false));
    LLVMSetFunctionCallConv(function, LLVMGetFunctionCallConv(old));
    LLVMSetLinkage(function, LLVMGetLinkage(old));
    copy_attributes(old, function, count);
    copy_required_sizes(old, function);
    for (LLVMBasicBlockRef block; (block = LLVMGetFirstBasicBlock(old));) {
        LLVMRemoveBasicBlockFromParent(block);
        LLVMAppendExistingBasicBlock(function, block);
    }
    for (unsigned i = 0; i < count; i++)
        LLVMReplaceAllUsesWith(LLVMGetParam(old, i), LLVMGetParam(function, i));
    return function;
}

static void redirect_call(LLVMValueRef old, LLVMValueRef callee)
{
    LLVMContextRef context = LLVMGetTypeContext(LLVMTypeOf(callee));
    unsigned count = LLVMGetNumArgOperands(old);
    g_autofree LLVMValueRef *arguments = g_new(LLVMValueRef, count + 1);
    for (unsigned i = 0; i < count; i++)
        arguments[i] = LLVMGetOperand(old, i);
    arguments[count] = LLVMConstNull(LLVMInt32TypeInContext(context));
    LLVMBuilderRef builder = LLVMCreateBuilderInContext(context);
    LLVMPositionBuilderBefore(builder, old);
    LLVMValueRef call =
        LLVMBuildCall2(builder, LLVMGlobalGetValueType(callee), callee, arguments, count + 1, "");
    LLVMDisposeBuilder(builder);
    LLVMSetInstructionCallConv(call, LLVMGetInstructionCallConv(old));
    copy_attributes(old, call, count);
    LLVMReplaceAllUsesWith(old, call);
    LLVMInstructionEraseFromParent(old);
}

static bool extend(LLVMValueRef old, struct cltape_error *error)
{
    LLVMValueRef function = take_over(old);
    for (LLVMUseRef use; (use = LLVMGetFirstUse(old));) {
        if (cltape_ir_callee(LLVMGetUser(use)) != old)
            return CLTAPE_FAIL(error,
                               "its SPIR-V enqueues %.200s, or takes its address" CLTAPE_USE_SOURCE,
                               cltape_ir_name(function));
        redirect_call(LLVMGetUser(use), function);
    }
    /* Metadata, such as execution modes, may still name it. */
    LLVMReplaceAllUsesWith(old, LLVMConstBitCast(function, LLVMTypeOf(old)));
    LLVMDeleteFunction(old);
    return true;
}

bool cltape_signatures_extend(LLVMModuleRef module, struct cltape_error *error)
{
    g_autoptr(GPtrArray) functions = g_ptr_array_new();
    CLTAPE_FOR_EACH_FUNCTION (function, module)
        if (!cltape_is_spirv_builtin(function))
            g_ptr_array_add(functions, function);
    for (guint i = 0; i < functions->len; i++)
        if (!extend(functions->pdata[i], error))
            return false;
    return true;
}
