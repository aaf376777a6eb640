/* Carries sources and freedoms from where they arise to the objects that are stored to.
 *
 * An instruction depends on its operands, and a block on the branches that decide whether it runs.
 * Stores and branches depend on their block too, and a phi on the branches that lead to it. A load
 * depends on all the stores to its objects. A function's node stands for what it returns. */
#include "inspector/ir/analysis.h"

/* The words of a node's marks. */
enum {
    SOURCES,
    FREEDOMS
};

enum {
    FILTER_LINEAR = 0x20 /* CLK_FILTER_LINEAR */
};

struct kernel_flow {
    const struct cltape_ir_analysis *analysis;
    struct cltape_ir_graph *graph;
    bool assumes_finite_math;
    GPtrArray *atomic_stores;
};

static void add_freedoms(struct kernel_flow *flow, const void *node, unsigned freedoms)
{
    if (freedoms)
        cltape_ir_graph_mark(flow->graph, node,
                             (struct cltape_ir_set){.words[FREEDOMS] = freedoms});
}

static void connect_value(struct kernel_flow *flow, LLVMValueRef value, const void *to)
{
    if (LLVMIsAInstruction(value) || LLVMIsAArgument(value))
        cltape_ir_graph_connect(flow->graph, value, to);
}

static void connect_operands(struct kernel_flow *flow, LLVMValueRef instruction, const void *to)
{
    for (unsigned i = 0; i < cltape_ir_operand_count(instruction); i++)
        connect_value(flow, LLVMGetOperand(instruction, i), to);
}

static bool has_reals(LLVMValueRef instruction)
{
    for (unsigned i = 0; i < cltape_ir_operand_count(instruction); i++)
        if (cltape_ir_is_real(LLVMTypeOf(LLVMGetOperand(instruction, i))))
            return true;
    return cltape_ir_is_real(LLVMTypeOf(instruction));
}

static bool narrows_reals(const struct kernel_flow *flow, LLVMValueRef conversion)
{
    LLVMTypeRef from = LLVMTypeOf(LLVMGetOperand(conversion, 0)), to = LLVMTypeOf(conversion);
    return cltape_ir_is_real(from) && cltape_ir_is_real(to) &&
           cltape_ir_size(flow->analysis->layout, to) <
               cltape_ir_size(flow->analysis->layout, from);
}

static unsigned freedoms_of_builtin(const struct kernel_flow *flow, LLVMValueRef call,
                                    const struct cltape_ir_builtin *builtin)
{
    int64_t flags;
    if (builtin->role == CLTAPE_IR_SAMPLER)
        return cltape_ir_constant(LLVMGetOperand(call, 0), &flags) && !(flags & FILTER_LINEAR)
                   ? 0
                   : CLTAPE_FREE_PRECISION;
    if (builtin->role == CLTAPE_IR_CONVERT)
        return narrows_reals(flow, call) ? CLTAPE_FREE_ROUNDING : 0;
    if (!has_reals(call))
        return builtin->freedoms;
    bool may_differ = builtin->role == CLTAPE_IR_PURE && flow->assumes_finite_math;
    return builtin->freedoms | builtin->real_freedoms | (may_differ ? CLTAPE_FREE_ROUNDING : 0);
}

/* Returns the freedoms that an instruction adds, both to its result and to what it stores. Where a
 * compiler may assume that numbers are finite, even a comparison has no fixed result. */
static unsigned freedoms_of(const struct kernel_flow *flow, LLVMValueRef instruction)
{
    const struct cltape_ir_builtin *builtin = cltape_ir_builtin_of(flow->analysis, instruction);
    if (builtin)
        return freedoms_of_builtin(flow, instruction, builtin);
    switch (LLVMGetInstructionOpcode(instruction)) {
    case LLVMFAdd:
    case LLVMFSub:
    case LLVMFMul:
    case LLVMFDiv:
    case LLVMFRem:
    case LLVMFPTrunc:
        return CLTAPE_FREE_ROUNDING;
    case LLVMFCmp:
        return flow->assumes_finite_math ? CLTAPE_FREE_ROUNDING : 0;
    case LLVMAtomicRMW:
        return has_reals(instruction) ? CLTAPE_FREE_ROUNDING | CLTAPE_FREE_ORDER : 0;
    case LLVMAtomicCmpXchg:
        return CLTAPE_FREE_ORDER;
    default:
        return 0;
    }
}

/* Only reals that are read at real coordinates can be filtered. For other reads, a sampler matters
 * only if the kernel chooses among several. */
