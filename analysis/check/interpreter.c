/* Has Oclgrind interpret launches, each in a worker of its own, on all cores. */
#include "analysis/check/check.h"
#include "analysis/check/checker.h"
#include "common/driver_memory.h"

enum {
    MOST_WORKERS = 8, /* each may need 500 MB */

    /* A launch's steps together take about so many times what each may spend on more groups. */
    TIMES_FOR_ALL_STEPS = 8,
};

static const double least_seconds = 0.1, most_seconds = 1, poll_seconds = 0.005;

/* A kernel that needs longer for two work-groups is left unchecked. */
static const double usual_limit = 20;

struct running_launch {
    struct cltape_checked_launch *checked;
    struct cltape_worker *worker;
};

void cltape_interpreter_open(struct cltape_interpreter *interpreter)
{
    g_autofree char *library = cltape_oclgrind_library();
    struct cltape_error cause;
    if (!library)
        cltape_error_set(&interpreter->absence,
                         "Oclgrind is not in PATH; install the package oclgrind");
    else if (!(interpreter->device_list = cltape_device_list_open(library, false, &cause)) ||
             !cltape_device_list_choose(interpreter->device_list, &interpreter->pairing, 1, &cause))
        cltape_error_set(&interpreter->absence, "Oclgrind does not start: %.900s", cause.message);
}

/* Returns the first wrong element, if this is the last launch that may have written it. */
static struct cltape_argument_element find_wrong_element(const struct cltape_checker *checker,
                                                         const struct cltape_launch *launch)
{
    const struct cltape_difference *difference = checker->difference;
    bool is_last = difference && difference->is_data && difference->stats.wrong;
    for (guint i = 0; is_last && i < checker->launches->len; i++)
        is_last =
            ((const struct cltape_checked_launch *)checker->launches->pdata[i])->launch.call <=
            launch->call;
    for (guint i = 0; is_last && i < launch->arguments->len; i++) {
        const struct cltape_sample *sample = difference->stats.first;
        if (cltape_launch_argument(launch, i)->memory.id == difference->object)
            return (struct cltape_argument_element){i, sample->offset,
                                                    cltape_elements[sample->element].width};
    }
    return (struct cltape_argument_element){0};
}

static struct cltape_worker *start(const struct cltape_interpreter *interpreter,
                                   const struct cltape_checker *checker,
                                   const struct cltape_checked_launch *checked,
                                   const struct cltape_log *log, double seconds)
{
    double timeout = checker->session->options.timeout;
    struct cltape_interpretation_request request = {
        .launch = &checked->launch,
        .module = *CLTAPE_PART(&checked->code->checked, CHECKED_MODULE),
        .watched_module = *CLTAPE_PART(&checked->code->checked, CHECKED_WATCHED_MODULE),
        .arithmetic_module = checker->doubts_arithmetic
                                 ? *CLTAPE_PART(&checked->code->checked, CHECKED_ARITHMETIC_MODULE)
                                 : cltape_null,
        .variables = *CLTAPE_PART(checked->notes, NOTES_VARIABLES),
        .snapshot = log->reader,
        .seeks_overrun = checked->has_overrun,
        .seeks_non_finite = checked->makes_non_finite,
        .wrong = find_wrong_element(checker, &checked->launch),
        .wants_all_groups = checker->seeks_to_clear && cltape_events_now() < interpreter->deadline,
        .seconds = seconds,
        .limit = timeout > 0 ? timeout : usual_limit,
        .pairing = {.device = interpreter->pairing.device},
    };
    return cltape_interpretation_start(&request, interpreter->device_list->target, checker->plan,
                                       &checker->session->error);
}

static void destroy_running(void *running)
{
    cltape_worker_destroy(((struct running_launch *)running)->worker);
}

/* `given_up` gets the kernel if no work-group of it could be run. */
static void finish_ended(struct cltape_checker *checker, GArray *running, GHashTable *given_up)
{
    for (guint i = running->len; i-- > 0;) {
        struct running_launch *each = &g_array_index(running, struct running_launch, i);
        if (cltape_worker_outlasts(each->worker, poll_seconds))
            continue;
        g_autofree struct cltape_interpretation *interpretation =
            cltape_interpretation_finish(each->worker);
        cltape_check_interpretation(checker, each->checked, interpretation);
        if (!each->checked->is_interpreted)
            g_hash_table_add(given_up, (void *)each->checked->launch.kernel);
        g_array_remove_index(running, i);
    }
}

static bool is_worth_running(const struct cltape_interpreter *interpreter,
                             const struct cltape_checked_launch *checked, GHashTable *given_up)
{
    return !checked->rank || checked->has_overrun || checked->makes_non_finite ||
           (cltape_events_now() < interpreter->deadline &&
            !g_hash_table_contains(given_up, checked->launch.kernel));
}

bool cltape_interpreter_run(struct cltape_interpreter *interpreter, struct cltape_checker *checker,
                            const GPtrArray *launches, const struct cltape_log *log)
{
    guint workers = MIN(g_get_num_processors(), MOST_WORKERS);
    double share = checker->seconds * workers / MAX(launches->len, workers) / TIMES_FOR_ALL_STEPS;
    double seconds =
        CLAMP(share, least_seconds, MAX(most_seconds, checker->seconds / CLTAPE_CHECK_SECONDS));
    if (interpreter->deadline == 0)
        interpreter->deadline = cltape_events_now() + checker->seconds;
    g_autoptr(GHashTable) given_up = g_hash_table_new(NULL, NULL);
    g_autoptr(GArray) running = g_array_new(false, false, sizeof(struct running_launch));
    g_array_set_clear_func(running, destroy_running);
    for (guint next = 0; next < launches->len || running->len;
         finish_ended(checker, running, given_up)) {
        for (; next < launches->len && running->len < workers; next++) {
            struct running_launch each = {launches->pdata[next], NULL};
            if (!is_worth_running(interpreter, each.checked, given_up))
                continue;
            cltape_session_progress(checker->session, "interpreting launch %u of %u: %s", next + 1,
                                    launches->len, each.checked->launch.kernel);
            if (!(each.worker = start(interpreter, checker, each.checked, log, seconds)))
                return false;
            g_array_append_val(running, each);
        }
    }
    return !cltape_workers_interruption() || CLTAPE_FAIL(&checker->session->error, "interrupted");
}
