#include "analysis/export/reproducer.h"
#include "analysis/pages/report.h"
#include "analysis/triage/steps.h"
#include "common/driver_memory.h"
#include "common/output.h"

/* However long the other steps have taken, the reduction gets this share of the time. */
static const double least_reduction_share = 0.5;

const char *const cltape_blame_names[CLTAPE_BLAME_COUNT] = {
    [CLTAPE_BLAME_UNKNOWN] = "unknown",   [CLTAPE_BLAME_NONE] = "none",
    [CLTAPE_BLAME_ROUNDING] = "rounding", [CLTAPE_BLAME_PROGRAM] = "program",
    [CLTAPE_BLAME_DRIVER] = "driver",
};

void cltape_triage_say(struct cltape_triage *triage, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    g_ptr_array_add(triage->evidence, g_strdup_vprintf(format, arguments));
    va_end(arguments);
}

bool cltape_triage_conclude(struct cltape_triage *triage, enum cltape_blame blame,
                            const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    triage->blame = blame;
    triage->conclusion = g_strdup_vprintf(format, arguments);
    va_end(arguments);
    return true;
}

struct cltape_failures *cltape_triage_failures(struct cltape_triage *triage)
{
    struct cltape_session *session = triage->session;
    g_autoptr(cltape_index) index = cltape_index_open(session->prescan->path, &session->error);
    return index ? cltape_failures_read(index, false, &session->error) : NULL;
}

bool cltape_triage_is_recorded_family(const struct cltape_triage *triage,
                                      const struct cltape_voter *voter)
{
    const struct cltape_recorded_device *recorded = cltape_triage_recorded(triage);
    return recorded && cltape_voter_is_of_family(voter, &recorded->reference_platform_info);
}

/* With only --good, the user asks about the recording, for which an installed driver may stand. */
static bool stands_for_recording(const struct cltape_triage *triage)
{
    const struct cltape_voter *bad = triage->sides[CLTAPE_BAD];
    return !bad || (!bad->is_named && triage->request.targets[CLTAPE_GOOD] && bad->replay &&
                    bad->replay->findings.verdict == CLTAPE_VERDICT_MATCH);
}

const char *cltape_triage_culprit(const struct cltape_triage *triage)
{
    if (triage->blame != CLTAPE_BLAME_DRIVER)
        return NULL;
    return stands_for_recording(triage) ? "recording" : triage->sides[CLTAPE_BAD]->target;
}

static bool is_beside_the_question(const struct cltape_triage *triage)
{
    const struct cltape_voter *first = triage->voters->pdata[0], *bad = triage->sides[CLTAPE_BAD];
    return triage->blame == CLTAPE_BLAME_DRIVER && first->is_named && bad && !bad->is_named &&
           bad->replay->findings.verdict != CLTAPE_VERDICT_MATCH;
}

static bool decide(struct cltape_triage *triage)
{
    for (;;) {
        if (!cltape_triage_search(triage) || (!triage->conclusion && !cltape_triage_blame(triage)))
            return false;
        if (triage->blame != CLTAPE_BLAME_DRIVER || !is_beside_the_question(triage))
            return true;
        cltape_triage_say(triage, "%s It is therefore left out.", triage->conclusion);
        g_clear_pointer(&triage->conclusion, g_free);
        g_clear_pointer(&triage->found, g_free);
        triage->sides[CLTAPE_BAD]->is_dismissed = true;
        triage->is_judged = false;
    }
}

static bool write_file(struct cltape_triage *triage, const char *folder, const char *name,
                       const char *text)
{
    g_autofree char *path = g_build_filename(folder, name, NULL);
    g_autoptr(GError) cause = NULL;
    return g_file_set_contents(path, text, -1, &cause) ||
           CLTAPE_FAIL(&triage->session->error, "cannot write %s: %s", triage->request.folder,
                       cause->message);
}

/* An interrupted reduction leaves its best trace, of which the rest is then made. */
static bool shrink(struct cltape_triage *triage, const char *path, double spent)
{
    double seconds = triage->request.seconds;
    struct cltape_minimize_goal goal = {
        path, .reduction_seconds = MAX(seconds - spent, least_reduction_share * seconds)};
    struct cltape_reduction first = triage->reduction;
    if (!cltape_minimize(triage->session, cltape_triage_pair(triage), triage->found, &goal,
                         &triage->reduction) &&
        !(triage->interruption = cltape_workers_resume()))
        return false;
    if (triage->reduction.calls)
        return true;
    triage->reduction = first;
    return cltape_output_file_copy(path, CLTAPE_FILE_TRACE, triage->cut->path,
                                   &triage->session->error);
}

/* Some traces cannot be exported, which leaves the rest worth having. */
static bool export(struct cltape_triage *triage, struct cltape_prescan *small, const char *folder)
{
    g_auto(cltape_session) session = cltape_session_derive(triage->session, small);
    g_autofree char *path = g_build_filename(folder, "reproducer", NULL);
    struct cltape_export export = {path, triage->request.kit, triage->sides[CLTAPE_GOOD]->target,
                                   triage->notes, 0};
    triage->has_reproducer = cltape_export_reproducer(&session, &export);
    if (triage->has_reproducer || cltape_workers_interruption())
        return triage->has_reproducer;
    g_ptr_array_add(triage->notes, g_strdup(session.error.message));
    *session.error.message = '\0';
    return true;
}

