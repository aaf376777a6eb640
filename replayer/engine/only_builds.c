#include "replayer/engine/only_builds.h"

void cltape_only_builds_add(GHashTable *programs, const struct cltape_recorded_program *program)
{
    g_autoptr(GPtrArray) due = g_ptr_array_new();
    for (g_ptr_array_add(due, (void *)program); due->len;) {
        struct cltape_recorded_program *next = g_ptr_array_steal_index(due, due->len - 1);
        if (g_hash_table_add(programs, next))
            g_ptr_array_extend(due, next->inputs, NULL, NULL);
    }
}

bool cltape_only_builds_plays(const struct cltape_engine *engine,
                              const struct cltape_record *record)
{
    return !engine->only_programs ||
           (!cltape_record_has_content(record->type) && record->type != CLTAPE_RECORD_NOTE);
}

bool cltape_only_builds_makes(const struct cltape_engine *engine,
                              const struct cltape_invocation *invocation)
{
    const struct cltape_call *call = invocation->call;
    const struct cltape_program_table *program_table = &engine->plan->prescan->program_table;
    enum cltape_operation operation = call->function->operation;
    if (!engine->only_programs || !invocation->recorded_result.returns ||
        invocation->recorded_result.status != CL_SUCCESS)
        return !engine->only_programs;
    if (operation == CLTAPE_OP_CREATE_CONTEXT || operation == CLTAPE_OP_CREATE_SUB_DEVICES)
        return true;

    /* A link may start before its result is known. */
    struct cltape_recorded_program *program = cltape_program_table_subject(program_table, call);
    if (!program)
        program = cltape_program_table_find(
            program_table, cltape_value_id(CLTAPE_ARG_ITEM(call, input_programs, 0)));
    bool shapes_it = operation == CLTAPE_OP_CREATE_PROGRAM || operation == CLTAPE_OP_BUILD ||
                     call->function->id == CLTAPE_ID_clSetProgramSpecializationConstant ||
                     (program && program->is_input &&
                      CLTAPE_ARG_NUMBER(call, param_name) == CL_PROGRAM_BINARIES);
    return shapes_it && g_hash_table_contains(engine->only_programs, program);
}
