/* Finds the type of what a store stores. The store's own type may be a disguise, so this follows a
 * byte back through casts, choices, vectors and variables, to the values that it may come from. */
#include "inspector/ir/analysis.h"

/* A byte of a value, or else of a load. */
struct origin_step {
    LLVMValueRef value;
    const struct cltape_ir_access *load;
    int64_t at;

    /* The way here led through shifts or masks. They may only pack a real's bits, whereas of an
     * integer they make another, whose width and sign are their own. */
    bool is_packed;
};

struct origin_search {
    const struct cltape_ir_analysis *analysis;
    GHashTable *steps;
    GPtrArray *due;
    struct origin_step step; /* that is being taken */
    unsigned traits;
    struct cltape_ir_origins *origins;
};

static guint hash_step(const void *data)
{
    const struct origin_step *step = data;
    return g_direct_hash(step->value) + g_direct_hash(step->load) + 40503 * (guint)step->at;
}

static gboolean are_same_step(const void *first, const void *second)
{
    const struct origin_step *a = first, *b = second;
    return a->value == b->value && a->load == b->load && a->at == b->at &&
           a->is_packed == b->is_packed;
}

static void add_step(struct origin_search *search, LLVMValueRef value,
                     const struct cltape_ir_access *load, int64_t at)
{
    struct origin_step step = {value, load, at, search->step.is_packed};
    if (g_hash_table_contains(search->steps, &step))
        return;
    struct origin_step *kept = g_memdup2(&step, sizeof step);
    g_hash_table_add(search->steps, kept);
    g_ptr_array_add(search->due, kept);
}

/* Goes on with a byte of an operand. Bytes beyond its ends are zeros that were shifted in. */
static void follow(struct origin_search *search, unsigned operand, int64_t at)
{
    LLVMValueRef value = LLVMGetOperand(search->step.value, operand);
    if (at >= 0 && at < cltape_ir_size(search->analysis->layout, LLVMTypeOf(value)))
        add_step(search, value, NULL, at);
}

LLVMTypeRef cltape_ir_scalar_at(LLVMTargetDataRef layout, LLVMTypeRef type, int64_t *at)
{
    while (*at < cltape_ir_size(layout, type)) {
        LLVMTypeKind kind = LLVMGetTypeKind(type);
        if (kind == LLVMStructTypeKind) {
            unsigned member = LLVMElementAtOffset(layout, type, (uint64_t)*at);
            *at -= (int64_t)LLVMOffsetOfElement(layout, type, member);
            type = LLVMStructGetTypeAtIndex(type, member);
        } else if (kind == LLVMArrayTypeKind || kind == LLVMVectorTypeKind) {
            type = LLVMGetElementType(type);
            *at %= cltape_ir_array_stride(layout, type);
        } else {
            return type;
        }
    }
    return NULL;
}

/* Ends at a value whose own type counts. The middle of a number is just some integer. */
static void end_at(struct origin_search *search, LLVMValueRef value, unsigned sign)
{
    int64_t at = search->step.at;
    LLVMTypeRef scalar = cltape_ir_scalar_at(search->analysis->layout, LLVMTypeOf(value), &at);
    if (!scalar)
        return;
    if (at || (search->step.is_packed && !cltape_ir_is_real(scalar)))
        search->traits |= CLTAPE_IR_INTEGER;
    else
        search->traits |= cltape_ir_traits_of(search->analysis, scalar) | sign;
}

static void end_at_result(struct origin_search *search, unsigned sign)
{
    search->traits |= CLTAPE_IR_COMPUTED;
    end_at(search, search->step.value, sign);
}

static void follow_store(struct origin_search *search, const struct cltape_ir_access *store,
                         int64_t at)
{
    unsigned width = store->traits & CLTAPE_IR_WIDTHS;
    search->traits |= width && at % width ? CLTAPE_IR_INTEGER : store->traits;
    if (store->value || store->source)
        add_step(search, store->value, store->source, at);
}

/* Memory that is filled from outside has the type that it is loaded as. A variable has whatever was
 * stored at the same place. Its offsets trust the bounds of arrays, so a value that seems to come
 * from no store is not taken to be undefined. */
