/* A case is one trace on one target, as `suite` runs it and a results file stores it. */
#pragma once

#include "replayer/result/findings.h"

#include <glib.h>

// clang-format off
/* Each outcome has its name for scripts, and says whether it makes a suite fail. */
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

/* Returns false if nothing was learnt about the trace on the target, which may be the fault of the
 * machine. */
bool cltape_case_outcome_is_result(enum cltape_case_outcome outcome);

/* A case owns its texts. They are never NULL, but "" where there is nothing to say. */
struct cltape_case {
    char *trace, *target; /* the path within the suite's folder, and the target as typed */
    char *key;            /* changes with anything that could change its outcome */
    char *origin;         /* see origin.h */
    enum cltape_case_outcome outcome;
    char *verdict, *device;
    char *message;             /* why it did not match */
    char *symptoms, *left_out; /* one on each line; see suite/symptoms.h */
    char *notes;               /* the replay's notes, one on each line */
    char *reason;              /* that its expectation gives */
    char *report;              /* the replay's report, as JSON */
    uint64_t milliseconds;
    int64_t run; /* the id of its replay in the results file, or 0 */
    bool is_resumed;
    GPtrArray *repeats; /* the cases with which --update repeated it, or NULL */
};

struct cltape_case *cltape_case_create(const char *trace, const char *target);
void cltape_case_destroy(void *item);

/* Replaces one of the texts of a case with a copy of `value`, or with "" for NULL. */
void cltape_case_set(char **text, const char *value);

/* Returns the lines of a text, without the empty ones. Free them with g_strfreev. */
char **cltape_split_lines(const char *text);

/* Returns CLTAPE_VERDICT_NONE if the case was not replayed. */
enum cltape_verdict cltape_case_verdict(const struct cltape_case *item);

/* Returns the target as typed, or the name of the device if no target was given. */
const char *cltape_case_target_name(const struct cltape_case *item);

/* Returns a line for each thing that the case left out and, if it failed, for each symptom and
 * note. Free the text. */
char *cltape_case_details(const struct cltape_case *item);

/* Says in one sentence what the verdict was, what went wrong, and whether that was expected. Free
 * the text. */
char *cltape_case_describe(const struct cltape_case *item);
