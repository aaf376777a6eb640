#include "format/trace/records.h"

#include "format/call/sketch.h"

/* A pattern describes the type of a value:
 *   n number   h handle   a address   b bytes   d bytes or data   p number or handle   . anything
 *   [x]  a list of x        (xyz)  a list that begins with x, y, z
 *
 * An upper-case letter also allows null and opaque. */
#define INFO "[.]"
#define CONTENT "(nHn(nnnnnn)[n]d"

static const char *const record_patterns[CLTAPE_RECORD_TYPE_COUNT] = {
    [CLTAPE_RECORD_SIGNATURE] = "(nb(bnnnnn)[(bnnnnn)])",
    [CLTAPE_RECORD_PROCESS] = "(n[b][b]bnb)",
    [CLTAPE_RECORD_PLATFORM] = "(h" INFO ")",
    [CLTAPE_RECORD_DEVICE] = "(h" INFO "HH)",
    [CLTAPE_RECORD_CONTEXT] = "(h[H])",
    [CLTAPE_RECORD_MEMORY] = "(nnnnnnnnnnnnn)",
    [CLTAPE_RECORD_KERNEL] = "(hHb[" INFO "])",
    [CLTAPE_RECORD_LIMITS] = "(h" INFO ")",
    [CLTAPE_RECORD_INCLUDES] = "(nhb[(bb[n])][n][n][(H[n])])",
    [CLTAPE_RECORD_BUILD] = "(hHnb)",
    [CLTAPE_RECORD_BINARY] = "(hnH)",
    [CLTAPE_RECORD_CALLBACK] = "(nHn)",
    [CLTAPE_RECORD_INPUT] = CONTENT ")",
    [CLTAPE_RECORD_OUTPUT] = CONTENT ")",
    [CLTAPE_RECORD_CONTESTED] = CONTENT "d)",
    [CLTAPE_RECORD_NOTE] = "(nb)",
    [CLTAPE_RECORD_END] = "(nn)",
    [CLTAPE_RECORD_FETCHED] = "(hn)",
    [CLTAPE_RECORD_RESUME] = "(nn(nnn))",
    [CLTAPE_RECORD_REFERENCE] = "(h" INFO INFO ")",
    [CLTAPE_RECORD_DEEP] = "(nhn(nnnnnn)(nn)dD(nnn)B)",
};

/* The type of object that the first field of these records must name. */
static const enum cltape_object_type described_types[CLTAPE_RECORD_TYPE_COUNT] = {
    [CLTAPE_RECORD_CONTEXT] = CLTAPE_CONTEXT,
    [CLTAPE_RECORD_KERNEL] = CLTAPE_KERNEL,
    [CLTAPE_RECORD_BINARY] = CLTAPE_PROGRAM,
};

enum length_rule {
    ANY_LENGTH,
    EXACT_LENGTH,
    UP_TO_LENGTH
};

/* The rules for parameters other than single numbers and handles. They may also be null or
 * opaque. */
static const struct kind_rule {
    const char *patterns[3];
    enum length_rule length;
} kind_rules[CLTAPE_KIND_COUNT] = {
    [CLTAPE_KIND_NUMBERS] = {{"[n]"}, EXACT_LENGTH},
    [CLTAPE_KIND_HANDLES] = {{"[H]"}, EXACT_LENGTH},
    [CLTAPE_KIND_ADDRESS] = {{"a"}, ANY_LENGTH},
    [CLTAPE_KIND_ADDRESSES] = {{"[A]"}, EXACT_LENGTH},
    [CLTAPE_KIND_BYTES] = {{"b"}, EXACT_LENGTH},
    [CLTAPE_KIND_BINARIES] = {{"[B]"}, EXACT_LENGTH},
    [CLTAPE_KIND_TEXT] = {{"b"}, ANY_LENGTH},
    [CLTAPE_KIND_TEXTS] = {{"[B]"}, EXACT_LENGTH},
    [CLTAPE_KIND_PROPERTIES] = {{"[P]"}, ANY_LENGTH},
    [CLTAPE_KIND_PARTITION] = {{"[n]"}, ANY_LENGTH},
    [CLTAPE_KIND_IMAGE_DESC] = {{"(nnnnnnnnnH)"}, ANY_LENGTH},
    [CLTAPE_KIND_KERNEL_ARG] = {{"b", "h", "(hb)"}, ANY_LENGTH},
    [CLTAPE_KIND_OUT_NUMBER] = {{"n"}, ANY_LENGTH},
    [CLTAPE_KIND_OUT_NUMBERS] = {{"[n]"}, EXACT_LENGTH},
    [CLTAPE_KIND_OUT_HANDLE] = {{"h"}, ANY_LENGTH},
    [CLTAPE_KIND_OUT_HANDLES] = {{"[H]"}, UP_TO_LENGTH},
    [CLTAPE_KIND_OUT_INFO] = {{"b", "[H]"}, ANY_LENGTH},
    [CLTAPE_KIND_OUT_COUNT] = {{"n"}, ANY_LENGTH},
};

