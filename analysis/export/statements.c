/* Turns the records into statements. The first half of this file repeats and checks one call, and
 * the second puts the calls of all threads in order. */

#include "analysis/export/builds.h"
#include "analysis/export/expressions.h"
#include "analysis/export/memory.h"
#include "analysis/export/syntax.h"
#include "analysis/text/text.h"
#include "format/call/sketch.h"

#include <inttypes.h>

static const char *title_of(struct cltape_listing *listing, const struct cltape_call *call)
{
    return cltape_hold(listing,
                       cltape_call_title(call->number, call->function->name,
                                         cltape_state_kernel_of(&listing->walk->state, call)));
}

static const char *check_of(struct cltape_listing *listing,
                            const struct cltape_statement *statement, const char *status)
{
    const struct cltape_call *call = &statement->call;
    if (!call->returned || call->function->result.kind == CLTAPE_KIND_NOTHING)
        return cltape_format(listing, "ANYHOW(%s)", status);
    if (statement->only_asks || call->status != CL_SUCCESS)
        return cltape_format(
            listing, "%s(%s, %s)", statement->only_asks ? "ASK" : "EXPECT",
            cltape_express_number(listing, CLTAPE_GROUP_ERROR, (uint64_t)call->status), status);
    if (call->function->operation == CLTAPE_OP_BUILD && CLTAPE_ARG_ID(call, program))
        return cltape_format(listing, "CHECK_BUILD(%s, %s)",
                             cltape_listing_variable(listing, CLTAPE_ARG_ID(call, program)),
                             status);
    return cltape_format(listing, "CHECK(%s)", status);
}

static void emit(struct cltape_listing *listing, const struct cltape_statement *statement)
{
    const struct cltape_call *call = &statement->call;
    const char *target = cltape_value_id(&call->result)
                             ? cltape_listing_variable(listing, call->result.number)
                             : statement->target;
    const char *expression = cltape_express_call(listing, statement);
    const char *comment =
        statement->comment
            ? cltape_format(listing, " /* %s */",
                            cltape_hold(listing, cltape_c_comment(statement->comment)))
            : "";
    if (call->function->result.kind <= CLTAPE_KIND_STATUS) {
        cltape_emit(listing, "%s;%s", check_of(listing, statement, expression), comment);
    } else if (CLTAPE_HAS(call->function, errcode_ret)) {
        cltape_emit(listing, "%s%s%s;%s", target ? target : "", target ? " = " : "", expression,
                    comment);
        cltape_emit(listing, "%s;", check_of(listing, statement, "error"));
    } else if (target) {
        cltape_emit(listing, "%s = %s;", target, expression);
        cltape_emit(listing, "CHECK(%s == NULL);", target);
    } else {
        cltape_emit(listing, "%s(%s != NULL);", call->returned && call->status ? "CHECK" : "ANYHOW",
                    expression);
    }
}

static bool is_other_device(const struct cltape_listing *listing, cltape_id id)
{
    const struct cltape_recorded_device *own = listing->device;
    return (cltape_id_type(id) == CLTAPE_DEVICE && (!own || id != own->id)) ||
           (cltape_id_type(id) == CLTAPE_PLATFORM && (!own || id != own->platform));
}

static bool is_gone(const struct cltape_listing *listing, const struct cltape_call *call,
                    cltape_id id)
{
    uint64_t release = cltape_released_by(&listing->walk->state.objects, id);
    return (release && release != call->number) || is_other_device(listing, id);
}

/* Tells whether a value is or holds something that the exported program cannot pass in the recorded
 * state. */
static bool is_lost(const struct cltape_listing *listing, const struct cltape_call *call,
                    const struct cltape_value *value)
{
    for (size_t i = 0; i < cltape_value_length(value); i++)
        if (is_lost(listing, call, &value->items[i]))
            return true;
    return value->type == CLTAPE_VALUE_OPAQUE ||
           (value->type == CLTAPE_VALUE_HANDLE && is_gone(listing, call, value->number));
}

