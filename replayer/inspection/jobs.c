#include "replayer/inspection/jobs.h"

#include "format/call/build_options.h"
#include "format/call/info.h"
#include "model/programs/inspector_request.h"
#include "replayer/plan/macros.h"

enum {
    DEEPEST_INPUT = 16,
    MOST_UNITS = 1024,
};

struct job_planner {
    struct cltape_inspection_jobs *jobs;
    const struct cltape_prescan *prescan;
    GHashTable *by_build; /* a GSList of jobs, one for each device */
    cltape_id device;     /* that the jobs are being made for */
};

/* A program as it was at some call. */
struct program_version {
    const struct cltape_history *history;
    cltape_id program;
    uint64_t call;
};

static const struct cltape_recorded_device *recorded_device(const struct job_planner *planner)
{
    static const struct cltape_recorded_device unknown;
    cltape_id root = (uintptr_t)g_hash_table_lookup(planner->jobs->own->root_devices,
                                                    cltape_pointer(planner->device));
    for (guint i = 0; i < planner->prescan->devices->len; i++) {
        const struct cltape_recorded_device *device =
            &g_array_index(planner->prescan->devices, struct cltape_recorded_device, i);
        if (root ? device->id == root : device->is_used)
            return device;
    }
    return &unknown;
}

/* clang has every extension for SPIR. Only these change the meaning of code that does not ask for
 * them: the type of `1.0`, and the address space of a plain pointer. */
static struct cltape_value device_arguments(struct cltape_arena *arena,
                                            const struct cltape_value *info)
{
    g_autoptr(GString) extensions = g_string_new("-cl-ext=+all");
    if (!cltape_info_lists(info, CL_DEVICE_EXTENSIONS, "cl_khr_fp64") &&
        !cltape_info_lists(info, CL_DEVICE_EXTENSIONS, "cl_amd_fp64"))
        g_string_append(extensions, ",-cl_khr_fp64,-__opencl_c_fp64");
    if (!cltape_info_named_version(info, CL_DEVICE_OPENCL_C_FEATURES,
                                   "__opencl_c_generic_address_space"))
        g_string_append(extensions, ",-__opencl_c_generic_address_space,-__opencl_c_pipes,"
                                    "-__opencl_c_device_enqueue");
    bool is_narrow = cltape_info_number(info, CL_DEVICE_ADDRESS_BITS) == 32;
    struct cltape_value words[] = {cltape_text("-target"),
                                   cltape_text(is_narrow ? "spir" : "spir64"),
                                   cltape_text("-Xclang"), cltape_text(extensions->str)};
    struct cltape_value list = cltape_list_of(words, G_N_ELEMENTS(words));
    return cltape_value_copy(arena, &list);
}

static struct cltape_value list_launched(const struct job_planner *planner, cltape_id program)
{
    const char *const *names = cltape_program_kernels(
        cltape_program_table_find(&planner->prescan->program_table, program));
    struct cltape_value list = cltape_list(&planner->jobs->arena, g_strv_length((char **)names));
    for (list.count = 0; *names; names++)
        if (cltape_prescan_launches(planner->prescan, *names))
            list.items[list.count++] = cltape_text(*names);
    return list;
}

static bool relaxes_math(const struct cltape_past_build *build)
{
    const char *options = cltape_value_text(&build->options);
    return cltape_build_options_find(options, "-cl-fast-relaxed-math") ||
           cltape_build_options_find(options, "-cl-unsafe-math-optimizations");
}

/* A binary, and a link of one part, ask the same as their input, so one inspection serves both. */
static enum cltape_code_kind kind_of(const struct cltape_inspection_job *job)
{
    if (job->inputs->len > 1)
        return CLTAPE_CODE_LINKED;
    if (job->inputs->len) {
        const struct cltape_inspection_job *origin = job->inputs->pdata[0];
        return (enum cltape_code_kind)CLTAPE_PART(&origin->request, INSPECT_KIND)->number;
    }
    return job->build->function == CLTAPE_ID_clCompileProgram ? CLTAPE_CODE_COMPILED
                                                              : CLTAPE_CODE_BUILT;
}

