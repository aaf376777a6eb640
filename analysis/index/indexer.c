#include "analysis/index/indexer.h"

#include "analysis/causes/causes.h"
#include "analysis/index/outputs.h"
#include "analysis/index/sql.h"
#include "analysis/text/arguments.h"
#include "analysis/text/identity.h"
#include "analysis/text/text.h"
#include "common/output.h"
#include "format/call/info.h"

#include <unistd.h>

struct rows {
    struct cltape_inserter *inserter;
    const struct cltape_state *state;
    GString *texts[2];
};

/* Returns one of two empty strings, which are reused from row to row. */
static GString *scratch(const struct rows *rows, size_t which)
{
    return g_string_truncate(rows->texts[which], 0);
}

static void add_error(const struct rows *rows, const struct cltape_call *call,
                      struct cltape_cell kernel, struct cltape_cell error)
{
    enum cltape_failure_kind kind = !call->returned              ? CLTAPE_NEVER_RETURNED
                                    : cltape_call_is_probe(call) ? CLTAPE_PROBE
                                                                 : CLTAPE_FAILED;
    GString *cause = scratch(rows, 0);
    cltape_put_cause(cause, rows->state, call);
    CLTAPE_INSERT(rows->inserter, ERRORS, cltape_cell_number(call->number),
                  cltape_cell_text(call->function->name), kernel, error,
                  cltape_cell_text(cltape_failure_kinds[kind]), cltape_cell_text(cause->str));
}

static void add_launch(const struct rows *rows, const struct cltape_call *call,
                       struct cltape_cell kernel)
{
    GString *global = scratch(rows, 0), *local = scratch(rows, 1);
    cltape_put_sizes(global, CLTAPE_ARG(call, global_work_size));
    cltape_put_sizes(local, CLTAPE_ARG(call, local_work_size));
    uint64_t work_items = cltape_sizes_product(CLTAPE_ARG(call, global_work_size));
    if (!CLTAPE_HAS(call->function, work_dim)) { /* a task */
        cltape_put(global, "1");
        cltape_put(local, "1");
        work_items = 1;
    }
    const struct cltape_recorded_object *device = cltape_state_device_of(rows->state, call);
    CLTAPE_INSERT(rows->inserter, LAUNCHES, cltape_cell_number(call->number), kernel,
                  cltape_cell_object(CLTAPE_ARG_ID(call, kernel)),
                  cltape_cell_object(CLTAPE_ARG_ID(call, command_queue)),
                  cltape_cell_object(device ? device->id : 0),
                  cltape_cell_object(CLTAPE_ARG_ID(call, event)), cltape_cell_utf8(global),
                  cltape_cell_utf8(local), cltape_cell_number(work_items));
}

static void add_transfer(const struct rows *rows, const struct cltape_call *call)
{
    const struct cltape_transfer *transfer = &rows->state->transfers.latest;
    CLTAPE_INSERT(rows->inserter, TRANSFERS, cltape_cell_number(call->number),
                  cltape_cell_text(cltape_direction_names[transfer->direction]),
                  cltape_cell_number(transfer->bytes), cltape_cell_object(transfer->object),
                  cltape_cell_object(transfer->source),
                  cltape_cell_object(CLTAPE_ARG_ID(call, command_queue)));
}

static void add_call(const struct rows *rows, const struct cltape_call *call)
{
    struct cltape_label label;
    struct cltape_cell error = CLTAPE_NO_CELL;
    if (call->status != CL_SUCCESS) {
        label = cltape_status_label(call->status);
        error = cltape_cell_text(label.text);
    }
    struct cltape_cell kernel = cltape_cell_text(cltape_state_kernel_of(rows->state, call));
    GString *args = scratch(rows, 0);
    cltape_put(args, "{");
    cltape_put_arguments(args, CLTAPE_NOTATION_JSON, rows->state, call);
    cltape_put(args, "}");
    CLTAPE_INSERT(rows->inserter, CALLS, cltape_cell_number(call->number),
                  cltape_cell_number(call->thread), cltape_cell_text(call->function->name),
                  call->returned ? cltape_cell_signed(call->status) : CLTAPE_NO_CELL, error, kernel,
                  cltape_cell_number(call->returned), cltape_cell_number(call->start_ns),
                  call->returned ? cltape_cell_number(call->end_ns - call->start_ns)
                                 : CLTAPE_NO_CELL,
                  cltape_cell_utf8(args));

    if (!cltape_call_succeeded(call))
        add_error(rows, call, kernel, error);
    else if (call->function->operation == CLTAPE_OP_LAUNCH)
        add_launch(rows, call, kernel);
    else if (rows->state->transfers.latest.direction)
        add_transfer(rows, call);
}

