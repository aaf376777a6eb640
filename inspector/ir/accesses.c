/* Turns each instruction and built-in that touches memory into plain loads and stores. */
#include "inspector/ir/analysis.h"

static const unsigned computed_half = CLTAPE_IR_REAL | CLTAPE_IR_COMPUTED | sizeof(cl_half);

static LLVMValueRef last_argument(LLVMValueRef call)
{
    return LLVMGetOperand(call, LLVMGetNumArgOperands(call) - 1);
}

static int64_t size_of(const struct cltape_ir_analysis *analysis, LLVMValueRef value)
{
    return cltape_ir_size(analysis->layout, LLVMTypeOf(value));
}

static int64_t lane_size_of(const struct cltape_ir_analysis *analysis, LLVMValueRef value)
{
    return cltape_ir_size(analysis->layout, cltape_ir_lane_type(LLVMTypeOf(value)));
}

/* Adds a load. The caller may change it, also into a store. */
static struct cltape_ir_access *add(struct cltape_ir_analysis *analysis, LLVMValueRef instruction,
                                    LLVMValueRef pointer, int64_t size, int64_t alignment)
{
    const struct cltape_ir_builtin *builtin = cltape_ir_builtin_of(analysis, instruction);
    struct cltape_ir_access *access = g_new(struct cltape_ir_access, 1);
    *access = (struct cltape_ir_access){
        .instruction = instruction,
        .pointer = pointer,
        .role = builtin ? builtin->role : CLTAPE_IR_PURE,
        .offset =
            cltape_ir_offset_align(cltape_ir_offset_of(analysis->offsets, pointer), alignment),
        .size = MAX(size, 1),
        .alignment = MAX(alignment, 1),
    };
    g_ptr_array_add(analysis->accesses, access);
    return access;
}

/* Adds the access of a value, which is a load if the instruction itself is that value. */
static struct cltape_ir_access *add_value(struct cltape_ir_analysis *analysis,
                                          LLVMValueRef instruction, LLVMValueRef pointer,
                                          LLVMValueRef value, int64_t alignment)
{
    struct cltape_ir_access *access =
        add(analysis, instruction, pointer, size_of(analysis, value), alignment);
    access->value = value;
    access->is_store = value != instruction;
    if (!access->is_store)
        g_hash_table_insert(analysis->loads, value, access);
    return access;
}

/* Adds an access of any bytes of an object. */
static void add_unfollowed(struct cltape_ir_analysis *analysis, LLVMValueRef instruction,
                           LLVMValueRef pointer, bool is_store)
{
    struct cltape_ir_access *access = add(analysis, instruction, pointer, 1, 1);
    access->offset = cltape_ir_offset_repeat(access->offset, 1);
    access->is_store = is_store;
    access->traits = CLTAPE_IR_UNFOLLOWED;
}

/* Adds an access of any number of pieces of that size. */
static struct cltape_ir_access *add_pieces(struct cltape_ir_analysis *analysis, LLVMValueRef call,
                                           unsigned argument, int64_t size)
{
    struct cltape_ir_access *access =
        add(analysis, call, LLVMGetOperand(call, argument), size, size);
    access->offset = cltape_ir_offset_repeat(access->offset, size);
    return access;
}

/* Adds the access to one of the pointers of a memcpy or a memset. */
static struct cltape_ir_access *add_bytes(struct cltape_ir_analysis *analysis, LLVMValueRef call,
                                          unsigned argument)
{
    LLVMAttributeRef attribute = LLVMGetCallSiteEnumAttribute(
        call, argument + 1, LLVMGetEnumAttributeKindForName("align", strlen("align")));
    int64_t size, alignment = attribute ? (int64_t)LLVMGetEnumAttributeValue(attribute) : 1;
    if (cltape_ir_constant(LLVMGetOperand(call, 2), &size) && size <= CLTAPE_LONGEST_SHAPE)
        return add(analysis, call, LLVMGetOperand(call, argument), size, alignment);
    return add_pieces(analysis, call, argument, 1);
}

static void copy(const struct cltape_ir_access *load, struct cltape_ir_access *store)
{
    store->is_store = true;
    store->source = load;
}

