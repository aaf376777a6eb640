/* Questions about LLVM's values and types that its C API has no single call for. Nothing here or
 * elsewhere asks what a pointer points to, since newer releases of LLVM do not know. */
#pragma once

#include <glib.h>
#include <llvm-c/Core.h>
#include <llvm-c/Target.h>
#include <stdbool.h>

/* These are SPIR's. */
enum cltape_ir_address_space {
    CLTAPE_IR_PRIVATE,
    CLTAPE_IR_GLOBAL,
    CLTAPE_IR_CONSTANT,
    CLTAPE_IR_LOCAL,
    CLTAPE_IR_GENERIC
};

#define CLTAPE_FOR_EACH_FUNCTION(function, module)                       \
    for (LLVMValueRef function = LLVMGetFirstFunction(module); function; \
         (function) = LLVMGetNextFunction(function))

/* Returns 0 for what is neither an instruction nor a constant expression. */
static inline LLVMOpcode cltape_ir_opcode(LLVMValueRef value)
{
    return LLVMIsAConstantExpr(value) ? LLVMGetConstOpcode(value) : LLVMGetInstructionOpcode(value);
}

static inline unsigned cltape_ir_operand_count(LLVMValueRef value)
{
    return LLVMIsAUser(value) ? (unsigned)LLVMGetNumOperands(value) : 0;
}

static inline const char *cltape_ir_name(LLVMValueRef value)
{
    size_t length;
    return LLVMGetValueName2(value, &length);
}

static inline bool cltape_ir_is_kernel(LLVMValueRef function)
{
    return LLVMGetFunctionCallConv(function) == LLVMSPIRKERNELCallConv &&
           !LLVMIsDeclaration(function);
}

/* Returns the function that an instruction calls with the right types, or NULL. */
static inline LLVMValueRef cltape_ir_callee(LLVMValueRef instruction)
{
    LLVMValueRef callee =
        LLVMIsACallInst(instruction) ? LLVMIsAFunction(LLVMGetCalledValue(instruction)) : NULL;
    return callee && LLVMGlobalGetValueType(callee) == LLVMGetCalledFunctionType(instruction)
               ? callee
               : NULL;
}

/* Returns the function that an instruction calls if the module has its code, or NULL. */
static inline LLVMValueRef cltape_ir_defined_callee(LLVMValueRef instruction)
{
    LLVMValueRef callee = cltape_ir_callee(instruction);
    return callee && !LLVMIsDeclaration(callee) ? callee : NULL;
}

/* Returns the instruction after this one, in the same block or a later one, or NULL. */
static inline LLVMValueRef cltape_ir_next(LLVMValueRef instruction)
{
    LLVMValueRef next = LLVMGetNextInstruction(instruction);
    LLVMBasicBlockRef block =
        next ? NULL : LLVMGetNextBasicBlock(LLVMGetInstructionParent(instruction));
    return block ? LLVMGetFirstInstruction(block) : next;
}

static inline LLVMValueRef cltape_ir_first(LLVMValueRef function)
{
    return LLVMGetFirstInstruction(LLVMGetFirstBasicBlock(function));
}

/* Gives the value of an integer constant, with its sign extended. */
static inline bool cltape_ir_constant(LLVMValueRef value, int64_t *number)
{
    if (!LLVMIsAConstantInt(value) || LLVMGetIntTypeWidth(LLVMTypeOf(value)) > 64)
        return false;
    *number = LLVMConstIntGetSExtValue(value);
    return true;
}

static inline bool cltape_ir_is_vector(LLVMTypeRef type)
{
    return LLVMGetTypeKind(type) == LLVMVectorTypeKind;
}

/* These take a scalar as a vector with one lane. */
static inline unsigned cltape_ir_lanes(LLVMTypeRef type)
{
    return cltape_ir_is_vector(type) ? LLVMGetVectorSize(type) : 1;
}

static inline LLVMTypeRef cltape_ir_lane_type(LLVMTypeRef type)
{
    return cltape_ir_is_vector(type) ? LLVMGetElementType(type) : type;
}

static inline bool cltape_ir_is_real(LLVMTypeRef type)
{
    LLVMTypeKind kind = LLVMGetTypeKind(cltape_ir_lane_type(type));
    return kind == LLVMHalfTypeKind || kind == LLVMFloatTypeKind || kind == LLVMDoubleTypeKind;
}

static inline bool cltape_ir_is_number(LLVMTypeRef type)
{
    return cltape_ir_is_real(type) ||
           LLVMGetTypeKind(cltape_ir_lane_type(type)) == LLVMIntegerTypeKind;
}

/* Returns how many bytes a store of that type changes, or 0 if it has no size. */
static inline int64_t cltape_ir_size(LLVMTargetDataRef layout, LLVMTypeRef type)
{
    return LLVMTypeIsSized(type) ? (int64_t)LLVMStoreSizeOfType(layout, type) : 0;
}

/* Returns the distance between two values of that type in an array. */
static inline int64_t cltape_ir_array_stride(LLVMTargetDataRef layout, LLVMTypeRef type)
{
    return LLVMTypeIsSized(type) ? (int64_t)LLVMABISizeOfType(layout, type) : 0;
}
