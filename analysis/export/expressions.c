#include "analysis/export/expressions.h"

#include "analysis/export/memory.h"
#include "analysis/export/syntax.h"
#include "analysis/text/arguments.h"
#include "analysis/text/text.h"
#include "format/api/vocabulary.h"

#include <inttypes.h>
#include <math.h>

#define TYPE_TEXT(index, type, ...) G_STRINGIFY(type)
#define TYPE_TEXT_NONE "void"

/* The C types in the API table, as text. */
static const struct signature {
    const char *result, *parameters[CLTAPE_MAX_PARAMETERS];
} signatures[CLTAPE_FUNCTION_COUNT] = {
#define CLTAPE_ENTRY(identifier, name, result, ...) \
    {G_STRINGIFY(CLTAPE_RESULT_TYPE(result)), {CLTAPE_EACH(TYPE_TEXT, __VA_ARGS__)}},
#include "format/api/table.def"
#undef CLTAPE_ENTRY
};

/* Rewrites a declaration so that it needs only the types of cl.h. */
static char *make_plain(GString *text)
{
    static const char *const handles[] = {"cl_command_buffer_khr", "cl_mutable_command_khr",
                                          "cl_semaphore_khr"};
    for (size_t i = 0; i < G_N_ELEMENTS(handles); i++) {
        g_autofree char *pointer = g_strconcat("struct _", handles[i], " *", NULL),
                        *constant = g_strconcat("const ", pointer, NULL);
        g_string_replace(text, handles[i], pointer, 0);
        g_string_replace(text, constant, pointer, 0);
    }
    g_string_replace(text, "cl_device_partition_property_ext", "cl_ulong", 0);
    return g_string_free(text, false);
}

/* Returns the declaration of a pointer with the function's name, or NULL if loaders export the
 * function. Free it. */
static char *extension_pointer(const struct cltape_function *function)
{
    bool has_suffix =
        g_str_has_suffix(function->name, "KHR") || g_str_has_suffix(function->name, "EXT");
    if (function->id < CLTAPE_ID_clGetKernelSuggestedLocalWorkSize && !has_suffix)
        return NULL;
    const struct signature *signature = &signatures[function->id];
    GString *text = g_string_new(NULL);
    g_string_printf(text, "%s (CL_API_CALL *%s)(", signature->result, function->name);
    for (size_t i = 0; i < function->parameter_count; i++)
        g_string_append_printf(text, "%s%s", i ? ", " : "", signature->parameters[i]);
    return make_plain(g_string_append_c(text, ')'));
}

/* Returns the type of the items of an array parameter. Free it. */
static char *item_type_of(const struct cltape_function *function,
                          const struct cltape_parameter *parameter)
{
    const char *pointer = signatures[function->id].parameters[parameter - function->parameters];
    GString *text = g_string_new_len(pointer, (gssize)strlen(pointer) - 1);
    if (!strchr(text->str, '*'))
        g_string_replace(text, "const ", "", 1);
    return g_strchomp(make_plain(text));
}

enum {
    LONGEST_INLINE = 1024
};

struct c_argument {
    struct cltape_listing *listing;
    const struct cltape_call *call;
    const struct cltape_parameter *parameter;
    const struct cltape_value *value;
    size_t index; /* of an item in its list */
};

typedef const char *(*expression_writer)(const struct c_argument *argument);

/* The program includes no header but cl.h, so it must define the constants of extensions itself. */
static const char *define_if_foreign(struct cltape_listing *listing, const char *name,
                                     uint64_t number)
{
    if (cltape_listing_is_new(listing, name) &&
        g_regex_match_simple("_(KHR|EXT|INTEL|NV|DEPTH_STENCIL|UNORM_INT24|HALF_FP_CONFIG)$", name,
                             0, 0))
        g_string_append_printf(listing->constants, "#ifndef %s\n#define %s (%" PRId64 ")\n#endif\n",
                               name, name, (int64_t)number);
    return name;
}

