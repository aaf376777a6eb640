/* Finds what lets an optimiser take two accesses to be apart: restrict, and different types. */
#include "inspector/checking/steps.h"

/* An access reaches at most so far back to its variable, since a loop may have no other way in. */
enum {
    MOST_STEPS = 64
};

struct typed_accesses {
    LLVMTypeRef type; /* of the first */
    bool has_other_type, has_store;
};

/* Returns the variable or parameter, or NULL for a member of a structure, which has its own type.
 */
static LLVMValueRef find_base(LLVMValueRef pointer)
{
    for (unsigned steps = 0; steps < MOST_STEPS; steps++) {
        LLVMOpcode opcode = cltape_ir_opcode(pointer);
        LLVMTypeRef type =
            opcode == LLVMGetElementPtr ? LLVMGetGEPSourceElementType(pointer) : NULL;
        while (type && LLVMGetTypeKind(type) == LLVMArrayTypeKind)
            type = LLVMGetElementType(type);
        if (type && LLVMGetTypeKind(type) == LLVMStructTypeKind)
            return NULL;
        if (!type && opcode != LLVMBitCast && opcode != LLVMAddrSpaceCast && opcode != LLVMPHI)
            break;
        pointer = LLVMGetOperand(pointer, 0);
    }
    return pointer;
}

/* Compilers let a character or a vector stand for anything. */
static bool is_strict(LLVMTypeRef type)
{
    return cltape_ir_is_number(type) && !cltape_ir_is_vector(type) &&
           (cltape_ir_is_real(type) || LLVMGetIntTypeWidth(type) > 8);
}

/* Returns whether the accesses may now be taken to be apart. */
static bool add_access(struct typed_accesses *accesses, LLVMTypeRef type, bool is_store)
{
    accesses->type = accesses->type ? accesses->type : type;
    accesses->has_other_type |= type != accesses->type;
    accesses->has_store |= is_store;
    return accesses->has_other_type && accesses->has_store;
}

static bool has_restrict(const struct cltape_ir_analysis *kernel)
{
    unsigned noalias = LLVMGetEnumAttributeKindForName("noalias", strlen("noalias"));
    for (unsigned i = 0; i < LLVMCountParams(kernel->kernel); i++)
        if (LLVMGetEnumAttributeAtIndex(kernel->kernel, i + 1, noalias))
            return true;
    for (guint i = 0; i < kernel->instructions->len; i++) {
        LLVMValueRef callee = cltape_ir_callee(kernel->instructions->pdata[i]);
        if (callee && g_str_has_prefix(cltape_ir_name(callee), "llvm.experimental.noalias"))
            return true;
    }
    return false;
}

void cltape_aliasing_note(const struct cltape_ir_analysis *kernel, struct cltape_value *notes)
{
    g_autoptr(GHashTable) by_base = g_hash_table_new_full(NULL, NULL, NULL, g_free);
    struct typed_accesses of_parameters = {0};
    bool puns = false, parts_parameters = has_restrict(kernel);
    for (guint i = 0; i < kernel->instructions->len; i++) {
        LLVMValueRef access = kernel->instructions->pdata[i];
        bool is_store = LLVMIsAStoreInst(access);
        LLVMValueRef base = is_store || LLVMIsALoadInst(access)
                                ? find_base(LLVMGetOperand(access, is_store))
                                : NULL;
        LLVMTypeRef type = LLVMTypeOf(is_store ? LLVMGetOperand(access, 0) : access);
        if (!base || !is_strict(type))
            continue;
        if (!g_hash_table_contains(by_base, base))
            g_hash_table_insert(by_base, base, g_new0(struct typed_accesses, 1));
        puns |= add_access(g_hash_table_lookup(by_base, base), type, is_store);
        parts_parameters |= LLVMIsAArgument(base) && add_access(&of_parameters, type, is_store);
    }
    notes[CLTAPE_NOTES_PUNS] = cltape_number(puns);
    notes[CLTAPE_NOTES_PARTS_PARAMETERS] = cltape_number(parts_parameters);
}