static bool lacks_argument(const struct cltape_listing *listing, const struct cltape_call *call)
{
    for (size_t i = 0; i < call->function->parameter_count; i++)
        if (call->function->parameters[i].kind < CLTAPE_KIND_CALLBACK &&
            is_lost(listing, call, &call->args[i]))
            return true;
    return false;
}

static const char *reason_to_leave_out(const struct cltape_listing *listing,
                                       const struct cltape_call *call)
{
    enum cltape_operation operation = call->function->operation;
    bool waits = CLTAPE_ARG_NUMBER(call, blocking) || operation == CLTAPE_OP_FINISH ||
                 operation == CLTAPE_OP_WAIT;
    if (!call->returned && waits && g_hash_table_size(listing->unset_user_events))
        return "it may wait for a user event that is never set";
    if (!cltape_call_succeeded(call) && lacks_argument(listing, call))
        return "it failed, and its arguments cannot be imitated";
    if (operation == CLTAPE_OP_RELEASE &&
        cltape_lifetimes_last_use(&listing->prescan->lifetimes, cltape_value_id(&call->args[0])))
        return "the object is used again after it";
    return NULL;
}

/* Waits as the recorded program did when it learned that an event had this status. */
static void await_event(struct cltape_listing *listing, cltape_id event, cl_int status)
{
    if (cltape_id_type(event) == CLTAPE_EVENT && status <= CL_COMPLETE &&
        !g_hash_table_contains(listing->unset_user_events, cltape_pointer(event)))
        cltape_emit(listing, "%s(clWaitForEvents(1, &%s)); /* the program knew it to be over */",
                    status ? "ANYHOW" : "CHECK", cltape_listing_variable(listing, event));
}

static bool has_fixed_answer(const struct cltape_listing *listing, const struct cltape_call *call)
{
    enum cltape_object_type subject = cltape_id_type(cltape_value_id(&call->args[0]));
    const struct cltape_value *answer = CLTAPE_ARG(call, param_value);
    return cltape_call_succeeded(call) && answer->type == CLTAPE_VALUE_BYTES && answer->count &&
           answer->count <= sizeof(cl_ulong) &&
           cltape_info_type(CLTAPE_ARG_NUMBER(call, param_name)).is_determined &&
           subject != CLTAPE_CONTEXT && subject != CLTAPE_PROGRAM && !lacks_argument(listing, call);
}

static void write_query(struct cltape_listing *listing, struct cltape_statement *statement)
{
    const struct cltape_call *call = &statement->call;
    uint64_t question = CLTAPE_ARG_NUMBER(call, param_name);
    bool has_room = CLTAPE_ARG(call, param_value)->type;
    /* Whether these fail depends on timing, and on the length of logs. */
    if (call->status == CL_PROFILING_INFO_NOT_AVAILABLE ||
        (call->status == CL_INVALID_VALUE && has_room &&
         !cltape_info_type(question).is_determined && !cltape_call_is_probe(call)))
        return;
    await_event(listing, CLTAPE_ARG_ID(call, event), cltape_call_seen_status(call));
    if (question == CL_PROGRAM_BINARIES && has_room) {
        if (cltape_call_succeeded(call))
            cltape_builds_fetch(listing, CLTAPE_ARG_ID(call, program));
        return;
    }
    if (has_room && call->status == CL_SUCCESS && !cltape_info_type(question).is_determined)
        CLTAPE_PASS(statement, param_value_size, "sizeof scratch");
    statement->only_asks = true;
    emit(listing, statement);
    if (has_fixed_answer(listing, call))
        cltape_emit(listing, "EXPECT_ANSWER(%s);",
                    cltape_express_bytes(listing, CLTAPE_ARG(call, param_value)));
}

