#include "inspector/ir/kernels.h"

#include "inspector/ir/analysis.h"
#include "inspector/ir/inlining.h"

static void describe_objects(const struct cltape_ir_analysis *analysis,
                             struct cltape_parameter_facts objects[CLTAPE_IR_FIRST_VARIABLE])
{
    uint64_t read = 0, written = 0;
    for (guint i = 0; i < analysis->accesses->len; i++) {
        const struct cltape_ir_access *access = analysis->accesses->pdata[i];
        *(access->is_store ? &written : &read) |= access->objects.words[0];
    }
    cltape_ir_find_flow(analysis, objects);
    for (unsigned object = 0; object < CLTAPE_IR_FIRST_VARIABLE; object++) {
        objects[object].is_read = read >> object & 1;
        objects[object].is_written = written >> object & 1;
        if (objects[object].is_written)
            cltape_ir_find_shape(analysis, object, &objects[object]);
    }
}

static void inspect_kernel(struct cltape_ir_analysis analysis, struct cltape_program_facts *program)
{
    analysis.functions = g_ptr_array_new();
    analysis.instructions = g_ptr_array_new();
    analysis.accesses = g_ptr_array_new_with_free_func(g_free);
    analysis.loads = g_hash_table_new(NULL, NULL);
    cltape_ir_list_instructions(&analysis);
    analysis.offsets = cltape_ir_find_offsets(analysis.kernel, analysis.instructions);
    cltape_ir_find_accesses(&analysis);
    cltape_ir_find_objects(&analysis);
    cltape_ir_find_phases(&analysis);
    struct cltape_parameter_facts objects[CLTAPE_IR_FIRST_VARIABLE] = {0};
    describe_objects(&analysis, objects);
    g_ptr_array_unref(analysis.functions);
    g_ptr_array_unref(analysis.instructions);
    g_ptr_array_unref(analysis.accesses);
    g_hash_table_unref(analysis.loads);
    g_hash_table_unref(analysis.offsets);

    struct cltape_kernel_facts *facts = cltape_facts_add_kernel(
        program, cltape_ir_name(analysis.kernel), LLVMCountParams(analysis.kernel));
    for (unsigned i = 0; i < facts->parameters->len; i++)
        if (cltape_ir_is_memory_parameter(&analysis, i))
            g_array_index(facts->parameters, struct cltape_parameter_facts, i) =
                objects[MIN(i, CLTAPE_IR_INDIRECT)];
    facts->indirect = objects[CLTAPE_IR_INDIRECT];
}

struct cltape_program_facts *cltape_ir_inspect(LLVMModuleRef module, bool has_relaxed_math)
{
    cltape_ir_inline(module);
    g_autoptr(GHashTable) builtins = g_hash_table_new(NULL, NULL);
    struct cltape_ir_analysis analysis = {.layout = LLVMGetModuleDataLayout(module),
                                          .has_relaxed_math = has_relaxed_math,
                                          .builtins = builtins};
    struct cltape_program_facts *facts = cltape_facts_create();
    for (analysis.kernel = LLVMGetFirstFunction(module); analysis.kernel;
         analysis.kernel = LLVMGetNextFunction(analysis.kernel))
        if (cltape_ir_is_kernel(analysis.kernel))
            inspect_kernel(analysis, facts);
    return facts;
}
