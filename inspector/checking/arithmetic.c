/* The tests of the arithmetic module. Each lane of an operation that can be undefined passes
 * through a helper, which gives a signal and the mark in the place of an undefined result. */
#include "inspector/checking/steps.h"

#include <llvm-c/DebugInfo.h>
#include <math.h>
#include <string.h>

struct test {
    const char *helper; /* NULL if the operation is always defined */
    bool is_signed;
    unsigned first; /* of the two operands that it looks at */
};

/* LLVM 14 has no call for this flag. A copy with no operands prints without numbering all values of
 * its function. */
static bool must_not_wrap(LLVMValueRef operation)
{
    LLVMValueRef copy = LLVMInstructionClone(operation);
    for (unsigned i = 0; i < cltape_ir_operand_count(copy); i++)
        LLVMSetOperand(copy, i, LLVMGetUndef(LLVMTypeOf(copy)));
    LLVMInstructionSetDebugLoc(copy, NULL);
    char *text = LLVMPrintValueToString(copy);
    bool has_flag = strstr(text, " nsw ");
    LLVMDisposeMessage(text);
    LLVMBuilderRef builder = LLVMCreateBuilderInContext(LLVMGetTypeContext(LLVMTypeOf(copy)));
    LLVMPositionBuilderBefore(builder, operation);
    LLVMInsertIntoBuilder(builder, copy);
    LLVMInstructionEraseFromParent(copy);
    LLVMDisposeBuilder(builder);
    return has_flag;
}

static struct test test_of_builtin(LLVMValueRef call)
{
    const char *symbol = cltape_ir_name(cltape_ir_callee(call));
    g_autofree char *name = cltape_ir_demangle(symbol);
    bool is_real = cltape_ir_is_real(LLVMTypeOf(call));
    if (g_str_equal(name, "clamp"))
        return (struct test){is_real ? "cltape_test_real_bounds" : "cltape_test_bounds",
                             !strpbrk(symbol + strlen("_Z5clamp"), "htjm"), 1};
    if (g_str_equal(name, "smoothstep"))
        return (struct test){.helper = "cltape_test_edges"};
    if (is_real)
        return (struct test){.helper = g_str_equal(name, "min") || g_str_equal(name, "max")
                                           ? "cltape_test_numbers"
                                           : NULL};
    if (g_str_equal(name, "mul24") || g_str_equal(name, "mad24"))
        return (struct test){"cltape_test_24_bits", .is_signed = !strchr(symbol, 'j')};
    if (cltape_checked_role(call) == CLTAPE_IR_CONVERT && !strstr(name, "_sat") &&
        cltape_ir_is_real(LLVMTypeOf(LLVMGetOperand(call, 0))))
        return (struct test){"cltape_test_conversion",
                             .is_signed = !g_str_has_prefix(name, "convert_u")};
    return (struct test){0};
}

static struct test test_of(LLVMValueRef operation)
{
    LLVMOpcode opcode = LLVMGetInstructionOpcode(operation);
    LLVMValueRef callee = cltape_ir_callee(operation);
    LLVMTypeRef type = cltape_ir_lane_type(LLVMTypeOf(operation));
    if (callee && LLVMIsDeclaration(callee) && cltape_ir_is_number(type))
        return test_of_builtin(operation);
    if (LLVMGetTypeKind(type) != LLVMIntegerTypeKind || LLVMGetIntTypeWidth(type) > 64)
        return (struct test){0};
    if (opcode == LLVMFPToSI || opcode == LLVMFPToUI)
        return (struct test){"cltape_test_conversion", .is_signed = opcode == LLVMFPToSI};
    if (opcode == LLVMSDiv || opcode == LLVMUDiv || opcode == LLVMSRem || opcode == LLVMURem)
        return (struct test){"cltape_test_division", .is_signed = false};
    const char *helper = opcode == LLVMAdd   ? "cltape_test_sum"
                         : opcode == LLVMSub ? "cltape_test_difference"
                         : opcode == LLVMMul ? "cltape_test_product"
                                             : NULL;
    return (struct test){helper && must_not_wrap(operation) ? helper : NULL, .is_signed = true};
}

/* Returns a lane as a long or a double. */
static LLVMValueRef widen(const struct cltape_checked_module *checked, LLVMValueRef value,
                          LLVMValueRef lane, bool is_signed)
{
    LLVMBuilderRef builder = checked->builder;
    if (cltape_ir_is_vector(LLVMTypeOf(value)))
        value = LLVMBuildExtractElement(builder, value, lane, "");
    return cltape_ir_is_real(LLVMTypeOf(value))
               ? LLVMBuildFPCast(builder, value,
                                 LLVMDoubleTypeInContext(LLVMGetModuleContext(checked->module)), "")
               : LLVMBuildIntCast2(builder, value, LLVMTypeOf(lane), is_signed, "");
}

/* A helper takes the result, two operands, and whether they are signed. For a conversion, the
 * second operand is the least number that is too large. */
static LLVMValueRef test_lane(const struct cltape_checked_module *checked, struct test test,
                              LLVMValueRef operation, LLVMValueRef result, LLVMValueRef lane)
{
    LLVMTypeRef type = cltape_ir_lane_type(LLVMTypeOf(operation));
    LLVMValueRef first =
        widen(checked, LLVMGetOperand(operation, test.first), lane, test.is_signed);
    bool converts = cltape_ir_is_real(LLVMTypeOf(first)) && !cltape_ir_is_real(type);
    LLVMValueRef arguments[] = {
        widen(checked, result, lane, test.is_signed),
        first,
        converts ? LLVMConstReal(LLVMTypeOf(first),
                                 ldexp(1, (int)LLVMGetIntTypeWidth(type) - test.is_signed))
                 : widen(checked, LLVMGetOperand(operation, test.first + 1), lane, test.is_signed),
        cltape_checked_ulong(checked, test.is_signed),
        NULL,
    };
    LLVMValueRef tested =
        cltape_ir_call(checked->builder, test.helper, LLVMTypeOf(*arguments), arguments);
    return cltape_ir_is_real(type) ? LLVMBuildFPCast(checked->builder, tested, type, "")
                                   : LLVMBuildIntCast2(checked->builder, tested, type, false, "");
}

static void add_test(const struct cltape_checked_module *checked, struct test test,
                     LLVMValueRef operation)
{
    LLVMTypeRef type = LLVMTypeOf(operation);
    LLVMPositionBuilderBefore(checked->builder, operation);
    LLVMValueRef result = LLVMInstructionClone(operation), tested = result;
    LLVMInsertIntoBuilder(checked->builder, result);
    for (unsigned i = 0; i < cltape_ir_lanes(type); i++) {
        LLVMValueRef lane = cltape_checked_ulong(checked, i),
                     value = test_lane(checked, test, operation, result, lane);
        tested = cltape_ir_is_vector(type)
                     ? LLVMBuildInsertElement(checked->builder, tested, value, lane, "")
                     : value;
    }
    cltape_ir_replace(operation, tested);
}

void cltape_arithmetic_test(const struct cltape_checked_module *checked)
{
    g_autoptr(GPtrArray) instructions = cltape_ir_module_instructions(checked->module);
    for (guint i = 0; i < instructions->len; i++) {
        struct test test = test_of(instructions->pdata[i]);
        if (test.helper)
            add_test(checked, test, instructions->pdata[i]);
    }
}
