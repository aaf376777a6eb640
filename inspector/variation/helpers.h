/* Defines the helpers that a varied source calls, each once, and after those that it calls. */
#pragma once

#include <glib.h>
#include <stdbool.h>
#include <stdint.h>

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

/* Returns the rare variations, as facts.h has them, that affect a text with helpers. */
unsigned cltape_helpers_rare_variations(const char *text);

/* Returns what a helper's call at some place XORs into the variation. That leaves the flags alone,
 * and the two bits of the seed that have a meaning. */
uint32_t cltape_site_number(uint32_t place);

/* Returns the place of a sampler's modes in the variation, or 0 if there is no room for them. */
unsigned cltape_sampler_shift(unsigned index);

/* Returns the cltape_sampler_modes of a sampler's initialiser, or 0 unless it filters linearly. */
unsigned cltape_sampler_modes_of(unsigned initialiser);
