#include "replayer/oclgrind/interpretation.h"

#include "replayer/sandbox/sandbox.h"

enum cltape_signal cltape_report_signal(const struct cltape_oclgrind_report *report)
{
    uint64_t signal = (report->address >> CLTAPE_OFFSET_BITS) - CLTAPE_FIRST_SIGNAL_OBJECT;
    return report->kind == CLTAPE_REPORT_INVALID_WRITE && report->size == 1 &&
                   signal < CLTAPE_SIGNAL_COUNT
               ? (enum cltape_signal)signal
               : CLTAPE_SIGNAL_COUNT;
}

static void archive_request(struct cltape_archive *archive, void *member)
{
    struct cltape_interpretation_request *request =
        cltape_archive_object(archive, member, sizeof *request);
    cltape_launch_archive(archive, &request->launch);
    cltape_archive_value(archive, &request->module);
    cltape_archive_value(archive, &request->watched_module);
    cltape_archive_value(archive, &request->arithmetic_module);
    cltape_archive_value(archive, &request->variables);
    cltape_archive_descriptor(archive, &request->snapshot);
    cltape_device_archive(archive, &request->pairing.device);
}

struct cltape_worker *
cltape_interpretation_start(const struct cltape_interpretation_request *request,
                            const struct cltape_target *target, const struct cltape_plan *plan,
                            struct cltape_error *error)
{
    struct cltape_confinement confinement = {
        .target = target,
        .pairings = &request->pairing,
        .pairing_count = 1,
        .traces = {plan->prescan->path},
        .is_unconfined = plan->options->is_unconfined,
    };
    struct cltape_worker_request worker = {
        .body = cltape_interpret,
        .archiver = archive_request,
        .input = request,
        .shared_size = sizeof(struct cltape_interpretation),
        .seconds = MAX(request->limit, CLTAPE_DEVICE_LIST_SECONDS),
        .is_quiet = true,
    };
    return cltape_sandbox_start(&confinement, &worker, error);
}

static void sanitise(struct cltape_interpretation *answer)
{
    answer->refusal.message[sizeof answer->refusal.message - 1] = '\0';
    for (size_t step = 0; step < CLTAPE_STEP_COUNT; step++)
        answer->obstacles[step][CLTAPE_REMARK_SIZE - 1] = '\0';
    answer->report_count = MIN(answer->report_count, CLTAPE_MOST_REPORTS);
    answer->unset_count = MIN(answer->unset_count, CLTAPE_MOST_UNSET);
    for (size_t i = 0; i < answer->report_count; i++)
        cltape_report_sanitise(&answer->reports[i]);
    for (size_t i = 0; i < answer->unset_count; i++)
        cltape_report_sanitise(&answer->unset[i].read);
    cltape_report_sanitise(&answer->non_finite);
    cltape_report_sanitise(&answer->undefined);
}

struct cltape_interpretation *cltape_interpretation_finish(struct cltape_worker *worker)
{
    struct cltape_worker_exit end = cltape_worker_wait(worker);
    struct cltape_interpretation *answer = g_memdup2(cltape_worker_shared(worker), sizeof *answer);
    sanitise(answer);
    g_autofree char *death =
        end.ending == CLTAPE_WORKER_HUNG
            ? g_strdup("Oclgrind did not finish in time; raise --timeout, unless the kernel waits "
                       "for work-groups that are not run")
            : g_strdup_printf("Oclgrind %s", cltape_worker_exit_label(end).text);
    for (uint64_t step = answer->step; step < CLTAPE_STEP_COUNT; step++)
        if (!answer->obstacles[step][0] && !answer->groups[step])
            g_strlcpy(answer->obstacles[step],
                      answer->refusal.message[0] ? answer->refusal.message : death,
                      CLTAPE_REMARK_SIZE);
    return answer;
}
