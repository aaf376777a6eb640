/* What a check must know of a kernel besides its code. */
#include "inspector/checking/steps.h"
#include "inspector/ir/inlining.h"

int cltape_kernel_parameter_index(LLVMValueRef value)
{
    LLVMValueRef kernel = LLVMIsAArgument(value) ? LLVMGetParamParent(value) : NULL;
    if (!kernel || !cltape_ir_is_kernel(kernel))
        return -1;
    for (unsigned i = 0; i < MIN(LLVMCountParams(kernel), CLTAPE_MOST_ARGUMENTS); i++)
        if (LLVMGetParam(kernel, i) == value)
            return (int)i;
    return -1;
}

/* Returns the set of the blocks that a kernel begins with, up to its first real branch. */
static GHashTable *find_sure_blocks(LLVMValueRef kernel)
{
    GHashTable *blocks = g_hash_table_new(NULL, NULL);
    for (LLVMBasicBlockRef block = LLVMGetEntryBasicBlock(kernel); g_hash_table_add(blocks, block);)
        if (LLVMGetNumSuccessors(LLVMGetBasicBlockTerminator(block)) == 1)
            block = LLVMGetSuccessor(LLVMGetBasicBlockTerminator(block), 0);
    return blocks;
}

static LLVMValueRef base_of(LLVMValueRef pointer)
{
    while (LLVMIsAGetElementPtrInst(pointer) || LLVMIsABitCastInst(pointer))
        pointer = LLVMGetOperand(pointer, 0);
    return pointer;
}

static void note_sampler(struct cltape_value *fields, LLVMValueRef read)
{
    LLVMValueRef sampler = cltape_image_sampler(read);
    int64_t bits;
    if (sampler && cltape_ir_constant(sampler, &bits))
        fields[CLTAPE_ACCESS_SAMPLER] = cltape_number((uint64_t)bits);
    else if (sampler)
        fields[CLTAPE_ACCESS_SAMPLER_PARAMETER] =
            cltape_number((uint64_t)cltape_kernel_parameter_index(sampler));
    if (cltape_image_reads_integers(read))
        fields[CLTAPE_ACCESS_KIND] = cltape_number(CLTAPE_ACCESS_READS_INTEGER_PIXELS);
}

/* Returns a NULL value for an instruction that needs no note. */
static struct cltape_value describe_access(const struct cltape_checked_module *checked,
                                           LLVMValueRef instruction, bool is_sure)
{
    enum cltape_ir_role role = cltape_checked_role(instruction);
    bool loads = LLVMIsALoadInst(instruction) || role >= CLTAPE_IR_ATOMIC_ADD;
    if (role != CLTAPE_IR_READ_IMAGE && role != CLTAPE_IR_WRITE_IMAGE &&
        !(loads && is_sure && role != CLTAPE_IR_ATOMIC_STORE && role != CLTAPE_IR_ATOMIC_XCHG))
        return cltape_null;
    int parameter = cltape_kernel_parameter_index(base_of(LLVMGetOperand(instruction, 0)));
    if (parameter < 0)
        return cltape_null;
    unsigned length = 0;
    const char *file = LLVMGetDebugLocFilename(instruction, &length);
    struct cltape_value fields[CLTAPE_ACCESS_FIELD_COUNT] = {
        [CLTAPE_ACCESS_PARAMETER] = cltape_number((uint64_t)parameter),
        [CLTAPE_ACCESS_KIND] = cltape_number(role == CLTAPE_IR_WRITE_IMAGE ? CLTAPE_ACCESS_WRITES
                                                                           : CLTAPE_ACCESS_READS),
        [CLTAPE_ACCESS_IS_SURE] = cltape_number(is_sure),
        [CLTAPE_ACCESS_FILE] = cltape_bytes(length ? file : "", length),
        [CLTAPE_ACCESS_LINE] = cltape_number(LLVMGetDebugLocLine(instruction)),
    };
    if (role == CLTAPE_IR_READ_IMAGE)
        note_sampler(fields, instruction);
    return cltape_checked_keep(checked, cltape_list_of(fields, G_N_ELEMENTS(fields)));
}