static void write_request(const struct job_planner *planner, struct cltape_inspection_job *job)
{
    g_autoptr(GArray) units = g_array_new(false, false, sizeof(struct cltape_value));
    bool is_relaxed = relaxes_math(job->build);
    if (job->build->unit.type)
        g_array_append_val(units, job->build->unit);
    for (guint i = 0; i < job->inputs->len && units->len <= MOST_UNITS; i++) {
        const struct cltape_value *request =
            &((const struct cltape_inspection_job *)job->inputs->pdata[i])->request;
        const struct cltape_value *theirs = CLTAPE_PART(request, INSPECT_UNITS);
        g_array_append_vals(units, theirs->items, (guint)theirs->count);
        is_relaxed |= CLTAPE_PART(request, INSPECT_RELAXED_MATH)->number;
    }
    if (units->len > MOST_UNITS) {
        job->why_no_facts = g_strdup("it is linked from too many parts; link it from fewer");
        return;
    }
    struct cltape_arena *arena = &planner->jobs->arena;
    const struct cltape_recorded_device *device = recorded_device(planner);
    job->request = cltape_list(arena, CLTAPE_INSPECT_FIELD_COUNT);
    struct cltape_value *fields = job->request.items;
    fields[CLTAPE_INSPECT_UNITS] = cltape_list(arena, units->len);
    for (guint i = 0; i < units->len; i++)
        fields[CLTAPE_INSPECT_UNITS].items[i] = g_array_index(units, struct cltape_value, i);
    fields[CLTAPE_INSPECT_KIND] = cltape_number(kind_of(job));
    fields[CLTAPE_INSPECT_RELAXED_MATH] = cltape_number(is_relaxed);
    fields[CLTAPE_INSPECT_MACROS] =
        cltape_macros_list(arena, &fields[CLTAPE_INSPECT_UNITS], device);
    fields[CLTAPE_INSPECT_DEVICE] = device_arguments(arena, &device->reference_info);
    fields[CLTAPE_INSPECT_KERNELS] = list_launched(planner, job->program);

    struct cltape_value identity = cltape_list_of(fields, CLTAPE_INSPECT_DEVICE);
    g_autoptr(GBytes) encoded = cltape_request_encode(&identity);
    job->digest = g_compute_checksum_for_bytes(G_CHECKSUM_SHA256, encoded);
}

static bool can_be_read(const struct cltape_value *json)
{
    struct cltape_error ignored;
    struct cltape_program_facts *facts = json->type == CLTAPE_VALUE_BYTES
                                             ? cltape_facts_parse(json->text, json->count, &ignored)
                                             : NULL;
    cltape_facts_destroy(facts);
    return facts;
}

/* The ids of another trace's devices mean nothing here. */
static void find_outcomes(const struct job_planner *planner, struct cltape_inspection_job *job,
                          const struct cltape_history *history)
{
    const struct cltape_program_history *program = cltape_history_of(history, job->program);
    for (guint i = 0; i < program->outcomes->len; i++) {
        const struct cltape_past_outcome *outcome =
            &g_array_index(program->outcomes, struct cltape_past_outcome, i);
        if ((history == planner->jobs->own && outcome->device != job->device) ||
            cltape_history_build(program, outcome->device, outcome->call) != job->build)
            continue;
        g_array_append_val(job->outcomes, outcome->number);
        if (!job->stored && g_strcmp0(cltape_value_text(&outcome->digest), job->digest) == 0 &&
            can_be_read(&outcome->facts))
            job->stored = g_strdup(outcome->facts.text);
    }
    const struct cltape_inspection_job *origin = job->inputs->len ? job->inputs->pdata[0] : NULL;
    if (!job->stored && origin && g_strcmp0(origin->digest, job->digest) == 0)
        job->stored = g_strdup(origin->stored);
}

static const struct cltape_past_fetch *find_fetch(const struct cltape_history *history,
                                                  const struct cltape_recorded_program *program)
{
    const struct cltape_past_fetch *fetch = NULL;
    for (guint i = 0; !fetch && i < program->hashes->len; i++)
        fetch = g_hash_table_lookup(history->fetches,
                                    cltape_pointer(g_array_index(program->hashes, uint64_t, i)));
    return fetch;
}

/* Finds what a binary was built from. The program is 0 if that is not known. */
static struct program_version find_origin(const struct job_planner *planner,
                                          struct program_version binary)
{
    const struct cltape_history *history = binary.history, *other = planner->jobs->other;
    const struct cltape_recorded_program *program =
        cltape_program_table_find(&history->program_table, binary.program);
    const struct cltape_past_fetch *fetch = find_fetch(history, program);
    if (program->binary_of)
        return (struct program_version){history, program->binary_of,
                                        fetch && fetch->program == program->binary_of
                                            ? fetch->call
                                            : cltape_history_of(history, program->id)->creation};
    if (!other || history == other)
        return (struct program_version){history, 0, 0};
    if ((fetch = find_fetch(other, program)))
        return (struct program_version){other, fetch->program, fetch->call};
    program = cltape_program_table_find(&planner->prescan->program_table, binary.program);
    return (struct program_version){other, program ? program->adopted_from : 0, UINT64_MAX};
}

static struct cltape_inspection_job *find_job(struct job_planner *planner,
                                              struct program_version version, unsigned depth);

static void add_input(struct job_planner *planner, struct cltape_inspection_job *job,
                      struct program_version version, unsigned depth)
{
    struct cltape_inspection_job *input =
        depth < DEEPEST_INPUT ? find_job(planner, version, depth + 1) : NULL;
    if (input && input->request.type)
        g_ptr_array_add(job->inputs, input);
    else if (!job->why_no_facts)
        job->why_no_facts = g_strdup(input && input->why_no_facts
                                         ? input->why_no_facts
                                         : "the trace has only a binary of it; record the program "
                                           "with --from-source");
}

