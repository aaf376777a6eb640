#include "analysis/session.h"

struct cltape_session cltape_session_derive(struct cltape_session *parent,
                                            struct cltape_prescan *prescan)
{
    struct cltape_session session = *parent;
    session.prescan = prescan;
    if (prescan != parent->prescan) {
        session.options.sources = NULL;
        session.rewritten = NULL;
    }
    session.parent = parent;
    session.plans = NULL;
    session.replays = 0;
    *session.error.message = '\0';
    return session;
}

void cltape_session_release(struct cltape_session *session)
{
    if (session->parent)
        session->parent->replays += session->replays;
    if (session->parent && *session->error.message)
        session->parent->error = session->error;
    g_clear_pointer(&session->plans, g_hash_table_unref);
}

void cltape_session_progress(const struct cltape_session *session, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    g_autofree char *text = g_strdup_vprintf(format, arguments);
    va_end(arguments);
    if (session->options.show_progress)
        session->options.show_progress(text);
}

struct cltape_replay_setup cltape_session_setup(struct cltape_session *session,
                                                struct cltape_device_list *device_list)
{
    session->replays++;
    return (struct cltape_replay_setup){session->prescan, device_list, &session->options};
}

struct cltape_plan *cltape_session_plan(struct cltape_session *session,
                                        struct cltape_device_list *device_list)
{
    struct cltape_replay_setup setup = cltape_session_setup(session, device_list);
    if (!session->plans)
        session->plans = g_hash_table_new_full(NULL, NULL, NULL, (GDestroyNotify)cltape_plan_unref);
    void *key = cltape_pointer(device_list->serial);
    struct cltape_plan *plan = g_hash_table_lookup(session->plans, key);
    if (!plan && (plan = cltape_plan_prepare(setup, &session->error)))
        g_hash_table_insert(session->plans, key, plan);
    return plan;
}

struct cltape_run *cltape_session_observe(struct cltape_session *session,
                                          struct cltape_device_list *device_list,
                                          struct cltape_task task)
{
    return cltape_observe(cltape_session_plan(session, device_list), task, &session->error);
}

struct cltape_replay *cltape_session_replay(struct cltape_session *session,
                                            struct cltape_device_list *device_list)
{
    return cltape_replay_run(cltape_session_setup(session, device_list), &session->error);
}

struct cltape_lockstep *cltape_session_lockstep(struct cltape_session *session,
                                                struct cltape_pair pair, struct cltape_task task)
{
    g_autofree void **ignored =
        session->ignored ? g_hash_table_get_keys_as_array(session->ignored, NULL) : NULL;
    task.ignored_kernels = (char **)ignored;
    struct cltape_plan *leader = cltape_session_plan(session, pair.targets[CLTAPE_GOOD]),
                       *follower =
                           leader ? cltape_session_plan(session, pair.targets[CLTAPE_BAD]) : NULL;
    return follower ? cltape_lockstep_run(leader, follower, task, &session->error) : NULL;
}