const char *cltape_express_number(struct cltape_listing *listing, enum cltape_group group,
                                  uint64_t number)
{
    const char *name =
        group && (cl_int)number != CLTAPE_NULL_RESULT ? cltape_constant_name(group, number) : NULL;
    if (name)
        return define_if_foreign(listing, name, number);
    if (group >= CLTAPE_GROUP_DEVICE_TYPE && group < CLTAPE_GROUP_COUNT) {
        GString *flags = g_string_new(NULL);
        cltape_put_flags(flags, group, number);
        g_string_replace(flags, "|", " | ", 0);
        return cltape_hold(listing, g_string_free(flags, false));
    }
    if (group == CLTAPE_GROUP_ERROR || group == CLTAPE_GROUP_EXECUTION)
        return cltape_format(listing, "%d", (cl_int)number);
    if (number > INT64_MAX || (group == CLTAPE_GROUP_CONSTANT && number))
        return cltape_format(listing, "0x%" PRIx64, number);
    return cltape_format(listing, "%" PRIu64, number);
}

static const char *number(const struct c_argument *argument)
{
    uint64_t bits = argument->value->number;
    return cltape_express_number(argument->listing, argument->parameter->detail,
                                 argument->parameter->width == sizeof(cl_uint) ? (cl_uint)bits
                                                                               : bits);
}

static const char *signed_number(const struct c_argument *argument)
{
    cl_int value = (cl_int)argument->value->number;
    return value < 0 ? cltape_format(argument->listing, "%d", value) : number(argument);
}

static const char *array(const struct c_argument *argument, const char *type,
                         expression_writer express)
{
    GString *text = g_string_new(NULL);
    g_string_printf(text, "(%.*s[]){", (int)strlen(type) - g_str_has_suffix(type, " "), type);
    struct c_argument item = *argument;
    for (item.index = 0; item.index < cltape_value_length(argument->value); item.index++) {
        item.value = &argument->value->items[item.index];
        g_string_append_printf(text, "%s%s", item.index ? ", " : "",
                               item.value->type == CLTAPE_VALUE_NULL ? "0" : express(&item));
    }
    return cltape_hold(argument->listing,
                       g_string_free(g_string_append(text, item.index ? "}" : "0}"), false));
}

static const char *item_type(const struct c_argument *argument)
{
    return cltape_hold(argument->listing,
                       item_type_of(argument->call->function, argument->parameter));
}

static const char *numbers(const struct c_argument *argument)
{
    const struct cltape_value *list = argument->value;
    struct c_argument first = *argument, second = *argument;
    first.value = cltape_value_item(list, 0);
    second.value = cltape_value_item(list, 1);
    if (list == CLTAPE_ARG(argument->call, image_format) ||
        list == CLTAPE_ARG(argument->call, buffer_create_info))
        return cltape_format(argument->listing, "&(%s){%s, %s}",
                             argument->parameter->detail ? "cl_image_format" : "cl_buffer_region",
                             number(&first), number(&second));
    return array(argument, item_type(argument), number);
}

static const char *handle(const struct c_argument *argument)
{
    cltape_id id = cltape_value_id(argument->value);
    if (!id)
        return "NULL";
    const char *name = cltape_listing_variable(argument->listing, id);
    return cltape_id_type(id) == argument->parameter->detail
               ? name
               : cltape_format(argument->listing, "(void *)%s", name);
}

static const char *handles(const struct c_argument *argument)
{
    cltape_id only =
        cltape_value_length(argument->value) == 1 ? cltape_value_id(argument->value->items) : 0;
    if (only && cltape_id_type(only) == argument->parameter->detail)
        return cltape_format(argument->listing, "&%s",
                             cltape_listing_variable(argument->listing, only));
    return array(argument, cltape_c_type_of(argument->parameter->detail), handle);
}

static const char *address(const struct c_argument *argument)
{
    return cltape_memory_pointer(argument->listing, argument->call, argument->value->number);
}

static const char *addresses(const struct c_argument *argument)
{
    return array(argument, item_type(argument), address);
}

