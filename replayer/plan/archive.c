/* How a plan and a task reach a worker. Every pointer that they gain must be named here. */
#include "replayer/plan/replacements.h"
#include "replayer/plan/task.h"

static void archive_options(struct cltape_archive *archive, void *member)
{
    struct cltape_replay_options *options = cltape_archive_object(archive, member, sizeof *options);
    cltape_archive_pointers(archive, &options->rules, cltape_rule_archive);
    cltape_archive_text(archive, &options->programs_from);
    cltape_archive_text(archive, &options->build_options);
    cltape_archive_strv(archive, &options->replacements);
    cltape_source_changes_archive(archive, &options->sources);
    cltape_archive_strv(archive, &options->ignored_kernels);
    if (cltape_archive_is_reading(archive)) {
        options->fallback = NULL;
        options->witnesses = NULL;
        options->dump_folder = options->facts_cache = NULL;
        options->show_progress = NULL;
    }
}

static void archive_info(struct cltape_archive *archive, void *member)
{
    struct cltape_value *info = cltape_archive_object(archive, member, sizeof *info);
    if (info)
        cltape_archive_value(archive, info);
}

static void archive_rebuilt_binary(struct cltape_archive *archive, void *member)
{
    struct cltape_rebuilt_binary *rebuilt = cltape_archive_object(archive, member, sizeof *rebuilt);
    cltape_archive_gbytes(archive, &rebuilt->binary);
}

static void archive_pairing(struct cltape_archive *archive, struct cltape_pairing *pairing)
{
    archive_info(archive, &pairing->platform_info);
    archive_info(archive, &pairing->device_info);
    archive_info(archive, &pairing->reference_platform_info);
    archive_info(archive, &pairing->reference_info);
    cltape_device_archive(archive, &pairing->device);
    cltape_archive_pointers(archive, &pairing->quirks.rules, cltape_rule_archive);
    cltape_archive_value(archive, &pairing->abilities);
    cltape_archive_table(archive, &pairing->rebuilt_binaries, archive_rebuilt_binary);
}

static void archive_replacement(struct cltape_archive *archive, void *member)
{
    struct cltape_replacement *replacement =
        cltape_archive_object(archive, member, sizeof *replacement);
    cltape_archive_text(archive, &replacement->source);
    cltape_archive_text(archive, &replacement->description);
}

void cltape_plan_archive(struct cltape_archive *archive, void *member)
{
    struct cltape_plan *plan = cltape_archive_object(archive, member, sizeof *plan);
    cltape_prescan_archive(archive, &plan->prescan);
    archive_options(archive, &plan->options);
    size_t count = cltape_plan_all_pairings(plan);
    cltape_archive_object(archive, &plan->pairings, count * sizeof *plan->pairings);
    for (size_t i = 0; i < count; i++)
        archive_pairing(archive, &plan->pairings[i]);
    cltape_archive_table(archive, &plan->replacements, archive_replacement);
    cltape_archive_text(archive, &plan->rebuild_failure);
    if (cltape_archive_is_reading(archive)) {
        plan->fallback = plan->fallback ? &plan->pairings[plan->pairing_count] : NULL;
        plan->target = NULL;
        plan->findings = NULL;
        plan->stored_rules = NULL;
        plan->varied_texts = (struct cltape_varied_texts){0};
        plan->arena = (struct cltape_arena){0};
    }
}

void cltape_task_archive(struct cltape_archive *archive, void *member)
{
    struct cltape_task *task = cltape_archive_object(archive, member, sizeof *task);
    for (size_t i = 0; i < G_N_ELEMENTS(task->descriptors); i++)
        cltape_archive_descriptor(archive, &task->descriptors[i]);
    cltape_archive_array(archive, &task->numbers, NULL);
    cltape_archive_strv(archive, &task->ignored_kernels);
    cltape_archive_strv(archive, &task->unset_kernels);
    cltape_archive_text(archive, &task->purpose);
    cltape_archive_text(archive, &task->dump_folder);
}