/* Drivers list a program's kernels in any order. */
static void write_kernels(struct cltape_listing *listing, const struct cltape_call *call)
{
    const struct cltape_value *kernels = CLTAPE_ARG(call, kernels);
    for (size_t i = 0; i < cltape_value_length(kernels); i++) {
        const char *name =
            cltape_state_kernel_name(&listing->walk->state, cltape_value_id(&kernels->items[i]));
        struct cltape_statement one = {.call = cltape_call_recast(call, CLTAPE_ID_clCreateKernel)};
        one.call.result = kernels->items[i];
        CLTAPE_SET_ARG(&one.call, kernel_name, cltape_text(name ? name : ""));
        emit(listing, &one);
    }
}

/* The exported program uses one device in the place of all the recorded ones. */
static void pass_device(struct cltape_statement *statement)
{
    const struct cltape_call *call = &statement->call;
    if (call->status != CL_SUCCESS)
        return;
    if (cltape_value_length(CLTAPE_ARG(call, device_list))) {
        CLTAPE_PASS(statement, num_devices, "1");
        CLTAPE_PASS(statement, device_list, "&device");
    }
    if (call->function->operation == CLTAPE_OP_CREATE_CONTEXT) {
        CLTAPE_PASS(statement, device_type, "device_type");
        CLTAPE_PASS(statement, properties,
                    CLTAPE_HAS(call->function, device_type)
                        ? "(cl_context_properties[]){CL_CONTEXT_PLATFORM, (intptr_t)platform, 0}"
                        : "NULL");
    }
}

static void pass_sync_points(struct cltape_listing *listing, struct cltape_statement *statement)
{
    const struct cltape_call *call = &statement->call;
    const struct cltape_value *given = CLTAPE_ARG(call, sync_point),
                              *awaited = CLTAPE_ARG(call, sync_point_wait_list);
    if (!cltape_call_succeeded(call) || !CLTAPE_HAS(call->function, sync_point))
        return;
    const char *prefix =
        cltape_format(listing, "%s_point_",
                      cltape_listing_variable(listing, CLTAPE_ARG_ID(call, command_buffer)));
    g_autoptr(GString) list = g_string_new(NULL);
    for (size_t i = 0; i <= cltape_value_length(awaited); i++) {
        const struct cltape_value *point = i ? &awaited->items[i - 1] : given;
        const char *name = cltape_format(listing, "%s%" PRIu64, prefix, point->number);
        if (point->type && cltape_listing_is_new(listing, name))
            g_string_append_printf(listing->variables, "static cl_uint %s;\n", name);
        if (i)
            g_string_append_printf(list, "%s%s", i > 1 ? ", " : "", name);
        else if (given->type)
            CLTAPE_PASS(statement, sync_point, cltape_format(listing, "&%s", name));
    }
    if (list->len)
        CLTAPE_PASS(statement, sync_point_wait_list,
                    cltape_format(listing, "(cl_uint[]){%s}", list->str));
}

static void name_event(struct cltape_listing *listing, const struct cltape_call *call)
{
    const char *kernel = cltape_state_kernel_of(&listing->walk->state, call);
    if (g_str_has_prefix(call->function->name, "clEnqueue"))
        cltape_listing_suggest(listing, CLTAPE_ARG_ID(call, event),
                               kernel ? kernel : call->function->name + strlen("clEnqueue"));
    if (call->function->operation == CLTAPE_OP_CREATE_USER_EVENT)
        cltape_listing_suggest(listing, cltape_value_id(&call->result), "user");
}

/* Splits a blocking call into an enqueue and a later wait. Another thread's calls, which may be
 * what releases it, come between the two. */
static void defer_waiting(struct cltape_listing *listing, struct cltape_statement *statement,
                          GString *later)
{
    struct cltape_call *call = &statement->call;
    if (!later ||
        (!CLTAPE_ARG_NUMBER(call, blocking) && call->function->operation != CLTAPE_OP_FINISH))
        return;
    const char *event = CLTAPE_ARG_ID(call, event)
                            ? cltape_listing_variable(listing, CLTAPE_ARG_ID(call, event))
                            : cltape_listing_declare(listing, "cl_event ", "blocking", "event");
    cltape_c_put_statement(
        later, cltape_format(listing, "%s(clWaitForEvents(1, &%s)); /* call %" PRIu64 " returns */",
                             call->status ? "ANYHOW" : "CHECK", event, call->number));
    if (call->function->operation == CLTAPE_OP_FINISH)
        *call = cltape_call_recast(call, CLTAPE_ID_clEnqueueMarker);
    statement->only_asks = call->status != CL_SUCCESS;
    call->returned &= call->status == CL_SUCCESS;
    CLTAPE_PASS(statement, blocking, "CL_FALSE");
    CLTAPE_PASS(statement, event, cltape_format(listing, "&%s", event));
}