static bool holds_pointers(struct cltape_listing *listing, const struct cltape_value *value)
{
    for (size_t at = 0; value->count % sizeof(uint64_t) == 0 && at < value->count;
         at += sizeof(uint64_t))
        if (cltape_memory_in_allocation(listing, cltape_load(value->bytes + at, sizeof(uint64_t))))
            return true;
    return false;
}

const char *cltape_express_bytes(struct cltape_listing *listing, const struct cltape_value *value)
{
    bool has_pointers = holds_pointers(listing, value);
    if (value->count > LONGEST_INLINE && !has_pointers)
        return cltape_format(
            listing, "read_file(%s)",
            cltape_listing_file(listing, "data/argument", ".bin", value->bytes, value->count));
    size_t width = has_pointers                     ? sizeof(cl_ulong)
                   : value->count % sizeof(cl_uint) ? 1
                                                    : sizeof(cl_uint);
    GString *text = g_string_new(has_pointers ? "(cl_ulong[]){"
                                 : width > 1  ? "(cl_uint[]){"
                                              : "(cl_uchar[]){");
    for (size_t at = 0; at < value->count; at += width) {
        uint64_t word = cltape_load(value->bytes + at, width);
        const char *pointer = has_pointers ? cltape_memory_in_allocation(listing, word) : NULL;
        g_string_append(text, at ? ", " : "");
        if (pointer)
            g_string_append_printf(text, "(uintptr_t)(%s)", pointer);
        else
            (word > UINT16_MAX ? cltape_put_hex : cltape_put_unsigned)(text, word);
    }
    return cltape_hold(listing,
                       g_string_free(g_string_append(text, value->count ? "}" : "0}"), false));
}

static const char *bytes(const struct c_argument *argument)
{
    /* Drivers read all of a fill colour, also where the format needs less. */
    uint8_t color[sizeof(cl_uint4)] = {0};
    if (argument->value->count >= sizeof color || argument->parameter->fixed_length != sizeof color)
        return cltape_express_bytes(argument->listing, argument->value);
    memcpy(color, argument->value->bytes, argument->value->count);
    struct cltape_value padded = cltape_bytes(color, sizeof color);
    return cltape_express_bytes(argument->listing, &padded);
}

static const char *text(const struct c_argument *argument)
{
    return cltape_hold(argument->listing, cltape_c_string(cltape_value_text(argument->value)));
}

static const char *texts(const struct c_argument *argument)
{
    return array(argument, "const char *", text);
}

static const char *binary(const struct c_argument *argument)
{
    const struct cltape_value *value = argument->value;
    return cltape_format(
        argument->listing, "(void *)read_file(%s)",
        cltape_listing_file(argument->listing, "data/binary", ".bin", value->bytes, value->count));
}

static const char *binaries(const struct c_argument *argument)
{
    return array(argument, "const unsigned char *", binary);
}

static const char *property(const struct c_argument *argument)
{
    const struct cltape_value *value = argument->value;
    bool is_name = argument->parameter->kind == CLTAPE_KIND_PROPERTIES ? argument->index % 2 == 0
                                                                       : !argument->index;
    if (cltape_value_id(value))
        return cltape_format(argument->listing, "(intptr_t)%s",
                             cltape_listing_variable(argument->listing, value->number));
    if (value->number > INT64_MAX)
        return cltape_format(argument->listing, "(%s)0x%" PRIx64, item_type(argument),
                             value->number);
    return cltape_express_number(argument->listing,
                                 is_name ? CLTAPE_GROUP_CONSTANT
                                         : cltape_group_of_property(value[-1].number),
                                 value->number);
}

static const char *properties(const struct c_argument *argument)
{
    return array(argument, item_type(argument), property);
}