static const char *build_status_name(cl_build_status status)
{
    if (status == CL_BUILD_SUCCESS)
        return "success";
    return status == CL_BUILD_ERROR ? "error" : "unfinished";
}

static void add_late_failure(const struct rows *rows, const struct cltape_build *build)
{
    cl_int status = cltape_build_failure_status(build->function);
    GString *cause = scratch(rows, 0);
    cltape_put_build_cause(cause, build);
    CLTAPE_INSERT(rows->inserter, ERRORS, cltape_cell_number(build->call),
                  cltape_cell_text(build->function->name), CLTAPE_NO_CELL,
                  cltape_cell_text(cltape_status_label(status).text),
                  cltape_cell_text(cltape_failure_kinds[CLTAPE_FAILED_LATER]),
                  cltape_cell_text(cause->str));
}

static void add_build(const struct rows *rows, const struct cltape_build *build)
{
    struct cltape_cell call = cltape_cell_number(build->call);
    struct cltape_cell program = cltape_cell_object(build->program);
    struct cltape_cell options = cltape_cell_text(build->options);
    for (unsigned i = 0; i < build->results->len; i++) {
        const struct cltape_build_result *result = build->results->pdata[i];
        CLTAPE_INSERT(rows->inserter, BUILDS, call, program, cltape_cell_object(result->device),
                      options, cltape_cell_text(build_status_name(result->status)),
                      cltape_cell_text(result->log));
    }
    if (!build->results->len)
        CLTAPE_INSERT(rows->inserter, BUILDS, call, program, CLTAPE_NO_CELL, options,
                      cltape_cell_text(build->status ? "error" : "unfinished"), CLTAPE_NO_CELL);
    for (unsigned i = 0; i < build->files->len; i++) {
        const struct cltape_source_file *file = build->files->pdata[i];
        CLTAPE_INSERT(rows->inserter, INCLUDED_FILES, call, program, cltape_cell_text(file->path),
                      (struct cltape_cell){CLTAPE_CELL_ANY_TEXT, file->size, file->text});
    }
    if (cltape_build_failed_later(build))
        add_late_failure(rows, build);
}

static void add_note(const struct rows *rows, const struct cltape_record *note)
{
    uint64_t kind = CLTAPE_FIELD(note, NOTE_KIND)->number;
    const char *name = kind == CLTAPE_NOTE_GAP      ? "gap"
                       : kind == CLTAPE_NOTE_TIED   ? "tied"
                       : kind == CLTAPE_NOTE_CHANGE ? "change"
                       : kind == CLTAPE_NOTE_CUT    ? "cut"
                                                    : "doubt";
    CLTAPE_INSERT(rows->inserter, NOTES, cltape_cell_nonzero(note->call ? note->call->number : 0),
                  cltape_cell_text(name), cltape_cell_text(CLTAPE_FIELD(note, NOTE_TEXT)->text));
}

static struct cltape_cell limit(const struct cltape_recorded_object *device, cl_device_info name)
{
    return cltape_cell_nonzero(cltape_info_number(&device->info, name));
}

static void add_device(const struct rows *rows, const struct cltape_recorded_object *device)
{
    struct cltape_device_identity identity = cltape_device_identify(rows->state, device);
    CLTAPE_INSERT(
        rows->inserter, DEVICES, cltape_cell_object(device->id), cltape_cell_text(identity.name),
        cltape_cell_text(identity.vendor), cltape_cell_text(identity.type),
        cltape_cell_text(identity.version), cltape_cell_text(identity.driver),
        cltape_cell_text(identity.platform), cltape_cell_text(identity.platform_version),
        cltape_cell_object(device->parent_device), cltape_cell_number(device->is_used),
        limit(device, CL_DEVICE_MAX_COMPUTE_UNITS), limit(device, CL_DEVICE_MAX_WORK_GROUP_SIZE),
        limit(device, CL_DEVICE_GLOBAL_MEM_SIZE), limit(device, CL_DEVICE_MAX_MEM_ALLOC_SIZE),
        limit(device, CL_DEVICE_LOCAL_MEM_SIZE),
        cltape_cell_text(cltape_info_text(&device->info, CL_DEVICE_EXTENSIONS)));
}

static struct cltape_cell extent(const struct cltape_memory *memory, size_t axis)
{
    return cltape_memory_is_image(memory) ? cltape_cell_number(memory->extent[axis])
                                          : CLTAPE_NO_CELL;
}

static struct cltape_cell constant(uint64_t value)
{
    return cltape_cell_text(value ? cltape_constant_name(CLTAPE_GROUP_CONSTANT, value) : NULL);
}

