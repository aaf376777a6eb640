/* The worker's part of --programs-from: builds some of a trace's programs, and logs their binaries.
 */
#include "replayer/engine/operations/builds.h"
#include "replayer/engine/playback.h"
#include "replayer/observers/observers.h"

static void begin(struct cltape_engine *engine)
{
    const GArray *ids = engine->task->numbers;
    g_autoptr(GHashTable) programs = g_hash_table_new(NULL, NULL);
    for (guint i = 0; i < ids->len; i++)
        g_hash_table_add(programs, cltape_program_table_find(&engine->plan->prescan->program_table,
                                                             g_array_index(ids, uint64_t, i)));
    cltape_playback_only_build(engine, programs);
}

static void log_binary(struct cltape_engine *engine, cltape_id id)
{
    struct cltape_object *program = cltape_object_declare(engine, id);
    cltape_engine_restart_clock(engine, program->program.last_build,
                                engine->plan->prescan->duration_ns);
    if (!program->handle || cltape_programs_fetch_binaries(engine, program) != CL_SUCCESS ||
        !program->program.binaries)
        return;
    g_autoptr(GList) binaries = g_hash_table_get_values(program->program.binaries);
    size_t size;
    const void *bytes = g_bytes_get_data(binaries->data, &size);
    if (size)
        cltape_engine_log(engine, CLTAPE_LOG_BINARY, id, bytes, size);
}

static void end(struct cltape_engine *engine)
{
    const GArray *ids = engine->task->numbers;
    for (guint i = 0; i < ids->len; i++)
        log_binary(engine, g_array_index(ids, uint64_t, i));
}

const struct cltape_observer cltape_binaries_observer = {
    .begin = begin, .end = end, .ends_at_difference = true};
