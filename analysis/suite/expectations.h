/* What is expected of each trace on each device. docs/ci.md describes the file. */
#pragma once

#include "analysis/results/cases.h"
#include "quirks/rules.h"
#include "replayer/targets/device_list.h"

enum cltape_expected {
    CLTAPE_EXPECT_NOTHING, /* as for PASS, but an earlier entry may say otherwise */
    CLTAPE_EXPECT_PASS,
    CLTAPE_EXPECT_SKIP,
    CLTAPE_EXPECT_PARTIAL, /* a match of a trace that is cut short, or that checks no launch */
    CLTAPE_EXPECT_FLAKY,
    CLTAPE_EXPECT_FAIL,
};

struct cltape_expectation {
    enum cltape_expected expected;
    enum cltape_verdict verdict; /* the way in which it must fail, or NONE for any */
    char *symptoms;              /* a pattern on each line, or NULL for any */
    char *tolerance, *reason;    /* may be NULL */
};

struct cltape_expectation_entry {
    char *pattern;
    char **targets; /* alternative patterns, or NULL */
    struct cltape_rule *conditions;
    struct cltape_expectation expectation;
    int first_line, last_line;
};

typedef struct cltape_expectations {
    char *path;
    char **lines;
    GPtrArray *entries;
} cltape_expectations;

/* The path of a folder's expectations file, which need not exist. It may be named as people and
 * their editors do, such as Expectations.ini or expectations.ini.txt. Free it. */
char *cltape_expectations_locate(const char *folder, struct cltape_error *error);

/* Whether a file with this name may have been meant as that. */
bool cltape_expectations_resemble(const char *name);

/* A file that is not there has no entries, if it `may_be_absent`. */
struct cltape_expectations *cltape_expectations_read(const char *path, bool may_be_absent,
                                                     struct cltape_error *error);

/* Takes over the lines. */
struct cltape_expectations *cltape_expectations_parse(const char *path, char **lines,
                                                      struct cltape_error *error);
void cltape_expectations_destroy(struct cltape_expectations *expectations);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(cltape_expectations, cltape_expectations_destroy)

bool cltape_expectation_names(const struct cltape_expectation_entry *entry, const char *trace);

/* Why an entry is not for this case's target or device, or NULL if it is. Free it. */
char *cltape_expectation_explain_mismatch(const struct cltape_expectation_entry *entry,
                                          const struct cltape_case *item,
                                          const struct cltape_device *device);

/* Without a device, only entries that ask for none apply. */
bool cltape_expectation_applies(const struct cltape_expectation_entry *entry,
                                const struct cltape_case *item, const struct cltape_device *device);

/* Of the entries that apply, the last that gives a key decides it. The texts are theirs. */
struct cltape_expectation cltape_expectations_find(const struct cltape_expectations *expectations,
                                                   const struct cltape_case *item,
                                                   const struct cltape_device *device);

enum cltape_case_outcome cltape_expectation_judge(const struct cltape_expectation *expectation,
                                                  enum cltape_verdict verdict,
                                                  const char *symptoms);