static void write_call(struct cltape_listing *listing, struct cltape_statement *statement,
                       GString *later)
{
    const struct cltape_call *call = &statement->call;
    enum cltape_operation operation = call->function->operation;
    bool has_succeeded = cltape_call_succeeded(call);
    if (operation == CLTAPE_OP_LAUNCH || operation == CLTAPE_OP_BUILD || !has_succeeded)
        cltape_emit_comment(listing, cltape_format(listing, "%s%s", title_of(listing, call),
                                                   call->returned ? "" : ", which never returned"));
    name_event(listing, call);
    pass_device(statement);
    pass_sync_points(listing, statement);
    if (operation == CLTAPE_OP_SET_ARG)
        cltape_express_kernel_argument(listing, statement);
    if (operation == CLTAPE_OP_CREATE_PROGRAM)
        cltape_builds_pass_program(listing, statement);
    bool has_entered = operation == CLTAPE_OP_BUILD && cltape_builds_prepare(listing, statement);
    if (has_succeeded)
        cltape_memory_prepare(listing, statement);
    struct cltape_statement written = *statement;
    defer_waiting(listing, &written, later);
    emit(listing, &written);
    if (has_succeeded)
        cltape_memory_follow(listing, statement);
    if (has_entered)
        cltape_emit(listing, "leave_includes();");
    if (operation == CLTAPE_OP_LAUNCH || operation == CLTAPE_OP_BUILD)
        g_string_append_c(listing->out, '\n');
}

static void write_by_operation(struct cltape_listing *listing, struct cltape_statement *statement,
                               GString *later)
{
    struct cltape_call *call = &statement->call;
    switch (call->function->operation) {
    case CLTAPE_OP_ENUMERATE:
    case CLTAPE_OP_LOOKUP:
    case CLTAPE_OP_QUERY_FOREIGN:
        return;
    case CLTAPE_OP_UNKNOWN:
    case CLTAPE_OP_NATIVE_KERNEL:
    case CLTAPE_OP_CREATE_FOREIGN:
    case CLTAPE_OP_ACQUIRE_FOREIGN:
    case CLTAPE_OP_RELEASE_FOREIGN:
        if (call->status == CL_SUCCESS)
            cltape_listing_refuse(
                listing, cltape_format(listing, "%s needs what only the recorded program has",
                                       title_of(listing, call)));
        return;
    case CLTAPE_OP_QUERY:
    case CLTAPE_OP_CREATE_SUB_DEVICES:
        if (!is_other_device(listing, CLTAPE_ARG_ID(call, device)) &&
            !is_other_device(listing, CLTAPE_ARG_ID(call, platform)))
            write_query(listing, statement);
        return;
    case CLTAPE_OP_FREE:
        /* The callback's own call frees the memory. */
        if (call->status == CL_SUCCESS && CLTAPE_ARG(call, pfn_notify)->type)
            *call = cltape_call_recast(call, CLTAPE_ID_clEnqueueMarkerWithWaitList);
        break;
    default:
        break;
    }
    if (cltape_value_length(CLTAPE_ARG(call, kernels)))
        write_kernels(listing, call);
    else
        write_call(listing, statement, later);
}

/* If `later` is not NULL, the call is made without blocking, and the statement that waits for it
 * goes there. */
