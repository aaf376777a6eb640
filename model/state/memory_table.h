/* The descriptions of all of a trace's mem objects and allocations, released ones too. A program
 * may make millions, so each is packed into about 25 bytes. */
#pragma once

#include "format/call/layout.h"

#include <glib.h>

struct cltape_memory_table *cltape_memory_table_create(void);

/* Accepts NULL. */
void cltape_memory_table_destroy(struct cltape_memory_table *table);

/* `allocation` is the one that holds a mem object's host pointer, or 0. */
void cltape_memory_table_add(struct cltape_memory_table *table, const struct cltape_memory *memory,
                             cltape_id allocation);

/* Returns an object's description, which is all zeroes if the table has none. */
struct cltape_memory cltape_memory_table_get(const struct cltape_memory_table *table, cltape_id id);

/* Returns the object that owns an object's bytes: the end of its chain of parents, the allocation
 * that holds its host pointer, or itself. */
cltape_id cltape_memory_table_storage(const struct cltape_memory_table *table, cltape_id id);
