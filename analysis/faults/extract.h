/* Cuts one launch or a range of calls out of a trace, with its inputs and its results on one
 * target. */
#pragma once

#include "analysis/session.h"

struct cltape_extraction {
    bool is_written;
    uint64_t calls, launch; /* in the new trace; the second is also a range's first call */
    uint64_t first, last;   /* of the old trace: the range as it has grown, or 0 */
    bool has_results;
    char *reason; /* why it was not written or has no results; free it */
};

/* A launch that crashes is written without results. Returns false if the session fails, as it does
 * if the call is no launch. */
bool cltape_extract(struct cltape_session *session, struct cltape_device_list *device_list,
                    uint64_t call, const char *path, struct cltape_extraction *result);

/* Works likewise. `last` may lie beyond the trace's end. */
bool cltape_extract_range(struct cltape_session *session, struct cltape_device_list *device_list,
                          uint64_t first, uint64_t last, const char *path,
                          struct cltape_extraction *result);