static void write_statements(struct cltape_listing *listing, const struct cltape_call *call,
                             GString *later)
{
    if (call->flags & CLTAPE_CALL_REFUSED)
        return;
    const char *reason = reason_to_leave_out(listing, call);
    if (reason)
        cltape_emit_comment(
            listing, cltape_format(listing, "%s is left out: %s", title_of(listing, call), reason));
    else
        write_by_operation(listing, &(struct cltape_statement){.call = *call}, later);
    cltape_unset_user_events_follow(listing->unset_user_events, call);
}

struct open_call {
    const struct cltape_call *call;
    GString *slot; /* where it starts, if another call has come between; or NULL */
};

struct sequence {
    struct cltape_listing *listing;
    GArray *open_calls;
    GArray *queues;
};

static void learn(struct sequence *sequence, const struct cltape_record *record)
{
    struct cltape_listing *listing = sequence->listing;
    const struct cltape_build *finished = listing->walk->state.builds.finished;
    cltape_listing_learn(listing, record);
    if (finished && cltape_build_failed_later(finished))
        g_hash_table_add(listing->late_errors, cltape_pointer(finished->call));
}

/* A call's results are known only at its end, so its statement is filled in then. */
static void start_open_calls(struct sequence *sequence, bool for_callback)
{
    struct cltape_listing *listing = sequence->listing;
    for (guint i = 0; i < sequence->open_calls->len; i++) {
        struct open_call *open = &g_array_index(sequence->open_calls, struct open_call, i);
        if (open->slot ||
            !cltape_call_can_start_early(
                open->call, cltape_prescan_result(listing->prescan, open->call->number),
                for_callback))
            continue;
        open->slot = cltape_listing_paragraph(listing);
        cltape_unset_user_events_follow(listing->unset_user_events, open->call);
    }
    cltape_listing_paragraph(listing);
}

static void enter(struct sequence *sequence, const struct cltape_call *call)
{
    if (sequence->open_calls->len)
        start_open_calls(sequence, false);
    struct open_call open = {call, NULL};
    g_array_append_val(sequence->open_calls, open);
}

static void leave(struct sequence *sequence, const struct cltape_call *call)
{
    struct cltape_listing *listing = sequence->listing;
    GString *slot = NULL;
    for (guint i = sequence->open_calls->len; i-- > 0;) {
        if (g_array_index(sequence->open_calls, struct open_call, i).call != call)
            continue;
        slot = g_array_index(sequence->open_calls, struct open_call, i).slot;
        g_array_remove_index(sequence->open_calls, i);
    }
    start_open_calls(sequence, false);
    GString *end = listing->out;
    listing->out = slot ? slot : end;
    write_statements(listing, call, slot ? end : NULL);
    listing->out = end;
    if (call->function->operation == CLTAPE_OP_CREATE_QUEUE && cltape_call_succeeded(call) &&
        !(cltape_queue_properties_of(call) & CL_QUEUE_ON_DEVICE))
        g_array_append_val(sequence->queues, call->result.number);
}

static void finish_queues(struct sequence *sequence)
{
    struct cltape_listing *listing = sequence->listing;
    for (guint i = sequence->queues->len;
         i-- > 0 && !g_hash_table_size(listing->unset_user_events);) {
        cltape_id queue = g_array_index(sequence->queues, cltape_id, i);
        if (cltape_released_by(&listing->walk->state.objects, queue))
            g_array_remove_index(sequence->queues, i);
        else
            cltape_emit(listing, "ANYHOW(clFinish(%s));", cltape_listing_variable(listing, queue));
    }
}

static void call_back(struct sequence *sequence, const struct cltape_record *record)
{
    cltape_id object = cltape_value_id(CLTAPE_FIELD(record, CALLBACK_OBJECT));
    bool is_context_error = CLTAPE_FIELD(record, CALLBACK_ERROR_TEXT)->type != CLTAPE_VALUE_NULL;
    if (is_context_error)
        return;
    start_open_calls(sequence, true);
    if (cltape_id_type(object) == CLTAPE_EVENT)
        await_event(sequence->listing, object,
                    (cl_int)CLTAPE_FIELD(record, CALLBACK_STATUS)->number);
    else if (cltape_id_type(object) != CLTAPE_PROGRAM)
        finish_queues(sequence);
}