static void add_memcpy(struct cltape_ir_analysis *analysis, LLVMValueRef call)
{
    const struct cltape_ir_access *load = add_bytes(analysis, call, 1);
    copy(load, add_bytes(analysis, call, 0));
}

static void add_memset(struct cltape_ir_analysis *analysis, LLVMValueRef call)
{
    struct cltape_ir_access *store = add_bytes(analysis, call, 0);
    store->is_store = true;
    store->traits =
        CLTAPE_IR_TYPELESS | (LLVMIsConstant(LLVMGetOperand(call, 1)) ? 0 : CLTAPE_IR_COMPUTED);
}

/* Returns the size of what a built-in's first pointer points to, which only its mangled name tells:
 * PU3AS1Dv4_f is a float4 in global memory. */
static int64_t mangled_element_size(LLVMValueRef call)
{
    const char *space = strstr(cltape_ir_name(cltape_ir_callee(call)), "PU3AS");
    if (!space)
        return 1;
    char *type;
    g_ascii_strtoull(space + strlen("PU3AS"), &type, 10);
    guint64 lanes = 1;
    if (g_str_has_prefix(type, "Dv")) {
        lanes = g_ascii_strtoull(type + strlen("Dv"), &type, 10);
        type += *type == '_';
    }
    int64_t width = strspn(type, "lmd") ? 8 : strspn(type, "ijf") ? 4 : strspn(type, "stD") ? 2 : 1;
    return width * (lanes == 3 ? 4 : (int64_t)CLAMP(lanes, 1, 16));
}

static void add_async_copy(struct cltape_ir_analysis *analysis, LLVMValueRef call)
{
    int64_t size = mangled_element_size(call);
    const struct cltape_ir_access *load = add_pieces(analysis, call, 1, size);
    copy(load, add_pieces(analysis, call, 0, size));
}

/* This is for vloadn and vstoren with their kin, whose last arguments are an index and a pointer.
 */
static void add_vector(struct cltape_ir_analysis *analysis, LLVMValueRef call, LLVMValueRef value)
{
    const char *name = cltape_ir_name(cltape_ir_callee(call));
    LLVMValueRef pointer = last_argument(call);
    LLVMValueRef index = LLVMGetOperand(call, LLVMGetNumArgOperands(call) - 2);
    int64_t lanes = cltape_ir_lanes(LLVMTypeOf(value));
    struct cltape_ir_access *access;
    if (strstr(name, "_half")) {
        access = add(analysis, call, pointer, lanes * (int64_t)sizeof(cl_half), sizeof(cl_half));
        access->is_store = value != call;
        access->traits = computed_half;
    } else {
        access = add_value(analysis, call, pointer, value, lane_size_of(analysis, value));
    }
    int64_t scale = access->alignment * (lanes == 3 && strstr(name, "a_half") ? 4 : lanes);
    access->offset =
        cltape_ir_offset_add(access->offset, cltape_ir_offset_of(analysis->offsets, index), scale);
}

/* The work-items of a sub-group take turns with a block's elements. An image has a coordinate. */
static void add_block(struct cltape_ir_analysis *analysis, LLVMValueRef call, LLVMValueRef value)
{
    bool is_store = value != call;
    if (LLVMGetNumArgOperands(call) > 1U + is_store) {
        add_unfollowed(analysis, call, LLVMGetOperand(call, 0), is_store);
        return;
    }
    struct cltape_ir_access *access =
        add_value(analysis, call, LLVMGetOperand(call, 0), value, lane_size_of(analysis, value));
    access->offset = cltape_ir_offset_repeat(access->offset, access->alignment);
}

static void add_second_result(struct cltape_ir_analysis *analysis, LLVMValueRef call, bool is_real)
{
    LLVMTypeRef type = LLVMTypeOf(call);
    unsigned traits = is_real ? cltape_ir_traits_of(analysis, cltape_ir_lane_type(type))
                              : CLTAPE_IR_INTEGER | CLTAPE_IR_SIGNED | sizeof(cl_int);
    int64_t width = traits & CLTAPE_IR_WIDTHS;
    struct cltape_ir_access *store =
        add(analysis, call, last_argument(call), width * cltape_ir_lanes(type), width);
    store->is_store = true;
    store->traits = traits | CLTAPE_IR_COMPUTED;
}