static bool is_null_or_opaque(const struct cltape_value *value)
{
    return value->type <= CLTAPE_VALUE_OPAQUE;
}

static bool is_handle(const struct cltape_value *value)
{
    enum cltape_object_type type = cltape_id_type(cltape_value_id(value));
    return type != CLTAPE_NO_OBJECT && type < CLTAPE_OBJECT_TYPE_COUNT;
}

static bool fits_letter(char letter, const struct cltape_value *value)
{
    if (letter >= 'A' && letter <= 'Z')
        return is_null_or_opaque(value) || fits_letter((char)(letter - 'A' + 'a'), value);
    switch (letter) {
    case 'n':
        return value->type == CLTAPE_VALUE_NUMBER;
    case 'h':
        return is_handle(value);
    case 'p':
        return value->type == CLTAPE_VALUE_NUMBER || is_handle(value);
    case 'a':
        return value->type == CLTAPE_VALUE_ADDRESS;
    case 'b':
        return value->type == CLTAPE_VALUE_BYTES;
    case 'd':
        return value->type == CLTAPE_VALUE_BYTES || value->type == CLTAPE_VALUE_DATA;
    default:
        return true;
    }
}

static const char *after_pattern(const char *pattern)
{
    int depth = 0;
    do {
        depth += (*pattern == '(' || *pattern == '[') - (*pattern == ')' || *pattern == ']');
        pattern++;
    } while (depth);
    return pattern;
}

static bool fits(const char *pattern, const struct cltape_value *value)
{
    if (*pattern != '(' && *pattern != '[')
        return fits_letter(*pattern, value);
    if (value->type != CLTAPE_VALUE_LIST)
        return false;
    bool repeats = *pattern++ == '[';
    for (size_t i = 0; repeats ? i < value->count : *pattern != ')'; i++) {
        if (i == value->count || !fits(pattern, &value->items[i]))
            return false;
        pattern = repeats ? pattern : after_pattern(pattern);
    }
    return true;
}

static bool is_hashed(const struct cltape_value *fields)
{
    return fields->items[CLTAPE_CONTENT_FLAGS].number & CLTAPE_CONTENT_HASHED;
}

static bool is_valid_content(const struct cltape_value *fields, size_t data_field)
{
    struct cltape_layout layout;
    cltape_numbers_unpack(&fields->items[CLTAPE_CONTENT_LAYOUT], &layout,
                          CLTAPE_LAYOUT_FIELD_COUNT);
    const struct cltape_value *spans = &fields->items[CLTAPE_CONTENT_SPANS];
    if (!cltape_layout_is_valid(&layout) || spans->count % 2)
        return false;
    uint64_t limit = cltape_layout_size(&layout), end = 0, total = 0;
    for (size_t i = 0; i < spans->count; i += 2) {
        uint64_t offset = spans->items[i].number, size = spans->items[i + 1].number;
        if (offset < end || offset > limit || size > limit - offset)
            return false;
        end = offset + size;
        total += size;
    }
    if (is_hashed(fields))
        total = cltape_chunk_count(total) * CLTAPE_OUTPUT_HASH_SIZE;
    const struct cltape_value *data = &fields->items[data_field];
    return total == (data->type == CLTAPE_VALUE_DATA ? data->number : data->count);
}

/* It has one span, of all the bytes of an object or its sketch. */
static bool is_valid_deep(const struct cltape_value *fields)
{
    struct cltape_record record = {.fields = *fields};
    struct cltape_sketch sketch = cltape_record_sketch(&record);
    const struct cltape_value *spans = CLTAPE_FIELD(&record, CONTENT_SPANS);
    uint64_t size = spans->items[1].number;
    return spans->count == 2 && !spans->items[0].number && size &&
           (!CLTAPE_FIELD(&record, DEEP_MASK)->type ||
            is_valid_content(fields, CLTAPE_DEEP_MASK)) &&
           (!sketch.tile_size ||
            (cltape_sketch_is_valid(&sketch) && cltape_sketch_size(&sketch) == size));
}

