#include "analysis/text/arguments.h"

#include "analysis/text/text.h"
#include "format/call/info.h"
#include "format/call/scalars.h"

#include <inttypes.h>
#include <math.h>

enum {
    LONGEST_TEXT = 200,
    LONGEST_SOURCE = 60,
    LONGEST_BYTES = 32,
    MOST_SOURCES = 4,
};

const char *const cltape_image_desc_members[CLTAPE_DESC_FIELD_COUNT] = {
    "image_type",      "image_width",       "image_height",   "image_depth", "image_array_size",
    "image_row_pitch", "image_slice_pitch", "num_mip_levels", "num_samples", "mem_object",
};

struct writer {
    GString *out;
    bool is_json;
    const struct cltape_state *state;
    const struct cltape_call *call;
};

typedef void (*value_writer)(const struct writer *, const struct cltape_parameter *,
                             const struct cltape_value *);

/* Goes before and after a word that JSON has no type for. */
static void quote(const struct writer *writer)
{
    if (writer->is_json)
        cltape_put(writer->out, "\"");
}

static void word(const struct writer *writer, const char *text)
{
    quote(writer);
    cltape_put(writer->out, text);
    quote(writer);
}

static void separate(const struct writer *writer, size_t index)
{
    if (index)
        cltape_put(writer->out, writer->is_json ? "," : ", ");
}

static void key(const struct writer *writer, size_t index, const char *name)
{
    separate(writer, index);
    quote(writer);
    if (writer->call->function->operation == CLTAPE_OP_UNKNOWN)
        cltape_put_escaped(writer->out, name, strlen(name));
    else
        cltape_put(writer->out, name);
    cltape_put(writer->out, writer->is_json ? "\":" : "=");
}

static void hex(const struct writer *writer, uint64_t number)
{
    quote(writer);
    cltape_put_hex(writer->out, number);
    quote(writer);
}

static void named_number(const struct writer *writer, enum cltape_group group, uint64_t number)
{
    bool is_bitfield = group >= CLTAPE_GROUP_DEVICE_TYPE && group < CLTAPE_GROUP_COUNT;
    const char *name = group && !is_bitfield ? cltape_constant_name(group, number) : NULL;
    if (is_bitfield && number) {
        quote(writer);
        cltape_put_flags(writer->out, group, number);
        quote(writer);
    } else if (group == CLTAPE_GROUP_BOOL && name && writer->is_json) {
        cltape_put(writer->out, number ? "true" : "false");
    } else if (name) {
        word(writer, name);
    } else if (group == CLTAPE_GROUP_CONSTANT && number && !writer->is_json) {
        hex(writer, number);
    } else {
        cltape_put_unsigned(writer->out, number);
    }
}

static void omitted(const struct writer *writer, size_t count, const char *unit)
{
    quote(writer);
    g_string_append_printf(writer->out, "<%zu %s>", count, unit);
    quote(writer);
}

static void text(const struct writer *writer, const char *bytes, size_t size, size_t longest)
{
    cltape_put(writer->out, "\"");
    size_t shown = cltape_min(size, longest);
    while (shown < size && shown && (bytes[shown] & 0xc0) == 0x80) /* inside a UTF-8 character */
        shown--;
    cltape_put_escaped(writer->out, bytes, shown);
    if (shown < size)
        g_string_append_printf(writer->out, "... <%zu bytes>", size);
    cltape_put(writer->out, "\"");
}

static void raw_bytes(const struct writer *writer, const struct cltape_value *value)
{
    if (value->count > LONGEST_BYTES || !value->count) {
        omitted(writer, value->count, "bytes");
        return;
    }
    quote(writer);
    for (size_t i = 0; i < value->count; i++) {
        const char *digits = "0123456789abcdef";
        char pair[] = {i ? ' ' : '<', digits[value->bytes[i] >> 4], digits[value->bytes[i] & 15]};
        cltape_put_bytes(writer->out, pair, sizeof pair);
    }
    cltape_put(writer->out, ">");
    quote(writer);
}

/* Writes any value, going by the value's own type. */
static void any(const struct writer *writer, const struct cltape_parameter *parameter,
                const struct cltape_value *value)
{
    bool is_handle =
        parameter->kind == CLTAPE_KIND_HANDLE || parameter->kind == CLTAPE_KIND_HANDLES;
    switch (value->type) {
    case CLTAPE_VALUE_NULL:
        cltape_put(writer->out, writer->is_json ? "null" : "NULL");
        break;
    case CLTAPE_VALUE_NUMBER:
        named_number(writer, parameter->detail, value->number);
        break;
    case CLTAPE_VALUE_HANDLE:
        quote(writer);
        cltape_put_object(writer->out, value->number);
        quote(writer);
        break;
    case CLTAPE_VALUE_ADDRESS:
        hex(writer, value->number);
        break;
    case CLTAPE_VALUE_BYTES:
        raw_bytes(writer, value);
        break;
    case CLTAPE_VALUE_LIST:
        cltape_put(writer->out, "[");
        for (size_t i = 0; i < value->count; i++) {
            separate(writer, i);
            any(writer, parameter, &value->items[i]);
        }
        cltape_put(writer->out, "]");
        break;
    default:
        word(writer, is_handle ? "<unknown>" : "<pointer>");
    }
}

