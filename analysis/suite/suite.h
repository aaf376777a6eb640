/* Replays a folder of traces on some targets, and holds the results to their expectations.
 *
 * A case is one trace on one target. Every machine lists all the cases in the same order and takes
 * its own shard of them (suite.c). With a results file, each case also gets a key and an origin
 * (identity.c), so that a run can be resumed and its shards merged. Each case is then replayed in a
 * process of its own, which a time limit can end (run.c). Its verdict and its symptoms (symptoms.h)
 * are compared with the entry that the expectations file has for it (expectations.h), and that
 * gives the case's outcome. --update repeats the cases that were not as expected, and then rewrites
 * the file (update.c). */
#pragma once

#include "analysis/session.h"
#include "analysis/sources/sources.h"
#include "analysis/suite/expectations.h"

struct cltape_suite {
    /* The caller sets these. */
    const char *folder;
    GPtrArray *targets; /* of cltape_device_list */
    const struct cltape_expectations *expectations;
    bool names_expectations; /* the user has named that file, so no other can be meant */
    struct cltape_replay_options options;
    struct cltape_source_tree *sources; /* or NULL */
    const char *settings;               /* the options that bear on a verdict, as text */
    unsigned shard, shards;             /* `shard` counts from 1 */
    unsigned jobs, time_limit;
    bool has_fresh_caches;
    const char *database; /* a results file, or NULL */
    const char *run_name; /* the name that all its shards are given, or NULL */
    bool resumes;
    bool updates; /* a case that is not as expected is repeated */
    char *(*describe)(const char *trace, const struct cltape_replay *replay); /* as JSON */
    void (*print_case)(const struct cltape_case *item); /* when it has ended; may be NULL */
    void (*say)(const char *format, ...) CLTAPE_PRINTF(1, 2);

    /* cltape_suite_find_cases sets these. */
    GPtrArray *traces; /* of all shards */
    GPtrArray *cases;  /* this shard's, by trace and then target */
    GPtrArray *unread; /* the paths of other files that look like expectations */
};

/* Lists the cases of the shard and enters them into the results file. Fails if the folder has no
 * trace or cannot be read, or if that file cannot be written. Release the suite in either case. */
bool cltape_suite_find_cases(struct cltape_suite *suite, struct cltape_error *error);
void cltape_suite_release(struct cltape_suite *suite);

/* Sets the key and the origin of each case, and returns the origin on each target. Free those. */
char **cltape_suite_identify(struct cltape_suite *suite);

/* Warns of files that look like expectations but are not read, and of entries that name no trace.
 */
void cltape_suite_warn_of_unused(const struct cltape_suite *suite);

/* After a run, says why an entry for a trace that failed has applied to no case. A mistyped
 * condition looks like one for another machine, so it is shown only where it would matter. */
void cltape_suite_explain_unapplied(const struct cltape_suite *suite);

struct cltape_device_list *cltape_suite_target(const struct cltape_suite *suite,
                                               const struct cltape_case *item);

/* Returns the device on which a case has run, or NULL. */
const struct cltape_device *cltape_suite_device(const struct cltape_suite *suite,
                                                const struct cltape_case *item);

/* Runs the pending cases. SIGINT, SIGTERM and SIGHUP leave the rest pending and set `*signal`.
 * Returns false if a process cannot be started or the results file cannot be written. */
bool cltape_suite_run(struct cltape_suite *suite, int *signal, struct cltape_error *error);

/* Changes the expectations file so that this run would have passed, and counts the changes. The
 * suite must have run with `updates`. */
bool cltape_suite_update(const struct cltape_suite *suite, unsigned *changes,
                         struct cltape_error *error);
