/* Takes the recording for the bad side of `diff` and `minimize`, where its device is not at hand.
 *
 * A replay on the good target then finds the difference. In a deep trace that is the result of one
 * command. In a plain trace it is an output, and any launch that leads there may be at fault. */
#pragma once

#include "analysis/faults/diff.h"

/* The launches of one kernel that may be at fault. */
struct cltape_candidate_kernel {
    const char *name; /* interned */
    uint64_t launches, first_call, last_call;
};

/* Compares the recording with the good target. If that names no one command, `candidates` gets a
 * cltape_candidate_kernel for each kernel that may be at fault. Returns NULL if the session fails.
 * Free the result with g_free. */
struct cltape_divergence *cltape_diff_recording(struct cltape_session *session,
                                                struct cltape_device_list *good,
                                                GArray *candidates);

/* Returns the title of the device that gave the trace's results, or NULL. Free it. */
char *cltape_recording_title(const struct cltape_prescan *prescan);

/* Copies a trace to `path`, and adds what the session's deep trace has of a wrong result. */
bool cltape_recording_add_fault(struct cltape_session *session,
                                const struct cltape_difference *wrong, const char *trace,
                                const char *path);