static void signed_number(const struct writer *writer, const struct cltape_parameter *parameter,
                          const struct cltape_value *value)
{
    if ((int64_t)value->number < 0)
        cltape_put_signed(writer->out, (int64_t)value->number);
    else
        any(writer, parameter, value);
}

static void one_text(const struct writer *writer, const struct cltape_parameter *parameter,
                     const struct cltape_value *value)
{
    if (value->type == CLTAPE_VALUE_BYTES)
        text(writer, value->text, value->count,
             parameter->kind == CLTAPE_KIND_TEXT ? LONGEST_TEXT : LONGEST_SOURCE);
    else
        any(writer, parameter, value);
}

static void texts(const struct writer *writer, const struct cltape_parameter *parameter,
                  const struct cltape_value *list)
{
    cltape_put(writer->out, "[");
    for (size_t i = 0; i < list->count && i <= MOST_SOURCES; i++) {
        separate(writer, i);
        if (i < MOST_SOURCES)
            one_text(writer, parameter, &list->items[i]);
        else
            omitted(writer, list->count - i, "more");
    }
    cltape_put(writer->out, "]");
}

enum cltape_group cltape_group_of_property(uint64_t name)
{
    if (name == CL_SAMPLER_ADDRESSING_MODE || name == CL_SAMPLER_FILTER_MODE)
        return CLTAPE_GROUP_CONSTANT;
    return name == CL_QUEUE_PROPERTIES ? CLTAPE_GROUP_QUEUE_FLAGS : CLTAPE_GROUP_NONE;
}

static void properties(const struct writer *writer, const struct cltape_parameter *parameter,
                       const struct cltape_value *list)
{
    bool has_pairs = parameter->kind == CLTAPE_KIND_PROPERTIES;
    cltape_put(writer->out, "[");
    for (size_t i = 0; i < list->count; i++) {
        bool is_name = has_pairs ? i % 2 == 0 : i == 0;
        enum cltape_group group =
            is_name ? CLTAPE_GROUP_CONSTANT : cltape_group_of_property(list->items[i - 1].number);
        separate(writer, i);
        any(writer, &(struct cltape_parameter){.detail = (uint8_t)group}, &list->items[i]);
    }
    cltape_put(writer->out, "]");
}

static void image_desc(const struct writer *writer, const struct cltape_parameter *parameter,
                       const struct cltape_value *list)
{
    cltape_put(writer->out, "{");
    for (size_t i = 0; i < CLTAPE_DESC_FIELD_COUNT; i++) {
        key(writer, i, cltape_image_desc_members[i]);
        if (i == CLTAPE_DESC_TYPE)
            named_number(writer, CLTAPE_GROUP_CONSTANT, list->items[i].number);
        else
            any(writer, parameter, &list->items[i]);
    }
    cltape_put(writer->out, "}");
}

static void scalar(const struct writer *writer, const struct cltape_scalar_type *type,
                   const uint8_t *bytes)
{
    union {
        uint64_t bits;
        double as_double;
    } whole = {cltape_load(bytes, type->width)};
    union {
        uint32_t bits;
        float as_float;
    } half = {(uint32_t)whole.bits};
    double real = type->width == sizeof(float) ? half.as_float : whole.as_double;
    uint64_t sign = UINT64_C(1) << ((8 * type->width - 1) % 64);
    if (type->class == CLTAPE_SCALAR_UNSIGNED)
        cltape_put_unsigned(writer->out, whole.bits);
    else if (type->class == CLTAPE_SCALAR_SIGNED)
        cltape_put_signed(writer->out, (int64_t)((whole.bits ^ sign) - sign));
    else if (type->width >= sizeof(float) && isfinite(real))
        cltape_put_real(writer->out, real, type->width == sizeof(float));
    else
        hex(writer, whole.bits);
}

/* Bytes of no known type read best as a number, if they are as many as a number's. */
static void untyped(const struct writer *writer, const struct cltape_value *value)
{
    if (value->count == sizeof(uint32_t) || value->count == sizeof(uint64_t))
        cltape_put_unsigned(writer->out, cltape_answer_number(value));
    else
        raw_bytes(writer, value);
}

