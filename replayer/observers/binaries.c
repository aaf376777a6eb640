#include "replayer/observers/binaries.h"

#include "replayer/engine/operations/programs.h"

#include <errno.h>

static void hand_over(struct cltape_engine *engine, cltape_id id)
{
    struct cltape_object *program = cltape_object_declare(engine, id);
    cltape_engine_restart_clock(engine, program->program.last_build,
                                engine->plan->prescan->duration_ns);
    if (!program->handle || cltape_programs_fetch_binaries(engine, program) != CL_SUCCESS ||
        !program->program.binaries)
        return;
    g_autoptr(GList) binaries = g_hash_table_get_values(program->program.binaries);
    struct cltape_lent lent = {id, g_bytes_get_size(binaries->data)};
    FILE *file = engine->task->lending->binaries;
    if (lent.size && (fwrite(&lent, sizeof lent, 1, file) != 1 ||
                      fwrite(g_bytes_get_data(binaries->data, NULL), lent.size, 1, file) != 1 ||
                      fflush(file) != 0))
        cltape_error_set(engine->trouble, "cannot write a temporary file: %s; set TMPDIR",
                         g_strerror(errno));
}

void cltape_lending_finish(struct cltape_engine *engine)
{
    g_autoptr(GList) lenders = g_hash_table_get_keys(engine->task->lending->lenders);
    for (const GList *link = lenders; link; link = link->next)
        hand_over(engine, ((const struct cltape_recorded_program *)link->data)->id);
}
