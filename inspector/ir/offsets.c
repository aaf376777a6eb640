/* Each instruction starts with no offsets at all, and gains them until nothing changes. Arithmetic
 * of 32 bits or more is taken not to wrap, since such an address would be out of bounds. */
#include "inspector/ir/offsets.h"

/* Greater numbers are given up on, so that no product overflows. */
static const int64_t greatest = INT64_C(1) << 30;

static const struct cltape_ir_offset any = {.stride = 1};

int64_t cltape_ir_gcd(int64_t first, int64_t second)
{
    while (second) {
        int64_t rest = first % second;
        first = second;
        second = rest;
    }
    return ABS(first);
}

static bool is_small(int64_t number)
{
    return -greatest <= number && number <= greatest;
}

static struct cltape_ir_offset normalised(struct cltape_ir_offset offset)
{
    if (!is_small(offset.first) || !is_small(offset.stride) || !is_small(offset.span))
        return any;
    if (offset.stride)
        offset.first = cltape_ir_modulo(offset.first, offset.stride);
    return offset;
}

static struct cltape_ir_offset exactly(int64_t number)
{
    return normalised((struct cltape_ir_offset){.first = number});
}

struct cltape_ir_offset cltape_ir_offset_repeat(struct cltape_ir_offset offset, int64_t stride)
{
    offset.stride = cltape_ir_gcd(offset.stride, stride);
    return normalised(offset);
}

static struct cltape_ir_offset without_span(struct cltape_ir_offset offset)
{
    return cltape_ir_offset_repeat(
        (struct cltape_ir_offset){.first = offset.first, .stride = offset.stride}, offset.step);
}

static struct cltape_ir_offset sum(struct cltape_ir_offset a, struct cltape_ir_offset b)
{
    return normalised((struct cltape_ir_offset){a.first + b.first,
                                                cltape_ir_gcd(a.stride, b.stride),
                                                cltape_ir_gcd(a.step, b.step), a.span + b.span});
}

static struct cltape_ir_offset product(struct cltape_ir_offset a, struct cltape_ir_offset b)
{
    a = without_span(a);
    b = without_span(b);
    int64_t stride =
        cltape_ir_gcd(a.stride * b.stride, cltape_ir_gcd(a.first * b.stride, b.first * a.stride));
    return normalised((struct cltape_ir_offset){.first = a.first * b.first, .stride = stride});
}

static struct cltape_ir_offset either(struct cltape_ir_offset a, struct cltape_ir_offset b)
{
    if (a.step != b.step || a.span != b.span) {
        a = without_span(a);
        b = without_span(b);
    }
    return cltape_ir_offset_repeat(a, cltape_ir_gcd(b.stride, a.first - b.first));
}

struct cltape_ir_offset cltape_ir_offset_add(struct cltape_ir_offset base,
                                             struct cltape_ir_offset index, int64_t scale)
{
    return sum(base, product(index, exactly(scale)));
}

struct cltape_ir_offset cltape_ir_offset_align(struct cltape_ir_offset offset, int64_t alignment)
{
    return alignment && offset.stride % alignment
               ? normalised((struct cltape_ir_offset){.stride = alignment})
               : offset;
}

static bool ranges_meet(int64_t distance, int64_t stride, int64_t first_size, int64_t second_size)
{
    if (!stride)
        return distance < first_size && -distance < second_size;
    distance = cltape_ir_modulo(distance, stride);
    return distance < first_size || stride - distance < second_size;
}

bool cltape_ir_may_overlap(struct cltape_ir_offset first, int64_t first_size,
                           struct cltape_ir_offset second, int64_t second_size)
{
    int64_t distance = second.first - first.first;
    int64_t stride = cltape_ir_gcd(first.stride, second.stride);
    int64_t step = cltape_ir_gcd(stride, cltape_ir_gcd(first.step, second.step));
    return ranges_meet(distance, stride, first.span + first_size, second.span + second_size) &&
           ranges_meet(distance, step, first_size, second_size);
}

/* Returns the greatest power of two that divides all the numbers. */
static int64_t power_of_two_in(struct cltape_ir_offset offset)
{
    int64_t bits = offset.first | offset.stride | offset.step | greatest;
    return bits & -bits;
}