/* `info` is that of the kernel's parameter. */
static void typed_bytes(const struct writer *writer, const struct cltape_value *info,
                        const struct cltape_value *value)
{
    struct cltape_scalar_type type;
    if (!cltape_scalar_type_find(cltape_info_text(info, CL_KERNEL_ARG_TYPE_NAME), &type) ||
        type.width * type.lanes != value->count) {
        untyped(writer, value);
        return;
    }
    cltape_put(writer->out, type.lanes > 1 ? "[" : "");
    for (size_t lane = 0; lane < type.lanes; lane++) {
        separate(writer, lane);
        scalar(writer, &type, value->bytes + lane * type.width);
    }
    cltape_put(writer->out, type.lanes > 1 ? "]" : "");
}

static void kernel_argument(const struct writer *writer, const struct cltape_parameter *parameter,
                            const struct cltape_value *value)
{
    if (value->type == CLTAPE_VALUE_BYTES)
        typed_bytes(writer, cltape_state_parameter_of(writer->state, writer->call), value);
    else
        any(writer, parameter, value->type == CLTAPE_VALUE_LIST ? &value->items[0] : value);
}

static const struct {
    cl_uint param_name;
    enum cltape_group group;
} named_answers[] = {
    {CL_DEVICE_TYPE, CLTAPE_GROUP_DEVICE_TYPE},
    {CL_DEVICE_QUEUE_ON_HOST_PROPERTIES, CLTAPE_GROUP_QUEUE_FLAGS},
    {CL_QUEUE_PROPERTIES, CLTAPE_GROUP_QUEUE_FLAGS},
    {CL_MEM_TYPE, CLTAPE_GROUP_CONSTANT},
    {CL_MEM_FLAGS, CLTAPE_GROUP_MEM_FLAGS},
    {CL_EVENT_COMMAND_EXECUTION_STATUS, CLTAPE_GROUP_EXECUTION},
    {CL_PROGRAM_BUILD_STATUS, CLTAPE_GROUP_NONE},
};

static void answer(const struct writer *writer, const struct cltape_parameter *parameter,
                   const struct cltape_value *value)
{
    uint64_t question = CLTAPE_ARG_NUMBER(writer->call, param_name);
    if (value->type != CLTAPE_VALUE_BYTES || !question) {
        any(writer, parameter, value);
        return;
    }
    if (cltape_info_type(question).is_text) {
        text(writer, value->text, strlen(value->text), LONGEST_TEXT);
        return;
    }
    for (size_t i = 0; i < G_N_ELEMENTS(named_answers); i++) {
        if (named_answers[i].param_name != question)
            continue;
        uint64_t bits = cltape_answer_number(value);
        struct cltape_value number =
            cltape_number(value->count == sizeof(cl_int) ? (uint64_t)(cl_int)bits : bits);
        signed_number(writer, &(struct cltape_parameter){.detail = (uint8_t)named_answers[i].group},
                      &number);
        return;
    }
    untyped(writer, value);
}

/* The kinds with a writer of their own, which gets only values that are neither NULL nor opaque. */
static const value_writer writers[CLTAPE_KIND_COUNT] = {
    [CLTAPE_KIND_SIGNED] = signed_number, [CLTAPE_KIND_TEXT] = one_text,
    [CLTAPE_KIND_TEXTS] = texts,          [CLTAPE_KIND_PROPERTIES] = properties,
    [CLTAPE_KIND_PARTITION] = properties, [CLTAPE_KIND_IMAGE_DESC] = image_desc,
    [CLTAPE_KIND_OUT_INFO] = answer,      [CLTAPE_KIND_KERNEL_ARG] = kernel_argument,
};

void cltape_put_arguments(GString *out, enum cltape_notation notation,
                          const struct cltape_state *state, const struct cltape_call *call)
{
    struct writer writer = {out, notation == CLTAPE_NOTATION_JSON, state, call};
    for (size_t i = 0; i < call->function->parameter_count; i++) {
        const struct cltape_parameter *parameter = &call->function->parameters[i];
        value_writer special = writers[parameter->kind];
        key(&writer, i, parameter->name);
        (special && call->args[i].type > CLTAPE_VALUE_OPAQUE ? special : any)(&writer, parameter,
                                                                              &call->args[i]);
    }
}

void cltape_put_kernel_argument(GString *out, const struct cltape_value *info,
                                const struct cltape_kernel_argument *argument)
{
    struct writer writer = {.out = out};
    if (argument->value.type == CLTAPE_VALUE_NULL && argument->size)
        g_string_append_printf(out, "NULL, of %" PRIu64 " bytes", argument->size);
    else if (argument->value.type == CLTAPE_VALUE_BYTES)
        typed_bytes(&writer, info, &argument->value);
    else
        any(&writer, &(struct cltape_parameter){0}, &argument->value);
}

bool cltape_put_result(GString *out, const struct cltape_call *call)
{
    if (call->result.type == CLTAPE_VALUE_HANDLE)
        cltape_put_object(out, call->result.number);
    else if (call->result.type == CLTAPE_VALUE_ADDRESS)
        cltape_put_hex(out, call->result.number);
    else
        return false;
    return true;
}
