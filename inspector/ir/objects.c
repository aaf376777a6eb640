/* Finds the objects that each pointer may point to, in the manner of Andersen's analysis. A value's
 * marks are those objects, and an object's marks are those of the pointers that it holds. Integers
 * are followed too, since they may be addresses. */
#include "inspector/ir/analysis.h"

struct object_search {
    struct cltape_ir_analysis *analysis;
    struct cltape_ir_graph *graph;
    GHashTable *constants; /* that have been added */
    unsigned variable_count;
};

/* Two parameters may be the same buffer, so all global memory holds the same pointers. */
static const void *contents_of(unsigned object)
{
    return cltape_ir_object_node(MAX(object, CLTAPE_IR_INDIRECT));
}

static void point_to(struct object_search *search, const void *node, unsigned object)
{
    cltape_ir_graph_mark(search->graph, node, cltape_ir_set_of(object));
}

static unsigned add_variable(struct object_search *search, LLVMValueRef address)
{
    unsigned object = CLTAPE_IR_FIRST_VARIABLE +
                      search->variable_count++ % (CLTAPE_IR_SET_SIZE - CLTAPE_IR_FIRST_VARIABLE);
    point_to(search, address, object);
    if (LLVMGetPointerAddressSpace(LLVMTypeOf(address)) == CLTAPE_IR_LOCAL)
        cltape_ir_set_add(&search->analysis->local_objects, cltape_ir_set_of(object));
    else if (!LLVMIsAAllocaInst(address))
        cltape_ir_set_add(&search->analysis->filled_objects, cltape_ir_set_of(object));
    return object;
}

static bool may_hold_address(const struct object_search *search, LLVMTypeRef type)
{
    LLVMTargetDataRef layout = search->analysis->layout;
    return !cltape_ir_is_real(type) &&
           (!cltape_ir_is_number(type) ||
            cltape_ir_size(layout, cltape_ir_lane_type(type)) >= LLVMPointerSize(layout));
}

static void add_parameter(struct object_search *search, unsigned index)
{
    LLVMValueRef parameter = LLVMGetParam(search->analysis->kernel, index);
    if (cltape_ir_is_memory_parameter(search->analysis, index)) {
        point_to(search, parameter, MIN(index, CLTAPE_IR_INDIRECT));
    } else if (LLVMGetTypeKind(LLVMTypeOf(parameter)) == LLVMPointerTypeKind) {
        unsigned object = add_variable(search, parameter);
        if (!cltape_ir_set_has(search->analysis->local_objects, object))
            point_to(search, contents_of(object), CLTAPE_IR_INDIRECT);
    } else if (may_hold_address(search, LLVMTypeOf(parameter))) {
        point_to(search, parameter, CLTAPE_IR_INDIRECT);
    }
}

static void connect_value(struct object_search *search, LLVMValueRef value, const void *to);

static void add_constant(struct object_search *search, LLVMValueRef constant)
{
    if (!LLVMIsAGlobalVariable(constant)) {
        for (unsigned i = 0; i < cltape_ir_operand_count(constant); i++)
            connect_value(search, LLVMGetOperand(constant, i), constant);
        return;
    }
    unsigned object = CLTAPE_IR_INDIRECT;
    if (LLVMIsGlobalConstant(constant) ||
        LLVMGetPointerAddressSpace(LLVMTypeOf(constant)) != CLTAPE_IR_GLOBAL)
        object = add_variable(search, constant);
    point_to(search, constant, object);
    if (object != CLTAPE_IR_INDIRECT && LLVMGetInitializer(constant))
        connect_value(search, LLVMGetInitializer(constant), contents_of(object));
}

/* Returns whether a value may point anywhere. */
static bool add_value(struct object_search *search, LLVMValueRef value)
{
    if (!LLVMIsConstant(value))
        return !cltape_ir_is_real(LLVMTypeOf(value)) && !LLVMValueIsBasicBlock(value);
    if (LLVMIsAFunction(value) || (!LLVMIsAGlobalVariable(value) && !LLVMGetNumOperands(value)))
        return false;
    if (g_hash_table_add(search->constants, value))
        add_constant(search, value);
    return true;
}

static void connect_value(struct object_search *search, LLVMValueRef value, const void *to)
{
    if (add_value(search, value))
        cltape_ir_graph_connect(search->graph, value, to);
}

static bool is_pointer_as_number(LLVMValueRef value)
{
    return LLVMIsAPtrToIntInst(value) ||
           (LLVMIsAConstantExpr(value) && LLVMGetConstOpcode(value) == LLVMPtrToInt);
}