static bool ignores_sampler(const struct kernel_flow *flow, LLVMValueRef instruction)
{
    const struct cltape_ir_builtin *builtin = cltape_ir_builtin_of(flow->analysis, instruction);
    if (!builtin || builtin->role != CLTAPE_IR_READ_IMAGE ||
        LLVMGetNumArgOperands(instruction) != 3)
        return false;
    LLVMValueRef sampler = LLVMGetOperand(instruction, 1);
    bool may_filter = cltape_ir_is_real(LLVMTypeOf(instruction)) &&
                      cltape_ir_is_real(LLVMTypeOf(LLVMGetOperand(instruction, 2)));
    return !may_filter && !cltape_ir_is_number(LLVMTypeOf(sampler)) &&
           (LLVMIsAArgument(sampler) || cltape_ir_builtin_of(flow->analysis, sampler));
}

static void add_call(struct kernel_flow *flow, LLVMValueRef call, LLVMValueRef callee)
{
    for (unsigned i = 0; i < LLVMCountParams(callee); i++)
        connect_value(flow, LLVMGetOperand(call, i), LLVMGetParam(callee, i));
    cltape_ir_graph_connect(flow->graph, LLVMGetInstructionParent(call),
                            LLVMGetEntryBasicBlock(callee));
    cltape_ir_graph_connect(flow->graph, callee, call);
}

static void add_instruction(struct kernel_flow *flow, LLVMValueRef instruction)
{
    if (cltape_ir_defined_callee(instruction)) {
        add_call(flow, instruction, cltape_ir_callee(instruction));
    } else if (ignores_sampler(flow, instruction)) {
        connect_value(flow, LLVMGetOperand(instruction, 0), instruction);
        connect_value(flow, LLVMGetOperand(instruction, 2), instruction);
    } else {
        connect_operands(flow, instruction, instruction);
    }
    add_freedoms(flow, instruction, freedoms_of(flow, instruction));

    LLVMBasicBlockRef block = LLVMGetInstructionParent(instruction);
    if (LLVMIsATerminatorInst(instruction))
        cltape_ir_graph_connect(flow->graph, block, instruction);
    if (LLVMIsAReturnInst(instruction))
        cltape_ir_graph_connect(flow->graph, instruction, LLVMGetBasicBlockParent(block));
    for (unsigned i = 0; LLVMIsAPHINode(instruction) && i < LLVMCountIncoming(instruction); i++)
        connect_value(flow, LLVMGetBasicBlockTerminator(LLVMGetIncomingBlock(instruction, i)),
                      instruction);
}

static void add_function(struct kernel_flow *flow, LLVMValueRef function)
{
    LLVMBasicBlockRef entry = LLVMGetEntryBasicBlock(function);
    for (LLVMBasicBlockRef block = entry; (block = LLVMGetNextBasicBlock(block));)
        cltape_ir_graph_connect(flow->graph, entry, block);
    cltape_ir_connect_branches(flow->graph, function);
}

/* Says whether two atomics have the same effect in either order. They may be one, which several
 * work-items run. */
static bool commute(const struct cltape_ir_access *first, const struct cltape_ir_access *second)
{
    if (first->role < CLTAPE_IR_ATOMIC_STORE || second->role < CLTAPE_IR_ATOMIC_STORE)
        return first->role == second->role;
    return first->value && first->value == second->value && LLVMIsConstant(first->value);
}

/* Says whether it matters to an access how far other work-items have come with their atomics. A
 * barrier settles that for local memory, but other work-groups may still change global memory. */
static bool races(const struct kernel_flow *flow, const struct cltape_ir_access *access)
{
    for (guint i = 0; i < flow->atomic_stores->len; i++) {
        const struct cltape_ir_access *atomic = flow->atomic_stores->pdata[i];
        bool is_global = atomic->objects.words[0] & access->objects.words[0];
        if ((is_global || atomic->phase == access->phase) && cltape_ir_may_alias(atomic, access) &&
            !(access->is_store && commute(atomic, access)))
            return true;
    }
    return false;
}

static void add_load(struct kernel_flow *flow, const struct cltape_ir_access *load)
{
    struct cltape_ir_set objects = load->objects;
    cltape_ir_graph_mark(flow->graph, load,
                         (struct cltape_ir_set){.words[SOURCES] = objects.words[0]});
    for (unsigned object; cltape_ir_set_take(&objects, &object);)
        cltape_ir_graph_connect(flow->graph, cltape_ir_object_node(object), load);
    cltape_ir_graph_connect(flow->graph, load, load->instruction);
    if (cltape_ir_sets_meet(load->objects, flow->analysis->local_objects))
        add_freedoms(flow, load, CLTAPE_FREE_GROUP_SIZE);

    /* What an atomic returns depends on its turn, even if what it stores does not. */
    if (cltape_ir_is_atomic_update(load))
        add_freedoms(flow, load->instruction, CLTAPE_FREE_ORDER);
    else if (races(flow, load))
        add_freedoms(flow, load, CLTAPE_FREE_ORDER);
}

