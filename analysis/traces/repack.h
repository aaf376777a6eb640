/* Writes the same records and data again, in large blocks that are compressed as far as they go. */
#pragma once

#include "format/trace/pipeline.h"

struct cltape_repacking {
    uint64_t size_before;
    struct cltape_written written;
    bool is_complete;
};

/* `output` may be the trace itself. */
bool cltape_repack(const char *trace, const char *output, struct cltape_repacking *result,
                   struct cltape_error *error);
