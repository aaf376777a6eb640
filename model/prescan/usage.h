/* What a trace uses, in the words of a rule's `uses` condition: the functions that it calls, and
 * the ways of using them that some driver gets wrong. */
#pragma once

#include "common/usage_words.h"
#include "format/base/ranges.h"
#include "format/call/record.h"

#include <glib.h>

/* A zeroed one is ready for the first record. */
struct cltape_usage {
    bool functions[CLTAPE_FUNCTION_COUNT];
    bool uses[CLTAPE_USE_COUNT];

    struct cltape_ranges destinations; /* of the reads that are not known to be complete */
    GHashTable *pending_reads;         /* a ticket to its range among those */
};

void cltape_usage_follow(struct cltape_usage *usage, const struct cltape_record *record);

/* Whether the alternatives of a `uses` line ask about something that skimming may miss. */
bool cltape_usage_needs_all_blocks(char *const *alternatives);

/* Follows a whole trace, as far as it can be read. */
void cltape_usage_read(struct cltape_usage *usage, const char *trace, bool needs_all_blocks);

void cltape_usage_release(struct cltape_usage *usage);

/* Returns the names of all that was used, and then NULL. Free the list with g_free. */
const char **cltape_usage_names(const struct cltape_usage *usage);
