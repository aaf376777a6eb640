/* For `p->x`, clang loads the whole vector, and to assign to it stores the whole vector again.
 * Oclgrind would take that for a race with a work-item that has `p->y`. */
#include "inspector/checking/steps.h"

static LLVMValueRef only_user(LLVMValueRef value)
{
    LLVMUseRef use = LLVMGetFirstUse(value);
    return use && !LLVMGetNextUse(use) ? LLVMGetUser(use) : NULL;
}

static unsigned space_of(LLVMValueRef load)
{
    return LLVMGetPointerAddressSpace(LLVMTypeOf(LLVMGetOperand(load, 0)));
}

/* Private memory has no races, but a watch must not see the mark in a lane that is left alone. */
static bool may_separate(const struct cltape_checked_module *checked, LLVMValueRef load)
{
    return LLVMIsALoadInst(load) && cltape_ir_is_vector(LLVMTypeOf(load)) &&
           (checked->kind == CLTAPE_CHECKED_WATCHED_MODULE || space_of(load) != CLTAPE_IR_PRIVATE);
}

static LLVMValueRef lane_address(LLVMBuilderRef builder, LLVMValueRef load, LLVMValueRef lane)
{
    LLVMTypeRef type = cltape_ir_lane_type(LLVMTypeOf(load));
    LLVMValueRef first = LLVMBuildPointerCast(builder, LLVMGetOperand(load, 0),
                                              LLVMPointerType(type, space_of(load)), "");
    return LLVMBuildGEP2(builder, type, first, &lane, 1, "");
}

/* Whether a store puts back what a load has just got, with some lanes replaced. */
static bool replaces_lanes(LLVMValueRef load, LLVMValueRef changed, LLVMValueRef store)
{
    for (LLVMValueRef between = load; between != store; between = LLVMGetNextInstruction(between))
        if (!between || LLVMIsAStoreInst(between) || LLVMIsACallInst(between))
            return false;
    int lanes = (int)cltape_ir_lanes(LLVMTypeOf(load));
    for (int lane = 0; LLVMIsAShuffleVectorInst(changed) && lane < lanes; lane++) {
        int source = LLVMGetMaskValue(changed, (unsigned)lane);
        if (source != lane && source < lanes)
            return false;
    }
    return only_user(changed) && LLVMGetOperand(load, 0) == LLVMGetOperand(store, 1);
}

static void separate_store(const struct cltape_checked_module *checked, LLVMValueRef store)
{
    LLVMBuilderRef builder = checked->builder;
    LLVMValueRef changed = LLVMGetOperand(store, 0);
    bool is_insertion = LLVMIsAInsertElementInst(changed);
    if (!is_insertion && !LLVMIsAShuffleVectorInst(changed))
        return;
    LLVMValueRef load = LLVMGetOperand(changed, 0);
    if (!may_separate(checked, load) || !only_user(load) ||
        LLVMTypeOf(load) != LLVMTypeOf(changed) || !replaces_lanes(load, changed, store))
        return;
    LLVMPositionBuilderBefore(builder, store);
    if (is_insertion)
        LLVMBuildStore(builder, LLVMGetOperand(changed, 1),
                       lane_address(builder, load, LLVMGetOperand(changed, 2)));
    for (unsigned i = 0; !is_insertion && i < cltape_ir_lanes(LLVMTypeOf(load)); i++) {
        LLVMValueRef lane = cltape_checked_ulong(checked, i);
        if (LLVMGetMaskValue(changed, i) != (int)i)
            LLVMBuildStore(builder, LLVMBuildExtractElement(builder, changed, lane, ""),
                           lane_address(builder, load, lane));
    }
    LLVMInstructionEraseFromParent(store);
    cltape_ir_replace(load, LLVMConstNull(LLVMTypeOf(load)));
}

/* Returns a bit for each lane of a load that an instruction uses. */
static uint64_t used_lanes(LLVMValueRef load, LLVMValueRef user, uint64_t all)
{
    unsigned lanes = cltape_ir_lanes(LLVMTypeOf(load));
    int64_t lane;
    if (LLVMIsAExtractElementInst(user) && cltape_ir_constant(LLVMGetOperand(user, 1), &lane))
        return UINT64_C(1) << (uint64_t)lane % lanes;
    if (!LLVMIsAShuffleVectorInst(user))
        return all;
    uint64_t used = 0;
    for (unsigned i = 0; i < LLVMGetNumMaskElements(user); i++) {
        int source = LLVMGetMaskValue(user, i);
        if (source >= 0 && LLVMGetOperand(user, (unsigned)source / lanes) == load)
            used |= UINT64_C(1) << (unsigned)source % lanes;
    }
    return used;
}

static void separate_load(const struct cltape_checked_module *checked, LLVMValueRef load)
{
    LLVMBuilderRef builder = checked->builder;
    LLVMTypeRef type = LLVMTypeOf(load);
    uint64_t all = (UINT64_C(1) << cltape_ir_lanes(type) % 64) - 1, used = 0;
    for (LLVMUseRef use = LLVMGetFirstUse(load); use; use = LLVMGetNextUse(use))
        used |= used_lanes(load, LLVMGetUser(use), all);
    if (used == all)
        return;
    LLVMPositionBuilderBefore(builder, load);
    LLVMValueRef vector = LLVMConstNull(type);
    for (; used; used &= used - 1) {
        LLVMValueRef lane = cltape_checked_ulong(checked, (uint64_t)__builtin_ctzll(used));
        LLVMValueRef value = LLVMBuildLoad2(builder, cltape_ir_lane_type(type),
                                            lane_address(builder, load, lane), "");
        vector = LLVMBuildInsertElement(builder, vector, value, lane, "");
    }
    cltape_ir_replace(load, vector);
}

void cltape_lanes_separate(const struct cltape_checked_module *checked)
{
    g_autoptr(GPtrArray) stores = cltape_ir_module_instructions(checked->module);
    for (guint i = 0; i < stores->len; i++)
        if (LLVMIsAStoreInst(stores->pdata[i]))
            separate_store(checked, stores->pdata[i]);
    g_autoptr(GPtrArray) loads = cltape_ir_module_instructions(checked->module);
    for (guint i = 0; i < loads->len; i++)
        if (may_separate(checked, loads->pdata[i]))
            separate_load(checked, loads->pdata[i]);
}
