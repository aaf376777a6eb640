/* A case is one trace on one target, as `suite` runs it and a results file stores it. */
#pragma once

#include "replayer/result/findings.h"

#include <glib.h>

enum cltape_case_outcome {
    CLTAPE_CASE_PENDING,
    CLTAPE_CASE_PASS,
    CLTAPE_CASE_FAIL,
    CLTAPE_CASE_ERROR,
    CLTAPE_CASE_UNEXPECTED_PASS,
    CLTAPE_CASE_EXPECTED_FAIL,
    CLTAPE_CASE_FLAKY,
    CLTAPE_CASE_UNSUPPORTED,
    CLTAPE_CASE_SKIP,
    CLTAPE_CASE_NO_DEVICE,
    CLTAPE_CASE_OUTCOME_COUNT
};

const char *cltape_case_outcome_name(enum cltape_case_outcome outcome);

/* Tells whether the outcome makes a suite fail. */
bool cltape_case_outcome_is_bad(enum cltape_case_outcome outcome);

/* Returns false if nothing was learnt about the trace on the target, which may be the fault of the
 * machine. */
bool cltape_case_outcome_is_result(enum cltape_case_outcome outcome);

/* The texts of a case are interned. They are never NULL, but "" where there is nothing to say. */
struct cltape_case {
    const char *trace, *target; /* the path within the suite's folder, and the target as typed */
    const char *key;            /* changes with anything that could change its outcome */
    const char *origin;         /* see below */
    enum cltape_case_outcome outcome;
    const char *verdict, *device;
    const char *message;             /* why it did not match */
    const char *symptoms, *left_out; /* one on each line; see suite/symptoms.h */
    const char *notes;               /* the replay's notes, one on each line */
    const char *reason;              /* that its expectation gives */
    const char *report;              /* the replay's report, as JSON */
    uint64_t milliseconds;
    int64_t run; /* the id of its replay in the results file, or 0 */
    bool is_resumed;
    GPtrArray *repeats; /* the cases with which --update repeated it, or NULL */
};

struct cltape_case *cltape_case_create(const char *trace, const char *target);
void cltape_case_destroy(void *item);

/* Returns the interned copy of a text, or "" for NULL. */
const char *cltape_case_text(const char *text);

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

/* The origin of a case is everything that the shards of one run must have in common on its target,
 * whichever machines they ran on. `merge` compares origins so that it never joins the shards of
 * different runs. An origin is a text with a line for each property: the property's name, worded
 * for a message, and a hash of its value. */

/* These two properties are the same on all the targets of a run. */
#define CLTAPE_ORIGIN_RUN "name of the run"
#define CLTAPE_ORIGIN_TRACES "traces"

#define CLTAPE_ORIGIN_SHARDS "number of shards"

/* Appends a property, unless its value is NULL. */
void cltape_origin_add(GString *origin, const char *name, const char *value);

/* Both return false for the empty origin that cases have in a results file of version 1. */
bool cltape_origin_is_sharded(const char *origin);
bool cltape_origin_is_whole(const char *origin);

/* Returns the name of a property in which two origins differ, or NULL. Free it. Unless `is_strict`,
 * only the name of the run and the traces are compared. */
char *cltape_origins_compare(const char *first, const char *second, bool is_strict);

/* The counts of the outcomes in a list of cases, which decide whether the suite has passed. */
struct cltape_suite_totals {
    const GPtrArray *cases;
    uint64_t counts[CLTAPE_CASE_OUTCOME_COUNT]; /* PENDING includes those that no shard has */
    uint64_t partial_passes;                    /* passes that left something out */
    const char *idle_target; /* a target on which nothing could be replayed, or NULL */
};

/* `missing` is the number of cases that no shard has. `is_whole` is false for one shard of several.
 * The cases must outlive the totals. */
struct cltape_suite_totals cltape_suite_totals(const GPtrArray *cases, uint64_t missing,
                                               bool is_whole);

enum cltape_suite_state {
    CLTAPE_SUITE_PASSED,
    CLTAPE_SUITE_FAILED,
    CLTAPE_SUITE_BROKEN, /* a trace could not be read */
    CLTAPE_SUITE_IDLE,   /* nothing failed, but there is an idle target */
};

enum cltape_suite_state cltape_suite_state(const struct cltape_suite_totals *totals);
const char *cltape_suite_state_name(enum cltape_suite_state state);

/* Says why the suite has not passed although no case is at fault, or returns NULL. Free the
 * text. */
char *cltape_suite_shortfall(const struct cltape_suite_totals *totals);

/* Returns a text such as "12 pass (2 in part), 1 fail". Free it. */
char *cltape_suite_describe_counts(const struct cltape_suite_totals *totals);