/* A packet's address, size and alignment are the last arguments. Reading changes a pipe too. */
static void add_pipe(struct cltape_ir_analysis *analysis, LLVMValueRef call,
                     enum cltape_ir_role role)
{
    unsigned count = LLVMGetNumArgOperands(call);
    if (role == CLTAPE_IR_WRITE_PIPE)
        add_unfollowed(analysis, call, LLVMGetOperand(call, count - 3), false);
    add_unfollowed(analysis, call, LLVMGetOperand(call, 0), false);
    add_unfollowed(analysis, call, LLVMGetOperand(call, 0), true);
    if (role == CLTAPE_IR_READ_PIPE)
        add_unfollowed(analysis, call, LLVMGetOperand(call, count - 3), true);
}

/* Returns what an atomic stores, or combines with what is there. One that takes no such value gives
 * NULL. */
static LLVMValueRef atomic_operand(LLVMValueRef atomic, enum cltape_ir_role role)
{
    const char *name = LLVMIsACallInst(atomic) ? cltape_ir_name(cltape_ir_callee(atomic)) : "";
    if (g_strrstr(name, "__spirv_"))
        return last_argument(atomic);
    if (*name && (LLVMGetNumArgOperands(atomic) == 1 || strstr(name, "atomic_flag_")))
        return NULL;
    return LLVMGetOperand(atomic, role == CLTAPE_IR_ATOMIC_CMPXCHG ? 2 : 1);
}

/* Returns what an atomic's arithmetic shows about its result. One that only chooses between values
 * keeps their type, as when the greatest float is found by its bits. */
static unsigned atomic_traits(const struct cltape_ir_analysis *analysis, enum cltape_ir_role role,
                              LLVMValueRef operand)
{
    if (!operand || role >= CLTAPE_IR_ATOMIC_MIN)
        return CLTAPE_IR_COMPUTED;
    unsigned traits = cltape_ir_traits_of(analysis, LLVMTypeOf(operand));

    /* Sums of 64 bits are fixed-point numbers, though programs tend to declare them as ulong. */
    bool is_fixed_point = role == CLTAPE_IR_ATOMIC_ADD && traits & sizeof(cl_long);
    return traits | CLTAPE_IR_COMPUTED | (is_fixed_point ? CLTAPE_IR_SIGNED : 0);
}

static void add_atomic(struct cltape_ir_analysis *analysis, LLVMValueRef atomic,
                       enum cltape_ir_role role)
{
    LLVMValueRef pointer = LLVMGetOperand(atomic, 0), operand = atomic_operand(atomic, role);
    int64_t size = operand ? size_of(analysis, operand) : MAX(size_of(analysis, atomic), 4);

    /* OpenCL 1.2 has no atomic load, so programs add 0. */
    if (operand && LLVMIsNull(operand) &&
        (role == CLTAPE_IR_ATOMIC_ADD || role == CLTAPE_IR_ATOMIC_OR)) {
        add_value(analysis, atomic, pointer, atomic, size)->role = CLTAPE_IR_ATOMIC_LOAD;
        return;
    }

    /* atomic_compare_exchange has the expected value in memory, and puts the actual one there. */
    LLVMValueRef expected = role == CLTAPE_IR_ATOMIC_CMPXCHG && LLVMIsACallInst(atomic) &&
                                    !cltape_ir_is_number(LLVMTypeOf(LLVMGetOperand(atomic, 1)))
                                ? LLVMGetOperand(atomic, 1)
                                : NULL;
    if (expected)
        add(analysis, atomic, expected, size, size)->role = CLTAPE_IR_PURE;
    if (role != CLTAPE_IR_ATOMIC_STORE)
        add(analysis, atomic, pointer, size, size)->role = role;

    struct cltape_ir_access *store = add(analysis, atomic, pointer, size, size);
    store->role = role;
    store->is_store = true;
    store->value = operand;
    store->traits = atomic_traits(analysis, role, operand) |
                    (operand ? 0 : CLTAPE_IR_INTEGER | (size == 8 ? 8U : 4U));
    if (expected) {
        store = add_value(analysis, atomic, expected, operand, size);
        store->role = CLTAPE_IR_PURE;
    }
}

