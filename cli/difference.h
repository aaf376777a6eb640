/* The parts that all reports of a difference have, as text and as JSON. */
#pragma once

#include "cli/cli.h"
#include "replayer/result/findings.h"

json_t *cltape_difference_json(const struct cltape_difference *first);
json_t *cltape_remarks_json(const struct cltape_remarks *remarks);

/* How many elements differ, the worst, and the telltales. */
void cltape_spread_print(const struct cltape_spread *spread);

/* Prints a JSON list of strings, one a line, and releases it. */
void cltape_print_each(const char *heading, json_t *lines);