static const char *image_desc(const struct c_argument *argument)
{
    struct cltape_listing *listing = argument->listing;
    const struct cltape_value *fields = argument->value->items;
    GString *text = g_string_new(NULL);
    g_string_printf(text, "&(cl_image_desc){.image_type = %s",
                    cltape_express_number(listing, CLTAPE_GROUP_CONSTANT, (cl_uint)fields->number));
    for (size_t i = CLTAPE_DESC_WIDTH; i < CLTAPE_DESC_MEM_OBJECT; i++)
        if (fields[i].number)
            g_string_append_printf(text, ", .%s = %s", cltape_image_desc_members[i],
                                   cltape_express_number(listing, 0, fields[i].number));
    if (cltape_id_type(cltape_value_id(&fields[CLTAPE_DESC_MEM_OBJECT])) == CLTAPE_MEM)
        g_string_append_printf(
            text, ", .buffer = %s",
            cltape_listing_variable(listing, fields[CLTAPE_DESC_MEM_OBJECT].number));
    return cltape_hold(listing, g_string_free(g_string_append_c(text, '}'), false));
}

static const char *callback(const struct c_argument *argument)
{
    const struct cltape_function *function = argument->call->function;
    if (function->operation != CLTAPE_OP_SET_CALLBACK)
        return "NULL";
    return cltape_format(argument->listing, "on_%s",
                         cltape_object_type_name(function->parameters[0].detail));
}

static const char *out_handle(const struct c_argument *argument)
{
    cltape_id id = cltape_value_id(argument->value);
    return id ? cltape_format(argument->listing, "&%s",
                              cltape_listing_variable(argument->listing, id))
              : "(void *)scratch";
}

/* These write values that are not null. A parameter of any other kind points to scratch memory. */
static const expression_writer writers[CLTAPE_KIND_COUNT] = {
    [CLTAPE_KIND_NUMBER] = number,        [CLTAPE_KIND_SIGNED] = signed_number,
    [CLTAPE_KIND_NUMBERS] = numbers,      [CLTAPE_KIND_HANDLE] = handle,
    [CLTAPE_KIND_HANDLES] = handles,      [CLTAPE_KIND_ADDRESS] = address,
    [CLTAPE_KIND_ADDRESSES] = addresses,  [CLTAPE_KIND_BYTES] = bytes,
    [CLTAPE_KIND_BINARIES] = binaries,    [CLTAPE_KIND_TEXT] = text,
    [CLTAPE_KIND_TEXTS] = texts,          [CLTAPE_KIND_PROPERTIES] = properties,
    [CLTAPE_KIND_PARTITION] = properties, [CLTAPE_KIND_IMAGE_DESC] = image_desc,
    [CLTAPE_KIND_CALLBACK] = callback,    [CLTAPE_KIND_OUT_HANDLE] = out_handle,
};

static const char *express(const struct c_argument *argument)
{
    enum cltape_kind kind = argument->parameter->kind;
    enum cltape_value_type type = argument->value->type;
    if (kind == CLTAPE_KIND_ERRCODE)
        return "&error";
    if (type == CLTAPE_VALUE_NULL ||
        (kind == CLTAPE_KIND_OPAQUE && CLTAPE_ARG(argument->call, pfn_notify)->type))
        return "NULL";
    if (writers[kind] && (type != CLTAPE_VALUE_OPAQUE || kind == CLTAPE_KIND_CALLBACK))
        return writers[kind](argument);
    if (kind == CLTAPE_KIND_OUT_COUNT)
        return argument->parameter->width == sizeof(cl_uint) ? "&(cl_uint){0}" : "&(size_t){0}";
    return argument->value == CLTAPE_ARG(argument->call, param_value) ? "scratch"
                                                                      : "(void *)scratch";
}

const char *cltape_express_call(struct cltape_listing *listing,
                                const struct cltape_statement *statement)
{
    const struct cltape_call *call = &statement->call;
    const struct cltape_function *function = call->function;
    g_autofree char *pointer = extension_pointer(function);
    if (pointer && cltape_listing_is_new(listing, function->name)) {
        g_string_append_printf(listing->variables, "static %s;\n", pointer);
        cltape_emit(listing, "look_up(&%s, \"%s\");", function->name, function->name);
    }
    GString *text = g_string_append_c(g_string_new(function->name), '(');
    for (size_t i = 0; i < function->parameter_count; i++) {
        struct c_argument argument = {listing, call, &function->parameters[i], &call->args[i], 0};
        g_string_append_printf(text, "%s%s", i ? ", " : "",
                               statement->args[i] ? statement->args[i] : express(&argument));
    }
    return cltape_hold(listing, g_string_free(g_string_append_c(text, ')'), false));
}