static void add_inputs(struct job_planner *planner, struct cltape_inspection_job *job,
                       struct program_version version, unsigned depth)
{
    const struct cltape_value *linked = &job->build->inputs;
    for (size_t i = 0; i < cltape_value_length(linked); i++)
        add_input(planner, job,
                  (struct program_version){version.history, cltape_value_id(&linked->items[i]),
                                           job->build->call},
                  depth);
    if (!job->build->unit.type && !cltape_value_length(linked))
        add_input(planner, job, find_origin(planner, version), depth);
}

static void destroy_job(void *data)
{
    struct cltape_inspection_job *job = data;
    g_ptr_array_unref(job->inputs);
    g_array_unref(job->outcomes);
    g_free(job->digest);
    g_free(job->stored);
    g_free(job->found);
    g_free(job->why_no_facts);
    g_free(job);
}

/* Makes the job if it is new, after those of its inputs. Returns NULL if there is no such build. */
static struct cltape_inspection_job *find_job(struct job_planner *planner,
                                              struct program_version version, unsigned depth)
{
    const struct cltape_past_build *build = cltape_history_build(
        cltape_history_of(version.history, version.program), planner->device, version.call);
    if (!build)
        return NULL;
    GSList *known = g_hash_table_lookup(planner->by_build, build);
    for (const GSList *link = known; link; link = link->next)
        if (((const struct cltape_inspection_job *)link->data)->device == planner->device)
            return link->data;

    struct cltape_inspection_job *job = g_new(struct cltape_inspection_job, 1);
    *job =
        (struct cltape_inspection_job){version.program, planner->device, build, g_ptr_array_new(),
                                       .outcomes = g_array_new(false, false, sizeof(uint64_t))};
    g_hash_table_steal(planner->by_build, build);
    g_hash_table_insert(planner->by_build, (void *)build, g_slist_prepend(known, job));
    add_inputs(planner, job, version, depth);
    if (!job->why_no_facts)
        write_request(planner, job);
    if (job->request.type)
        find_outcomes(planner, job, version.history);
    bool is_own = version.history == planner->jobs->own;
    g_ptr_array_add(is_own ? planner->jobs->list : planner->jobs->foreign, job);
    return job;
}

static void add_jobs(struct job_planner *planner, cltape_id id)
{
    const struct cltape_history *history = planner->jobs->own;
    const struct cltape_program_history *program = cltape_history_of(history, id);
    g_autoptr(GHashTable) devices = g_hash_table_new(NULL, NULL);
    for (guint i = 0; program && i < MAX(program->outcomes->len, 1); i++) {
        planner->device =
            program->outcomes->len
                ? g_array_index(program->outcomes, struct cltape_past_outcome, i).device
                : 0;
        if (!g_hash_table_add(devices, cltape_pointer(planner->device)))
            continue;
        for (guint j = 0; j < program->launched->len; j++) {
            uint64_t creation = g_array_index(program->launched, uint64_t, j);
            find_job(planner, (struct program_version){history, id, creation}, 0);
        }
    }
}

/* With a `program`, that alone gets a job, which is for its last build. */
static struct cltape_inspection_jobs *create(const struct cltape_prescan *prescan,
                                             const char *programs_from, cltape_id program,
                                             struct cltape_error *error)
{
    g_autoptr(cltape_inspection_jobs) jobs = g_new0(struct cltape_inspection_jobs, 1);
    jobs->list = g_ptr_array_new_with_free_func(destroy_job);
    jobs->foreign = g_ptr_array_new_with_free_func(destroy_job);
    if (!(jobs->own = cltape_history_read(prescan->path, error)) ||
        (programs_from && !(jobs->other = cltape_history_read(programs_from, error))))
        return NULL;
    g_autoptr(GHashTable) by_build =
        g_hash_table_new_full(NULL, NULL, NULL, (GDestroyNotify)g_slist_free);
    struct job_planner planner = {jobs, prescan, by_build, 0};
    g_autoptr(GPtrArray) programs = cltape_program_table_list(&prescan->program_table);
    for (guint i = 0; !program && i < programs->len; i++)
        add_jobs(&planner, ((const struct cltape_recorded_program *)programs->pdata[i])->id);
    if (program)
        find_job(&planner, (struct program_version){jobs->own, program, UINT64_MAX}, 0);
    return g_steal_pointer(&jobs);
}

struct cltape_inspection_jobs *cltape_inspection_jobs_create(const struct cltape_prescan *prescan,
                                                             const char *programs_from,
                                                             struct cltape_error *error)
{
    return create(prescan, programs_from, 0, error);
}

struct cltape_inspection_jobs *cltape_inspection_jobs_for(const struct cltape_prescan *prescan,
                                                          const char *programs_from,
                                                          cltape_id program,
                                                          struct cltape_error *error)
{
    return create(prescan, programs_from, program, error);
}

void cltape_inspection_jobs_destroy(struct cltape_inspection_jobs *jobs)
{
    g_ptr_array_unref(jobs->list);
    g_ptr_array_unref(jobs->foreign);
    g_clear_pointer(&jobs->own, cltape_history_destroy);
    g_clear_pointer(&jobs->other, cltape_history_destroy);
    cltape_arena_release(&jobs->arena);
    g_free(jobs);
}
