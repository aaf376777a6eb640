/* A replay's verdict, and all that it has found on the way.
 *
 * None of this holds pointers, because a worker writes it into shared memory or its log, where it
 * outlasts a crash. A failing driver may scribble on both, so the parent sanitises what it reads.
 */
#pragma once

#include "format/base/error.h"
#include "model/programs/elements.h"
#include "quirks/rules.h"
#include "replayer/result/deep.h"

enum cltape_verdict {
    CLTAPE_VERDICT_NONE, /* the replay is still going */
    CLTAPE_VERDICT_MATCH,
    CLTAPE_VERDICT_MISMATCH,
    CLTAPE_VERDICT_UNSTABLE,
    CLTAPE_VERDICT_CRASH,
    CLTAPE_VERDICT_HANG,
    CLTAPE_VERDICT_UNSUPPORTED,
    CLTAPE_VERDICT_RUNNABLE, /* the preflight found nothing lacking, and no more was asked for */
    CLTAPE_VERDICT_COUNT
};

/* A pattern in the wrong elements of an output that hints at the cause. findings.c has a sentence
 * for each. */
enum cltape_telltale {
    CLTAPE_TELLTALE_ALL_ZERO,
    CLTAPE_TELLTALE_ZEROES,
    CLTAPE_TELLTALE_NOT_DELIVERED,
    CLTAPE_TELLTALE_NEW_NANS,
    CLTAPE_TELLTALE_NEW_INFINITIES,
    CLTAPE_TELLTALE_WRONG_SIGN,
    CLTAPE_TELLTALE_ONE_BIT,
    CLTAPE_TELLTALE_OFF_BY_ONE,
    CLTAPE_TELLTALE_ROUNDING,
    CLTAPE_TELLTALE_COUNT
};

/* Why an element that differs is not wrong. findings.c has a sentence for each. */
enum cltape_explanation {
    CLTAPE_UNEXPLAINED,

    /* With these it passes. */
    CLTAPE_REORDERED,
    CLTAPE_WITHIN_GIVEN_TOLERANCE,
    CLTAPE_WITHIN_FEW_ULP,
    CLTAPE_RARELY_OFF_BY_ONE,
    CLTAPE_MOVED_BY_ROUNDING,
    CLTAPE_MOVED_BY_PRECISION,
    CLTAPE_FLUSHED,

    /* With these it is left out. */
    CLTAPE_UNDEFINED,
    CLTAPE_IGNORED,

    /* With these it cannot be judged. */
    CLTAPE_WRITER_IS_FREE, /* for the cause that the writer names */
    CLTAPE_MOVED_BY_ORDER,
    CLTAPE_MOVED_BY_GROUPING,
    CLTAPE_MOVED_BY_ESTIMATES,
    CLTAPE_MOVED_BY_CONVERSIONS,
    CLTAPE_MOVED_BY_UNDEFINED,
    CLTAPE_MOVED_BY_SUBNORMALS,
    CLTAPE_MOVED_BY_NON_FINITE,
    CLTAPE_JUMPS_ELSEWHERE,
    CLTAPE_NEVER_TIPPED,
    CLTAPE_CHAOTIC,
    CLTAPE_UNMEASURED,
    CLTAPE_EXPLANATION_COUNT
};

/* How the output that an earlier run delivered compares with this run's own; see measurement.h. */
enum cltape_repetition {
    CLTAPE_NOT_REPEATED,
    CLTAPE_REPEATED_ALIKE,
    CLTAPE_REPEATED_OTHERWISE,
    CLTAPE_REPEATED_AS_RECORDED,
};

enum {
    CLTAPE_NAME_SIZE = 256,
    CLTAPE_REMARK_SIZE = 512,
    CLTAPE_SENTENCE_SIZE = 1280,
    CLTAPE_MOST_REMARKS = 128,
    CLTAPE_MOST_PENDING_LAUNCHES = 256,
    CLTAPE_MOST_SAMPLES = 8,
};

/* The call that something happened in. */
struct cltape_site {
    uint64_t call;
    const struct cltape_function *function;
};

/* One wrong element, at an offset in its object. */
struct cltape_sample {
    enum cltape_element element;
    uint64_t offset;
    uint8_t expected[sizeof(uint64_t)], actual[sizeof(uint64_t)];
};