static struct cltape_ir_offset bitwise_or(struct cltape_ir_offset a, struct cltape_ir_offset b)
{
    bool is_sum = !b.stride && !b.span && b.first >= 0 && b.first < power_of_two_in(a);
    return is_sum ? sum(a, b) : any;
}

static struct cltape_ir_offset bitwise_and(struct cltape_ir_offset a, struct cltape_ir_offset b)
{
    return (struct cltape_ir_offset){.stride = MAX(power_of_two_in(a), power_of_two_in(b))};
}

static struct cltape_ir_offset shifted_left(struct cltape_ir_offset a, struct cltape_ir_offset b)
{
    bool is_known = !b.stride && !b.span && b.first >= 0 && b.first < 32;
    return is_known ? product(a, exactly(INT64_C(1) << b.first)) : any;
}

static struct cltape_ir_offset offset_of_element(GHashTable *offsets, LLVMTargetDataRef layout,
                                                 LLVMValueRef element)
{
    struct cltape_ir_offset offset = cltape_ir_offset_of(offsets, LLVMGetOperand(element, 0));
    LLVMTypeRef type = LLVMGetGEPSourceElementType(element);
    for (unsigned i = 1; i < cltape_ir_operand_count(element); i++) {
        struct cltape_ir_offset index = cltape_ir_offset_of(offsets, LLVMGetOperand(element, i));
        if (i > 1 && LLVMGetTypeKind(type) == LLVMStructTypeKind) {
            unsigned member = (unsigned)index.first;
            offset = sum(offset, exactly((int64_t)LLVMOffsetOfElement(layout, type, member)));
            type = LLVMStructGetTypeAtIndex(type, member);
            continue;
        }
        /* An array of length 1 often stands for one of any length. */
        int64_t length =
            i > 1 && LLVMGetTypeKind(type) == LLVMArrayTypeKind ? LLVMGetArrayLength(type) : 0;
        type = i > 1 ? LLVMGetElementType(type) : type;
        int64_t size = cltape_ir_array_stride(layout, type);
        if (index.stride && length > 1 && is_small(size))
            offset =
                sum(offset, (struct cltape_ir_offset){.step = size, .span = size * (length - 1)});
        else
            offset = cltape_ir_offset_add(offset, index, size);
    }
    return offset;
}

static bool calls(LLVMValueRef instruction, const char *prefix, unsigned argument_count)
{
    LLVMValueRef callee = cltape_ir_callee(instruction);
    return callee && LLVMIsDeclaration(callee) && LLVMCountParams(callee) == argument_count &&
           g_str_has_prefix(cltape_ir_name(callee), prefix);
}

/* Says whether a value's offsets follow from those of its operands. */
static bool is_followed(LLVMValueRef value)
{
    LLVMTypeRef type = LLVMTypeOf(value);
    if (LLVMGetTypeKind(type) != LLVMPointerTypeKind &&
        (LLVMGetTypeKind(type) != LLVMIntegerTypeKind || LLVMGetIntTypeWidth(type) < 32))
        return false;
    switch (cltape_ir_opcode(value)) {
    case LLVMAdd:
    case LLVMSub:
    case LLVMMul:
    case LLVMShl:
    case LLVMOr:
    case LLVMAnd:
    case LLVMTrunc:
    case LLVMZExt:
    case LLVMSExt:
    case LLVMBitCast:
    case LLVMAddrSpaceCast:
    case LLVMPtrToInt:
    case LLVMIntToPtr:
    case LLVMGetElementPtr:
    case LLVMSelect:
    case LLVMPHI:
        return true;
    default:
        return calls(value, "_Z5mad24", 3) || calls(value, "_Z5mul24", 2);
    }
}

struct cltape_ir_offset cltape_ir_offset_of(GHashTable *offsets, LLVMValueRef value)
{
    int64_t number;
    if (cltape_ir_constant(value, &number))
        return LLVMGetIntTypeWidth(LLVMTypeOf(value)) < 32 && number < 0 ? any : exactly(number);
    if (LLVMIsAAllocaInst(value) || LLVMIsAGlobalVariable(value))
        return exactly(0);
    const struct cltape_ir_offset *offset = g_hash_table_lookup(offsets, value);
    return offset ? *offset : any;
}

