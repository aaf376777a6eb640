/* How a replay judges what a deep trace keeps of each launch.
 *
 * A DEEP record has an object's bytes, or their sketch (format/call/sketch.h). The engine waits for
 * the launch, reads the object, and compares it like an output, with the same facts and the same
 * measurement. Three things differ, since the program never looks at most of these bytes.
 *
 * 1. Only a sure fault counts. A difference that cannot be judged gets a note, and whatever follows
 *    from it is judged in its turn.
 *
 * 2. Bytes that depend on uninitialised memory are left out, and no witness is asked. Runs with the
 *    three fills of fills.h log every result, and a *mask* marks the words in which they disagree.
 *    A blessed trace brings its own masks.
 *
 * 3. A whole result is *restored*: the object gets the recorded bytes, so that the next launch has
 *    the recorded inputs and rounding cannot pile up. That is done only where the launch had such
 *    inputs itself, and can only have rounded otherwise. A recorded count would not fit the
 *    target's own list, say.
 *
 * All that waiting can hide a driver's race, and a restoration can cover what could not be judged.
 * So a match is followed by a replay that ignores the DEEP records, unless that would only see
 * rounding pile up.
 *
 * engine/checks/deep.c is the workers' part, and run/deep.c the parent's. */
#pragma once

#include "format/call/sketch.h"

#include <glib.h>

/* What a run has done with the DEEP records. It lies in shared memory, so its flags are numbers. */
struct cltape_deep_findings {
    uint64_t results, launches; /* that were compared */
    uint64_t first_unchecked;   /* the first launch that wrote something and was not; or 0 */
    uint64_t latest_unchecked;  /* the latest launch, if it is such a one; or 0 */
    uint64_t needs_masks;
    uint64_t has_restored; /* some object has got other bytes than the target computed */
    uint64_t has_covered;  /* and not all of those were judged to be right */
};

/* A LAUNCH_MEMORY entry of a log is this label, and then the data for a DEEP record. */
struct cltape_deep_label {
    uint64_t call;
    cltape_id object;
    uint64_t flags;
    struct cltape_sketch sketch;
};

/* Returns a byte for each byte of the first version, that of the zero fill. It is 1 in each word
 * that some other version has otherwise or lacks, unless the words have only changed places. The
 * others may be NULL. Returns NULL if all agree. */
GBytes *cltape_deep_mask(GBytes *const *versions, size_t count);
