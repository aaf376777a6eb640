#include "replayer/inspection/inspection.h"

#include "model/programs/inspector_request.h"
#include "replayer/inspection/inspector.h"

static void merge_parameter(struct cltape_parameter_facts *into,
                            const struct cltape_parameter_facts *other)
{
    static const char untyped[] = {CLTAPE_UNTYPED, '\0'};
    if (other->is_written && into->is_written) {
        into->copied = into->copied && other->copied ? into->copied | other->copied : 0;
        if (g_strcmp0(into->shape, other->shape) != 0)
            into->shape = g_intern_static_string(untyped);
    } else if (other->is_written) {
        into->copied = other->copied;
        into->shape = other->shape;
    }
    into->is_read |= other->is_read;
    into->is_written |= other->is_written;
    into->sources |= other->sources;
    into->freedoms |= other->freedoms;
}

static void merge_macros(struct cltape_kernel_facts *into, char *const *others)
{
    g_autoptr(GStrvBuilder) names = g_strv_builder_new();
    const char *const *own = (const char *const *)into->macros;
    for (size_t i = 0; own && own[i]; i++)
        g_strv_builder_add(names, own[i]);
    for (; *others; others++)
        if (!own || !g_strv_contains(own, *others))
            g_strv_builder_add(names, *others);
    g_strfreev(into->macros);
    into->macros = g_strv_builder_end(names);
}

static void merge_kernel(struct cltape_program_facts *facts,
                         const struct cltape_kernel_facts *other)
{
    struct cltape_kernel_facts *into = (void *)cltape_facts_find(facts, other->name);
    if (!into)
        into = cltape_facts_add_kernel(facts, other->name, other->parameters->len);
    for (guint i = 0; i < other->parameters->len; i++)
        merge_parameter(&g_array_index(into->parameters, struct cltape_parameter_facts, i),
                        &g_array_index(other->parameters, struct cltape_parameter_facts, i));
    merge_parameter(&into->indirect, &other->indirect);
    if (other->macros)
        merge_macros(into, other->macros);
}

static void stop_varying(struct cltape_program_facts *facts, const char *reason)
{
    g_clear_pointer(&facts->varied_source, g_free);
    g_clear_pointer(&facts->varied_module, g_bytes_unref);
    if (!facts->why_not_varied)
        facts->why_not_varied = g_strdup(reason);
}

static bool are_varied_alike(const struct cltape_program_facts *a,
                             const struct cltape_program_facts *b)
{
    if (a->varied_module && b->varied_module)
        return g_bytes_equal(a->varied_module, b->varied_module);
    return a->varied_module == b->varied_module &&
           g_strcmp0(a->varied_source, b->varied_source) == 0;
}

/* Makes the facts hold for another build too. Returns false if they cannot. */
static bool merge(struct cltape_program_facts *facts, const struct cltape_program_facts *other)
{
    for (guint i = 0; i < other->kernels->len; i++) {
        const struct cltape_kernel_facts *theirs = other->kernels->pdata[i],
                                         *ours = cltape_facts_find(facts, theirs->name);
        if (ours && ours->parameters->len != theirs->parameters->len)
            return false;
        merge_kernel(facts, theirs);
    }
    if (other->why_not_varied)
        stop_varying(facts, other->why_not_varied);
    else if (!are_varied_alike(facts, other))
        stop_varying(facts, "it is built several times, into different code; 'cltape extract' "
                            "makes a trace with one launch");
    return true;
}

static void give_up(struct cltape_recorded_program *program, const char *reason)
{
    g_clear_pointer(&program->facts, cltape_facts_destroy);
    program->why_no_facts = g_strdup(reason);
}

static void add_facts(struct cltape_recorded_program *program,
                      const struct cltape_inspection_job *job)
{
    const char *json = job->found ? job->found : job->stored;
    struct cltape_error error;
    struct cltape_program_facts *facts =
        json ? cltape_facts_parse(json, strlen(json), &error) : NULL;
    if (!facts)
        give_up(program, json ? error.message : job->why_no_facts);
    else if (!program->facts)
        program->facts = g_steal_pointer(&facts);
    else if (!merge(program->facts, facts))
        give_up(program, "it is built several times, and a kernel's parameters change; 'cltape "
                         "extract' makes a trace with one launch");
    cltape_facts_destroy(facts);
}

