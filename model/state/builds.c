#include "model/state/builds.h"

static void destroy_file(void *data)
{
    struct cltape_source_file *file = data;
    g_free(file->path);
    g_free(file);
}

static void destroy_result(void *data)
{
    struct cltape_build_result *result = data;
    g_free(result->log);
    g_free(result);
}

static struct cltape_build *create_build(uint64_t ticket)
{
    struct cltape_build *build = g_rc_box_new0(struct cltape_build);
    build->ticket = ticket;
    build->files = g_ptr_array_new_with_free_func(destroy_file);
    build->results = g_ptr_array_new_with_free_func(destroy_result);
    return build;
}

static void clear_build(void *data)
{
    struct cltape_build *build = data;
    g_free(build->options);
    g_free(build->directory);
    cltape_arena_release(&build->arena);
    g_ptr_array_unref(build->files);
    g_ptr_array_unref(build->results);
}

void cltape_build_unref(struct cltape_build *build)
{
    if (build)
        g_rc_box_release_full(build, clear_build);
}

void cltape_build_tracker_init(struct cltape_build_tracker *builds)
{
    *builds = (struct cltape_build_tracker){
        .announced = g_ptr_array_new_with_free_func((GDestroyNotify)cltape_build_unref),
        .running = g_ptr_array_new_with_free_func((GDestroyNotify)cltape_build_unref),
        .results = g_ptr_array_new_with_free_func(destroy_result),
    };
}

void cltape_build_tracker_release(struct cltape_build_tracker *builds)
{
    g_ptr_array_unref(builds->announced);
    g_ptr_array_unref(builds->running);
    g_ptr_array_unref(builds->results);
    cltape_build_unref(builds->finished);
}

static struct cltape_build *find_by_ticket(const GPtrArray *list, uint64_t ticket)
{
    for (unsigned i = 0; ticket && i < list->len; i++)
        if (((struct cltape_build *)list->pdata[i])->ticket == ticket)
            return list->pdata[i];
    return NULL;
}

struct cltape_build *cltape_build_of_call(const struct cltape_build_tracker *builds, uint64_t call)
{
    for (unsigned i = 0; i < builds->running->len; i++)
        if (((struct cltape_build *)builds->running->pdata[i])->call == call)
            return builds->running->pdata[i];
    return builds->finished && builds->finished->call == call ? builds->finished : NULL;
}

/* Removes a build from a list, and gives the caller the list's reference to it. */
static struct cltape_build *take_from(GPtrArray *list, struct cltape_build *build)
{
    g_ptr_array_remove(list, g_rc_box_acquire(build));
    return build;
}

static void add_file(struct cltape_build *build, struct cltape_source_file file)
{
    g_ptr_array_add(build->files, g_memdup2(&file, sizeof file));
}

static void announce(struct cltape_build_tracker *builds, const struct cltape_record *record)
{
    struct cltape_build *build = create_build(CLTAPE_FIELD(record, INCLUDES_TICKET)->number);
    build->directory = g_canonicalize_filename(CLTAPE_FIELD(record, INCLUDES_DIRECTORY)->text, "/");
    build->includes = cltape_value_copy(&build->arena, &record->fields);
    const struct cltape_value *files = cltape_value_item(&build->includes, CLTAPE_INCLUDES_FILES);
    for (size_t i = 0; i < files->count; i++) {
        const char *path = cltape_value_item(&files->items[i], CLTAPE_FILE_PATH)->text;
        const struct cltape_value *text = cltape_value_item(&files->items[i], CLTAPE_FILE_TEXT);
        add_file(build, (struct cltape_source_file){g_canonicalize_filename(path, build->directory),
                                                    false, cltape_value_text(text), text->count});
    }
    g_ptr_array_add(builds->announced, build);
}

static void start(struct cltape_build_tracker *builds, const struct cltape_program_table *programs,
                  const struct cltape_call *call)
{
    struct cltape_build *build = find_by_ticket(builds->announced, call->ticket);
    build = build ? take_from(builds->announced, build) : create_build(call->ticket);
    const struct cltape_value *options = CLTAPE_ARG(call, options);
    build->call = call->number;
    build->function = call->function;
    build->program = CLTAPE_ARG_ID(call, program);
    build->options = options->type == CLTAPE_VALUE_BYTES ? g_strdup(options->text) : NULL;
    build->source = cltape_program_source(cltape_program_table_find(programs, build->program));
    build->awaits_callback = CLTAPE_ARG(call, pfn_notify)->type != CLTAPE_VALUE_NULL;
    for (size_t i = 0; i < cltape_value_length(CLTAPE_ARG(call, input_headers)); i++) {
        const char *name = cltape_value_text(CLTAPE_ARG_ITEM(call, header_include_names, i));
        const char *text = cltape_program_source(
            cltape_program_table_find(programs, CLTAPE_ARG_ITEM(call, input_headers, i)->number));
        if (text)
            add_file(build, (struct cltape_source_file){g_strdup(name), true, text, strlen(text)});
    }
    g_ptr_array_add(builds->running, build);
}

