#include "cli/sources_option.h"

#include "analysis/sources/sources.h"
#include "cli/options.h"

json_t *cltape_sources_json(const struct cltape_source_changes *changes)
{
    return changes ? json_pack("{so so so}", "replaced", cltape_json_texts(changes->replaced),
                               "same", cltape_json_texts(changes->same), "not_found",
                               cltape_json_texts(changes->missing))
                   : json_null();
}

/* The new trace has the old one's name, for progress and pages. */
static struct cltape_prescan *rewrite(struct cltape_session *session,
                                      const struct cltape_source_changes *changes,
                                      const char *folder)
{
    g_autofree char *name = g_path_get_basename(session->prescan->path),
                    *path = g_build_filename(folder, name, NULL);
    return cltape_sources_rewrite(changes, session->prescan->path, path, &session->error)
               ? cltape_prescan_create(path, &session->error)
               : NULL;
}

static void report(const struct cltape_source_changes *changes, bool has_replay_notes)
{
    g_autoptr(GPtrArray) lines = cltape_source_changes_describe(changes);
    cltape_json_add_to_report("sources", cltape_sources_json(changes));
    for (guint i = 0; !cltape_wants_json && !has_replay_notes && i < lines->len; i++)
        cltape_print("%s\n", (const char *)lines->pdata[i]);
}

int cltape_sources_run(struct cltape_session *session, const char *folder, bool judges_recording,
                       int (*body)(struct cltape_session *session, char **operands),
                       char **operands)
{
    g_autoptr(cltape_source_tree) tree = cltape_source_tree_read(folder, &session->error);
    g_autoptr(cltape_source_changes) changes =
        tree ? cltape_sources_match(tree, session->prescan, &session->error) : NULL;
    if (!changes)
        return CLTAPE_SESSION_FAILED;
    report(changes, judges_recording);
    if (changes->obstacle && !judges_recording) {
        if (cltape_wants_json)
            cltape_print_json(json_pack("{ss so}", "verdict", "unsupported", "reason",
                                        cltape_json_text(changes->obstacle)));
        cltape_say("%s", changes->obstacle);
        return CLTAPE_EXIT_UNSUPPORTED;
    }
    bool has_changed = cltape_sources_have_changed(changes);
    g_autoptr(cltape_cleaner) scratch = has_changed ? cltape_scratch_folder(&session->error) : NULL;
    g_autoptr(cltape_prescan) rewritten = scratch ? rewrite(session, changes, scratch->path) : NULL;
    if (has_changed && !rewritten)
        return CLTAPE_SESSION_FAILED;
    g_auto(cltape_session) own = cltape_session_derive(
        session, rewritten && !judges_recording ? rewritten : session->prescan);
    own.options.sources = judges_recording ? changes : NULL;
    own.rewritten = judges_recording ? rewritten : NULL;
    return body(&own, operands);
}
