/* What the comparison asks of a trace: the text of its programs. */
#pragma once

#include "model/programs/program_table.h"

/* Returns a table with one program of this text, whose kernel is "k". The next call reuses it. */
static inline const struct cltape_program_table *one_program(const char *source)
{
    static struct cltape_recorded_program program;
    static struct cltape_program_table table;
    if (!table.programs) {
        program.texts = g_ptr_array_new();
        g_ptr_array_add(program.texts, NULL);
        program.kernels = g_ptr_array_new();
        g_ptr_array_add(program.kernels, "k");
        g_ptr_array_add(program.kernels, NULL);
        table.programs = g_hash_table_new(NULL, NULL);
        g_hash_table_add(table.programs, &program);
    }
    program.texts->pdata[0] = (void *)source;
    g_clear_pointer(&program.code, g_free);
    program.is_searched_for_printf = false;
    return &table;
}
