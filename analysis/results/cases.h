/* A case is one trace on one target. */
#pragma once

#include "replayer/result/findings.h"

#include <glib.h>

// clang-format off
/* With its name for scripts, and whether it makes a suite fail. */
#define CLTAPE_CASE_OUTCOMES(X) \
    X(PASS, "pass", false) X(FAIL, "fail", true) X(ERROR, "error", true) \
    X(UNEXPECTED_PASS, "unexpected-pass", true) X(EXPECTED_FAIL, "expected-fail", false) \
    X(FLAKY, "flaky", false) X(UNSUPPORTED, "unsupported", false) X(SKIP, "skip", false) \
    X(NO_DEVICE, "no-device", false)
// clang-format on

enum cltape_case_outcome {
    CLTAPE_CASE_PENDING,
#define CLTAPE_OUTCOME(identifier, name, is_bad) CLTAPE_CASE_##identifier,
    CLTAPE_CASE_OUTCOMES(CLTAPE_OUTCOME)
#undef CLTAPE_OUTCOME
    CLTAPE_CASE_OUTCOME_COUNT
};

const char *cltape_case_outcome_name(enum cltape_case_outcome outcome);
bool cltape_case_outcome_is_bad(enum cltape_case_outcome outcome);

/* False where nothing was learnt about the trace on the target, which may be the machine's doing.
 */
bool cltape_case_outcome_is_result(enum cltape_case_outcome outcome);

/* Its texts are its own, and "" where there is nothing to say. */
struct cltape_case {
    char *trace, *target; /* the path within the suite's folder; as typed */
    char *key;            /* changes with anything that could change its outcome */
    char *origin;         /* see results/origin.h */
    enum cltape_case_outcome outcome;
    char *verdict, *device;
    char *message;             /* why it did not match */
    char *symptoms, *left_out; /* lines; see symptoms.h */
    char *notes;               /* the replay's, as lines */
    char *reason;              /* of its expectation */
    char *report;              /* the replay's, as JSON */
    uint64_t milliseconds;
    int64_t run; /* in the results file, or 0 */
    bool is_resumed;
    GPtrArray *repeats; /* the further replays of it that an update made, as cases; or NULL */
};

struct cltape_case *cltape_case_create(const char *trace, const char *target);
void cltape_case_destroy(void *item);

/* Replaces a text with a copy of another, or with "" for NULL. */
void cltape_case_set(char **text, const char *value);

/* The lines of a text, without empty ones. Free them with g_strfreev. */
char **cltape_case_lines(const char *text);

/* NONE if it was not replayed. */
enum cltape_verdict cltape_case_verdict(const struct cltape_case *item);

/* Its target, or its device if it has none. */
const char *cltape_case_place(const struct cltape_case *item);

/* A line for each thing that it left out, and for each symptom and note if it failed. Free it. */
char *cltape_case_details(const struct cltape_case *item);

/* Its verdict, what went wrong, and why that was or was not expected. Free it. */
char *cltape_case_describe(const struct cltape_case *item);