/* ENTER and LEAVE come too often to be matched against a pattern. */
static bool is_call(enum cltape_record_type type, const struct cltape_value *fields)
{
    bool is_enter = type == CLTAPE_RECORD_ENTER;
    if (cltape_value_length(fields) < (is_enter ? (size_t)CLTAPE_ENTER_ARGS : CLTAPE_LEAVE_OUTPUTS))
        return false;
    for (size_t i = 0; i < (is_enter ? CLTAPE_ENTER_ARGS : 1); i++)
        if (fields->items[i].type != CLTAPE_VALUE_NUMBER)
            return false;
    return true;
}

bool cltape_check_fields(enum cltape_record_type type, const struct cltape_value *fields)
{
    if (type == CLTAPE_RECORD_ENTER || type == CLTAPE_RECORD_LEAVE)
        return is_call(type, fields);
    if (!fits(record_patterns[type], fields) ||
        (described_types[type] && cltape_id_type(fields->items->number) != described_types[type]))
        return false;
    if (type == CLTAPE_RECORD_CONTESTED && !is_valid_content(fields, CLTAPE_CONTENT_BEFORE))
        return false;
    if (type == CLTAPE_RECORD_DEEP && !is_valid_deep(fields))
        return false;
    return !cltape_record_has_content(type) ||
           (is_valid_content(fields, CLTAPE_CONTENT_DATA) &&
            (type == CLTAPE_RECORD_OUTPUT || !is_hashed(fields)));
}

/* A text without a length runs to its NUL; a binary always has one. */
static bool agrees_with_lengths(const struct cltape_call *call, const struct cltape_value *list,
                                bool is_text)
{
    for (size_t i = 0; i < list->count; i++) {
        uint64_t length = CLTAPE_ARG_ITEM(call, lengths, i)->number;
        if (!is_null_or_opaque(&list->items[i]) && list->items[i].count != length &&
            (length || !is_text))
            return false;
    }
    return true;
}

static bool has_right_length(const struct cltape_call *call,
                             const struct cltape_parameter *parameter,
                             const struct cltape_value *value)
{
    uint64_t length = cltape_call_length(call, parameter);
    enum length_rule rule = kind_rules[parameter->kind].length;
    if (parameter->kind == CLTAPE_KIND_KERNEL_ARG) {
        const struct cltape_value *bytes =
            value->type == CLTAPE_VALUE_LIST ? &value->items[1] : value;
        bool may_be_handle = value->type != CLTAPE_VALUE_BYTES;
        return (!may_be_handle || length == sizeof(cl_mem)) &&
               (bytes->type != CLTAPE_VALUE_BYTES || bytes->count == length);
    }
    bool is_text = parameter->kind == CLTAPE_KIND_TEXTS;
    if ((is_text || parameter->kind == CLTAPE_KIND_BINARIES) &&
        !agrees_with_lengths(call, value, is_text))
        return false;
    return rule == ANY_LENGTH || value->count == length ||
           (rule == UP_TO_LENGTH && value->count < length);
}

static bool fits_kind(const struct cltape_call *call, const struct cltape_parameter *parameter,
                      const struct cltape_value *value)
{
    const struct kind_rule *rule = &kind_rules[parameter->kind];
    for (size_t i = 0; i < CLTAPE_COUNT_OF(rule->patterns) && rule->patterns[i]; i++)
        if (fits(rule->patterns[i], value))
            return call->function->operation == CLTAPE_OP_UNKNOWN ||
                   has_right_length(call, parameter, value);
    return false;
}

static inline bool fits_parameter(const struct cltape_call *call,
                                  const struct cltape_parameter *parameter,
                                  const struct cltape_value *value)
{
    if (parameter->kind == CLTAPE_KIND_NUMBER || parameter->kind == CLTAPE_KIND_SIGNED)
        return value->type == CLTAPE_VALUE_NUMBER;
    if (is_null_or_opaque(value))
        return true;
    return parameter->kind == CLTAPE_KIND_HANDLE ? is_handle(value)
                                                 : fits_kind(call, parameter, value);
}

bool cltape_check_call(const struct cltape_call *call)
{
    const struct cltape_function *function = call->function;
    for (size_t i = 0; i < function->parameter_count; i++) {
        /* The inputs were checked when the call was entered. */
        bool is_due = !call->returned || cltape_parameter_is_output(&function->parameters[i]);
        if (is_due && !fits_parameter(call, &function->parameters[i], &call->args[i]))
            return false;
    }
    cltape_id made = cltape_value_id(&call->result);
    return !call->returned || (fits_parameter(call, &function->result, &call->result) &&
                               (!made || cltape_id_type(made) == function->result.detail));
}
