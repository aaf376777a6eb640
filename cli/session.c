#include "cli/session.h"

#include "analysis/text/text.h"

char *cltape_role_texts[CLTAPE_ROLE_COUNT], **cltape_ignored_kernels;

int cltape_run_session(cltape_session_body body, char **operands)
{
    struct cltape_session session = {.roles = {"good", "bad"},
                                     .show_progress = cltape_show_progress};
    g_autoptr(GPtrArray) rules =
        cltape_settings_parse(&session.options, &session.error)
            ? cltape_quirks_load(cltape_wants_shipped_quirks, &session.error)
            : NULL;
    g_autoptr(cltape_prescan) prescan =
        rules ? cltape_prescan_create(operands[0], &session.error) : NULL;
    if (!prescan)
        return cltape_refuse(&session.error);
    g_autoptr(GHashTable) ignored = session.ignored = g_hash_table_new(NULL, NULL);
    for (char **name = cltape_ignored_kernels; name && *name; name++)
        g_hash_table_insert(ignored, (void *)g_intern_string(*name), "--ignore-kernel names it");
    session.prescan = prescan;
    session.options.rules = rules;
    session.repeat = session.options.repeat;
    session.options.repeat = 1;
    if (!prescan->facts.complete)
        cltape_say("warning: " CLTAPE_CUT_SHORT, prescan->path);

    cltape_workers_survive_interruption();
    int status = body(&session, operands);
    if (!cltape_workers_interruption())
        return status == CLTAPE_SESSION_FAILED ? cltape_refuse(&session.error) : status;
    cltape_say("interrupted");
    return CLTAPE_EXIT_BY_SIGNAL + cltape_workers_interruption();
}

int cltape_with_pair(struct cltape_session *session, cltape_pair_session_body body)
{
    if (!cltape_role_texts[CLTAPE_GOOD] || !cltape_role_texts[CLTAPE_BAD]) {
        cltape_error_set(&session->error, "name both targets, as in --good pocl.icd --bad gpu");
        return CLTAPE_SESSION_FAILED;
    }
    g_autoptr(cltape_opened_target) good =
        cltape_opened_target_create(cltape_role_texts[CLTAPE_GOOD], true, &session->error);
    g_autoptr(cltape_opened_target) bad =
        good ? cltape_opened_target_create(cltape_role_texts[CLTAPE_BAD], true, &session->error)
             : NULL;
    return bad ? body(session, (struct cltape_pair){{good, bad}}) : CLTAPE_SESSION_FAILED;
}
