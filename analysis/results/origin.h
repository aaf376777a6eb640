/* The origin of a case is all that the shards of one run have in common on its target, whichever
 * machines they ran on. It is a text with a line for each property: its name, as a message would
 * give it, and a hash of its value. */
#pragma once

#include <glib.h>
#include <stdbool.h>

/* These two are the same on all the targets of a run. */
#define CLTAPE_ORIGIN_RUN "name of the run"
#define CLTAPE_ORIGIN_TRACES "traces"

#define CLTAPE_ORIGIN_SHARDS "number of shards"

/* A property whose value is NULL is left out. */
void cltape_origin_add(GString *origin, const char *name, const char *value);

/* Neither is true of the empty origin of a case from a results file of version 1. */
bool cltape_origin_is_sharded(const char *origin);
bool cltape_origin_is_whole(const char *origin);

/* The name of a property in which two origins differ, or NULL. Free it. Unless `is_strict`, only
 * the properties of the whole run count. */
char *cltape_origins_compare(const char *first, const char *second, bool is_strict);
