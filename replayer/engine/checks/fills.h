/* Finds out how an output depends on fresh memory: that of a new object which nothing has written.
 *
 * A kernel may write only part of a new object, and the rest then differs from the recording
 * through no fault of the driver's. But a driver that loses writes gives the same picture. So the
 * trace is replayed with each of three fills in fresh memory, which sorts the bytes of an output:
 *
 *     written     the same with every fill
 *     unwritten   a copy of each fill
 *     derived     anything else: a kernel computed it from fresh memory
 *
 * This says what the target does, not whether it is right to. The target therefore only *claims*
 * the wrong bytes that fresh memory may explain. A witness, which is another driver, sorts the same
 * bytes and confirms or refutes each claim. fresh_verdict.h makes the runs and draws the
 * conclusion; this file has the workers' part. */
#pragma once

#include "replayer/compare/piece.h"
#include "replayer/result/findings.h"

#include <stdio.h>

struct cltape_engine;

enum cltape_fill {
    CLTAPE_FILL_NONE,
    CLTAPE_FILL_ZERO,
    CLTAPE_FILL_HUGE,  /* CLTAPE_HUGE_BYTE */
    CLTAPE_FILL_NOISE, /* negative numbers that change from place to place */
    CLTAPE_FILL_COUNT
};

enum {
    CLTAPE_HUGE_BYTE = 0x7f, /* huge, as an integer or a float of any width */
    CLTAPE_LEAST_NOISE = 0x80,
    CLTAPE_MOST_NOISE = 0xfe, /* no float or double is a NaN or an infinity */
};

/* What a run does with an output that differs. */
enum cltape_fill_stage {
    CLTAPE_STAGE_PLAIN,   /* ends there, and logs it if fresh memory may be the cause */
    CLTAPE_STAGE_PROBE,   /* lets it pass */
    CLTAPE_STAGE_LOG,     /* logs it as that of its fill, and lets it pass */
    CLTAPE_STAGE_JUDGE,   /* with zeroes: sorts its bytes, logs claims, and lets unwritten ones pass
                           */
    CLTAPE_STAGE_WITNESS, /* with zeroes: sorts the claimed bytes, and logs those that it refutes */
};

/* Each is a byte log of all the trace's outputs. */
enum cltape_fill_log {
    CLTAPE_LOG_PLAIN, /* these three: the errors that are left beyond the tolerance, XORed in */
    CLTAPE_LOG_HUGE,
    CLTAPE_LOG_NOISE,
    CLTAPE_LOG_HUGE_TOLERATED, /* these two: what the tolerance took out, likewise */
    CLTAPE_LOG_NOISE_TOLERATED,
    CLTAPE_LOG_CLAIMS,
    CLTAPE_LOG_REFUTED,
    CLTAPE_LOG_COUNT
};

/* What one run is asked to do. A zeroed one is a replay that logs nothing. */
struct cltape_fill_plan {
    enum cltape_fill_stage stage;
    enum cltape_fill fill;
    uint64_t filled_objects; /* if not 0, fresh objects after so many get zeroes */

    uint64_t watched;      /* the position of an output's record, or 0 */
    bool ends_at_watched;  /* in any case */
    uint64_t known_digest; /* if the watched output has this one, the run ends there too */

    FILE *logs[CLTAPE_LOG_COUNT];
};

/* What a run leaves for the parent. A driver may scribble on it, so it has only numbers and
 * bounded texts. A digest covers an output's errors, and is 0 if there are none. */
struct cltape_fill_evidence {
    uint64_t has_exposed;     /* a kernel or a copy got fresh memory */
    uint64_t may_be_recycled; /* an object was made after another was freed */
    uint64_t reached;         /* the position of the last output that was compared */
    uint64_t watched_digest;

    /* Of that last output; but for the run's own fill, the digests are known only to the judge. */
    uint64_t digests[CLTAPE_FILL_COUNT];
    uint64_t may_be_fresh;  /* it differs in what a kernel wrote after the exposure */
    uint64_t derived_bytes; /* the judge's */

    /* The judge's. */
    uint64_t varied_bytes;       /* were wrong in the plain run in another way, whatever the fill */
    uint64_t claims, last_claim; /* bytes; and the position of their last output */
    struct cltape_claim_site {
        uint64_t call, object;
        char kernel[CLTAPE_NAME_SIZE];
    } first_claim;

    /* The witness's. */
    uint64_t confirmed_claims;
    uint64_t refuted;           /* the position of the output that it writes as recorded, or 0 */
    uint64_t shows_lost_writes; /* and not only wrong values beside derived ones */

    /* The last object within `filled_objects`, and the first kernel that got it while fresh. */
    uint64_t fresh_objects, origin;
    char origin_kernel[CLTAPE_NAME_SIZE];
};

/* What the engine keeps for this. */
struct cltape_fill_state {
    uint64_t log_offset; /* of the current output */
    struct cltape_fill_tally {
        uint64_t digests[CLTAPE_FILL_COUNT];
        uint64_t derived_bytes, wrong_bytes;
        bool may_be_fresh;
        struct cltape_testimony {
            uint64_t confirmed, reproduced, contradicted;
        } unwritten, derived, written; /* by what the bytes were on the target */
    } output;
};

/* Whether the piece must be sifted even though it is as recorded. */
bool cltape_fills_wants(struct cltape_engine *engine, const struct cltape_piece *piece);

/* `errors` are the piece's actual bytes, less what the tolerance allows. Those that this stage lets
 * pass get their recorded values. True if any of the piece's bytes depend on the fill. */
bool cltape_fills_sift(struct cltape_engine *engine, const struct cltape_piece *piece,
                       uint8_t *errors, struct cltape_site site);

/* After the last piece of each output, which has `size` bytes. The run may end here. */
void cltape_fills_end_output(struct cltape_engine *engine, uint64_t size);
