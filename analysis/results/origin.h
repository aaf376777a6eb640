/* The origin of a case is everything that the shards of one run must have in common on its target,
 * whichever machines they ran on. `merge` compares origins so that it never joins the shards of
 * different runs. An origin is a text with a line for each property: the property's name, worded
 * for a message, and a hash of its value. */
#pragma once

#include <glib.h>
#include <stdbool.h>

/* These two properties are the same on all the targets of a run. */
#define CLTAPE_ORIGIN_RUN "name of the run"
#define CLTAPE_ORIGIN_TRACES "traces"

#define CLTAPE_ORIGIN_SHARDS "number of shards"

/* Appends a property, unless its value is NULL. */
void cltape_origin_add(GString *origin, const char *name, const char *value);

/* Both return false for the empty origin that cases have in a results file of version 1. */
bool cltape_origin_is_sharded(const char *origin);
bool cltape_origin_is_whole(const char *origin);

/* Returns the name of a property in which two origins differ, or NULL. Free it. Unless `is_strict`,
 * only the name of the run and the traces are compared. */
char *cltape_origins_compare(const char *first, const char *second, bool is_strict);