static void add_memory(const struct rows *rows, const struct cltape_recorded_object *object)
{
    const struct cltape_memory *memory = &object->memory;
    GString *flags = scratch(rows, 0);
    if (memory->flags)
        cltape_put_flags(flags, CLTAPE_GROUP_MEM_FLAGS, memory->flags);
    CLTAPE_INSERT(rows->inserter, MEMORY, cltape_cell_object(object->id),
                  cltape_cell_text(cltape_memory_type_name(memory)),
                  cltape_cell_number(memory->size), cltape_cell_utf8(flags),
                  cltape_cell_object(memory->parent),
                  memory->parent ? cltape_cell_number(memory->offset) : CLTAPE_NO_CELL,
                  extent(memory, 0), extent(memory, 1), extent(memory, 2),
                  constant(memory->channel_order), constant(memory->channel_type));
}

static void add_program(const struct rows *rows, const struct cltape_recorded_object *object)
{
    static const char *const made_from[] = {
        [CLTAPE_FROM_LINK] = "link",     [CLTAPE_FROM_TEXT] = "source",  [CLTAPE_FROM_IL] = "il",
        [CLTAPE_FROM_BINARY] = "binary", [CLTAPE_BUILT_IN] = "built_in",
    };
    const struct cltape_recorded_program *program =
        cltape_program_table_find(&rows->state->program_table, object->id);
    CLTAPE_INSERT(rows->inserter, PROGRAMS, cltape_cell_object(object->id),
                  cltape_cell_text(program ? made_from[program->made_from] : NULL),
                  cltape_cell_object(program ? program->binary_of : 0),
                  cltape_cell_text(cltape_program_source(program)));
}

static void add_kernel(const struct rows *rows, const struct cltape_recorded_object *kernel)
{
    const struct cltape_value *parameters = &kernel->kernel.parameters;
    GString *declarations = scratch(rows, 0);
    for (size_t i = 0; i < parameters->count && cltape_value_length(&parameters->items[i]); i++) {
        cltape_put(declarations, i ? ", " : "");
        cltape_put_parameter(declarations, &parameters->items[i]);
    }
    bool is_known = declarations->len || !parameters->count;
    CLTAPE_INSERT(rows->inserter, KERNELS, cltape_cell_object(kernel->id),
                  cltape_cell_text(cltape_state_kernel_name(rows->state, kernel->id)),
                  cltape_cell_object(kernel->owner), cltape_cell_number(parameters->count),
                  cltape_cell_text(is_known ? declarations->str : NULL));
}

static void (*const detail_adders[CLTAPE_OBJECT_TYPE_COUNT])(
    const struct rows *, const struct cltape_recorded_object *) = {
    [CLTAPE_DEVICE] = add_device, [CLTAPE_MEM] = add_memory,        [CLTAPE_PROGRAM] = add_program,
    [CLTAPE_KERNEL] = add_kernel, [CLTAPE_ALLOCATION] = add_memory,
};

static void add_object(const struct rows *rows, const struct cltape_recorded_object *object)
{
    enum cltape_object_type type = cltape_id_type(object->id);
    struct cltape_cell id = cltape_cell_object(object->id);
    struct cltape_cell released_by = cltape_cell_nonzero(object->released_by);
    struct cltape_cell references =
        object->is_counted ? cltape_cell_number(object->references) : CLTAPE_NO_CELL;
    /* An object that was forgotten has its rows already; the inserter updates them from this one.
     */
    if (object->is_revived && !object->created_by) {
        CLTAPE_INSERT(rows->inserter, REVIVALS, id, released_by, references);
        return;
    }
    CLTAPE_INSERT(rows->inserter, OBJECTS, id, cltape_cell_text(cltape_object_type_name(type)),
                  cltape_cell_object(object->context), cltape_cell_object(object->owner),
                  cltape_cell_nonzero(object->created_by), released_by, references);
    if (detail_adders[type])
        detail_adders[type](rows, object);
}

static void add_objects(const struct rows *rows, const GPtrArray *objects)
{
    for (unsigned i = 0; i < objects->len; i++)
        add_object(rows, objects->pdata[i]);
}

static void add_record(const struct rows *rows, const struct cltape_record *record)
{
    if (record->type == CLTAPE_RECORD_LEAVE)
        add_call(rows, record->call);
    else if (record->type == CLTAPE_RECORD_NOTE)
        add_note(rows, record);
    if (rows->state->builds.finished)
        add_build(rows, rows->state->builds.finished);
    add_objects(rows, rows->state->objects.released);
}