/* Takes any value that is followed, other than a phi. */
static struct cltape_ir_offset evaluate(GHashTable *offsets, LLVMTargetDataRef layout,
                                        LLVMValueRef value)
{
    struct cltape_ir_offset operands[3] = {0};
    for (unsigned i = 0; i < MIN(cltape_ir_operand_count(value), G_N_ELEMENTS(operands)); i++)
        operands[i] = cltape_ir_offset_of(offsets, LLVMGetOperand(value, i));
    switch (cltape_ir_opcode(value)) {
    case LLVMAdd:
        return sum(operands[0], operands[1]);
    case LLVMSub:
        return cltape_ir_offset_add(operands[0], operands[1], -1);
    case LLVMMul:
        return product(operands[0], operands[1]);
    case LLVMShl:
        return shifted_left(operands[0], operands[1]);
    case LLVMOr:
        return bitwise_or(operands[0], operands[1]);
    case LLVMAnd:
        return bitwise_and(operands[0], operands[1]);
    case LLVMGetElementPtr:
        return offset_of_element(offsets, layout, value);
    case LLVMSelect:
        return either(operands[1], operands[2]);
    case LLVMCall:
        return sum(product(operands[0], operands[1]),
                   LLVMGetNumArgOperands(value) == 3 ? operands[2] : exactly(0));
    default:
        return operands[0];
    }
}

/* Returns whether the value's offsets have grown. */
static bool add(GHashTable *offsets, LLVMValueRef value, struct cltape_ir_offset more)
{
    struct cltape_ir_offset *known = g_hash_table_lookup(offsets, value);
    if (!known)
        return g_hash_table_insert(offsets, value, g_memdup2(&more, sizeof more));
    struct cltape_ir_offset before = *known;
    *known = either(before, more);
    return memcmp(known, &before, sizeof before) != 0;
}

static bool update(GHashTable *offsets, LLVMTargetDataRef layout, LLVMValueRef value)
{
    bool is_phi = LLVMIsAPHINode(value), has_grown = false;
    for (unsigned i = 0; i < cltape_ir_operand_count(value); i++) {
        LLVMValueRef operand = LLVMGetOperand(value, i);
        bool is_due = !g_hash_table_contains(offsets, operand) && is_followed(operand);
        if (is_due && !is_phi)
            return false;
        if (!is_due && is_phi)
            has_grown |= add(offsets, value, cltape_ir_offset_of(offsets, operand));
    }
    return is_phi ? has_grown : add(offsets, value, evaluate(offsets, layout, value));
}

static void add_constant_operands(GHashTable *offsets, LLVMTargetDataRef layout, LLVMValueRef user)
{
    for (unsigned i = 0; i < cltape_ir_operand_count(user); i++) {
        LLVMValueRef operand = LLVMIsAConstantExpr(LLVMGetOperand(user, i));
        if (operand && is_followed(operand) && !g_hash_table_contains(offsets, operand)) {
            add_constant_operands(offsets, layout, operand);
            update(offsets, layout, operand);
        }
    }
}

GHashTable *cltape_ir_find_offsets(LLVMValueRef kernel, const GPtrArray *instructions)
{
    LLVMTargetDataRef layout = LLVMGetModuleDataLayout(LLVMGetGlobalParent(kernel));
    GHashTable *offsets = g_hash_table_new_full(NULL, NULL, NULL, g_free);
    for (LLVMValueRef parameter = LLVMGetFirstParam(kernel); parameter;
         parameter = LLVMGetNextParam(parameter))
        if (LLVMGetTypeKind(LLVMTypeOf(parameter)) == LLVMPointerTypeKind)
            add(offsets, parameter, exactly(0));

    g_autoptr(GPtrArray) followed = g_ptr_array_new();
    for (guint i = 0; i < instructions->len; i++) {
        add_constant_operands(offsets, layout, instructions->pdata[i]);
        if (is_followed(instructions->pdata[i]))
            g_ptr_array_add(followed, instructions->pdata[i]);
    }
    for (bool has_grown = true; has_grown;) {
        has_grown = false;
        for (guint i = 0; i < followed->len; i++)
            has_grown |= update(offsets, layout, followed->pdata[i]);
    }
    return offsets;
}
