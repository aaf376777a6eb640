/* Defines the helpers that a varied source calls, each once, and after those that it calls. */
#pragma once

#include <glib.h>
#include <stdbool.h>

struct cltape_helpers;

/* `is_relaxed` says that the program is built with relaxed math. */
struct cltape_helpers *cltape_helpers_create(bool is_relaxed, bool permutes_local_ids);
void cltape_helpers_destroy(struct cltape_helpers *helpers);

/* Defines a helper, and returns its interned name. `function` is a paragraph of helpers.cl or a row
 * of accuracy.c. `type` is NULL for a helper that has only one form. `space` is "global", "local"
 * or NULL, for a helper that takes a pointer. */
const char *cltape_helpers_use(struct cltape_helpers *helpers, const char *function,
                               const char *type, const char *space);

/* Returns the text that goes before the program, or NULL if no helper is used. Free it. */
char *cltape_helpers_text(const struct cltape_helpers *helpers);