/* A build gets its rows when it finishes, and an object when it is released. These never did. */
static void add_what_remains(const struct rows *rows)
{
    const struct cltape_state *state = rows->state;
    for (unsigned i = 0; i < state->builds.running->len; i++)
        add_build(rows, state->builds.running->pdata[i]);
    g_autoptr(GPtrArray) held = cltape_held_objects(&state->objects);
    add_objects(rows, held);
}

static enum cltape_indexing fill(struct cltape_walk *walk, sqlite3 *database,
                                 struct cltape_error *error)
{
    g_autoptr(GString) first = g_string_new(NULL);
    g_autoptr(GString) second = g_string_new(NULL);
    struct rows rows = {cltape_inserter_create(database), &walk->state, {first, second}};
    g_autoptr(cltape_output_indexer) outputs = cltape_output_indexer_create(walk, rows.inserter);
    while (!cltape_inserter_has_failed(rows.inserter) && cltape_walk_next(walk, error)) {
        add_record(&rows, &walk->record);
        cltape_output_indexer_follow(outputs, error);
    }
    add_what_remains(&rows);
    struct cltape_error ignored;
    bool is_stored = cltape_inserter_finish(rows.inserter, walk->failed ? &ignored : error);
    if (walk->failed)
        return CLTAPE_INDEX_BAD_TRACE;
    return is_stored ? CLTAPE_INDEXED : CLTAPE_INDEX_BAD_PLACE;
}

enum cltape_indexing cltape_index_write(const char *trace, const char *place,
                                        struct sqlite3 **database, struct cltape_error *error)
{
    *database = NULL;
    g_autoptr(cltape_walk) walk =
        cltape_walk_open(trace, CLTAPE_TRACK_ALL & ~CLTAPE_TRACK_RELEASED_MEMORY, error);
    if (!walk)
        return CLTAPE_INDEX_BAD_TRACE;
    enum cltape_indexing outcome = CLTAPE_INDEX_BAD_PLACE;
    int flags = SQLITE_OPEN_READWRITE | SQLITE_OPEN_NOMUTEX;
    if (sqlite3_open_v2(place, database, flags, NULL) == SQLITE_OK)
        outcome = fill(walk, *database, error);
    else
        cltape_error_set(error, "%s", sqlite3_errmsg(*database));
    if (outcome != CLTAPE_INDEXED)
        sqlite3_close(g_steal_pointer(database));
    return outcome;
}

/* SQLite would apply the journals of the database that was there before to the new one. */
static void remove_journals(const char *path)
{
    const char *const suffixes[] = {"-journal", "-wal", "-shm"};
    for (size_t i = 0; i < G_N_ELEMENTS(suffixes); i++) {
        g_autofree char *journal = g_strconcat(path, suffixes[i], NULL);
        if (g_file_test(journal, G_FILE_TEST_IS_REGULAR) &&
            cltape_file_kind_of(journal) == CLTAPE_FILE_OTHER)
            unlink(journal);
    }
}

enum cltape_indexing cltape_index_publish(const char *trace, const char *path,
                                          struct sqlite3 **database, struct cltape_error *error)
{
    *database = NULL;
    g_autoptr(cltape_output_file) file =
        cltape_output_file_begin(path, CLTAPE_FILE_INDEX, CLTAPE_OUTPUT_NAMED_DRAFT, error);
    if (!file)
        return CLTAPE_INDEX_BAD_PLACE;
    enum cltape_indexing outcome =
        cltape_index_write(trace, cltape_output_file_draft(file), database, error);
    if (outcome == CLTAPE_INDEX_BAD_PLACE) {
        struct cltape_error why = *error;
        cltape_error_set(error, "cannot write %s: %s; name another file", path, why.message);
    }
    if (outcome != CLTAPE_INDEXED)
        return outcome;
    if (!cltape_output_file_commit(file, error)) {
        sqlite3_close(g_steal_pointer(database));
        return CLTAPE_INDEX_BAD_PLACE;
    }
    if (cltape_output_file_replaced(file))
        remove_journals(cltape_output_file_replaced(file));
    return CLTAPE_INDEXED;
}

bool cltape_index_export(const char *trace, const char *path, struct cltape_index_export *export,
                         struct cltape_error *error)
{
    sqlite3 *database;
    if (cltape_index_publish(trace, path, &database, error) != CLTAPE_INDEXED)
        return false;
    export->calls = (uint64_t)cltape_sql_ask(database, "SELECT max(id) FROM calls");
    export->file_size = (uint64_t)cltape_sql_ask(database, "PRAGMA page_count") *
                        (uint64_t)cltape_sql_ask(database, "PRAGMA page_size");
    sqlite3_close(database);
    struct cltape_reader *reader = cltape_reader_open(trace, error);
    export->is_complete = reader && cltape_reader_facts(reader)->complete;
    cltape_reader_close(reader);
    return true;
}