static struct cltape_value list_accesses(const struct cltape_checked_module *checked,
                                         const struct cltape_ir_analysis *kernel)
{
    g_autoptr(GHashTable) sure = find_sure_blocks(kernel->kernel);
    g_autoptr(GArray) list = g_array_new(false, false, sizeof(struct cltape_value));
    for (guint i = 0; i < kernel->instructions->len; i++) {
        LLVMValueRef instruction = kernel->instructions->pdata[i];
        struct cltape_value access =
            describe_access(checked, instruction,
                            g_hash_table_contains(sure, LLVMGetInstructionParent(instruction)));
        if (access.type)
            g_array_append_val(list, access);
    }
    return cltape_checked_keep(checked, cltape_list_of((void *)list->data, list->len));
}

/* A work-item can learn from any atomic how far other groups are. Within a group, barriers serve
 * for that, and only an exchange makes a lock. */
static bool may_order(const struct cltape_ir_analysis *kernel, enum cltape_ir_address_space space)
{
    for (guint i = 0; i < kernel->instructions->len; i++) {
        LLVMValueRef call = kernel->instructions->pdata[i];
        enum cltape_ir_role least =
            space == CLTAPE_IR_LOCAL ? CLTAPE_IR_ATOMIC_XCHG : CLTAPE_IR_ATOMIC_LOAD;
        if (cltape_checked_role(call) >= least && LLVMGetFirstUse(call) &&
            LLVMGetPointerAddressSpace(LLVMTypeOf(LLVMGetOperand(call, 0))) == space)
            return true;
    }
    return false;
}

static bool reads_local(const struct cltape_ir_analysis *kernel)
{
    for (guint i = 0; i < kernel->instructions->len; i++) {
        LLVMValueRef instruction = kernel->instructions->pdata[i];
        for (unsigned k = 0; k < cltape_ir_operand_count(instruction); k++) {
            LLVMTypeRef type = LLVMTypeOf(LLVMGetOperand(instruction, k));
            if ((LLVMIsALoadInst(instruction) || LLVMIsACallInst(instruction)) &&
                LLVMGetTypeKind(type) == LLVMPointerTypeKind &&
                LLVMGetPointerAddressSpace(type) == CLTAPE_IR_LOCAL)
                return true;
        }
    }
    return false;
}

struct cltape_value cltape_notes_write(const struct cltape_checked_module *checked,
                                       const struct cltape_ir_analysis *kernel,
                                       struct cltape_value variables)
{
    struct cltape_value names = cltape_list(checked->arena, LLVMCountParams(kernel->kernel));
    for (unsigned i = 0; i < names.count; i++)
        names.items[i] = cltape_text(cltape_ir_name(LLVMGetParam(kernel->kernel, i)));
    const char *recursive = cltape_ir_find_recursive(kernel->kernel);
    struct cltape_value fields[CLTAPE_NOTES_FIELD_COUNT] = {
        [CLTAPE_NOTES_RECURSIVE] = recursive ? cltape_text(recursive) : cltape_null,
        [CLTAPE_NOTES_KERNEL] = cltape_text(cltape_ir_name(kernel->kernel)),
        [CLTAPE_NOTES_PARAMETERS] = names,
        [CLTAPE_NOTES_VARIABLES] = variables,
        [CLTAPE_NOTES_ACCESSES] = list_accesses(checked, kernel),
        [CLTAPE_NOTES_ORDERS_GLOBAL] = cltape_number(may_order(kernel, CLTAPE_IR_GLOBAL)),
        [CLTAPE_NOTES_ORDERS_LOCAL] = cltape_number(may_order(kernel, CLTAPE_IR_LOCAL)),
        [CLTAPE_NOTES_READS_LOCAL] = cltape_number(reads_local(kernel)),
    };
    cltape_aliasing_note(kernel, fields);
    return cltape_checked_keep(checked, cltape_list_of(fields, G_N_ELEMENTS(fields)));
}
