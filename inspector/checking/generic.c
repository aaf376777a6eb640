/* Oclgrind lacks the generic address space. Once functions are inlined, nearly every generic
 * pointer has one origin. So it keeps the plain address, and each access casts that to the origin's
 * space. An access that stays generic makes Oclgrind refuse the kernel. */
#include "inspector/checking/steps.h"
#include "inspector/ir/inlining.h"

enum {
    MOST_ARGUMENTS = 4 /* of a built-in that takes a generic pointer */
};

static bool is_generic(LLVMValueRef value)
{
    return LLVMGetTypeKind(LLVMTypeOf(value)) == LLVMPointerTypeKind &&
           LLVMGetPointerAddressSpace(LLVMTypeOf(value)) == CLTAPE_IR_GENERIC;
}

static bool is_space_cast(LLVMValueRef value)
{
    return LLVMIsAAddrSpaceCastInst(value) ||
           (LLVMIsAConstantExpr(value) && LLVMGetConstOpcode(value) == LLVMAddrSpaceCast);
}

/* Returns the space that a value points to, which is the generic one unless it is sure. */
static unsigned find_space(LLVMValueRef pointer)
{
    g_autoptr(GHashTable) seen = g_hash_table_new(NULL, NULL);
    g_autoptr(GPtrArray) open = g_ptr_array_new();
    unsigned space = CLTAPE_IR_GENERIC;
    for (g_ptr_array_add(open, pointer); open->len;) {
        LLVMValueRef value = g_ptr_array_steal_index(open, open->len - 1);
        if (LLVMGetTypeKind(LLVMTypeOf(value)) != LLVMPointerTypeKind || LLVMIsNull(value) ||
            !g_hash_table_add(seen, value))
            continue;
        if (!is_generic(value)) {
            unsigned own = LLVMGetPointerAddressSpace(LLVMTypeOf(value));
            if (space != CLTAPE_IR_GENERIC && space != own)
                return CLTAPE_IR_GENERIC;
            space = own;
        } else if (is_space_cast(value) || LLVMIsAConstantExpr(value) ||
                   LLVMIsAGetElementPtrInst(value) || LLVMIsABitCastInst(value) ||
                   LLVMIsAPHINode(value) || LLVMIsASelectInst(value)) {
            for (int i = 0; i < LLVMGetNumOperands(value); i++)
                g_ptr_array_add(open, LLVMGetOperand(value, (unsigned)i));
        } else {
            return CLTAPE_IR_GENERIC;
        }
    }
    return space;
}

static LLVMValueRef recast(const struct cltape_checked_module *checked, LLVMValueRef pointer,
                           LLVMTypeRef type)
{
    LLVMTypeRef address = LLVMInt64TypeInContext(LLVMGetTypeContext(type));
    if (is_space_cast(pointer))
        pointer = LLVMGetOperand(pointer, 0);
    return LLVMBuildIntToPtr(checked->builder,
                             LLVMBuildPtrToInt(checked->builder, pointer, address, ""), type, "");
}

static void resolve_access(const struct cltape_checked_module *checked, LLVMValueRef access)
{
    unsigned index = LLVMIsAStoreInst(access) != NULL;
    LLVMValueRef pointer = LLVMGetOperand(access, index);
    LLVMTypeRef pointee = LLVMTypeOf(index ? LLVMGetOperand(access, 0) : access);
    if (is_generic(pointer))
        LLVMSetOperand(access, index,
                       recast(checked, pointer, LLVMPointerType(pointee, find_space(pointer))));
}

/* Oclgrind goes by a built-in's plain name, so a suffix can tell the new forms apart. */
static void resolve_builtin(const struct cltape_checked_module *checked, LLVMValueRef call)
{
    LLVMTypeRef byte = LLVMInt8TypeInContext(LLVMGetModuleContext(checked->module));
    g_autoptr(GString) name = g_string_new(cltape_ir_name(cltape_ir_callee(call)));
    LLVMValueRef arguments[MOST_ARGUMENTS + 1] = {NULL};
    bool copies = g_str_has_prefix(name->str, "llvm.memcpy"), has_generic = false;
    if ((!copies && !g_str_has_prefix(name->str, "_Z")) ||
        LLVMGetNumArgOperands(call) > MOST_ARGUMENTS)
        return;
    for (unsigned i = 0; i < LLVMGetNumArgOperands(call); i++) {
        if (!is_generic(arguments[i] = LLVMGetOperand(call, i)))
            continue;
        unsigned space = find_space(arguments[i]);
        arguments[i] = recast(checked, arguments[i], LLVMPointerType(byte, space));
        g_string_append_printf(name, "AS%u", space);
        has_generic = true;
    }
    if (!has_generic)
        return;
    LLVMBuilderRef builder = checked->builder;
    cltape_ir_replace(
        call, copies ? LLVMBuildMemCpy(builder, arguments[0], 1, arguments[1], 1, arguments[2])
                     : cltape_ir_call(builder, name->str, LLVMTypeOf(call), arguments));
}

void cltape_generic_pointers_resolve(const struct cltape_checked_module *checked)
{
    g_autoptr(GPtrArray) accesses = cltape_ir_module_instructions(checked->module);
    for (guint i = 0; i < accesses->len; i++) {
        LLVMValueRef access = accesses->pdata[i], callee = cltape_ir_callee(access);
        LLVMPositionBuilderBefore(checked->builder, access);
        if (LLVMIsALoadInst(access) || LLVMIsAStoreInst(access))
            resolve_access(checked, access);
        else if (callee && LLVMIsDeclaration(callee))
            resolve_builtin(checked, access);
    }
    g_autoptr(GPtrArray) users = cltape_ir_module_instructions(checked->module);
    for (guint i = 0; i < users->len; i++) {
        LLVMValueRef user = users->pdata[i];
        for (unsigned at = 0; at < (unsigned)LLVMGetNumOperands(user); at++) {
            LLVMValueRef cast = LLVMGetOperand(user, at);
            while (LLVMIsAConstantExpr(cast) && !is_space_cast(cast))
                cast = LLVMGetOperand(cast, 0);
            if (!is_space_cast(cast))
                continue;
            LLVMPositionBuilderBefore(checked->builder, LLVMIsAInstruction(cast) ? cast : user);
            LLVMReplaceAllUsesWith(cast, recast(checked, cast, LLVMTypeOf(cast)));
        }
    }
    cltape_ir_run_passes(checked->module, "function(dce)");
}