static void add_result(struct cltape_build_tracker *builds, const struct cltape_record *record,
                       uint64_t position)
{
    struct cltape_build_result result = {
        .thread = record->thread,
        .position = position,
        .program = CLTAPE_FIELD(record, BUILD_PROGRAM)->number,
        .device = cltape_value_id(CLTAPE_FIELD(record, BUILD_DEVICE)),
        .status = (cl_build_status)CLTAPE_FIELD(record, BUILD_STATUS)->number,
        .log = g_strdup(CLTAPE_FIELD(record, BUILD_LOG)->text),
    };
    g_ptr_array_add(builds->results, g_memdup2(&result, sizeof result));
}

/* Gives the thread's results to `build`, or drops them if it is NULL. */
static void claim_results(struct cltape_build_tracker *builds, struct cltape_build *build,
                          uint64_t thread)
{
    for (unsigned i = 0; i < builds->results->len;) {
        const struct cltape_build_result *result = builds->results->pdata[i];
        if (result->thread != thread) {
            i++;
        } else if (build) {
            build->program = result->program;
            g_ptr_array_add(build->results, g_ptr_array_steal_index(builds->results, i));
        } else {
            g_ptr_array_remove_index(builds->results, i);
        }
    }
}

/* A call that was refused for its arguments leaves the program as it was. */
static bool reached_compiler(const struct cltape_build *build)
{
    return build->status == CL_SUCCESS || build->status == CL_BUILD_PROGRAM_FAILURE ||
           build->status == CL_COMPILE_PROGRAM_FAILURE || build->status == CL_LINK_PROGRAM_FAILURE;
}

static void finish_call(struct cltape_build_tracker *builds, struct cltape_object_tracker *objects,
                        const struct cltape_call *call)
{
    struct cltape_build *build = cltape_build_of_call(builds, call->number);
    if (!build)
        return;
    claim_results(builds, build, call->thread);
    build->returned = call->returned;
    build->status = call->status;
    if (cltape_value_id(&call->result))
        build->program = call->result.number;
    struct cltape_recorded_object *program =
        cltape_held_object(objects, CLTAPE_PROGRAM, build->program);
    if (program && (reached_compiler(build) || !program->program.build)) {
        cltape_build_unref(program->program.build);
        program->program.build = g_rc_box_acquire(build);
    }
    if (!build->awaits_callback || !cltape_call_succeeded(call))
        builds->finished = take_from(builds->running, build);
}

static void finish_callback(struct cltape_build_tracker *builds, const struct cltape_record *record)
{
    struct cltape_build *build =
        find_by_ticket(builds->running, CLTAPE_FIELD(record, CALLBACK_TICKET)->number);
    claim_results(builds, build, record->thread);
    if (!build)
        return;
    build->awaits_callback = false;
    if (build->returned)
        builds->finished = take_from(builds->running, build);
}

void cltape_build_tracker_follow(struct cltape_build_tracker *builds,
                                 struct cltape_object_tracker *objects,
                                 const struct cltape_program_table *program_table,
                                 const struct cltape_record *record, uint64_t position)
{
    g_clear_pointer(&builds->finished, cltape_build_unref);
    bool is_building = record->call && record->call->function->operation == CLTAPE_OP_BUILD;
    if (record->type == CLTAPE_RECORD_ENTER && is_building)
        start(builds, program_table, record->call);
    else if (record->type == CLTAPE_RECORD_LEAVE && is_building)
        finish_call(builds, objects, record->call);
    else if (record->type == CLTAPE_RECORD_INCLUDES)
        announce(builds, record);
    else if (record->type == CLTAPE_RECORD_BUILD)
        add_result(builds, record, position);
    else if (record->type == CLTAPE_RECORD_CALLBACK)
        finish_callback(builds, record);
}

const struct cltape_build_result *cltape_build_failure(const struct cltape_build *build)
{
    for (unsigned i = 0; i < build->results->len; i++)
        if (((struct cltape_build_result *)build->results->pdata[i])->status == CL_BUILD_ERROR)
            return build->results->pdata[i];
    return NULL;
}

cl_int cltape_build_failure_status(const struct cltape_function *function)
{
    if (function->id == CLTAPE_ID_clBuildProgram)
        return CL_BUILD_PROGRAM_FAILURE;
    return function->id == CLTAPE_ID_clCompileProgram ? CL_COMPILE_PROGRAM_FAILURE
                                                      : CL_LINK_PROGRAM_FAILURE;
}