/* A link is varied through its parts, so it cannot be unless they all can. */
static void check_parts(struct cltape_program_table *table, struct cltape_program_facts *facts,
                        const struct cltape_inspection_job *job, const GPtrArray *foreign)
{
    for (guint i = 0; i < job->inputs->len; i++) {
        const struct cltape_inspection_job *input = job->inputs->pdata[i];
        const struct cltape_recorded_program *part =
            cltape_program_table_find(table, input->program);
        if (g_ptr_array_find((GPtrArray *)foreign, input, NULL))
            stop_varying(facts, "it is linked in the trace of --programs-from; replay that trace");
        else if (part && (part->why_no_facts || part->facts->why_not_varied))
            stop_varying(facts, part->facts ? part->facts->why_not_varied : part->why_no_facts);
    }
}

static void apply(struct cltape_program_table *table, const struct cltape_inspection_jobs *jobs,
                  const struct cltape_inspection_job *job)
{
    struct cltape_recorded_program *program = cltape_program_table_find(table, job->program);
    if (!program) /* The file has been replaced since the prescan. */
        return;
    if (!program->why_no_facts)
        add_facts(program, job);
    if (!program->facts)
        return;
    const struct cltape_value *unit = CLTAPE_PART(&job->request, INSPECT_UNITS)->items;
    /* The varied source of a binary from --programs-from is built with its source's options. */
    if (CLTAPE_PART(&job->request, INSPECT_KIND)->number == CLTAPE_CODE_LINKED)
        check_parts(table, program->facts, job, jobs->foreign);
    else if (program->is_tied && program->made_from == CLTAPE_FROM_BINARY)
        program->options = g_string_chunk_insert_const(
            table->texts, cltape_value_text(CLTAPE_PART(unit, UNIT_OPTIONS)));
}

static const char *explain_no_job(const struct cltape_recorded_program *program)
{
    return program->made_from == CLTAPE_BUILT_IN
               ? "its kernels are built into the device; leave them out with --ignore-kernel"
               : "no launched kernel has its code from a build of it";
}

/* With `renews`, the inspector also gets the jobs whose facts the trace stores. */
static struct cltape_inspection_jobs *run_jobs(const struct cltape_prescan *prescan,
                                               const struct cltape_replay_options *options,
                                               bool renews, struct cltape_error *error)
{
    g_autoptr(cltape_inspection_jobs) jobs =
        cltape_inspection_jobs_create(prescan, options->programs_from, error);
    g_autoptr(GPtrArray) due = g_ptr_array_new();
    for (guint i = 0; jobs && i < jobs->list->len; i++) {
        struct cltape_inspection_job *job = jobs->list->pdata[i];
        if (job->request.type && (renews || !job->stored))
            g_ptr_array_add(due, job);
    }
    return jobs && cltape_inspector_run(due, options, error) ? g_steal_pointer(&jobs) : NULL;
}

bool cltape_plan_inspect(struct cltape_plan *plan, struct cltape_error *error)
{
    struct cltape_program_table *table = &plan->prescan->program_table;
    if (plan->prescan->is_inspected)
        return true;
    g_autoptr(cltape_inspection_jobs) jobs = run_jobs(plan->prescan, plan->options, false, error);
    if (!jobs)
        return false;
    for (guint i = 0; i < jobs->list->len; i++)
        apply(table, jobs, jobs->list->pdata[i]);
    g_autoptr(GPtrArray) programs = cltape_program_table_list(table);
    for (guint i = 0; i < programs->len; i++) {
        struct cltape_recorded_program *program = programs->pdata[i];
        if (*cltape_program_kernels(program) && !program->facts && !program->why_no_facts)
            give_up(program, explain_no_job(program));
    }
    plan->prescan->is_inspected = true;
    return cltape_prescan_find_unordered(plan->prescan, error);
}

struct cltape_inspection_jobs *cltape_trace_inspect(const char *trace,
                                                    const struct cltape_replay_options *options,
                                                    struct cltape_error *error)
{
    g_autoptr(cltape_prescan) prescan = cltape_prescan_create(trace, error);
    return prescan ? run_jobs(prescan, options, true, error) : NULL;
}
