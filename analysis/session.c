#include "analysis/session.h"

struct cltape_opened_target *cltape_opened_target_create(const char *target, bool has_own_cache,
                                                         struct cltape_error *error)
{
    if (target && !*target) {
        cltape_error_set(
            error,
            "a target is empty, as from a variable that is not set; name a driver or a device");
        return NULL;
    }
    g_autoptr(cltape_opened_target) opened = g_new0(struct cltape_opened_target, 1);
    opened->target = cltape_target_parse(target, error);
    if (!opened->target || (has_own_cache && !cltape_target_isolate_cache(opened->target, error)))
        return NULL;
    opened->device_list = cltape_device_list_create(opened->target, CLTAPE_DEVICE_LIST_QUICK,
                                                    CLTAPE_DEVICE_LIST_SECONDS, error);
    return opened->device_list ? g_steal_pointer(&opened) : NULL;
}

void cltape_opened_target_destroy(struct cltape_opened_target *opened)
{
    g_clear_pointer(&opened->device_list, cltape_device_list_destroy);
    cltape_target_destroy(opened->target);
    g_free(opened);
}

void cltape_session_progress(const struct cltape_session *session, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    g_autofree char *text = g_strdup_vprintf(format, arguments);
    va_end(arguments);
    if (session->show_progress)
        session->show_progress(text);
}

struct cltape_replay_setup cltape_session_setup(struct cltape_session *session,
                                                const struct cltape_opened_target *opened)
{
    session->replays++;
    return (struct cltape_replay_setup){session->prescan, opened->device_list, &session->options};
}

struct cltape_run *cltape_session_observe(struct cltape_session *session,
                                          const struct cltape_opened_target *opened,
                                          struct cltape_task task)
{
    return cltape_observe(cltape_session_setup(session, opened), task, &session->error);
}

struct cltape_replay *cltape_session_replay(struct cltape_session *session,
                                            const struct cltape_opened_target *opened)
{
    struct cltape_replay_setup setup = cltape_session_setup(session, opened);
    return cltape_replay_run(setup.prescan, setup.device_list, setup.options, &session->error);
}

struct cltape_lockstep *cltape_session_lockstep(struct cltape_session *session,
                                                struct cltape_pair pair, struct cltape_task task)
{
    g_autofree void **ignored =
        session->ignored ? g_hash_table_get_keys_as_array(session->ignored, NULL) : NULL;
    task.ignored_kernels = (char **)ignored;
    struct cltape_replay_setup leader = cltape_session_setup(session, pair.targets[CLTAPE_GOOD]);
    return cltape_lockstep_run(leader, cltape_session_setup(session, pair.targets[CLTAPE_BAD]),
                               task, &session->error);
}
