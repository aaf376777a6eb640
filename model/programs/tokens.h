/* Splits OpenCL C into tokens, without a preprocessor. Comments are skipped. */
#pragma once

#include <glib.h>
#include <stdbool.h>

/* A name, a number, a literal in quotes, a whole directive, a run of operators or any other sign.
 */
struct cltape_source_token {
    const char *text;
    size_t size;
};

/* Returns the tokens as cltape_source_token, which point into the source. Unref the array. */
GArray *cltape_tokens_split(const char *source);

#define CLTAPE_TOKEN(tokens, index) g_array_index(tokens, struct cltape_source_token, index)

bool cltape_token_is(struct cltape_source_token token, const char *text);

/* Returns 1 for a bracket that opens, -1 for one that closes, and otherwise 0. */
int cltape_token_nesting(struct cltape_source_token token);

/* Returns the token after the bracket that closes the one at `open`, or after any other token. */
guint cltape_tokens_skip_brackets(const GArray *tokens, guint open);

/* Returns the tokens from `first` to before `end`, with a space after each. Texts that differ only
 * in their layout give the same. Free it. */
char *cltape_tokens_join(const GArray *tokens, guint first, guint end);
