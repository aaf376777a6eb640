#include "model/composing/kept.h"

enum {
    FUNCTION,
    TICKET,
    STATUS,
    DURATION,
    RESULT,
    ARGUMENTS
};

static void clear_call(void *data)
{
    struct cltape_kept_call *call = data;
    cltape_buffer_release(&call->objects);
    cltape_buffer_release(&call->encoded);
}

void cltape_kept_call_unref(void *call)
{
    g_rc_box_release_full(call, clear_call);
}

void cltape_kept_record_encode(struct cltape_buffer *encoded, enum cltape_record_type type,
                               struct cltape_value fields)
{
    uint8_t head = (uint8_t)type;
    cltape_buffer_append(encoded, &head, sizeof head);
    cltape_value_encode(&(struct cltape_encoder){.output = encoded}, &fields);
    if (encoded->failed)
        g_error("out of memory");
}

bool cltape_kept_record_decode(struct cltape_cursor *encoded, struct cltape_arena *arena,
                               struct cltape_record *record)
{
    if (encoded->at == encoded->end)
        return false;
    record->type = *encoded->at++;
    return cltape_value_decode(encoded, arena, &record->fields);
}

void cltape_kept_call_encode(struct cltape_buffer *encoded, const struct cltape_call *call)
{
    struct cltape_value fields[ARGUMENTS + CLTAPE_MAX_PARAMETERS];
    fields[FUNCTION] = cltape_number(call->function->id);
    fields[TICKET] = cltape_number(call->ticket);
    fields[STATUS] = cltape_number((uint32_t)call->status);
    fields[DURATION] = cltape_number(call->end_ns - call->start_ns);
    fields[RESULT] = call->result;
    memcpy(fields + ARGUMENTS, call->args, call->function->parameter_count * sizeof fields[0]);
    cltape_kept_record_encode(encoded, CLTAPE_RECORD_ENTER,
                              cltape_list_of(fields, ARGUMENTS + call->function->parameter_count));
}

struct cltape_call cltape_kept_call_decode(const struct cltape_record *record)
{
    const struct cltape_value *fields = record->fields.items;
    struct cltape_call call = {
        .function = &cltape_functions[fields[FUNCTION].number],
        .ticket = fields[TICKET].number,
        .end_ns = fields[DURATION].number,
        .returned = true,
        .status = (int32_t)fields[STATUS].number,
        .result = fields[RESULT],
    };
    memcpy(call.args, fields + ARGUMENTS, call.function->parameter_count * sizeof fields[0]);
    return call;
}

struct argument_visit {
    const struct cltape_opening *opening;
    const struct cltape_state *state;
    const struct cltape_call *call;
    void (*visit)(void *context, cltape_id object);
    void *context;
};

static cltape_id object_at(const struct argument_visit *each, const struct cltape_value *address)
{
    const struct cltape_open_mapping *mapping =
        cltape_mapping_at(&each->state->transfers, address->number);
    return mapping ? (uintptr_t)g_hash_table_lookup(each->opening->mapped,
                                                    cltape_pointer(mapping->ticket))
                   : cltape_memory_behind(&each->state->objects, each->call, address);
}

static void visit_value(const struct argument_visit *each, const struct cltape_value *value)
{
    for (size_t i = 0; i < cltape_value_length(value); i++)
        visit_value(each, &value->items[i]);
    cltape_id object =
        value->type == CLTAPE_VALUE_ADDRESS ? object_at(each, value) : cltape_value_id(value);
    if (object)
        each->visit(each->context, object);
}

void cltape_kept_visit_arguments(const struct cltape_opening *opening,
                                 const struct cltape_state *state, const struct cltape_call *call,
                                 void (*visit)(void *context, cltape_id object), void *context)
{
    struct argument_visit each = {opening, state, call, visit, context};
    for (size_t i = 0; i < call->function->parameter_count; i++)
        visit_value(&each, &call->args[i]);
}