static void note(struct cltape_listing *listing, const struct cltape_record *record)
{
    const char *text = cltape_value_text(CLTAPE_FIELD(record, NOTE_TEXT));
    uint64_t kind = CLTAPE_FIELD(record, NOTE_KIND)->number;
    if (kind == CLTAPE_NOTE_GAP)
        cltape_listing_refuse(listing, text);
    if (kind == CLTAPE_NOTE_DOUBT || kind == CLTAPE_NOTE_SOURCE_CHANGED)
        cltape_listing_warn(listing,
                            cltape_format(listing, "it may fail on a good driver: %s", text));
}

/* Bytes that were taken at a poll may be replaced by those of a later wait. */
static bool is_final(const struct cltape_listing *listing, const struct cltape_record *output)
{
    uint64_t second = cltape_lifetimes_second_output(&listing->prescan->lifetimes, output);
    return !second || (CLTAPE_FIELD(output, CONTENT_FLAGS)->number & CLTAPE_CONTENT_SETTLES &&
                       !(second & CLTAPE_CONTENT_UNCONFIRMED));
}

static void expect(struct sequence *sequence, const struct cltape_record *output)
{
    if (CLTAPE_FIELD(output, CONTENT_FLAGS)->number & CLTAPE_CONTENT_UNREAD) {
        finish_queues(sequence);
        cltape_memory_expect_unread(sequence->listing, output);
    } else if (is_final(sequence->listing, output)) {
        cltape_memory_expect(sequence->listing, output);
    }
}

static void write_record(struct sequence *sequence, const struct cltape_record *record)
{
    struct cltape_listing *listing = sequence->listing;
    if (record->type == CLTAPE_RECORD_ENTER)
        enter(sequence, record->call);
    else if (record->type == CLTAPE_RECORD_LEAVE)
        leave(sequence, record->call);
    else if (record->type == CLTAPE_RECORD_CALLBACK)
        call_back(sequence, record);
    else if (record->type == CLTAPE_RECORD_INPUT)
        cltape_memory_load(listing, record);
    else if (record->type == CLTAPE_RECORD_OUTPUT)
        expect(sequence, record);
    else if (record->type == CLTAPE_RECORD_NOTE)
        note(listing, record);
    else if (record->type == CLTAPE_RECORD_DEEP && !cltape_record_is_deep(record))
        cltape_listing_describe_fault(listing, record);
}

static void pass(struct sequence *sequence,
                 void (*take)(struct sequence *, const struct cltape_record *))
{
    struct cltape_listing *listing = sequence->listing;
    listing->walk = listing->has_failed
                        ? NULL
                        : cltape_walk_open(listing->prescan->path,
                                           CLTAPE_TRACK_ALL | CLTAPE_TRACK_TICKETS, listing->error);
    listing->has_failed = !listing->walk;
    while (!listing->has_failed && cltape_walk_next(listing->walk, listing->error)) {
        take(sequence, &listing->walk->record);
        g_ptr_array_set_size(listing->texts, 0);
        listing->has_failed |= cltape_workers_interruption() != 0;
    }
    if (listing->walk) {
        finish_queues(sequence);
        listing->has_failed |= listing->walk->failed;
    }
    g_clear_pointer(&listing->walk, cltape_walk_close);
}

bool cltape_sequence_write(struct cltape_listing *listing)
{
    g_autoptr(GArray) open_calls = g_array_new(false, false, sizeof(struct open_call));
    g_autoptr(GArray) queues = g_array_new(false, false, sizeof(cltape_id));
    struct sequence sequence = {listing, open_calls, queues};
    listing->memory = cltape_exported_memory_create();
    pass(&sequence, learn);
    pass(&sequence, write_record);
    g_clear_pointer(&listing->memory, cltape_exported_memory_destroy);
    return !listing->has_failed;
}
