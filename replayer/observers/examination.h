/* The observer behind `cltape check`, which examines launches on the real device.
 *
 * It waits for all commands before a launch and after it. Each buffer that the kernel may write is
 * replaced with a copy between guard bytes (guards.h), so an overrun is noticed and spoils nothing.
 * The results are searched for new NaNs and infinities (non_finite.h), and for the bytes that the
 * kernel has left unwritten. The task's `numbers` are the launches whose memory is logged
 * beforehand, and so is that of the first launch with a NaN, and of each kernel's first overrun.
 *
 * That is slow, so after the task's `examination_seconds` it only goes on for those launches, and
 * for kernels that have overrun. The task's `ignored_kernels` are not run at all. */
#pragma once

#include "replayer/result/findings.h"

/* The log has one for each launch that was examined, by call. */
struct cltape_examination {
    char kernel[CLTAPE_NAME_SIZE];
    uint64_t is_guarded; /* every object that the kernel may write had guard bytes */

    struct cltape_overrun {
        uint64_t parameter, object, object_size;
        uint64_t bytes;      /* of the guards that changed; 0 if none did */
        int64_t first, last; /* their offsets from the object's start */
    } overrun;

    struct cltape_non_finite {
        uint64_t object, nans, infinities; /* that the launch made; the object is 0 if none */
        uint64_t first;                    /* the offset of the first */
    } non_finite;
};

/* The log has one for each launch with a snapshot, by call. */
enum cltape_snapshot_state {
    CLTAPE_SNAPSHOT_TAKEN,
    CLTAPE_SNAPSHOT_BLOCKED, /* the launch, or a command before it, waits for a user event */
    CLTAPE_SNAPSHOT_REFUSED, /* the driver does not give an object's contents */
    CLTAPE_SNAPSHOT_SPOILT,  /* its inputs come from a kernel that was not run */
    CLTAPE_SNAPSHOT_STATE_COUNT
};
