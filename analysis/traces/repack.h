/* Writes the same records and data again, in large blocks that are compressed as far as they go. Of
 * a damaged trace, it writes the part that is good. */
#pragma once

#include "analysis/traces/stored_facts.h"
#include "format/trace/inspection.h"
#include "format/trace/pipeline.h"

struct cltape_repacking {
    struct cltape_inspection original;
    struct cltape_written written;
    bool is_being_recorded; /* the original still grows, so the output has only its start */
    char *kept; /* where a damaged original went, or NULL; free it even after a failure */
    struct cltape_facts_coverage coverage; /* if facts were asked for; likewise */
};

struct cltape_repack_options {
    const struct cltape_replay_options *inspection; /* to add facts; or NULL */
    bool is_quick;                                  /* it is compressed only as usual */
};

/* `output` may be the trace itself. It is replaced only once the new file is whole. */
bool cltape_repack(const char *trace, const char *output, struct cltape_repack_options options,
                   struct cltape_repacking *result, struct cltape_error *error);
