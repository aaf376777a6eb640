/* A whole output as a log entry holds it, for --dump-outputs and for a report's figures.
 *
 * The entry is a label, the actual bytes, and perhaps as many recorded bytes. */
#pragma once

#include "format/call/layout.h"

#include <glib.h>

struct cltape_output_label {
    uint64_t call;
    cltape_id object;            /* 0 for a copy between places in host memory */
    struct cltape_layout layout; /* of the bytes in their object; the entry has them packed */
    struct cltape_memory memory; /* zeroed unless it is a mem object */
};

struct cltape_output_copy {
    struct cltape_output_label label;
    size_t size;
    const uint8_t *actual;
    const uint8_t *expected; /* NULL if they are the same, or the trace has only their hashes */
};

/* Makes `copy` point into an entry. Returns false if that is NULL or does not fit its label. */
bool cltape_output_copy_parse(GBytes *entry, struct cltape_output_copy *copy);
