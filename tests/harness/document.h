/* Reading JSON output. A path is keys and list positions between dots: "first.call", "0.error".
 * A missing value, or one of another type, fails the test. */
#pragma once

#include "tests/harness/shell.h"

#include <jansson.h>

/* Standard output must be one JSON document and nothing else. */
json_t *json_of(const struct run *finished);

json_t *value_at(json_t *document, const char *path);
const char *text_at(json_t *document, const char *path);
long long number_at(json_t *document, const char *path);
bool flag_at(json_t *document, const char *path);

/* Returns the length of a list. The path "" is the document itself. */
size_t length_at(json_t *document, const char *path);

/* Writes any value as JSON text. */
const char *json_as_text(const json_t *value);