/* Returns how many of an instruction's first operands its result may be an address from. */
static unsigned count_address_operands(const struct object_search *search, LLVMValueRef instruction)
{
    const struct cltape_ir_builtin *builtin = cltape_ir_builtin_of(search->analysis, instruction);
    if (builtin)
        return builtin->role <= CLTAPE_IR_CONVERT ? LLVMGetNumArgOperands(instruction) : 0;
    switch (LLVMGetInstructionOpcode(instruction)) {
    case LLVMGetElementPtr:
        return 1;
    case LLVMSub:
        return is_pointer_as_number(LLVMGetOperand(instruction, 0)) &&
                       is_pointer_as_number(LLVMGetOperand(instruction, 1))
                   ? 0
                   : 2;
    case LLVMLoad:
    case LLVMStore:
    case LLVMAtomicRMW:
    case LLVMAtomicCmpXchg:
    case LLVMICmp:
    case LLVMCall:
        return 0;
    default:
        return cltape_ir_operand_count(instruction);
    }
}

/* A function's node stands for what it returns. */
static void add_instruction(struct object_search *search, LLVMValueRef instruction)
{
    LLVMValueRef callee = cltape_ir_defined_callee(instruction);
    if (callee) {
        for (unsigned i = 0; i < LLVMCountParams(callee); i++)
            connect_value(search, LLVMGetOperand(instruction, i), LLVMGetParam(callee, i));
        cltape_ir_graph_connect(search->graph, callee, instruction);
    } else if (LLVMIsAAllocaInst(instruction)) {
        add_variable(search, instruction);
    } else if (LLVMIsAReturnInst(instruction)) {
        cltape_ir_graph_connect(search->graph, instruction,
                                LLVMGetBasicBlockParent(LLVMGetInstructionParent(instruction)));
    }
    for (unsigned i = count_address_operands(search, instruction); i--;)
        connect_value(search, LLVMGetOperand(instruction, i), instruction);
}

/* An access's node stands for the bytes that it moves. */
static void add_access(struct object_search *search, const struct cltape_ir_access *access)
{
    add_value(search, access->pointer);
    bool is_unknown = access->role == CLTAPE_IR_UNKNOWN;
    if (!access->is_store &&
        (is_unknown || may_hold_address(search, LLVMTypeOf(access->instruction))))
        cltape_ir_graph_connect(search->graph, access, access->instruction);
    if (access->is_store && access->value)
        connect_value(search, access->value, access);
    if (access->is_store && is_unknown)
        cltape_ir_graph_connect(search->graph, access->instruction, access);
    if (access->source)
        cltape_ir_graph_connect(search->graph, access->source, access);
}

/* Returns whether the access reaches more objects than before. */
static bool connect_objects(struct object_search *search, struct cltape_ir_access *access)
{
    struct cltape_ir_set objects = cltape_ir_graph_marks(search->graph, access->pointer);
    bool has_grown = false;
    for (unsigned object; cltape_ir_set_take(&objects, &object);) {
        if (!cltape_ir_set_add(&access->objects, cltape_ir_set_of(object)))
            continue;
        has_grown = true;
        if (access->is_store)
            cltape_ir_graph_connect(search->graph, access, contents_of(object));
        else
            cltape_ir_graph_connect(search->graph, contents_of(object), access);
    }
    return has_grown;
}

static void connect_all_objects(struct object_search *search)
{
    const GPtrArray *accesses = search->analysis->accesses;
    for (bool has_grown = true; has_grown;) {
        has_grown = false;
        for (guint i = 0; i < accesses->len; i++)
            has_grown |= connect_objects(search, accesses->pdata[i]);
    }
}

static void find_stored_addresses(const struct object_search *search)
{
    for (guint i = 0; i < search->analysis->accesses->len; i++) {
        struct cltape_ir_access *access = search->analysis->accesses->pdata[i];
        if (!access->is_store || !access->value)
            continue;
        struct cltape_ir_set variables = cltape_ir_graph_marks(search->graph, access->value);
        variables.words[0] = 0;
        access->may_store_address = !cltape_ir_set_is_empty(variables);
    }
}

void cltape_ir_find_objects(struct cltape_ir_analysis *analysis)
{
    g_autoptr(GHashTable) constants = g_hash_table_new(NULL, NULL);
    struct object_search search = {analysis, cltape_ir_graph_create(), constants, 0};
    analysis->filled_objects.words[0] = UINT64_MAX;
    point_to(&search, contents_of(CLTAPE_IR_INDIRECT), CLTAPE_IR_INDIRECT);
    for (unsigned i = 0; i < LLVMCountParams(analysis->kernel); i++)
        add_parameter(&search, i);
    for (guint i = 0; i < analysis->instructions->len; i++)
        add_instruction(&search, analysis->instructions->pdata[i]);
    for (guint i = 0; i < analysis->accesses->len; i++)
        add_access(&search, analysis->accesses->pdata[i]);
    connect_all_objects(&search);

    /* A pointer that comes from no object has been made of numbers. */
    for (guint i = 0; i < analysis->accesses->len; i++) {
        const struct cltape_ir_access *access = analysis->accesses->pdata[i];
        if (access->role != CLTAPE_IR_UNKNOWN && cltape_ir_set_is_empty(access->objects))
            point_to(&search, access->pointer, CLTAPE_IR_INDIRECT);
    }
    connect_all_objects(&search);
    find_stored_addresses(&search);
    cltape_ir_graph_destroy(search.graph);
}
