/* Prints the result of a replay, as text and as JSON. The reports of other commands use its parts.
 */
#pragma once

#include "cli/cli.h"
#include "replayer/run/replay.h"

json_t *cltape_replay_json(const char *trace, const struct cltape_replay *replay);
void cltape_replay_print(const char *trace, const struct cltape_replay *replay);

/* Prints the verdict's name in its colour. */
void cltape_verdict_print_name(enum cltape_verdict verdict);

/* Returns the exit status that stands for the verdict. */
int cltape_verdict_status(enum cltape_verdict verdict);

json_t *cltape_difference_json(const struct cltape_difference *first); /* null for NULL */
json_t *cltape_remarks_json(const struct cltape_remarks *remarks);
json_t *cltape_quirks_json(const GPtrArray *rules);

/* Prints how many elements differ, the worst of them, and what their pattern suggests. */
void cltape_element_stats_print(const struct cltape_element_stats *stats);

/* Prints each string of a JSON list on a line, after the heading, and releases the list. */
void cltape_print_each(const char *heading, json_t *lines);
