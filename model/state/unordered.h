/* Finds commands that race: two reach the same bytes, at least one writes them, and the program has
 * put no order between them.
 *
 * A race excuses a difference, so none is claimed without evidence. A kernel needs facts, which say
 * what it reads and writes. Which part of an argument it reaches is not known, so it races only
 * with a transfer of all of it, or with a launch that shows no sign of working on another part. */
#pragma once

#include "format/base/error.h"
#include "model/programs/program_table.h"

/* Returns a table from the number of each call whose command's result depends on a race, to that of
 * a call that it races with. Such a command reads what the other writes, or both write.
 * `program_table` has the facts. Returns NULL if the trace cannot be read. */
GHashTable *cltape_unordered_find(const char *trace,
                                  const struct cltape_program_table *program_table,
                                  struct cltape_error *error);
