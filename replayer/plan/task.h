/* What one run of a plan is asked to do.
 *
 * A task owns nothing, and a zeroed one asks for a plain replay. A worker gets a copy, for which
 * archive.c must name each of its pointers and descriptors. */
#pragma once

#include "common/archive.h"
#include "replayer/result/fills.h"

/* What a run does with an output that differs from the recording; see result/fills.h. */
enum cltape_fill_stage {
    CLTAPE_STAGE_PLAIN,    /* ends there, and logs the errors that a fill may change */
    CLTAPE_STAGE_PROBE,    /* goes on */
    CLTAPE_STAGE_LOG,      /* logs the errors, and goes on */
    CLTAPE_STAGE_CLASSIFY, /* logs the suspect bytes, and goes on if they are all unwritten */
    CLTAPE_STAGE_WITNESS,  /* classifies the suspect bytes, and logs those that it refutes */
};

struct cltape_fill_plan {
    enum cltape_fill_stage stage;
    uint64_t filled_objects; /* if not 0, new objects after so many get zeroes for the fill */

    uint64_t probed_output; /* the record position of the output whose digest is wanted, or 0 */
    bool ends_at_probed;
    uint64_t known_digest; /* if not 0, the run also ends at that output if it has this digest */
};

/* An observer follows a run for a purpose other than a verdict. Unless it says otherwise, the run
 * logs each call that does not go as recorded, and goes on. observers/observers.c has their code.
 */
enum cltape_observer_kind {
    CLTAPE_OBSERVE_NOTHING,
    CLTAPE_OBSERVE_OUTCOMES, /* does no more than that */

    /* These wait for each command before the next call, so that a crash or a hang is noticed at the
     * command that causes it. The second is for a driver that dies in clFinish itself. */
    CLTAPE_OBSERVE_FINISH_EACH,
    CLTAPE_OBSERVE_AWAIT_EACH,

    /* Logs the CONTENTS of all that the command at `stop_before` can reach, or else of the objects
     * in `numbers`. */
    CLTAPE_OBSERVE_SNAPSHOT,

    /* These log each OUTPUT as this device gives it, and never replace it with the recorded one.
     * The second also logs the objects that the program left UNREAD; see observers/transcript.c. */
    CLTAPE_OBSERVE_TRANSCRIPT,
    CLTAPE_OBSERVE_TRANSCRIPT_AND_UNREAD,

    /* Compares as usual, and logs each OUTPUT and its TYPES: for each byte the cltape_survey_mark
     * of the element that begins there, 0 within an element, or PADDING if the byte counts for
     * nothing. */
    CLTAPE_OBSERVE_TYPES,

    CLTAPE_OBSERVE_LAUNCH_MEMORY, /* logs what a deep trace would keep of each launch */

    CLTAPE_OBSERVE_PROFILE,  /* logs each KERNEL_TIME */
    CLTAPE_OBSERVE_LOCKSTEP, /* see observers/lockstep.h */

    CLTAPE_OBSERVE_EXAMINATION, /* see observers/examination.h */

    /* Only builds the programs in `numbers`, and logs the BINARY of each. A difference ends it. */
    CLTAPE_OBSERVE_BINARIES,
    CLTAPE_OBSERVER_KIND_COUNT
};

struct cltape_lockstep_plan {
    bool leads;
    bool is_peer_identical; /* both sides have the same device and driver version */
    bool may_peer_flush;    /* the leader may turn subnormal numbers into 0 */
    uint64_t focus;         /* the only call that can be a fault, whose inputs are compared; or 0 */
    bool is_exact;          /* rounding is a fault too */
    bool only_outputs;      /* both run as in a plain replay, and compare what the program read */
    bool passes_open;       /* the runs go on past a fault that a measurement may explain */
    bool compares_printf;   /* the text of each launch is among its results */
    uint64_t known_fault;   /* the fingerprint of one that need not be measured again; or 0 */
    cltape_id tracked;      /* an object that is compared after every command, given or not; or 0 */
};

/* What a task's descriptors are. The logs are read-only, each from the latest run of its stage. */
enum cltape_task_input {
    CLTAPE_INPUT_PLAIN_LOG,
    CLTAPE_INPUT_HUGE_LOG,
    CLTAPE_INPUT_NOISE_LOG,
    CLTAPE_INPUT_CLASSIFY_LOG,
    CLTAPE_INPUT_WITNESS_LOG, /* only of a witness that has refuted some bytes */
    CLTAPE_INPUT_FILL_LOG_COUNT,

    /* result/measurement.h explains these. */
    CLTAPE_INPUT_DELIVERED_LOG = CLTAPE_INPUT_FILL_LOG_COUNT,
    CLTAPE_INPUT_SURVEY_LOG,
    CLTAPE_INPUT_EXPLANATIONS_LOG,
    CLTAPE_INPUT_BINARIES_LOG, /* of the latest run with `logs_binaries` */
    CLTAPE_INPUT_MASKS_LOG,    /* see result/deep.h */
    CLTAPE_INPUT_LOG_COUNT,
    CLTAPE_INPUT_PEER_SOCKET = CLTAPE_INPUT_LOG_COUNT, /* to the other side of a lock-step */
    CLTAPE_INPUT_COUNT
};

struct cltape_task {
    enum cltape_fill fill; /* with NONE, a blessed trace gets the fill of its blessing */
    struct cltape_fill_plan fill_plan;
    bool logs_delivered;      /* the bytes of the output that it ends at */
    bool surveys;             /* it logs the results whose differences a measurement may explain */
    bool ignores_contests;    /* a witness has shown that no write of the host's is missing */
    uint64_t horizon;         /* the position of the record after which it ends, or 0 */
    bool skips_idle_programs; /* which is enough for a run whose findings no report shows */

    /* Programs are made from their varied sources, and kernels get this cltape_variation. */
    bool is_varied;
    uint32_t variation;
    char **unset_kernels; /* the only ones that get CLTAPE_VARY_UNDEFINED; or NULL for all */
    bool logs_binaries;   /* for later varied runs; see adapt/kept_binaries.c */

    /* A plain run judges DEEP records unless it ignores them, and an observed one only on request.
     * With `logs_deep` it logs its own data for them instead. */
    bool ignores_deep, plays_deep, logs_deep;

    /* With either of these, the run goes on past its verdict. */
    bool keeps_results; /* of every call */
    const char *dump_folder;

    /* For a run that is not the first: what a line of progress calls it. It would only print the
     * same again, so its text is not shown. */
    const char *purpose;

    enum cltape_observer_kind observer;
    uint64_t stop_before;   /* the call at which an observed run ends, or 0 */
    bool compares_refusals; /* no launch is kept from the driver for its size */
    struct cltape_lockstep_plan lockstep;
    double examination_seconds; /* that may go into launches which are not among `numbers` */
    bool ends_after_numbers;    /* an examination ends with the last of them */

    int descriptors[CLTAPE_INPUT_COUNT]; /* 0 for none */

    /* An array of uint64_t, or NULL. For BINARIES and SNAPSHOT they are objects. For a lock-step
     * they are the only calls whose results count, in ascending order. */
    GArray *numbers;
    char **ignored_kernels; /* whose results do not count in a lock-step; or NULL */
};

void cltape_task_archive(struct cltape_archive *archive, void *member);
