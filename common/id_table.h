/* One number for each of millions of objects, at about 8 bytes each. Serial numbers are dense in
 * a real trace, but need not be in a forged one, so the numbers are kept in small pages. */
#pragma once

#include "format/api/constants.h"

#include <glib.h>

GHashTable *cltape_id_table_new(void);
void cltape_id_table_set(GHashTable *table, cltape_id id, uint64_t number);

/* Returns the number that was set for an id, or 0. */
uint64_t cltape_id_table_get(GHashTable *table, cltape_id id);