/* Returns false if no literal gives these bits. */
static bool put_scalar(GString *out, struct cltape_scalar_type type, const uint8_t *lane)
{
    enum cltape_element element = type.width == sizeof(float) ? CLTAPE_FLOAT : CLTAPE_DOUBLE;
    uint64_t bits = cltape_load(lane, type.width), sign = UINT64_C(1) << (8 * type.width - 1) % 64;
    if (type.class == CLTAPE_SCALAR_REAL) {
        if (type.width < sizeof(float) || !isfinite(cltape_element_value(element, lane)))
            return false;
        cltape_put_real(out, cltape_element_value(element, lane), element == CLTAPE_FLOAT);
        cltape_put(out, element == CLTAPE_FLOAT ? "f" : "");
    } else if (type.class == CLTAPE_SCALAR_SIGNED) {
        cltape_put_signed(out, (int64_t)((bits ^ sign) - sign));
    } else {
        (bits > INT64_MAX ? cltape_put_hex : cltape_put_unsigned)(out, bits);
    }
    return type.class != CLTAPE_SCALAR_SIGNED || bits != UINT64_C(1) << 63;
}

static bool pass_scalar(struct cltape_listing *listing, struct cltape_statement *statement,
                        struct cltape_scalar_type type, const struct cltape_value *value)
{
    static const char *const integers[] = {[1] = "char", [2] = "short", [4] = "int", [8] = "long"};
    if (type.width * type.lanes != value->count || holds_pointers(listing, value))
        return false;
    g_autoptr(GString) lanes = g_string_new(NULL);
    for (size_t at = 0; at < value->count; at += type.width)
        if (!put_scalar(g_string_append(lanes, at ? ", " : ""), type, value->bytes + at))
            return false;
    const char *real = type.width == sizeof(float) ? "float" : "double";
    const char *name =
        cltape_format(listing, "cl_%s%s", type.class == CLTAPE_SCALAR_UNSIGNED ? "u" : "",
                      type.class == CLTAPE_SCALAR_REAL ? real : integers[type.width]);
    name = type.lanes > 1 ? cltape_format(listing, "%s%zu", name, type.lanes) : name;
    CLTAPE_PASS(statement, arg_size, cltape_format(listing, "sizeof(%s)", name));
    CLTAPE_PASS(
        statement, arg_value,
        cltape_format(listing, type.lanes > 1 ? "&(%s){{%s}}" : "&(%s){%s}", name, lanes->str));
    return true;
}

void cltape_express_kernel_argument(struct cltape_listing *listing,
                                    struct cltape_statement *statement)
{
    const struct cltape_call *call = &statement->call;
    struct cltape_declaration parameter = cltape_declaration_of(&listing->walk->state, call);
    const struct cltape_value *value = CLTAPE_ARG(call, arg_value);
    if (value->type == CLTAPE_VALUE_LIST)
        value = cltape_value_item(value, parameter.is_scalar);
    statement->comment = *parameter.name ? parameter.name : NULL;
    if (value->type == CLTAPE_VALUE_HANDLE) {
        const char *name = cltape_listing_variable(listing, value->number);
        CLTAPE_PASS(statement, arg_value, cltape_format(listing, "&%s", name));
        if (CLTAPE_ARG_NUMBER(call, arg_size) == sizeof(cl_mem))
            CLTAPE_PASS(statement, arg_size,
                        cltape_id_type(value->number) == CLTAPE_MEM
                            ? "sizeof(cl_mem)"
                            : cltape_format(listing, "sizeof %s", name));
    } else if (value->type == CLTAPE_VALUE_BYTES &&
               !(parameter.is_scalar && pass_scalar(listing, statement, parameter.type, value))) {
        CLTAPE_PASS(statement, arg_value, cltape_express_bytes(listing, value));
    }
}