static void follow_load(struct origin_search *search)
{
    const struct cltape_ir_access *load = search->step.load;
    search->origins->loaded |= load->objects.words[0];
    if (cltape_ir_sets_meet(load->objects, search->analysis->filled_objects)) {
        if (load->value)
            end_at(search, load->value, 0);
        else
            search->traits |= CLTAPE_IR_TYPELESS;
    }
    if (load->value)
        search->traits |= CLTAPE_IR_TYPELESS;
    struct cltape_ir_access byte = {.objects = load->objects, .offset = load->offset, .size = 1};
    byte.objects.words[0] = 0;
    byte.offset.first += search->step.at;
    const GPtrArray *accesses = search->analysis->accesses;
    for (guint i = 0; !cltape_ir_set_is_empty(byte.objects) && i < accesses->len; i++) {
        const struct cltape_ir_access *store = accesses->pdata[i];
        search->origins->budget--;
        if (!store->is_store || !cltape_ir_may_alias(store, &byte))
            continue;
        struct cltape_ir_offset offset = store->offset;
        for (int64_t at = 0; at < store->size; at++, offset.first++)
            if (cltape_ir_may_overlap(offset, 1, byte.offset, 1))
                follow_store(search, store, at);
        search->origins->budget -= store->size;
    }
}

static void follow_constant(struct origin_search *search, int64_t lane_size)
{
    LLVMValueRef constant = search->step.value;
    if (LLVMIsUndef(constant) || lane_size <= 0)
        return;
    if (LLVMIsAConstantVector(constant))
        follow(search, (unsigned)(search->step.at / lane_size), search->step.at % lane_size);
    else if (LLVMIsNull(constant) || search->step.is_packed)
        search->traits |= CLTAPE_IR_TYPELESS;
    else if (cltape_ir_is_real(LLVMTypeOf(constant)))
        end_at(search, constant, 0);
    else
        end_at_result(search, 0);
}

static void follow_lane(struct origin_search *search, int64_t lane_size)
{
    LLVMValueRef value = search->step.value;
    int64_t lanes = cltape_ir_lanes(LLVMTypeOf(LLVMGetOperand(value, 0))), index = 0;
    lane_size = MAX(lane_size, 1);
    int64_t lane = search->step.at / lane_size, within = search->step.at % lane_size;
    bool is_fixed =
        cltape_ir_constant(LLVMGetOperand(value, cltape_ir_operand_count(value) - 1), &index);
    if (LLVMIsAExtractElementInst(value)) {
        for (int64_t i = 0; i < lanes; i++)
            if (!is_fixed || i == index)
                follow(search, 0, i * lane_size + within);
    } else if (LLVMIsAInsertElementInst(value)) {
        if (!is_fixed || lane != index)
            follow(search, 0, search->step.at);
        if (!is_fixed || lane == index)
            follow(search, 1, within);
    } else if ((index = LLVMGetMaskValue(value, (unsigned)lane)) != LLVMGetUndefMaskElem()) {
        follow(search, index >= lanes, index % lanes * lane_size + within);
    }
}

static void follow_bits(struct origin_search *search)
{
    LLVMValueRef value = search->step.value;
    LLVMOpcode opcode = LLVMGetInstructionOpcode(value);
    int64_t at = search->step.at, number = 0;
    bool is_scalar = !cltape_ir_is_vector(LLVMTypeOf(value));
    bool has_number = cltape_ir_operand_count(value) == 2 &&
                      cltape_ir_constant(LLVMGetOperand(value, 1), &number);
    search->traits |= CLTAPE_IR_COMPUTED | CLTAPE_IR_TYPELESS;
    search->step.is_packed = true;
    if (opcode == LLVMAnd && has_number && !((uint64_t)number >> CHAR_BIT * at & UCHAR_MAX))
        return;
    if (opcode == LLVMAnd || opcode == LLVMOr || opcode == LLVMXor) {
        follow(search, 0, at);
        follow(search, 1, at);
    } else if (is_scalar && (opcode == LLVMTrunc || opcode == LLVMZExt)) {
        follow(search, 0, at);
    } else if (has_number && number % CHAR_BIT == 0) {
        follow(search, 0, opcode == LLVMShl ? at - number / CHAR_BIT : at + number / CHAR_BIT);
    } else {
        end_at_result(search, 0);
    }
}

static void follow_call(struct origin_search *search)
{
    LLVMValueRef call = search->step.value;
    const struct cltape_ir_builtin *builtin = cltape_ir_builtin_of(search->analysis, call);
    if (builtin && builtin->role == CLTAPE_IR_SELECT) {
        follow(search, 0, search->step.at);
        follow(search, 1, search->step.at);
    } else if (builtin && builtin->role == CLTAPE_IR_CONVERT) {
        bool is_unsigned = strstr(cltape_ir_name(cltape_ir_callee(call)), "convert_u");
        end_at_result(search, is_unsigned ? CLTAPE_IR_UNSIGNED : CLTAPE_IR_SIGNED);
    } else {
        end_at_result(search, 0);
    }
}

