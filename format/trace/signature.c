#include "format/trace/signature.h"

#include <string.h>

enum {
    NAME,
    KIND,
    DETAIL,
    WIDTH,
    LENGTH,
    FIXED_LENGTH,
    PARAMETER_FIELD_COUNT
};

static struct cltape_value pack_parameter(struct cltape_arena *arena,
                                          const struct cltape_function *function,
                                          const struct cltape_parameter *parameter)
{
    struct cltape_value fields[PARAMETER_FIELD_COUNT] = {
        [NAME] = cltape_text(parameter->name),
        [KIND] = cltape_number(parameter->kind),
        [DETAIL] = cltape_number(parameter->detail),
        [WIDTH] = cltape_number(parameter->width),
        [LENGTH] = cltape_number(function->positions[parameter->length]),
        [FIXED_LENGTH] = cltape_number(parameter->fixed_length),
    };
    struct cltape_value list = cltape_list_of(fields, PARAMETER_FIELD_COUNT);
    return cltape_value_copy(arena, &list);
}

struct cltape_value cltape_signature_pack(struct cltape_arena *arena,
                                          const struct cltape_function *function)
{
    struct cltape_value parameters = cltape_list(arena, function->parameter_count);
    for (size_t i = 0; i < parameters.count; i++)
        parameters.items[i] = pack_parameter(arena, function, &function->parameters[i]);
    struct cltape_value fields = cltape_list(arena, CLTAPE_SIGNATURE_FIELD_COUNT);
    if (fields.count) {
        fields.items[CLTAPE_SIGNATURE_NUMBER] = cltape_number(function->id);
        fields.items[CLTAPE_SIGNATURE_NAME] = cltape_text(function->name);
        fields.items[CLTAPE_SIGNATURE_RESULT] = pack_parameter(arena, function, &function->result);
        fields.items[CLTAPE_SIGNATURE_PARAMETERS] = parameters;
    }
    return fields;
}

static const char *copy_text(struct cltape_arena *arena, const struct cltape_value *value)
{
    const char *text = cltape_value_text(value);
    return cltape_arena_copy(arena, text, strlen(text));
}

static bool unpack_parameter(struct cltape_arena *arena, const struct cltape_value *fields,
                             struct cltape_parameter *parameter)
{
    uint64_t kind = cltape_value_item(fields, KIND)->number;
    *parameter = (struct cltape_parameter){
        .name = copy_text(arena, cltape_value_item(fields, NAME)),
        .kind = (uint8_t)kind,
        .detail = (uint8_t)cltape_value_item(fields, DETAIL)->number,
        .width = (uint8_t)cltape_value_item(fields, WIDTH)->number,
    };
    return parameter->name && kind < CLTAPE_KIND_COUNT;
}

static bool has_same_kinds(const struct cltape_function *a, const struct cltape_function *b)
{
    bool same = a->parameter_count == b->parameter_count && a->result.kind == b->result.kind;
    for (size_t i = 0; same && i < a->parameter_count; i++)
        same = a->parameters[i].kind == b->parameters[i].kind;
    return same;
}

const struct cltape_function *cltape_signature_unpack(struct cltape_arena *arena,
                                                      const struct cltape_value *fields)
{
    const struct cltape_value *parameters = cltape_value_item(fields, CLTAPE_SIGNATURE_PARAMETERS);
    struct cltape_function stored = {
        .name = copy_text(arena, cltape_value_item(fields, CLTAPE_SIGNATURE_NAME)),
        .id = CLTAPE_FUNCTION_COUNT,
        .parameter_count = cltape_value_length(parameters),
    };
    if (!stored.name || stored.parameter_count > CLTAPE_MAX_PARAMETERS ||
        !unpack_parameter(arena, cltape_value_item(fields, CLTAPE_SIGNATURE_RESULT),
                          &stored.result))
        return NULL;
    for (size_t i = 0; i < stored.parameter_count; i++)
        if (!unpack_parameter(arena, &parameters->items[i], &stored.parameters[i]))
            return NULL;

    const struct cltape_function *known = cltape_function_find(stored.name);
    while (known && !has_same_kinds(known, &stored))
        known = cltape_function_older(known);
    if (known)
        return known;
    struct cltape_function *unknown = cltape_arena_alloc(arena, 1, sizeof stored);
    if (unknown)
        *unknown = stored;
    return unknown;
}
