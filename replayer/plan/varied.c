#include "replayer/plan/varied.h"

#include "model/programs/facts.h"

/* The inputs of any other program are only headers. */
static bool is_made_of_others(const struct cltape_recorded_program *program)
{
    return program->inputs->len &&
           (program->made_from == CLTAPE_FROM_LINK ||
            (program->made_from == CLTAPE_FROM_BINARY && !program->is_tied));
}

/* Takes a program and its inputs out of the set unless all are in it. Returns whether it did. */
static bool drop_if_mixed(GHashTable *set, const struct cltape_recorded_program *program)
{
    bool are_all_varied = g_hash_table_contains(set, program);
    for (guint i = 0; i < program->inputs->len; i++)
        are_all_varied &= g_hash_table_contains(set, program->inputs->pdata[i]);
    if (are_all_varied)
        return false;
    bool has_dropped = g_hash_table_remove(set, program);
    for (guint i = 0; i < program->inputs->len; i++)
        has_dropped |= g_hash_table_remove(set, program->inputs->pdata[i]);
    return has_dropped;
}

struct cltape_varied_programs cltape_varied_programs_find(const struct cltape_program_table *table)
{
    struct cltape_varied_programs varied = {.programs = g_hash_table_new(NULL, NULL)};
    g_autoptr(GPtrArray) programs = cltape_program_table_list(table), composed = g_ptr_array_new();
    for (guint i = 0; i < programs->len; i++) {
        struct cltape_recorded_program *program = programs->pdata[i];
        if (is_made_of_others(program))
            g_ptr_array_add(composed, program);
        if (is_made_of_others(program) || cltape_facts_have_varied_code(program->facts))
            g_hash_table_add(varied.programs, program);
    }
    for (bool has_dropped = true; has_dropped;) {
        has_dropped = false;
        for (guint i = 0; i < composed->len; i++)
            has_dropped |= drop_if_mixed(varied.programs, composed->pdata[i]);
    }
    for (guint i = 0; i < composed->len; i++) {
        const struct cltape_recorded_program *program = composed->pdata[i];
        varied.needs_binaries |= program->made_from == CLTAPE_FROM_BINARY &&
                                 cltape_program_is_varied(&varied, program) &&
                                 !cltape_varied_origin(&varied, program);
    }
    return varied;
}

const struct cltape_recorded_program *
cltape_varied_origin(const struct cltape_varied_programs *varied,
                     const struct cltape_recorded_program *program)
{
    if (!cltape_program_is_varied(varied, program))
        return NULL;
    if (!is_made_of_others(program))
        return program;

    /* A binary that is never built goes straight into a link, which a source cannot. */
    const struct cltape_recorded_program *origin = program->inputs->pdata[0];
    return program->made_from == CLTAPE_FROM_BINARY && program->options &&
                   !is_made_of_others(origin)
               ? origin
               : NULL;
}
