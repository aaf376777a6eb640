/* What a replay has found so far. It holds no pointers, because the worker writes it into shared
 * memory, where it outlasts a crash. */
#pragma once

#include "format/api/constants.h"
#include "format/base/error.h"

enum cltape_verdict {
    CLTAPE_VERDICT_NONE, /* the replay is still going */
    CLTAPE_VERDICT_MATCH,
    CLTAPE_VERDICT_MISMATCH,
    CLTAPE_VERDICT_CRASH,
    CLTAPE_VERDICT_HANG,
    CLTAPE_VERDICT_UNSUPPORTED,
    CLTAPE_VERDICT_COUNT
};

enum {
    CLTAPE_NAME_SIZE = 256,
    CLTAPE_SENTENCE_SIZE = 1280,
    CLTAPE_MOST_REMARKS = 24,
    CLTAPE_MOST_FLIGHTS = 256,
};

/* Where a replay went wrong. Texts that do not apply are empty. */
struct cltape_difference {
    uint64_t call; /* 0 if it was before the first */
    char function[CLTAPE_NAME_SIZE];
    char kernel[CLTAPE_NAME_SIZE];
    cltape_id object;
    bool is_data; /* then the next three apply, and otherwise the two texts may */
    uint64_t offset;
    uint8_t expected_byte, actual_byte;
    struct cltape_label expected, actual;
    char message[CLTAPE_SENTENCE_SIZE];
};

struct cltape_remarks {
    uint32_t count;
    uint64_t left_out;
    char lines[CLTAPE_MOST_REMARKS][CLTAPE_SENTENCE_SIZE];
};

/* A kernel, and how many of its launches are not known to be complete. */
struct cltape_flight {
    uint64_t launches;
    uint64_t last_call;
    char kernel[CLTAPE_NAME_SIZE];
};

struct cltape_findings {
    enum cltape_verdict verdict;
    bool has_begun; /* the devices are open */
    uint64_t calls, outputs_checked, uninitialised_bytes;

    /* What the worker is doing, for when it cannot say so itself. */
    uint64_t current_call;
    uint32_t current_function;
    double current_seconds;
    bool is_contested; /* a kernel may be waiting for a write of the host's that the trace lacks */

    struct cltape_difference first;
    char reason[CLTAPE_SENTENCE_SIZE]; /* for UNSUPPORTED */
    struct cltape_remarks notes, adaptations;
    struct cltape_flight flights[CLTAPE_MOST_FLIGHTS];
};

const char *cltape_verdict_name(enum cltape_verdict verdict);

/* A line that is there already is not repeated. */
void cltape_remarks_add(struct cltape_remarks *remarks, const char *format, ...)
    CLTAPE_PRINTF(2, 3);

/* Sets the verdict to UNSUPPORTED. */
void cltape_findings_refuse(struct cltape_findings *findings, const char *reason);

/* Makes findings safe to read that a failing driver may have scribbled on. */
void cltape_findings_sanitise(struct cltape_findings *findings);