static bool write_texts(struct cltape_triage *triage, const char *folder,
                        const struct cltape_prescan *trace, const struct cltape_replay *replay)
{
    struct cltape_report_extras extras = {triage->check, triage->conclusion, triage->evidence};
    g_autoptr(GString) page = cltape_report_create(trace, replay, &extras, &triage->session->error);
    g_autoptr(GString) readme =
        page ? cltape_triage_readme(triage, trace == triage->session->prescan ? NULL : replay,
                                    folder)
             : NULL;
    return readme && write_file(triage, folder, "report.html", page->str) &&
           write_file(triage, folder, "README.md", readme->str) &&
           (!triage->cure.rule || write_file(triage, folder, "workaround.ini", triage->cure.rule));
}

/* The page shows a replay that differs from the recording, if there is one. */
static bool write_about_whole(struct cltape_triage *triage, const char *folder)
{
    const struct cltape_replay *shown = NULL;
    for (enum cltape_role role = CLTAPE_ROLE_COUNT; role-- > 0;) {
        if (!triage->sides[role] ||
            (shown && (!triage->found || shown->findings.verdict != CLTAPE_VERDICT_MATCH)))
            continue;
        if (!(shown = cltape_voter_replay(triage->session, triage->sides[role])))
            return false;
    }
    return write_texts(triage, folder, triage->session->prescan, shown);
}

static bool write_about_driver(struct cltape_triage *triage, const char *folder, double start)
{
    struct cltape_session *session = triage->session;
    const struct cltape_voter *bad = triage->sides[CLTAPE_BAD];
    g_autofree char *path = g_build_filename(folder, "small.cltape", NULL);
    if (bad ? !cltape_triage_find_cure(triage) || !shrink(triage, path, cltape_events_now() - start)
            : !cltape_output_file_copy(path, CLTAPE_FILE_TRACE, triage->cut->path, &session->error))
        return false;
    if (triage->found->verdict == CLTAPE_VERDICT_HANG && triage->reduction.time_limit > 0)
        session->options.timeout = triage->reduction.time_limit;
    session->options.tolerance.is_exact |= triage->found->is_exact;
    g_autoptr(cltape_prescan) small = cltape_prescan_create(path, &session->error);
    if (!small || !export(triage, small, folder))
        return false;
    if (!bad)
        return write_about_whole(triage, folder);
    g_auto(cltape_session) own = cltape_session_derive(session, small);
    own.options.keeps_mismatch_data = true;
    g_autoptr(cltape_replay) replay = cltape_session_replay(&own, bad->device_list);
    return replay && write_texts(triage, folder, small, replay);
}

struct cltape_triage *cltape_triage_run(struct cltape_session *session,
                                        struct cltape_triage_request request)
{
    double start = cltape_events_now();
    struct cltape_error *error = &session->error;
    g_autoptr(cltape_triage) triage = g_new(struct cltape_triage, 1);
    *triage =
        (struct cltape_triage){session, request, .evidence = g_ptr_array_new_with_free_func(g_free),
                               .notes = g_ptr_array_new_with_free_func(g_free)};
    session->doubts_good = session->options.is_quiet = true;
    g_autoptr(cltape_cleaner) draft =
        cltape_output_folder_is_empty(request.folder, NULL, "-o", error)
            ? cltape_output_folder_begin(request.folder, error)
            : NULL;
    bool is_done =
        draft && (triage->scratch = cltape_scratch_folder(error)) &&
        (triage->voters = cltape_voters_open(session, request.targets)) && decide(triage) &&
        (triage->blame == CLTAPE_BLAME_DRIVER ? write_about_driver(triage, draft->path, start)
                                              : write_about_whole(triage, draft->path)) &&
        cltape_output_folder_is_empty(request.folder, draft, "-o", error) &&
        cltape_output_folder_commit(draft, request.folder, error);
    return is_done ? g_steal_pointer(&triage) : NULL;
}

void cltape_triage_destroy(struct cltape_triage *triage)
{
    g_clear_pointer(&triage->session->plans, g_hash_table_unref);
    g_clear_pointer(&triage->voters, g_ptr_array_unref);
    g_ptr_array_unref(triage->evidence);
    g_ptr_array_unref(triage->notes);
    g_clear_pointer(&triage->check, cltape_check_destroy);
    g_clear_pointer(&triage->cut, cltape_prescan_destroy);
    g_clear_pointer(&triage->scratch, cltape_cleaner_destroy);
    g_free(triage->conclusion);
    g_free(triage->found);
    g_free(triage->record_command);
    g_free(triage->cure.rule);
    g_free(triage->cure.sentence);
    g_free(triage);
}
