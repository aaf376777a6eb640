/* What follows from the paths through a kernel's blocks. */
#include "inspector/ir/analysis.h"

struct basic_block {
    LLVMBasicBlockRef handle;
    GPtrArray *successors, *predecessors;
    guint visited_predecessors;
    guint rank; /* in postorder from the exit, against the edges; 0 if the exit cannot be reached */
    struct basic_block
        *post_dominator; /* the nearest block that every path to the exit goes through */
};

static struct basic_block *add_block(GHashTable *blocks, LLVMBasicBlockRef handle)
{
    struct basic_block *block = g_hash_table_lookup(blocks, handle);
    if (!block) {
        block = g_new(struct basic_block, 1);
        *block = (struct basic_block){
            .handle = handle, .successors = g_ptr_array_new(), .predecessors = g_ptr_array_new()};
        g_hash_table_insert(blocks, handle, block);
    }
    return block;
}

static void destroy_block(void *data)
{
    struct basic_block *block = data;
    g_ptr_array_unref(block->successors);
    g_ptr_array_unref(block->predecessors);
    g_free(block);
}

static void add_edge(struct basic_block *from, struct basic_block *to)
{
    g_ptr_array_add(from->successors, to);
    g_ptr_array_add(to->predecessors, from);
}

/* Returns the blocks by their handles. That of the exit, which follows each return, is NULL. */
static GHashTable *read_blocks(LLVMValueRef function)
{
    GHashTable *blocks = g_hash_table_new_full(NULL, NULL, NULL, destroy_block);
    for (LLVMBasicBlockRef handle = LLVMGetFirstBasicBlock(function); handle;
         handle = LLVMGetNextBasicBlock(handle)) {
        LLVMValueRef branch = LLVMGetBasicBlockTerminator(handle);
        struct basic_block *block = add_block(blocks, handle);
        for (unsigned i = 0; i < LLVMGetNumSuccessors(branch); i++)
            add_edge(block, add_block(blocks, LLVMGetSuccessor(branch, i)));
        if (LLVMIsAReturnInst(branch))
            add_edge(block, add_block(blocks, NULL));
    }
    return blocks;
}

/* Ranks the blocks that lead to the exit, and returns them in that order. */
static GPtrArray *rank_blocks(struct basic_block *exit)
{
    GPtrArray *ranked = g_ptr_array_new();
    g_autoptr(GPtrArray) path = g_ptr_array_new();
    for (g_ptr_array_add(path, exit); path->len;) {
        struct basic_block *block = path->pdata[path->len - 1];
        if (block->visited_predecessors == block->predecessors->len) {
            g_ptr_array_add(ranked, g_ptr_array_steal_index(path, path->len - 1));
            block->rank = ranked->len;
            continue;
        }
        struct basic_block *predecessor = block->predecessors->pdata[block->visited_predecessors++];
        if (!predecessor->rank && !predecessor->visited_predecessors)
            g_ptr_array_add(path, predecessor);
    }
    return ranked;
}

static struct basic_block *common_post_dominator(struct basic_block *first,
                                                 struct basic_block *second)
{
    while (first != second) {
        if (first->rank < second->rank)
            first = first->post_dominator;
        else
            second = second->post_dominator;
    }
    return first;
}

/* This is from "A Simple, Fast Dominance Algorithm" by Cooper, Harvey and Kennedy. */
static void find_post_dominators(struct basic_block *exit)
{
    g_autoptr(GPtrArray) ranked = rank_blocks(exit);
    exit->post_dominator = exit;
    for (bool has_changed = true; has_changed;) {
        has_changed = false;
        for (guint i = ranked->len - 1; i--;) {
            struct basic_block *block = ranked->pdata[i], *common = NULL;
            for (guint j = 0; j < block->successors->len; j++) {
                struct basic_block *successor = block->successors->pdata[j];
                if (successor->post_dominator)
                    common = common ? common_post_dominator(common, successor) : successor;
            }
            has_changed |= block->post_dominator != common;
            block->post_dominator = common;
        }
    }
}

/* A branch decides about the blocks from its targets up to where its paths meet again. In an
 * endless loop they never do, and there each block passes the decision on to the next. */
void cltape_ir_connect_branches(struct cltape_ir_graph *graph, LLVMValueRef function)
{
    g_autoptr(GHashTable) blocks = read_blocks(function);
    find_post_dominators(add_block(blocks, NULL));
    for (LLVMBasicBlockRef handle = LLVMGetFirstBasicBlock(function); handle;
         handle = LLVMGetNextBasicBlock(handle)) {
        const struct basic_block *block = g_hash_table_lookup(blocks, handle);
        for (guint i = 0; i < block->successors->len; i++)
            for (const struct basic_block *next = block->successors->pdata[i];
                 next && next->handle && next != block->post_dominator; next = next->post_dominator)
                cltape_ir_graph_connect(graph, LLVMGetBasicBlockTerminator(handle), next->handle);
    }
}

/* Phases are disjoint sets of the places where code starts: blocks, barriers and functions. */
static const void *find_phase(GHashTable *parents, const void *start)
{
    const void *root = start;
    for (const void *parent; (parent = g_hash_table_lookup(parents, root));)
        root = parent;
    while (start != root) {
        const void *parent = g_hash_table_lookup(parents, start);
        g_hash_table_insert(parents, (void *)start, (void *)root);
        start = parent;
    }
    return root;
}

static void join_phases(GHashTable *parents, const void *first, const void *second)
{
    first = find_phase(parents, first);
    second = find_phase(parents, second);
    if (first != second)
        g_hash_table_insert(parents, (void *)second, (void *)first);
}

/* Barriers count only in the kernel's own code, which includes all that has been inlined. */
void cltape_ir_find_phases(struct cltape_ir_analysis *analysis)
{
    g_autoptr(GHashTable) parents = g_hash_table_new(NULL, NULL);
    const GPtrArray *accesses = analysis->accesses;
    const void *start = NULL;
    for (guint i = 0, next = 0; i < analysis->instructions->len; i++) {
        LLVMValueRef instruction = analysis->instructions->pdata[i];
        LLVMBasicBlockRef block = LLVMGetInstructionParent(instruction);
        LLVMValueRef function = LLVMGetBasicBlockParent(block);
        const struct cltape_ir_builtin *builtin = cltape_ir_builtin_of(analysis, instruction);
        if (!LLVMGetPreviousInstruction(instruction))
            start = block;
        if (builtin && builtin->role == CLTAPE_IR_BARRIER)
            start = instruction;
        if (function != analysis->kernel)
            start = function;

        if (cltape_ir_defined_callee(instruction))
            join_phases(parents, start, cltape_ir_callee(instruction));
        for (unsigned j = 0;
             LLVMIsATerminatorInst(instruction) && j < LLVMGetNumSuccessors(instruction); j++)
            join_phases(parents, start, LLVMGetSuccessor(instruction, j));
        for (struct cltape_ir_access *access;
             next < accesses->len && (access = accesses->pdata[next])->instruction == instruction;
             next++)
            access->phase = start;
    }
    for (guint i = 0; i < accesses->len; i++) {
        struct cltape_ir_access *access = accesses->pdata[i];
        access->phase = find_phase(parents, access->phase);
    }
}