/* The call itself stands for a pointer to all that its arguments lead to; see objects.c. */
static void add_unknown(struct cltape_ir_analysis *analysis, LLVMValueRef call)
{
    add_unfollowed(analysis, call, call, false);
    add_unfollowed(analysis, call, call, true);
}

static void add_builtin(struct cltape_ir_analysis *analysis, LLVMValueRef call,
                        enum cltape_ir_role role)
{
    LLVMValueRef first = LLVMGetOperand(call, 0);
    switch (role) {
    case CLTAPE_IR_UNKNOWN:
        add_unknown(analysis, call);
        break;
    case CLTAPE_IR_SECOND_REAL:
    case CLTAPE_IR_SECOND_INT:
        add_second_result(analysis, call, role == CLTAPE_IR_SECOND_REAL);
        break;
    case CLTAPE_IR_VLOAD:
    case CLTAPE_IR_VSTORE:
        add_vector(analysis, call, role == CLTAPE_IR_VLOAD ? call : first);
        break;
    case CLTAPE_IR_MEMCPY:
        add_memcpy(analysis, call);
        break;
    case CLTAPE_IR_MEMSET:
        add_memset(analysis, call);
        break;
    case CLTAPE_IR_ASYNC_COPY:
        add_async_copy(analysis, call);
        break;
    case CLTAPE_IR_BLOCK_READ:
    case CLTAPE_IR_BLOCK_WRITE:
        add_block(analysis, call, role == CLTAPE_IR_BLOCK_READ ? call : last_argument(call));
        break;
    case CLTAPE_IR_READ_IMAGE:
    case CLTAPE_IR_WRITE_IMAGE:
        add_unfollowed(analysis, call, first, role == CLTAPE_IR_WRITE_IMAGE);
        break;
    case CLTAPE_IR_READ_PIPE:
    case CLTAPE_IR_WRITE_PIPE:
    case CLTAPE_IR_USE_PIPE:
        add_pipe(analysis, call, role);
        break;
    case CLTAPE_IR_ATOMIC_INIT:
    case CLTAPE_IR_ATOMIC_LOAD:
        add_value(analysis, call, first, role == CLTAPE_IR_ATOMIC_LOAD ? call : last_argument(call),
                  size_of(analysis, role == CLTAPE_IR_ATOMIC_LOAD ? call : last_argument(call)));
        break;
    default:
        if (role >= CLTAPE_IR_ATOMIC_ADD)
            add_atomic(analysis, call, role);
    }
}

static enum cltape_ir_role role_of_update(LLVMValueRef update)
{
    switch (LLVMGetAtomicRMWBinOp(update)) {
    case LLVMAtomicRMWBinOpAdd:
    case LLVMAtomicRMWBinOpSub:
        return CLTAPE_IR_ATOMIC_ADD;
    case LLVMAtomicRMWBinOpAnd:
        return CLTAPE_IR_ATOMIC_AND;
    case LLVMAtomicRMWBinOpOr:
        return CLTAPE_IR_ATOMIC_OR;
    case LLVMAtomicRMWBinOpXor:
        return CLTAPE_IR_ATOMIC_XOR;
    default:
        return CLTAPE_IR_ATOMIC_XCHG;
    }
}

void cltape_ir_find_accesses(struct cltape_ir_analysis *analysis)
{
    for (guint i = 0; i < analysis->instructions->len; i++) {
        LLVMValueRef instruction = analysis->instructions->pdata[i];
        const struct cltape_ir_builtin *builtin = cltape_ir_builtin_of(analysis, instruction);
        if (builtin)
            add_builtin(analysis, instruction, builtin->role);
        else if (LLVMIsALoadInst(instruction))
            add_value(analysis, instruction, LLVMGetOperand(instruction, 0), instruction,
                      LLVMGetAlignment(instruction));
        else if (LLVMIsAStoreInst(instruction))
            add_value(analysis, instruction, LLVMGetOperand(instruction, 1),
                      LLVMGetOperand(instruction, 0), LLVMGetAlignment(instruction));
        else if (LLVMIsAAtomicRMWInst(instruction))
            add_atomic(analysis, instruction, role_of_update(instruction));
        else if (LLVMIsAAtomicCmpXchgInst(instruction))
            add_atomic(analysis, instruction, CLTAPE_IR_ATOMIC_CMPXCHG);
    }
}
