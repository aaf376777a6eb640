#include "inspector/ir/inlining.h"

#include <llvm-c/Transforms/PassBuilder.h>

enum {
    GREATEST_GROWTH = 20000, /* instructions that the copies of one function may add */
    GREATEST_DEPTH = 100,    /* of calls */
    NOT_INLINED = 1          /* a function's size to its callers */
};

void cltape_ir_run_passes(LLVMModuleRef module, const char *passes)
{
    LLVMPassBuilderOptionsRef options = LLVMCreatePassBuilderOptions();
    LLVMErrorRef error = LLVMRunPasses(module, passes, NULL, options);
    if (error)
        g_error("LLVM lacks a pass: %s", LLVMGetErrorMessage(error));
    LLVMDisposePassBuilderOptions(options);
}

static unsigned attribute_kind(const char *name)
{
    return LLVMGetEnumAttributeKindForName(name, strlen(name));
}

void cltape_ir_always_inline(LLVMValueRef function)
{
    LLVMContextRef context = LLVMGetTypeContext(LLVMTypeOf(function));
    LLVMAddAttributeAtIndex(function, (LLVMAttributeIndex)LLVMAttributeFunctionIndex,
                            LLVMCreateEnumAttribute(context, attribute_kind("alwaysinline"), 0));
}

/* Takes away what the program says about optimising a function. */
static void reset_function(LLVMValueRef function)
{
    static const char *const names[] = {"optnone", "noinline", "alwaysinline"};
    const LLVMAttributeIndex index = (LLVMAttributeIndex)LLVMAttributeFunctionIndex;
    for (size_t i = 0; i < G_N_ELEMENTS(names); i++) {
        LLVMRemoveEnumAttributeAtIndex(function, index, attribute_kind(names[i]));
        for (LLVMUseRef use = LLVMGetFirstUse(function); use; use = LLVMGetNextUse(use))
            if (LLVMIsACallInst(LLVMGetUser(use)))
                LLVMRemoveCallSiteEnumAttribute(LLVMGetUser(use), index, attribute_kind(names[i]));
    }
    LLVMSetLinkage(function,
                   cltape_ir_is_kernel(function) ? LLVMExternalLinkage : LLVMInternalLinkage);
}

static size_t count_uses(LLVMValueRef value)
{
    size_t count = 0;
    for (LLVMUseRef use = LLVMGetFirstUse(value); use; use = LLVMGetNextUse(use))
        count++;
    return count;
}

/* Decides about a function and those that it calls, and returns how many instructions a call of it
 * becomes. That is 0 while it is being decided, which shows recursion. */
static size_t choose(GHashTable *sizes, LLVMValueRef function, unsigned depth)
{
    void *known = NULL;
    if (g_hash_table_lookup_extended(sizes, function, NULL, &known) || depth > GREATEST_DEPTH)
        return GPOINTER_TO_SIZE(known);
    g_hash_table_insert(sizes, function, NULL);

    size_t size = 0;
    bool may_recur = false;
    for (LLVMValueRef instruction = cltape_ir_first(function); instruction;
         instruction = cltape_ir_next(instruction)) {
        LLVMValueRef callee = cltape_ir_defined_callee(instruction);
        size_t added = callee ? choose(sizes, callee, depth + 1) : 1;
        may_recur |= !added;
        size += added;
    }
    size_t copies = count_uses(function) + cltape_ir_is_kernel(function);
    if (may_recur || size * (MAX(copies, 1) - 1) > GREATEST_GROWTH)
        size = NOT_INLINED;
    else
        cltape_ir_always_inline(function);
    g_hash_table_insert(sizes, function, GSIZE_TO_POINTER(size));
    return size;
}

void cltape_ir_inline_with(LLVMModuleRef module, const char *passes)
{
    g_autofree char *before = g_strdup_printf("globaldce,function(%s)", passes);
    g_autofree char *after = g_strdup_printf("always-inline,function(%s)", passes);
    CLTAPE_FOR_EACH_FUNCTION (function, module)
        if (!LLVMIsDeclaration(function))
            reset_function(function);
    cltape_ir_run_passes(module, before);

    g_autoptr(GHashTable) sizes = g_hash_table_new(NULL, NULL);
    CLTAPE_FOR_EACH_FUNCTION (function, module)
        if (cltape_ir_is_kernel(function))
            choose(sizes, function, 0);
    cltape_ir_run_passes(module, after);
}

void cltape_ir_inline(LLVMModuleRef module)
{
    cltape_ir_inline_with(module, "sroa,simplifycfg");
}

/* `is_open` tells of each function that has been entered whether it is still being searched. */
static LLVMValueRef find_recursive(LLVMValueRef function, GHashTable *is_open)
{
    if (g_hash_table_contains(is_open, function))
        return g_hash_table_lookup(is_open, function);
    g_hash_table_insert(is_open, function, function);
    LLVMValueRef found = NULL;
    for (LLVMValueRef at = cltape_ir_first(function); at && !found; at = cltape_ir_next(at))
        found = cltape_ir_defined_callee(at) ? find_recursive(cltape_ir_callee(at), is_open) : NULL;
    g_hash_table_insert(is_open, function, NULL);
    return found;
}

const char *cltape_ir_find_recursive(LLVMValueRef function)
{
    g_autoptr(GHashTable) is_open = g_hash_table_new(NULL, NULL);
    LLVMValueRef found = find_recursive(function, is_open);
    return found ? cltape_ir_name(found) : NULL;
}
