/* Checks all of a trace, and finds out how much of a damaged one is good. */
#pragma once

#include "format/trace/reader.h"

struct cltape_inspection {
    bool is_damaged;            /* or beyond a limit */
    struct cltape_error damage; /* the earliest */
    uint64_t damage_offset;
    struct cltape_readable_part good;
    struct cltape_trace_facts facts; /* of the good part, but with the whole file's size */
};

/* Returns false only if the file cannot be read or is not a trace. Damage is reported in
 * `inspection`. `cores` is as for cltape_reader_use_cores. */
bool cltape_inspect(const char *path, unsigned cores, struct cltape_inspection *inspection,
                    struct cltape_error *error);
