#include "replayer/substitutes/lending.h"

#include "replayer/operations/programs.h"

#include <errno.h>

bool cltape_lending_plays(const struct cltape_engine *engine, const struct cltape_record *record)
{
    return !engine->setup->lending ||
           (!cltape_record_has_content(record->type) && record->type != CLTAPE_RECORD_NOTE);
}

bool cltape_lending_makes(const struct cltape_engine *engine,
                          const struct cltape_invocation *invocation)
{
    const struct cltape_lending *lending = engine->setup->lending;
    const struct cltape_call *call = invocation->call;
    const struct cltape_catalogue *catalogue = &engine->setup->outline->catalogue;
    enum cltape_operation operation = call->function->operation;
    if (!lending || !invocation->fate.returns || invocation->fate.status != CL_SUCCESS)
        return !lending;
    if (operation == CLTAPE_OP_CREATE_CONTEXT || operation == CLTAPE_OP_CREATE_SUB_DEVICES)
        return true;

    /* A link may start before its result is known. */
    struct cltape_recorded_program *program = cltape_catalogue_subject(catalogue, call);
    if (!program)
        program = cltape_catalogue_find(catalogue,
                                        cltape_value_id(CLTAPE_ARG_ITEM(call, input_programs, 0)));
    bool shapes_it = operation == CLTAPE_OP_CREATE_PROGRAM || operation == CLTAPE_OP_BUILD ||
                     call->function->id == CLTAPE_ID_clSetProgramSpecializationConstant ||
                     (program && program->is_input &&
                      CLTAPE_ARG_NUMBER(call, param_name) == CL_PROGRAM_BINARIES);
    return shapes_it && g_hash_table_contains(lending->needed, program);
}

static void hand_over(struct cltape_engine *engine, cltape_id id)
{
    struct cltape_object *program = cltape_object_declare(engine, id);
    cltape_engine_step(engine, program->program.last_build, engine->setup->outline->duration_ns);
    if (!program->handle || cltape_programs_fetch_binaries(engine, program) != CL_SUCCESS ||
        !program->program.binaries)
        return;
    g_autoptr(GList) binaries = g_hash_table_get_values(program->program.binaries);
    struct cltape_lent lent = {id, g_bytes_get_size(binaries->data)};
    FILE *file = engine->setup->lending->binaries;
    if (lent.size && (fwrite(&lent, sizeof lent, 1, file) != 1 ||
                      fwrite(g_bytes_get_data(binaries->data, NULL), lent.size, 1, file) != 1 ||
                      fflush(file) != 0))
        cltape_error_set(engine->trouble, "cannot write a temporary file: %s; set TMPDIR",
                         g_strerror(errno));
}

void cltape_lending_finish(struct cltape_engine *engine)
{
    g_autoptr(GList) lenders = g_hash_table_get_keys(engine->setup->lending->lenders);
    for (const GList *link = lenders; link; link = link->next)
        hand_over(engine, ((const struct cltape_recorded_program *)link->data)->id);
}
