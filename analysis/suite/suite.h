/* Replays a folder of traces on some targets, each case in a process of its own. */
#pragma once

#include "analysis/session.h"
#include "analysis/suite/expectations.h"

struct cltape_suite {
    /* Given by the caller. */
    const char *folder;
    GPtrArray *targets;
    const struct cltape_expectations *expectations;
    struct cltape_replay_options options;
    const char *settings;   /* all in those options that bears on a verdict, as text */
    unsigned shard, shards; /* the first counts from 1 */
    unsigned jobs, time_limit;
    bool has_fresh_caches;
    const char *database; /* a results file, or NULL */
    const char *run_name; /* that all its shards are given, or NULL */
    bool resumes;
    bool updates; /* a case that is not as expected gets repeats */
    char *(*describe)(const char *trace, const struct cltape_replay *replay); /* as JSON */
    void (*announce)(const struct cltape_case *item, guint done, guint all);
    /* Is called each second in which no case ends, for the one that has run longest. */
    void (*announce_wait)(const struct cltape_case *item, const char *progress, guint done,
                          guint all);
    void (*announce_repeats)(guint cases);
    void (*announce_repeat)(const struct cltape_case *repeat, guint done, guint all);

    /* Set by planning. */
    GPtrArray *traces; /* of all shards */
    GPtrArray *cases;  /* this shard's, by trace and then target */
    char *name;        /* the same for all its shards */
    char **origins;    /* for each target; see results/origin.h */
    GPtrArray *unread; /* the paths of other files that look like expectations */
};

/* A failure is bad input. Release the suite in any case. */
bool cltape_suite_plan(struct cltape_suite *suite, struct cltape_error *error);
void cltape_suite_release(struct cltape_suite *suite);

const struct cltape_opened_target *cltape_suite_target(const struct cltape_suite *suite,
                                                       const struct cltape_case *item);

/* The device of a case that has run, or NULL. */
const struct cltape_device *cltape_suite_device(const struct cltape_suite *suite,
                                                const struct cltape_case *item);

/* Runs the cases that are pending. Ctrl-C and its kin leave the rest so, and set `*signal`. False
 * if the system or the results file fails. */
bool cltape_suite_run(struct cltape_suite *suite, int *signal, struct cltape_error *error);

/* Changes the expectations file so that this run would have passed, and counts the changes. The
 * suite must have run with `updates`. */
bool cltape_suite_update(const struct cltape_suite *suite, unsigned *changes,
                         struct cltape_error *error);
