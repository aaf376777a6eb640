#include "analysis/check/check.h"

#include "analysis/check/checker.h"
#include "model/graph/graph.h"
#include "model/state/state.h"
#include "replayer/inspection/inspection.h"

static const double launch_seconds = 4;

/* Moves the focus from an output to the last launch of the kernel that feeds it. */
static bool focus_on_writer(struct cltape_checker *checker)
{
    struct cltape_session *session = checker->session;
    g_autoptr(cltape_walk) walk = cltape_walk_open(session->prescan->path, 0, &session->error);
    for (uint64_t output = checker->focus; walk && cltape_walk_next(walk, &session->error);) {
        const struct cltape_call *call = walk->record.call;
        if (walk->record.type != CLTAPE_RECORD_ENTER)
            continue;
        if (call->number > output)
            break;
        if (call->function->operation == CLTAPE_OP_LAUNCH &&
            cltape_checker_is_about(checker, call->number) &&
            !g_strcmp0(cltape_state_kernel_of(&walk->state, call), checker->writer))
            checker->focus = call->number;
    }
    return walk && !walk->failed;
}

static bool find_feeders(struct cltape_checker *checker)
{
    struct cltape_session *session = checker->session;
    g_autoptr(cltape_graph) graph = cltape_graph_create(session->prescan->path, 0, &session->error);
    if (!graph)
        return false;
    checker->feeders = cltape_selection_through(graph, 0);
    checker->calls = graph->calls;
    if (checker->focus <= graph->calls)
        cltape_selection_slice(graph, checker->feeders, checker->focus);
    return !checker->writer || focus_on_writer(checker);
}

static bool run_parts(struct cltape_checker *checker)
{
    struct cltape_session *session = checker->session;
    checker->plan = cltape_session_plan(session, checker->device_list);
    if (!checker->plan || !cltape_plan_inspect(checker->plan, &session->error) ||
        (checker->focus && !find_feeders(checker)) ||
        !(checker->code = cltape_code_table_create(session)) || !cltape_check_commands(checker) ||
        !cltape_check_races(checker) || !cltape_launches_choose(checker) ||
        !cltape_launches_compile(checker) || !cltape_check_on_device(checker) ||
        (!checker->focus && !cltape_check_consequences(checker)))
        return false;
    for (guint i = 0; i < checker->launches->len; i++)
        cltape_check_arguments(checker, checker->launches->pdata[i]);
    cltape_check_sort(checker->check);
    return true;
}

static struct cltape_check *run_check(struct cltape_checker checker)
{
    if (checker.session->rewritten) {
        g_auto(cltape_session) derived =
            cltape_session_derive(checker.session, checker.session->rewritten);
        checker.session = &derived;
        return run_check(checker);
    }
    g_autoptr(cltape_check) check = checker.check = cltape_check_create();
    checker.launches = g_ptr_array_new_with_free_func(cltape_checked_launch_destroy);
    checker.untouched = g_hash_table_new(NULL, NULL);
    bool is_done = run_parts(&checker);
    g_clear_pointer(&checker.code, cltape_code_table_destroy);
    g_ptr_array_unref(checker.launches);
    g_hash_table_unref(checker.untouched);
    g_free(checker.feeders);
    return is_done ? g_steal_pointer(&check) : NULL;
}

struct cltape_check *cltape_check_trace(struct cltape_session *session,
                                        struct cltape_device_list *device_list, double seconds)
{
    return run_check((struct cltape_checker){session, device_list, .seconds = seconds});
}

struct cltape_check *cltape_check_cut(struct cltape_session *session,
                                      struct cltape_device_list *device_list,
                                      struct cltape_prescan *cut,
                                      const struct cltape_difference *difference)
{
    g_auto(cltape_session) derived = cltape_session_derive(session, cut);
    return run_check(
        (struct cltape_checker){&derived, device_list, launch_seconds, .doubts_arithmetic = true,
                                .seeks_to_clear = difference, .difference = difference});
}

struct cltape_check *cltape_check_launch(struct cltape_session *session,
                                         struct cltape_device_list *device_list, uint64_t call)
{
    return run_check((struct cltape_checker){session, device_list, launch_seconds,
                                             .doubts_arithmetic = true, .focus = call});
}

struct cltape_check *cltape_check_difference(struct cltape_session *session,
                                             struct cltape_device_list *device_list,
                                             const struct cltape_difference *difference)
{
    if (!difference->is_data && !*difference->kernel)
        return NULL;
    unsigned replays = session->replays;
    struct cltape_check *check = run_check((struct cltape_checker){
        session, device_list, .seconds = launch_seconds, .difference = difference,
        .focus = difference->call, .writer = *difference->kernel ? difference->kernel : NULL});
    session->replays = replays;
    if (check) {
        /* A difference in bytes that come from unwritten ones is excused before it gets here. */
        cltape_check_excuse_rims(check, "the program may crop or replace what comes of them");
        cltape_check_sort(check);
        return check;
    }
    check = cltape_check_create();
    cltape_check_add_unchecked(check, g_intern_string(difference->kernel), difference->call, "%s",
                               session->error.message);
    session->error = (struct cltape_error){""};
    return check;
}
