/* Hashes the structure of a kernel's code. LLVM's text would not do, since it numbers attributes,
 * metadata and types of one name throughout the module. */
#include "inspector/ir/kernels.h"
#include "inspector/ir/values.h"

struct code_description {
    GByteArray *bytes;
    GHashTable *numbers; /* of the values and types, in the order in which they were met */
    GPtrArray *due;      /* the constants, variables and functions that were met */
};

static void add_number(struct code_description *description, uint64_t number)
{
    g_byte_array_append(description->bytes, (const guint8 *)&number, sizeof number);
}

static void add_text(struct code_description *description, const char *text)
{
    g_byte_array_append(description->bytes, (const guint8 *)text, (guint)strlen(text) + 1);
}

/* Returns whether it is met for the first time. */
static bool add_reference(struct code_description *description, void *referent)
{
    void *number = g_hash_table_lookup(description->numbers, referent);
    add_number(description, GPOINTER_TO_UINT(number));
    return !number &&
           g_hash_table_insert(description->numbers, referent,
                               GUINT_TO_POINTER(g_hash_table_size(description->numbers) + 1));
}

static void add_type(struct code_description *description, LLVMTypeRef type)
{
    if (!add_reference(description, type))
        return;
    LLVMTypeKind kind = LLVMGetTypeKind(type);
    add_number(description, kind);
    if (kind == LLVMIntegerTypeKind) {
        add_number(description, LLVMGetIntTypeWidth(type));
    } else if (kind == LLVMPointerTypeKind) {
        add_number(description, LLVMGetPointerAddressSpace(type));
    } else if (kind == LLVMVectorTypeKind || kind == LLVMArrayTypeKind) {
        add_number(description,
                   kind == LLVMArrayTypeKind ? LLVMGetArrayLength(type) : LLVMGetVectorSize(type));
        add_type(description, LLVMGetElementType(type));
    } else if (kind == LLVMStructTypeKind) {
        add_number(description, 2 * LLVMCountStructElementTypes(type) + !!LLVMIsPackedStruct(type));
        for (unsigned i = 0; i < LLVMCountStructElementTypes(type); i++)
            add_type(description, LLVMStructGetTypeAtIndex(type, i));
    }
}

static void add_operand(struct code_description *description, LLVMValueRef operand)
{
    if (add_reference(description, operand) && operand && LLVMIsConstant(operand))
        g_ptr_array_add(description->due, operand);
}

/* Adds what an instruction or a constant expression has beside its operands. */
static void add_modifiers(struct code_description *description, LLVMValueRef value,
                          LLVMOpcode opcode)
{
    if (opcode == LLVMICmp)
        add_number(description, LLVMGetICmpPredicate(value));
    else if (opcode == LLVMFCmp)
        add_number(description, LLVMGetFCmpPredicate(value));
    else if (opcode == LLVMGetElementPtr)
        add_type(description, LLVMGetGEPSourceElementType(value));
    else if (opcode == LLVMAlloca)
        add_type(description, LLVMGetAllocatedType(value));
    else if (opcode == LLVMAtomicRMW)
        add_number(description, LLVMGetAtomicRMWBinOp(value));
    for (unsigned i = 0; LLVMIsAShuffleVectorInst(value) && i < LLVMGetNumMaskElements(value); i++)
        add_number(description, (uint64_t)LLVMGetMaskValue(value, i));
    for (unsigned i = 0; opcode == LLVMPHI && i < LLVMCountIncoming(value); i++)
        add_reference(description, LLVMGetIncomingBlock(value, i));
    if (opcode == LLVMExtractValue || opcode == LLVMInsertValue)
        for (unsigned i = 0; i < LLVMGetNumIndices(value); i++)
            add_number(description, LLVMGetIndices(value)[i]);
}

/* A variable's one operand is its initial value. */
static void add_operation(struct code_description *description, LLVMValueRef value)
{
    add_number(description, cltape_ir_opcode(value));
    add_type(description, LLVMTypeOf(value));
    add_modifiers(description, value, cltape_ir_opcode(value));
    add_number(description, cltape_ir_operand_count(value));
    for (unsigned i = 0; i < cltape_ir_operand_count(value); i++)
        add_operand(description, LLVMGetOperand(value, i));
}

static void add_function(struct code_description *description, LLVMValueRef function)
{
    add_number(description, LLVMCountParams(function));
    for (LLVMValueRef parameter = LLVMGetFirstParam(function); parameter;
         parameter = LLVMGetNextParam(parameter)) {
        add_reference(description, parameter);
        add_type(description, LLVMTypeOf(parameter));
    }
    for (LLVMValueRef instruction = cltape_ir_first(function); instruction;
         instruction = cltape_ir_next(instruction)) {
        if (!LLVMGetPreviousInstruction(instruction))
            add_reference(description, LLVMGetInstructionParent(instruction));
        add_reference(description, instruction);
        add_operation(description, instruction);
    }
}

static void add_constant(struct code_description *description, LLVMValueRef constant)
{
    add_number(description, LLVMGetValueKind(constant));
    if (LLVMIsAGlobalValue(constant) && LLVMIsDeclaration(constant)) {
        add_text(description, cltape_ir_name(constant));
    } else if (LLVMIsAFunction(constant)) {
        add_function(description, constant);
    } else if (LLVMIsAConstantInt(constant) || LLVMIsAConstantFP(constant) ||
               LLVMIsAConstantDataSequential(constant)) {
        char *text = LLVMPrintValueToString(constant);
        add_text(description, text);
        LLVMDisposeMessage(text);
    } else {
        add_operation(description, constant);
    }
}

static char *hash_kernel(LLVMValueRef kernel)
{
    g_autoptr(GByteArray) bytes = g_byte_array_new();
    g_autoptr(GHashTable) numbers = g_hash_table_new(NULL, NULL);
    g_autoptr(GPtrArray) due = g_ptr_array_new();
    struct code_description description = {bytes, numbers, due};
    add_operand(&description, kernel);
    for (guint i = 0; i < due->len; i++)
        add_constant(&description, due->pdata[i]);
    return g_compute_checksum_for_data(G_CHECKSUM_MD5, bytes->data, bytes->len);
}

GHashTable *cltape_ir_hash_kernels(LLVMModuleRef module)
{
    GHashTable *hashes = g_hash_table_new_full(g_str_hash, g_str_equal, NULL, g_free);
    CLTAPE_FOR_EACH_FUNCTION (function, module)
        if (cltape_ir_is_kernel(function))
            g_hash_table_insert(hashes, (void *)g_intern_string(cltape_ir_name(function)),
                                hash_kernel(function));
    return hashes;
}
