#include "analysis/blessing/regression_test.h"

#include "analysis/blessing/bless.h"
#include "analysis/blessing/stored_changes.h"
#include "analysis/traces/new_trace.h"
#include "common/cleaner.h"

enum {
    LEAST_CHECKS = 2,
    MOST_TRIES = 4
};

/* Outputs that vary would make a test that fails now and then. `*unread` is set to the object that
 * varies, if the program never read it. */
static bool check(struct cltape_session *session, struct cltape_opened_target *opened,
                  const char *blessed, cltape_id *unread, struct cltape_regression_test *result)
{
    g_autoptr(cltape_prescan) prescan = cltape_prescan_create(blessed, &session->error);
    struct cltape_replay_options options = session->options;
    options.repeat = MAX(session->repeat, LEAST_CHECKS);
    g_autoptr(cltape_replay) replay =
        prescan ? cltape_replay_run(prescan, opened->device_list, &options, &session->error) : NULL;
    if (replay && replay->findings.verdict != CLTAPE_VERDICT_MATCH) {
        g_autofree char *cause = cltape_findings_explain(&replay->findings);
        result->reason = g_strconcat(CLTAPE_TARGET_VARIES ": ", cause, NULL);
        *unread = replay->findings.first.is_unread ? replay->findings.first.object : 0;
    }
    result->checks_outputs =
        replay && (replay->findings.outputs_checked || replay->findings.launch_results_checked);
    return replay;
}

static bool bless_and_check(struct cltape_session *session, struct cltape_opened_target *opened,
                            const char *blessed, struct cltape_regression_test *result)
{
    g_autoptr(GHashTable) varying = g_hash_table_new(NULL, NULL);
    for (int tries = 1;; tries++) {
        struct cltape_test_blessing test = {.varying = varying};
        if (!cltape_bless_as_test(cltape_session_setup(session, opened), blessed, &test,
                                  &session->error))
            return false;
        result->reason = test.reason;
        result->uses_uninitialised_memory = test.uses_uninitialised_memory;
        result->varying_objects = g_hash_table_size(varying);
        cltape_id unread = 0;
        if (!result->reason && !check(session, opened, blessed, &unread, result))
            return false;
        if (!unread || tries == MOST_TRIES)
            return true;
        g_hash_table_add(varying, cltape_pointer(unread));
        g_clear_pointer(&result->reason, g_free);
    }
}

/* Stores the user's options and rules. The trace must then match in a replay without
 * --build-options and --quirks. */
static bool store_changes(struct cltape_session *session, struct cltape_opened_target *opened,
                          const char *blessed, struct cltape_regression_test *result)
{
    struct cltape_replay_setup setup = {session->prescan, opened->device_list, &session->options};
    if (!cltape_has_changes_to_store(setup.options))
        return true;
    cltape_session_progress(session, "storing the options and rules");
    if (!cltape_store_changes(setup, blessed, result->changes, &result->reason, &session->error))
        return false;
    result->is_unstorable = result->reason;
    if (result->reason)
        return true;
    g_autoptr(GPtrArray) shipped = cltape_rules_shipped(session->options.rules);
    struct cltape_replay_options plain = session->options;
    plain.build_options = NULL;
    plain.rules = shipped;
    g_autoptr(cltape_prescan) prescan = cltape_prescan_create(blessed, &session->error);
    g_autoptr(cltape_replay) replay =
        prescan ? cltape_replay_run(prescan, opened->device_list, &plain, &session->error) : NULL;
    if (replay && replay->findings.verdict != CLTAPE_VERDICT_MATCH) {
        g_autofree char *cause = cltape_findings_explain(&replay->findings);
        result->reason = g_strconcat("the trace cannot hold what the options and rules change, "
                                     "and fails without them (",
                                     cause,
                                     "); record the program with that change, and with "
                                     "--from-source, and bless that trace",
                                     NULL);
        result->is_unstorable = true;
    }
    return replay;
}

static bool compare(struct cltape_session *session, struct cltape_opened_target *opened,
                    struct cltape_regression_test *result)
{
    g_autoptr(cltape_replay) replay = cltape_session_replay(session, opened);
    if (!replay)
        return false;
    const struct cltape_findings *findings = &replay->findings;
    result->device = replay->devices->len ? g_strdup(replay->devices->pdata[0]) : NULL;
    if (findings->verdict == CLTAPE_VERDICT_MATCH)
        return true;
    bool is_worse = !findings->first.message[0] ||
                    findings->first.stats.telltales & 1U << CLTAPE_TELLTALE_NOT_DELIVERED ||
                    cltape_verdict_is_death(findings->verdict);
    *(is_worse ? &result->reason : &result->correction) = cltape_findings_explain(findings);
    return true;
}

bool cltape_regression_test_make(struct cltape_session *session,
                                 struct cltape_opened_target *opened, const char *path,
                                 struct cltape_regression_test *result)
{
    g_autoptr(cltape_cleaner) folder =
        cltape_new_trace_check(session->prescan->path, path, &session->error)
            ? cltape_scratch_folder(&session->error)
            : NULL;
    if (!folder)
        return false;
    g_autofree char *blessed = g_build_filename(folder->path, "blessed.cltape", NULL);
    cltape_session_progress(session, "replaying");
    if (!compare(session, opened, result))
        return false;
    /* What the kernels and the compiler print has been shown once. */
    session->options.is_quiet = true;
    return (result->reason || bless_and_check(session, opened, blessed, result)) &&
           (result->reason || store_changes(session, opened, blessed, result)) &&
           (result->reason || cltape_new_trace_copy(blessed, path, &session->error));
}
