/* Copies a prescan to a worker. Every pointer in a prescan must be named here: as something to
 * copy, or as something that the worker does without. */
#include "model/prescan/prescan.h"
#include "model/programs/facts.h"

static void archive_device(struct cltape_archive *archive, void *member)
{
    struct cltape_recorded_device *device = member;
    cltape_archive_value(archive, &device->info);
    cltape_archive_value(archive, &device->platform_info);
    cltape_archive_value(archive, &device->reference_info);
    cltape_archive_value(archive, &device->reference_platform_info);
}

static void archive_need(struct cltape_archive *archive, void *member)
{
    struct cltape_need *need = cltape_archive_object(archive, member, sizeof *need);
    cltape_archive_name(archive, &need->name);
    cltape_archive_static(archive, &need->function);
}

static void archive_program(struct cltape_archive *archive, void *member)
{
    struct cltape_recorded_program *program =
        cltape_archive_object(archive, member, sizeof *program);
    if (!program)
        return;
    cltape_archive_pointers(archive, &program->texts, cltape_archive_text);
    cltape_archive_pointers(archive, &program->kernels, cltape_archive_name);
    cltape_archive_array(archive, &program->hashes, NULL);
    cltape_archive_array(archive, &program->anchors, NULL);
    cltape_archive_text(archive, &program->options);
    cltape_facts_archive(archive, &program->facts);
    cltape_archive_text(archive, &program->why_no_facts);
    if (cltape_archive_is_reading(archive)) {
        program->code = NULL;
        program->declarations = NULL;
    }
}

/* The inputs come after all the programs, since a chain of them may be too long for the stack. */
static void archive_programs(struct cltape_archive *archive, struct cltape_program_table *table)
{
    cltape_archive_table(archive, &table->programs, archive_program);
    cltape_archive_pointers(archive, &table->kernels, cltape_archive_name);
    g_autoptr(GPtrArray) programs = cltape_program_table_list(table);
    for (guint i = 0; i < programs->len; i++)
        cltape_archive_pointers(archive,
                                &((struct cltape_recorded_program *)programs->pdata[i])->inputs,
                                archive_program);
}

/* The list of ranges ends with an empty one. */
static void archive_host_ranges(struct cltape_archive *archive, struct cltape_prescan *prescan)
{
    bool is_reading = cltape_archive_is_reading(archive);
    if (is_reading)
        prescan->host_ranges = (struct cltape_extents){0};
    for (const struct cltape_range *range = NULL;;) {
        if (!is_reading)
            range = cltape_ranges_next(&prescan->host_ranges.ranges, 0, UINT64_MAX, range);
        uint64_t bounds[] = {range ? range->begin : 0, range ? range->end : 0};
        cltape_archive_bytes(archive, bounds, sizeof bounds);
        if (!bounds[1])
            return;
        if (is_reading)
            cltape_extents_set(&prescan->host_ranges, bounds[0], bounds[1], prescan);
    }
}

void cltape_prescan_archive(struct cltape_archive *archive, void *member)
{
    struct cltape_prescan *prescan = cltape_archive_object(archive, member, sizeof *prescan);
    if (!prescan)
        return;
    cltape_archive_text(archive, &prescan->path);
    cltape_archive_array(archive, &prescan->devices, archive_device);
    cltape_archive_gbytes(archive, &prescan->blessing.printed);
    cltape_archive_gstring(archive, &prescan->changes.options);
    cltape_archive_gstring(archive, &prescan->changes.rules);
    cltape_archive_gstring(archive, &prescan->changes.edits);
    cltape_archive_table(archive, &prescan->lifetimes.last_uses, NULL);
    cltape_archive_table(archive, &prescan->lifetimes.second_outputs, NULL);
    cltape_archive_array(archive, &prescan->lifetimes.late_uses, NULL);
    archive_programs(archive, &prescan->program_table);
    cltape_archive_pointers(archive, &prescan->needs.list, archive_need);
    archive_host_ranges(archive, prescan);
    cltape_archive_pointers(archive, &prescan->gaps, cltape_archive_text);
    cltape_archive_text(archive, &prescan->includes_hash);
    cltape_archive_table(archive, &prescan->recorded_results, NULL);
    cltape_archive_table(archive, &prescan->unordered, NULL);
    if (!cltape_archive_is_reading(archive))
        return;
    prescan->needs.greatest = prescan->usage.pending_reads = prescan->launched_kernels = NULL;
    prescan->usage.destinations = (struct cltape_ranges){0};
    prescan->program_table.texts = NULL;
    prescan->arena = (struct cltape_arena){0};
}
