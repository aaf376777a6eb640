/* Reads the expectations file, which says what is expected of each trace on each device, and judges
 * a replay by it. docs/ci.md describes the file. */
#pragma once

#include "analysis/results/cases.h"
#include "quirks/rules.h"
#include "replayer/targets/device_list.h"

enum cltape_expected {
    CLTAPE_EXPECT_NOTHING, /* the entry has no `expect`, so an earlier one decides; or else as PASS
                            */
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
    char **targets;         /* alternative patterns, or NULL */
    char **ignored_kernels; /* or NULL */
    struct cltape_rule *conditions;
    struct cltape_expectation expectation;
    int first_line, last_line;
};

typedef struct cltape_expectations {
    char *path;
    char **lines;
    GPtrArray *entries;
} cltape_expectations;

/* Returns the path of a folder's expectations file, which need not exist. Free it. Names that
 * people and their editors give it, such as Expectations.ini or expectations.ini.txt, are accepted.
 * Fails if the folder has two such files. */
char *cltape_expectations_locate(const char *folder, struct cltape_error *error);

/* Tells whether a file with this name may have been meant as an expectations file. */
bool cltape_expectations_resemble(const char *name);

/* If it `may_be_absent`, a missing file reads as one without entries. */
struct cltape_expectations *cltape_expectations_read(const char *path, bool may_be_absent,
                                                     struct cltape_error *error);

/* Parses the lines of a file, and takes them over. */
struct cltape_expectations *cltape_expectations_parse(const char *path, char **lines,
                                                      struct cltape_error *error);
void cltape_expectations_destroy(struct cltape_expectations *expectations);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(cltape_expectations, cltape_expectations_destroy)

/* Tells whether the entry's heading matches the trace's path, with or without its extension. */
bool cltape_expectation_names(const struct cltape_expectation_entry *entry, const char *trace);

/* Says why an entry is not for this case's target or device, or returns NULL if it is. Free the
 * text. */
char *cltape_expectation_explain_mismatch(const struct cltape_expectation_entry *entry,
                                          const struct cltape_case *item,
                                          const struct cltape_device *device);

/* Tells whether an entry is for this case. Without a device, only entries without conditions
 * are. */
bool cltape_expectation_applies(const struct cltape_expectation_entry *entry,
                                const struct cltape_case *item, const struct cltape_device *device);

/* Combines the entries that apply to a case: the last with an `expect` decides what is expected,
 * and the last with a `tolerance` decides that. The texts belong to the entries. */
struct cltape_expectation cltape_expectations_find(const struct cltape_expectations *expectations,
                                                   const struct cltape_case *item,
                                                   const struct cltape_device *device);

/* Returns the kernels that `given` or any entry for a case says to ignore, or NULL. Free them. */
char **cltape_expectations_ignored_kernels(const struct cltape_expectations *expectations,
                                           const struct cltape_case *item,
                                           const struct cltape_device *device, char **given);

/* Returns the outcome of a case whose replay had this verdict and these symptoms. */
enum cltape_case_outcome cltape_expectation_judge(const struct cltape_expectation *expectation,
                                                  enum cltape_verdict verdict,
                                                  const char *symptoms);
