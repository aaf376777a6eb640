/* The tests of the watched module. They are added while variables are still in memory, so that each
 * use of one is a load at its own line. */
#include "inspector/checking/steps.h"

#include <llvm-c/DebugInfo.h>

/* Joins the lanes of a comparison with And or Or. */
static LLVMValueRef join_lanes(const struct cltape_checked_module *checked, LLVMOpcode join,
                               LLVMValueRef lanes)
{
    if (!cltape_ir_is_vector(LLVMTypeOf(lanes)))
        return lanes;
    LLVMValueRef joined = NULL;
    for (unsigned i = 0; i < cltape_ir_lanes(LLVMTypeOf(lanes)); i++) {
        LLVMValueRef lane =
            LLVMBuildExtractElement(checked->builder, lanes, cltape_checked_ulong(checked, i), "");
        joined = joined ? LLVMBuildBinOp(checked->builder, join, joined, lane, "") : lane;
    }
    return joined;
}

static void go_behind(const struct cltape_checked_module *checked, LLVMValueRef instruction)
{
    LLVMPositionBuilderBefore(checked->builder, LLVMGetNextInstruction(instruction));
    LLVMSetCurrentDebugLocation2(checked->builder, LLVMInstructionGetDebugLoc(instruction));
}

static void signal_if(const struct cltape_checked_module *checked, LLVMValueRef condition,
                      enum cltape_signal signal)
{
    LLVMValueRef number = cltape_checked_ulong(checked, signal);
    CLTAPE_CALL_HELPER(checked, "cltape_signal_once",
                       LLVMBuildZExt(checked->builder, condition, LLVMTypeOf(number), ""), number);
}

static void watch_for_mark(const struct cltape_checked_module *checked, LLVMValueRef load)
{
    LLVMTypeRef type = LLVMTypeOf(load);
    int64_t size = cltape_ir_size(LLVMGetModuleDataLayout(checked->module), type);
    if (!cltape_ir_is_number(type) || size > 128)
        return;
    LLVMTypeRef byte = LLVMInt8TypeInContext(LLVMGetTypeContext(type));
    LLVMValueRef marks[128];
    for (int64_t i = 0; i < size; i++)
        marks[i] = LLVMConstInt(byte, CLTAPE_MARK, false);
    LLVMValueRef mark = LLVMConstVector(marks, (unsigned)size);
    go_behind(checked, load);
    LLVMValueRef bytes = LLVMBuildBitCast(checked->builder, load, LLVMTypeOf(mark), "");
    signal_if(
        checked,
        join_lanes(checked, LLVMAnd, LLVMBuildICmp(checked->builder, LLVMIntEQ, bytes, mark, "")),
        size == 1 ? CLTAPE_SIGNAL_MARK_BYTE_READ : CLTAPE_SIGNAL_MARK_READ);
}

/* Oclgrind cannot compute with halves. */
static bool is_computable(LLVMValueRef value)
{
    LLVMTypeKind kind = LLVMGetTypeKind(cltape_ir_lane_type(LLVMTypeOf(value)));
    return kind == LLVMFloatTypeKind || kind == LLVMDoubleTypeKind;
}

/* A number less itself is a NaN unless it is finite. */
static LLVMValueRef test_difference(LLVMBuilderRef builder, LLVMRealPredicate test,
                                    LLVMValueRef value)
{
    LLVMValueRef difference = LLVMBuildFSub(builder, value, value, "");
    return LLVMBuildFCmp(builder, test, difference, difference, "");
}

static void watch_result(const struct cltape_checked_module *checked, LLVMValueRef operation)
{
    LLVMBuilderRef builder = checked->builder;
    go_behind(checked, operation);
    LLVMValueRef is_new =
        join_lanes(checked, LLVMOr, test_difference(builder, LLVMRealUNO, operation));
    for (unsigned i = 0; i < cltape_ir_operand_count(operation); i++) {
        LLVMValueRef operand = LLVMGetOperand(operation, i);
        if (is_computable(operand))
            is_new = LLVMBuildAnd(
                builder, is_new,
                join_lanes(checked, LLVMAnd, test_difference(builder, LLVMRealORD, operand)), "");
    }
    signal_if(checked, is_new, CLTAPE_SIGNAL_NON_FINITE);
}

static bool computes(LLVMValueRef instruction)
{
    LLVMValueRef callee = cltape_ir_callee(instruction);
    return is_computable(instruction) &&
           (LLVMIsABinaryOperator(instruction) || LLVMIsAFPTruncInst(instruction) ||
            (callee && LLVMIsDeclaration(callee) &&
             cltape_ir_find_builtin(instruction)->role <= CLTAPE_IR_SECOND_INT));
}

void cltape_watches_add(const struct cltape_checked_module *checked)
{
    g_autoptr(GPtrArray) instructions = cltape_ir_module_instructions(checked->module);
    for (guint i = 0; i < instructions->len; i++) {
        LLVMValueRef instruction = instructions->pdata[i];
        enum cltape_ir_role role = cltape_checked_role(instruction);
        if (LLVMIsALoadInst(instruction) || role == CLTAPE_IR_VLOAD ||
            role == CLTAPE_IR_READ_IMAGE || role >= CLTAPE_IR_ATOMIC_LOAD)
            watch_for_mark(checked, instruction);
        else if (computes(instruction))
            watch_result(checked, instruction);
    }
}