/* The wrong elements of one output. */
struct cltape_element_stats {
    uint64_t elements, wrong; /* 0 if the trace has only hashes, and so no values are known */
    unsigned telltales;       /* a bit for each */
    double worst_error;       /* relative, or for integers in steps */
    struct cltape_sample worst, first[CLTAPE_MOST_SAMPLES];
};

/* The element with the largest error among those that differ and pass. */
struct cltape_tolerated {
    enum cltape_explanation explanation; /* UNEXPLAINED if there is no such element */
    double error;                        /* relative, or for integers in steps */
    uint64_t call;
    cltape_id object;
    char kernel[CLTAPE_NAME_SIZE];
    struct cltape_sample sample;
};

/* Where a replay went wrong. Texts that do not apply are empty. */
struct cltape_difference {
    uint64_t call; /* 0 if it was before the first */
    char function[CLTAPE_NAME_SIZE];
    char kernel[CLTAPE_NAME_SIZE];
    cltape_id object;
    bool is_data; /* then the next four apply, and otherwise the two texts may */
    uint64_t offset;
    uint8_t expected_byte, actual_byte;
    struct cltape_element_stats stats;
    struct cltape_label expected, actual;
    bool is_unread; /* the data is what a blessing kept of an object that was never read */
    /* The data is what a deep trace kept in the record at `position`. */
    bool is_deep, has_recorded_inputs;
    uint64_t position;
    bool is_printed; /* the texts are lines that kernels printed */
    bool is_status;  /* the texts are result codes */
    cl_int status;   /* the actual result code, or that of a build that ended otherwise */
    char message[CLTAPE_SENTENCE_SIZE];
};

/* How a call went in an observed run: a difference, or how the run ended there. */
struct cltape_outcome {
    enum cltape_verdict verdict;
    struct cltape_difference difference;
    uint64_t fingerprint;           /* of wrong data */
    char doubt[CLTAPE_REMARK_SIZE]; /* why it may prove nothing, or "" */
    uint8_t is_open;                /* a measurement may explain the wrong data */
};

/* The time that a kernel's launches took on the device. */
struct cltape_kernel_time {
    char kernel[CLTAPE_NAME_SIZE];
    uint64_t launches, ns;
};

/* A line of a report, which is about some calls or about the whole replay. */
struct cltape_remark {
    uint64_t call;     /* the first that it is about, or 0 */
    uint32_t function; /* of that call, or CLTAPE_FUNCTION_COUNT */
    uint64_t uses;     /* how often it was made */
    char text[CLTAPE_REMARK_SIZE];
};

struct cltape_remarks {
    uint32_t count;
    uint64_t left_out; /* for lack of room */
    struct cltape_remark lines[CLTAPE_MOST_REMARKS];
};

/* A kernel, and how many of its launches are not known to be complete. */
struct cltape_pending_launch {
    uint64_t launches;
    uint64_t last_call;
    char kernel[CLTAPE_NAME_SIZE];
};

/* The last launch that could call printf. */
struct cltape_printer {
    uint64_t call; /* 0 if there was none */
    uint32_t function;
    char kernel[CLTAPE_NAME_SIZE]; /* "" if several kernels could */
};

struct cltape_findings {
    enum cltape_verdict verdict;
    bool has_begun; /* the devices are open, and have passed the preflight */
    uint64_t calls, outputs_checked, uninitialised_bytes;
    uint64_t launches;
    uint64_t launch_results_checked; /* outputs with bytes that a kernel wrote, and printed text */
    uint64_t tolerated_elements;
    uint64_t ignored_outputs; /* that differ where --ignore-kernel lets them */
    struct cltape_tolerated worst_tolerated;
    uint64_t fingerprint; /* of all that differed, tolerated or not, unless its order is free */

    /* Some difference was judged without evidence that could excuse it; see measurement.h. */
    bool needs_facts;
    uint64_t last_open; /* the position of the last record that a measurement may explain, or 0 */
    enum cltape_repetition repetition; /* of the output in `first` */
    struct cltape_deep_findings deep;
    struct cltape_outcome unjudged; /* the first difference that could not be judged */

    /* What the worker is doing, for when it cannot say so itself. */
    uint64_t current_call;
    uint32_t current_function;
    char current_kernel[CLTAPE_NAME_SIZE]; /* that is being launched */
    double current_seconds;
    bool has_failed_call; /* one that had succeeded when recorded */

