#include "analysis/index/rows.h"

#include "analysis/causes/causes.h"
#include "analysis/text/arguments.h"
#include "analysis/text/text.h"

static void add_error(const struct cltape_rows *rows, const struct cltape_call *call,
                      struct cltape_cell kernel, struct cltape_cell error)
{
    enum cltape_failure_kind kind = !call->returned              ? CLTAPE_NEVER_RETURNED
                                    : cltape_call_is_probe(call) ? CLTAPE_PROBE
                                                                 : CLTAPE_FAILED;
    GString *cause = cltape_rows_scratch(rows, 0);
    cltape_put_cause(cause, rows->state, call);
    CLTAPE_INSERT(rows->inserter, ERRORS, cltape_cell_number(call->number),
                  cltape_cell_text(call->function->name), kernel, error,
                  cltape_cell_text(cltape_failure_kinds[kind]), cltape_cell_text(cause->str));
}

static void add_launch(const struct cltape_rows *rows, const struct cltape_call *call,
                       struct cltape_cell kernel)
{
    GString *global = cltape_rows_scratch(rows, 0), *local = cltape_rows_scratch(rows, 1);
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

static void add_transfer(const struct cltape_rows *rows, const struct cltape_call *call)
{
    const struct cltape_transfer *transfer = &rows->state->transfers.latest;
    CLTAPE_INSERT(rows->inserter, TRANSFERS, cltape_cell_number(call->number),
                  cltape_cell_text(cltape_direction_names[transfer->direction]),
                  cltape_cell_number(transfer->bytes), cltape_cell_object(transfer->object),
                  cltape_cell_object(transfer->source),
                  cltape_cell_object(CLTAPE_ARG_ID(call, command_queue)));
}

void cltape_rows_of_call(const struct cltape_rows *rows, const struct cltape_call *call)
{
    struct cltape_label label;
    struct cltape_cell error = CLTAPE_NO_CELL;
    if (call->status != CL_SUCCESS) {
        label = cltape_status_label(call->status);
        error = cltape_cell_text(label.text);
    }
    struct cltape_cell kernel = cltape_cell_text(cltape_state_kernel_of(rows->state, call));
    GString *args = cltape_rows_scratch(rows, 0);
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

static void add_late_failure(const struct cltape_rows *rows, const struct cltape_build *build)
{
    cl_int status = cltape_build_failure_status(build->function);
    GString *cause = cltape_rows_scratch(rows, 0);
    cltape_put_build_cause(cause, build);
    CLTAPE_INSERT(rows->inserter, ERRORS, cltape_cell_number(build->call),
                  cltape_cell_text(build->function->name), CLTAPE_NO_CELL,
                  cltape_cell_text(cltape_status_label(status).text),
                  cltape_cell_text(cltape_failure_kinds[CLTAPE_FAILED_LATER]),
                  cltape_cell_text(cause->str));
}

void cltape_rows_of_build(const struct cltape_rows *rows, const struct cltape_build *build)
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

void cltape_rows_of_note(const struct cltape_rows *rows, const struct cltape_record *note)
{
    uint64_t kind = CLTAPE_FIELD(note, NOTE_KIND)->number;
    const char *name = kind == CLTAPE_NOTE_GAP      ? "gap"
                       : kind == CLTAPE_NOTE_TIED   ? "tied"
                       : kind == CLTAPE_NOTE_CHANGE ? "change"
                                                    : "doubt";
    CLTAPE_INSERT(rows->inserter, NOTES, cltape_cell_nonzero(note->call ? note->call->number : 0),
                  cltape_cell_text(name), cltape_cell_text(CLTAPE_FIELD(note, NOTE_TEXT)->text));
}
