#include "analysis/traces/stored_facts.h"

static void count_programs(const GPtrArray *jobs, struct cltape_facts_coverage *coverage)
{
    g_autoptr(GHashTable) all = g_hash_table_new(NULL, NULL),
                          lacking = g_hash_table_new(NULL, NULL);
    coverage->lacking = g_ptr_array_new_with_free_func(g_free);
    for (guint i = 0; i < jobs->len; i++) {
        const struct cltape_inspection_job *job = jobs->pdata[i];
        g_hash_table_add(all, cltape_pointer(job->program));
        if (job->stored || (job->found && job->outcomes->len) ||
            !g_hash_table_add(lacking, cltape_pointer(job->program)))
            continue;
        g_ptr_array_add(coverage->lacking,
                        g_strdup_printf("the trace stores no facts about %s: %s",
                                        cltape_object_label(job->program).text,
                                        job->found ? "its driver did not say how the build ended"
                                                   : job->why_no_facts));
    }
    coverage->programs = g_hash_table_size(all) - g_hash_table_size(lacking);
}

bool cltape_facts_to_store_find(struct cltape_facts_to_store *store, const char *trace,
                                const struct cltape_replay_options *options,
                                struct cltape_facts_coverage *coverage, struct cltape_error *error)
{
    *store = (struct cltape_facts_to_store){cltape_trace_inspect(trace, options, error),
                                            g_hash_table_new(NULL, NULL), 0};
    if (!store->jobs)
        return false;
    for (guint i = 0; i < store->jobs->list->len; i++) {
        struct cltape_inspection_job *job = store->jobs->list->pdata[i];
        for (guint j = 0; job->found && j < job->outcomes->len; j++)
            g_hash_table_insert(store->by_record,
                                cltape_pointer(g_array_index(job->outcomes, uint64_t, j)), job);
    }
    count_programs(store->jobs->list, coverage);
    return true;
}

void cltape_facts_to_store_release(struct cltape_facts_to_store *store)
{
    g_clear_pointer(&store->jobs, cltape_inspection_jobs_destroy);
    g_clear_pointer(&store->by_record, g_hash_table_unref);
}

bool cltape_facts_to_store_write(struct cltape_facts_to_store *store,
                                 const struct cltape_record *build,
                                 struct cltape_trace_writer *writer)
{
    const struct cltape_inspection_job *job =
        g_hash_table_lookup(store->by_record, cltape_pointer(++store->records));
    if (!job)
        return false;
    /* A later version's fields are kept. */
    size_t count = MAX(build->fields.count, CLTAPE_BUILD_FACTS + 1);
    g_autofree struct cltape_value *fields = g_new(struct cltape_value, count);
    memcpy(fields, build->fields.items, build->fields.count * sizeof *fields);
    fields[CLTAPE_BUILD_DIGEST] = cltape_text(job->digest);
    fields[CLTAPE_BUILD_FACTS] = cltape_text(job->found);
    struct cltape_record record = *build;
    record.fields = cltape_list_of(fields, count);
    cltape_trace_writer_add(writer, &record);
    return true;
}
