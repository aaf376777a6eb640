#include "analysis/export/statements.h"

#include "analysis/export/builds.h"
#include "analysis/export/expressions.h"
#include "analysis/export/memory.h"
#include "analysis/export/syntax.h"
#include "analysis/text/text.h"
#include "format/call/info.h"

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

void cltape_statements_await(struct cltape_listing *listing, cltape_id event, cl_int status)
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
    cltape_statements_await(listing, CLTAPE_ARG_ID(call, event), cltape_call_seen_status(call));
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
        cltape_names_suggest(&listing->names, CLTAPE_ARG_ID(call, event),
                             kernel ? kernel : call->function->name + strlen("clEnqueue"));
    if (call->function->operation == CLTAPE_OP_CREATE_USER_EVENT)
        cltape_names_suggest(&listing->names, cltape_value_id(&call->result), "user");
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

static void follow_user_events(struct cltape_listing *listing, const struct cltape_call *call)
{
    if (call->status == CL_SUCCESS && call->function->operation == CLTAPE_OP_CREATE_USER_EVENT)
        g_hash_table_add(listing->unset_user_events, cltape_pointer(call->result.number));
    if (call->status == CL_SUCCESS && call->function->operation == CLTAPE_OP_SET_USER_EVENT)
        g_hash_table_remove(listing->unset_user_events, cltape_pointer(CLTAPE_ARG_ID(call, event)));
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

void cltape_statements_write(struct cltape_listing *listing, const struct cltape_call *call,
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
    follow_user_events(listing, call);
}
