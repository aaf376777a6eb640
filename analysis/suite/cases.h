/* A case is one trace on one target. */
#pragma once

#include "replayer/findings.h"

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

/* Its texts are its own, and "" where there is nothing to say. */
struct cltape_case {
    char *trace, *target; /* the path within the suite's folder; as typed */
    char *key;            /* changes with anything that could change its outcome */
    enum cltape_case_outcome outcome;
    char *verdict, *device;
    char *message; /* why it did not match */
    char *reason;  /* of its expectation */
    char *report;  /* the replay's, as JSON */
    uint64_t milliseconds;
    int64_t run; /* in the results file, or 0 */
    bool is_resumed;
};

struct cltape_case *cltape_case_create(const char *trace, const char *target);
void cltape_case_destroy(void *item);

/* Replaces a text with a copy of another, or with "" for NULL. */
void cltape_case_set(char **text, const char *value);

/* Its target, or its device if it has none. */
const char *cltape_case_place(const struct cltape_case *item);

/* Its verdict, what went wrong, and why that was or was not expected. Free it. */
char *cltape_case_describe(const struct cltape_case *item);