static void follow_value(struct origin_search *search)
{
    LLVMValueRef value = search->step.value;
    int64_t lane_size =
        cltape_ir_size(search->analysis->layout, cltape_ir_lane_type(LLVMTypeOf(value)));
    const struct cltape_ir_access *load = g_hash_table_lookup(search->analysis->loads, value);
    LLVMOpcode opcode = LLVMGetInstructionOpcode(value);
    if (load) {
        add_step(search, NULL, load, search->step.at);
        return;
    }
    switch (opcode) {
    case LLVMBitCast:
    case LLVMFreeze:
    case LLVMPHI:
    case LLVMSelect:
        for (unsigned i = opcode == LLVMSelect; i < cltape_ir_operand_count(value); i++)
            follow(search, i, search->step.at);
        break;
    case LLVMExtractElement:
    case LLVMInsertElement:
    case LLVMShuffleVector:
        follow_lane(search, lane_size);
        break;
    case LLVMTrunc:
    case LLVMZExt:
    case LLVMShl:
    case LLVMLShr:
    case LLVMAnd:
    case LLVMOr:
    case LLVMXor:
        follow_bits(search);
        break;
    case LLVMFPToSI:
    case LLVMFPToUI:
        end_at_result(search, opcode == LLVMFPToSI ? CLTAPE_IR_SIGNED : CLTAPE_IR_UNSIGNED);
        break;
    case LLVMCall:
        follow_call(search);
        break;
    default:
        if (LLVMIsConstant(value))
            follow_constant(search, lane_size);
        else
            end_at_result(search, 0);
    }
}

static unsigned trace(const struct cltape_ir_analysis *analysis,
                      const struct cltape_ir_access *store, int64_t at,
                      struct cltape_ir_origins *origins)
{
    g_autoptr(GHashTable) steps = g_hash_table_new_full(hash_step, are_same_step, g_free, NULL);
    g_autoptr(GPtrArray) due = g_ptr_array_new();
    struct origin_search search = {
        .analysis = analysis, .steps = steps, .due = due, .origins = origins};
    for (follow_store(&search, store, at); due->len;) {
        if (--origins->budget < 0)
            return CLTAPE_IR_UNFOLLOWED;
        search.step = *(struct origin_step *)g_ptr_array_steal_index(due, due->len - 1);
        if (search.step.load)
            follow_load(&search);
        else
            follow_value(&search);
    }
    return search.traits;
}

/* Returns the traits of the scalar that a store's own type has there, or of the rest of it. */
static unsigned own_traits(const struct cltape_ir_analysis *analysis,
                           const struct cltape_ir_access *store, int64_t at)
{
    LLVMTypeRef scalar =
        store->value ? cltape_ir_scalar_at(analysis->layout, LLVMTypeOf(store->value), &at) : NULL;
    if (!scalar)
        return 0;
    return at ? CLTAPE_IR_INTEGER | ((unsigned)(at & -at) & CLTAPE_IR_WIDTHS)
              : cltape_ir_traits_of(analysis, scalar);
}

unsigned cltape_ir_stored_traits(const struct cltape_ir_analysis *analysis,
                                 const struct cltape_ir_access *store, int64_t at,
                                 struct cltape_ir_origins *origins)
{
    unsigned traits = trace(analysis, store, at, origins), own = own_traits(analysis, store, at);
    unsigned width = traits & CLTAPE_IR_WIDTHS,
             kept = traits & (CLTAPE_IR_COMPUTED | CLTAPE_IR_TYPELESS);
    bool fits = width && !(width & (width - 1)) && at + width <= store->size;
    if (traits & CLTAPE_IR_UNFOLLOWED && own)
        return own | CLTAPE_IR_COMPUTED;
    if (!traits || fits || traits & CLTAPE_IR_UNFOLLOWED)
        return traits & (fits ? ~(unsigned)CLTAPE_IR_TYPELESS : ~0U);
    if (!(traits & (CLTAPE_IR_REAL | CLTAPE_IR_INTEGER)) && !(traits & CLTAPE_IR_COMPUTED && own))
        return own | kept | CLTAPE_IR_TYPELESS;
    return CLTAPE_IR_INTEGER | (own ? own & CLTAPE_IR_WIDTHS : 1) | (kept & CLTAPE_IR_COMPUTED);
}
