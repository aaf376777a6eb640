#include "format/trace/open_calls.h"

#include "format/trace/check.h"

#include <stdlib.h>
#include <string.h>

struct cltape_open_call *cltape_open_calls_find(const struct cltape_open_calls *calls,
                                                uint64_t thread)
{
    struct cltape_open_call *open = calls->newest;
    while (open && open->call.thread != thread)
        open = open->older;
    return open;
}

const struct cltape_call *cltape_open_calls_enter(struct cltape_open_calls *calls,
                                                  const struct cltape_function *function,
                                                  const struct cltape_record *record,
                                                  uint64_t number, struct cltape_records *source)
{
    if (record->fields.count < CLTAPE_ENTER_ARGS + function->parameter_count)
        return NULL;
    struct cltape_open_call *open = calls->spare ? calls->spare : calloc(1, sizeof *open);
    if (!open)
        return NULL;
    calls->spare = open->older;
    open->older = calls->newest;
    calls->newest = open;
    calls->count++;
    calls->weight += open->weight = source->weight;

    struct cltape_arena used = open->arena;
    open->arena = source->arena;
    source->arena = used;
    /* Zeroing the arguments too would take a third of the time. */
    struct cltape_call *call = memset(&open->call, 0, offsetof(struct cltape_call, args));
    call->function = function;
    call->number = number;
    call->thread = record->thread;
    call->ticket = CLTAPE_FIELD(record, ENTER_TICKET)->number;
    call->flags = CLTAPE_FIELD(record, ENTER_FLAGS)->number;
    call->start_ns = call->end_ns = record->time_ns;
    call->args[0] = cltape_null;
    memcpy(open->call.args, record->fields.items + CLTAPE_ENTER_ARGS,
           function->parameter_count * sizeof open->call.args[0]);
    return cltape_check_call(&open->call) ? &open->call : NULL;
}

static struct cltape_call *close_call(struct cltape_open_calls *calls,
                                      struct cltape_open_call *open)
{
    struct cltape_open_call **link = &calls->newest;
    while (*link != open)
        link = &(*link)->older;
    *link = open->older;
    if (calls->spare)
        cltape_arena_reset(&calls->spare->arena);
    open->older = calls->spare;
    calls->spare = open;
    calls->count--;
    calls->weight -= open->weight;
    return &open->call;
}

const struct cltape_call *cltape_open_calls_leave(struct cltape_open_calls *calls,
                                                  const struct cltape_record *record)
{
    struct cltape_open_call *open = cltape_open_calls_find(calls, record->thread);
    if (!open)
        return NULL;
    struct cltape_call *call = close_call(calls, open);
    call->returned = true;
    call->end_ns = record->time_ns;
    call->status = (int32_t)cltape_unzigzag(CLTAPE_FIELD(record, LEAVE_STATUS)->number);
    call->result = *CLTAPE_FIELD(record, LEAVE_RESULT);
    size_t field = CLTAPE_LEAVE_OUTPUTS;
    for (size_t i = 0; i < call->function->parameter_count; i++)
        if (cltape_parameter_is_output(&call->function->parameters[i]))
            call->args[i] = *cltape_value_item(&record->fields, field++);
    return field <= record->fields.count && cltape_check_call(call) ? call : NULL;
}

const struct cltape_call *cltape_open_calls_abandon(struct cltape_open_calls *calls)
{
    struct cltape_open_call *oldest = calls->newest;
    while (oldest && oldest->older)
        oldest = oldest->older;
    return oldest ? close_call(calls, oldest) : NULL;
}

void cltape_open_calls_release(struct cltape_open_calls *calls)
{
    while (calls->newest)
        close_call(calls, calls->newest);
    while (calls->spare) {
        struct cltape_open_call *spare = calls->spare;
        calls->spare = spare->older;
        cltape_arena_release(&spare->arena);
        free(spare);
    }
}
