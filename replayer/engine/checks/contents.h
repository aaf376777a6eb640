/* Plays the records that hold bytes: inputs are put in place, and outputs are checked. */
#pragma once

#include "replayer/engine/checks/spans.h"
#include "replayer/engine/core/engine.h"

/* These play an INPUT and an OUTPUT record. */
void cltape_contents_store(struct cltape_engine *engine, const struct cltape_record *record);
void cltape_contents_check(struct cltape_engine *engine, const struct cltape_record *record);

/* Plays a CONTESTED record of an allocation. Either the host or a kernel may have changed those
 * bytes, so they are neither stored nor compared. If the kernels here do not make the change, it
 * was the host's, and later differences prove nothing. */
void cltape_contents_contest(struct cltape_engine *engine, const struct cltape_record *record);

/* Checks the bytes that a call has delivered. Differences that are no fault are taken out in turn:
 * pointers to allocations, what compare/comparison.h excuses, and what uninitialised.h lets pass.
 */
/* Compares an output with its recorded bytes or their hashes, logs the copies that are asked for,
 * and reports a difference to the engine. Bytes that may differ get their recorded values, since
 * later inputs build on those. `site` is the call that delivered the bytes. */
void cltape_output_check(const struct cltape_spans *start, struct cltape_site site);

/* An object as a DEEP record has it; see result/deep.h. */
struct cltape_deep_output {
    struct cltape_site site;
    enum cltape_repetition repetition; /* from cltape_measurement_recall */
    struct cltape_sketch sketch;
    const char *kernel; /* of the launch whose result it is; or NULL */
    bool has_recorded_inputs;
};

/* Checks it like an output, but changes no byte, and reports only a sure fault. Returns false if
 * some difference could not be judged. */
bool cltape_output_check_deep(const struct cltape_spans *start,
                              const struct cltape_deep_output *deep);

/* Compares the bytes with the walk's reference, and reports nothing to the engine. If they differ,
 * `outcome` says how. `key` is the result's in a measurement. */
bool cltape_output_differs(struct cltape_spans walk, struct cltape_site site, uint64_t key,
                           const struct cltape_tolerance *tolerance,
                           struct cltape_outcome *outcome);