    /* With either of these, a hang is no fault of the driver's. */
    bool may_await_host; /* a kernel may wait for a write of the host's that the trace lacks */
    bool may_deadlock;   /* a command waits in an out-of-order queue, which may keep its order */

    bool is_in_doubt;           /* it is UNSUPPORTED for a difference that may prove nothing */
    bool doubts_unmapped_write; /* the doubt is that the host wrote to memory without a map */
    bool lacks_facts;           /* the only doubt is that the kernel has no facts */

    struct cltape_printer printer;
    struct cltape_difference first;
    char reason[CLTAPE_SENTENCE_SIZE]; /* for UNSUPPORTED */
    struct cltape_remarks notes, adaptations;
    struct cltape_remarks lacks;             /* what the trace needs and the target does not have */
    struct cltape_remarks uninitialised;     /* objects, with their bytes for uses */
    struct cltape_remarks unjudged_causes;   /* with the outputs that each concerns for uses */
    struct cltape_remarks later_differences; /* if the run goes on after the first */
    uint8_t fired_rules[CLTAPE_MOST_RULES];  /* not 0 for each rule that was used */
    struct cltape_pending_launch pending_launches[CLTAPE_MOST_PENDING_LAUNCHES];
};

enum cltape_progress {
    CLTAPE_NOT_MADE,
    CLTAPE_IN_PROGRESS,
    CLTAPE_MADE,
};

/* What became of one call. */
struct cltape_call_result {
    int32_t status;
    uint8_t progress;
    uint8_t has_wrong_data;
};

const char *cltape_verdict_name(enum cltape_verdict verdict);

static inline bool cltape_verdict_is_death(enum cltape_verdict verdict)
{
    return verdict == CLTAPE_VERDICT_CRASH || verdict == CLTAPE_VERDICT_HANG;
}

/* Whether the devices could be opened. If not, the verdict says nothing about the trace. */
static inline bool cltape_findings_had_device(const struct cltape_findings *findings)
{
    return findings->has_begun || findings->lacks.count ||
           findings->verdict != CLTAPE_VERDICT_UNSUPPORTED;
}

/* Returns the difference that the verdict rests on, or NULL if there is none. */
static inline const struct cltape_difference *
cltape_findings_difference(const struct cltape_findings *findings)
{
    return findings->verdict != CLTAPE_VERDICT_MATCH && *findings->first.message ? &findings->first
                                                                                 : NULL;
}

/* These return a telltale as a word for scripts, and as a sentence for people. */
const char *cltape_telltale_name(enum cltape_telltale telltale);
const char *cltape_telltale_meaning(enum cltape_telltale telltale);

/* These do the same for an explanation. */
const char *cltape_explanation_name(enum cltape_explanation explanation);
const char *cltape_explanation_meaning(enum cltape_explanation explanation);

/* Takes the place of `worst` with `other` if that is worse. */
void cltape_tolerated_keep_worse(struct cltape_tolerated *worst,
                                 const struct cltape_tolerated *other);

/* Adds a remark about a call. A text that is there already only gets more uses. */
void cltape_remarks_count(struct cltape_remarks *remarks, struct cltape_site site, const char *text,
                          uint64_t uses);

/* Adds a remark about the whole replay. */
void cltape_remarks_add(struct cltape_remarks *remarks, const char *format, ...)
    CLTAPE_PRINTF(2, 3);

/* Returns the name of its call's function, or "" if it is about no call. */
const char *cltape_remark_function(const struct cltape_remark *remark);

/* Returns its text, followed by the calls that it is about. Free it. */
char *cltape_remark_describe(const struct cltape_remark *remark);

/* How the reason begins if `is_in_doubt` is set. */
#define CLTAPE_IN_DOUBT "the replay differs, but that may not be the driver's doing: "

/* Fills in the call and the function. */
void cltape_difference_set_site(struct cltape_difference *difference, struct cltape_site site);

/* Returns why a replay did not match, as a sentence. Free it. */
char *cltape_findings_explain(const struct cltape_findings *findings);

/* Sets the verdict to UNSUPPORTED. */
void cltape_findings_refuse(struct cltape_findings *findings, const char *reason);

/* These make what a worker wrote safe to read: texts get an end, and indexes a valid value. */
void cltape_findings_sanitise(struct cltape_findings *findings);
void cltape_difference_sanitise(struct cltape_difference *difference);