static void add_store(struct kernel_flow *flow, guint index)
{
    const GPtrArray *accesses = flow->analysis->accesses;
    const struct cltape_ir_access *store = accesses->pdata[index], *earlier;
    connect_operands(flow, store->instruction, store);
    cltape_ir_graph_connect(flow->graph, LLVMGetInstructionParent(store->instruction), store);
    while (index-- && (earlier = accesses->pdata[index])->instruction == store->instruction)
        cltape_ir_graph_connect(flow->graph, earlier, store);
    add_freedoms(flow, store, freedoms_of(flow, store->instruction));
    if (cltape_ir_is_atomic_update(store) && races(flow, store))
        add_freedoms(flow, store, CLTAPE_FREE_ORDER);

    /* A variable may hold a pointer to another without harm. */
    if (store->may_store_address && store->objects.words[0])
        add_freedoms(flow, store, CLTAPE_FREE_ADDRESS);

    struct cltape_ir_set objects = store->objects;
    for (unsigned object; cltape_ir_set_take(&objects, &object);)
        cltape_ir_graph_connect(flow->graph, store, cltape_ir_object_node(object));
}

static void add_accesses(struct kernel_flow *flow)
{
    const GPtrArray *accesses = flow->analysis->accesses;
    for (guint i = 0; i < accesses->len; i++) {
        struct cltape_ir_access *access = accesses->pdata[i];
        if (access->is_store && cltape_ir_is_atomic_update(access))
            g_ptr_array_add(flow->atomic_stores, access);
    }
    for (guint i = 0; i < accesses->len; i++) {
        const struct cltape_ir_access *access = accesses->pdata[i];
        if (access->is_store)
            add_store(flow, i);
        else
            add_load(flow, access);
    }
}

static bool has_attribute(LLVMValueRef function, const char *name)
{
    LLVMAttributeRef attribute = LLVMGetStringAttributeAtIndex(
        function, (LLVMAttributeIndex)LLVMAttributeFunctionIndex, name, (unsigned)strlen(name));
    unsigned length;
    const char *value = attribute ? LLVMGetStringAttributeValue(attribute, &length) : NULL;
    return value && length == strlen("true") && memcmp(value, "true", length) == 0;
}

/* Applies the build options and the kernel's attributes. */
static unsigned final_freedoms(const struct cltape_ir_analysis *analysis, unsigned freedoms)
{
    if (analysis->has_relaxed_math && freedoms & CLTAPE_FREE_ROUNDING)
        freedoms |= CLTAPE_FREE_PRECISION;
    if (cltape_ir_kernel_metadata(analysis, "reqd_work_group_size"))
        freedoms &= ~(unsigned)CLTAPE_FREE_GROUP_SIZE;
    if (cltape_ir_kernel_metadata(analysis, "intel_reqd_sub_group_size"))
        freedoms &= ~(unsigned)CLTAPE_FREE_SUB_GROUP_SIZE;
    return freedoms;
}

void cltape_ir_find_flow(const struct cltape_ir_analysis *analysis,
                         struct cltape_parameter_facts objects[CLTAPE_IR_FIRST_VARIABLE])
{
    g_autoptr(GPtrArray) atomic_stores = g_ptr_array_new();
    struct kernel_flow flow = {analysis, cltape_ir_graph_create(),
                               has_attribute(analysis->kernel, "no-nans-fp-math"), atomic_stores};
    for (unsigned i = 0; i < LLVMCountParams(analysis->kernel); i++)
        if (strcmp(cltape_ir_parameter_type(analysis, i), "sampler_t") == 0)
            add_freedoms(&flow, LLVMGetParam(analysis->kernel, i), CLTAPE_FREE_PRECISION);
    for (guint i = 0; i < analysis->functions->len; i++)
        add_function(&flow, analysis->functions->pdata[i]);
    for (guint i = 0; i < analysis->instructions->len; i++)
        add_instruction(&flow, analysis->instructions->pdata[i]);
    add_accesses(&flow);

    for (unsigned object = 0; object < CLTAPE_IR_FIRST_VARIABLE; object++) {
        struct cltape_ir_set marks =
            cltape_ir_graph_marks(flow.graph, cltape_ir_object_node(object));
        objects[object].sources = marks.words[SOURCES];
        objects[object].freedoms = final_freedoms(analysis, (unsigned)marks.words[FREEDOMS]);
    }
    cltape_ir_graph_destroy(flow.graph);
}
