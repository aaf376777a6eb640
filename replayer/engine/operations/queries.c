/* Queries are made again, but only what the specification determines is compared. */
#include "replayer/engine/operations/operations.h"

#include "replayer/engine/operations/builds.h"
#include "replayer/engine/operations/queues.h"

#include <inttypes.h>
#include <string.h>

/* Lists platforms or devices, or looks up a function. The answer may differ from machine to
 * machine. */
void cltape_queries_enumerate(struct cltape_engine *engine, struct cltape_invocation *invocation)
{
    const struct cltape_call *call = invocation->call;
    cltape_invocation_call(engine, invocation);
    invocation->is_status_free = call->status == CL_SUCCESS || cltape_call_is_probe(call) ||
                                 invocation->status == CL_DEVICE_NOT_FOUND;
}

/* Logs, options and sources need not be as long as they were. */
static bool differs_only_in_size(struct cltape_invocation *invocation)
{
    const struct cltape_call *call = invocation->call;
    const struct cltape_function *function = call->function;
    if (!CLTAPE_HAS(function, param_value) || !CLTAPE_WORD(invocation, param_value) ||
        cltape_info_type(CLTAPE_ARG_NUMBER(call, param_name)).is_determined)
        return false;
    if (call->status == CL_INVALID_VALUE)
        return invocation->status == CL_SUCCESS && !cltape_call_is_probe(call);
    if (call->status != CL_SUCCESS || invocation->status != CL_INVALID_VALUE)
        return false;
    size_t needed = 0, room = CLTAPE_WORD(invocation, param_value_size);
    CLTAPE_WORD(invocation, param_value_size) = CLTAPE_WORD(invocation, param_value) = 0;
    CLTAPE_WORD(invocation, param_value_size_ret) = (uintptr_t)&needed;
    return invocation->entry_point &&
           function->invoke(invocation->entry_point, invocation->words) == CL_SUCCESS &&
           needed > room;
}

static bool depends_on_timing(const struct cltape_invocation *invocation, cl_int seen)
{
    return seen != CL_COMPLETE && (invocation->status == CL_PROFILING_INFO_NOT_AVAILABLE ||
                                   invocation->call->status == CL_PROFILING_INFO_NOT_AVAILABLE);
}

/* Some drivers answer this by compiling every kernel, which takes minutes for a varied program. */
static bool asks_for_needless_binaries(const struct cltape_engine *engine,
                                       const struct cltape_call *call)
{
    uint64_t query = CLTAPE_ARG_NUMBER(call, param_name);
    return (query == CL_PROGRAM_BINARY_SIZES || query == CL_PROGRAM_BINARIES) &&
           !engine->varied.needs_binaries &&
           cltape_program_is_varied(&engine->varied, cltape_program_of(engine, call));
}

/* Makes a query. If it showed the program an event's status, it first waits for that status. */
void cltape_queries_ask(struct cltape_engine *engine, struct cltape_invocation *invocation)
{
    const struct cltape_call *call = invocation->call;
    if (asks_for_needless_binaries(engine, call)) {
        cltape_invocation_skip(engine, invocation, NULL);
        return;
    }
    cl_int seen = cltape_call_seen_status(call);
    if (seen < CL_QUEUED) {
        cltape_engine_allow_wait(engine);
        cltape_queues_await_event(engine, CLTAPE_OBJECT(engine, call, event, EVENT), seen);
    }
    if (call->function->id == CLTAPE_ID_clGetProgramInfo &&
        CLTAPE_ARG_NUMBER(call, param_name) == CL_PROGRAM_BINARIES && call->status == CL_SUCCESS &&
        CLTAPE_WORD(invocation, param_value) && CLTAPE_OBJECT(engine, call, program, PROGRAM))
        invocation->status =
            cltape_programs_fetch_binaries(engine, CLTAPE_OBJECT(engine, call, program, PROGRAM));
    else
        cltape_invocation_call(engine, invocation);
    invocation->is_status_free =
        invocation->status != call->status &&
        (!invocation->pairing->is_identical || invocation->uses_imitation ||
         depends_on_timing(invocation, seen) || differs_only_in_size(invocation));
}

static struct cltape_label label_answer(uint64_t query, const uint8_t *bytes, size_t size)
{
    struct cltape_label label;
    if (cltape_info_type(query).is_text)
        g_snprintf(label.text, sizeof label.text, "%.*s", (int)MIN(size, sizeof label.text),
                   (const char *)bytes);
    else if (query == CL_EVENT_COMMAND_EXECUTION_STATUS)
        g_snprintf(label.text, sizeof label.text, "%d", (cl_int)cltape_load(bytes, sizeof(cl_int)));
    else
        g_snprintf(label.text, sizeof label.text, "%" PRIu64,
                   cltape_load(bytes, MIN(size, sizeof(uint64_t))));
    return label;
}

static bool is_same_answer(const struct cltape_call *call, const uint8_t *actual)
{
    const struct cltape_value *recorded = CLTAPE_ARG(call, param_value);
    uint64_t query = CLTAPE_ARG_NUMBER(call, param_name);
    cl_int seen = cltape_call_seen_status(call);
    /* Which error a failed command has is up to the driver. */
    if (query == CL_EVENT_COMMAND_EXECUTION_STATUS && seen <= CL_COMPLETE)
        return (seen < 0) == ((cl_int)cltape_load(actual, sizeof(cl_int)) < 0);
    return !cltape_info_type(query).is_determined ||
           memcmp(recorded->bytes, actual, recorded->count) == 0;
}

void cltape_queries_compare(struct cltape_engine *engine, struct cltape_invocation *invocation)
{
    const struct cltape_call *call = invocation->call;
    const struct cltape_value *recorded = CLTAPE_ARG(call, param_value);
    if (recorded->type != CLTAPE_VALUE_BYTES || invocation->uses_imitation ||
        invocation->uses_dummy_memory ||
        recorded->count > CLTAPE_ARG_NUMBER(call, param_value_size))
        return;
    const uint8_t *actual = cltape_pointer(CLTAPE_WORD(invocation, param_value));
    if (!actual || is_same_answer(call, actual))
        return;
    uint64_t query = CLTAPE_ARG_NUMBER(call, param_name);
    const char *name = cltape_constant_name(CLTAPE_GROUP_CONSTANT, query);
    struct cltape_difference details = {
        .object = cltape_value_id(&call->args[0]),
        .expected = label_answer(query, recorded->bytes, recorded->count),
        .actual = label_answer(query, actual, recorded->count),
    };
    cltape_engine_differ(engine, cltape_site_of(call), &details,
                         "%s is %s, but was %s when recorded", name ? name : "the answer",
                         details.actual.text, details.expected.text);
}
