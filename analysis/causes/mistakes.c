#include "analysis/causes/mistakes.h"

#include "analysis/text/identity.h"
#include "analysis/text/text.h"

bool cltape_blame(const struct cltape_cause *c, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    g_string_append_vprintf(c->text, format, arguments);
    va_end(arguments);
    return true;
}

const char *cltape_cause_format(const struct cltape_cause *c, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    g_autofree char *text = g_strdup_vprintf(format, arguments);
    va_end(arguments);
    return g_string_chunk_insert(c->parts, text);
}

const char *cltape_cause_label(const struct cltape_cause *c, cltape_id id)
{
    return g_string_chunk_insert(c->parts, cltape_object_label(id).text);
}

const char *cltape_cause_constant(const struct cltape_cause *c, uint64_t value)
{
    const char *name = cltape_constant_name(CLTAPE_GROUP_CONSTANT, value);
    return name ? name : cltape_cause_format(c, "%#" PRIx64, value);
}

const char *cltape_cause_flags(const struct cltape_cause *c, enum cltape_group group,
                               uint64_t flags)
{
    g_autoptr(GString) text = g_string_new(NULL);
    cltape_put_flags(text, group, flags);
    return g_string_chunk_insert(c->parts, text->str);
}

const char *cltape_cause_sizes(const struct cltape_cause *c, const struct cltape_value *sizes)
{
    g_autoptr(GString) text = g_string_new(NULL);
    cltape_put_sizes(text, sizes);
    return g_string_chunk_insert(c->parts, text->str);
}

const char *cltape_cause_argument(const struct cltape_cause *c,
                                  const struct cltape_recorded_object *kernel, uint64_t index)
{
    g_autoptr(GString) declaration = g_string_new(NULL);
    cltape_put_kernel_parameter(declaration, c->state, kernel, index);
    return declaration->len
               ? cltape_cause_format(c, "argument %" PRIu64 " (%s)", index, declaration->str)
               : cltape_cause_format(c, "argument %" PRIu64, index);
}

const char *cltape_cause_name(const struct cltape_cause *c, enum cltape_parameter_name name)
{
    unsigned position = c->call->function->positions[name];
    return position ? c->call->function->parameters[position - 1].name : "";
}

const struct cltape_recorded_object *cltape_cause_find(const struct cltape_cause *c,
                                                       enum cltape_object_type type, cltape_id id)
{
    const struct cltape_recorded_object *object = cltape_held_object(&c->state->objects, type, id);
    return object && (object->created_by || type <= CLTAPE_DEVICE) ? object : NULL;
}

uint64_t cltape_cause_released_by(const struct cltape_cause *c, cltape_id id)
{
    uint64_t call = cltape_released_by(&c->state->objects, id);
    return call < c->call->number ? call : 0;
}

const struct cltape_recorded_object *cltape_cause_context(const struct cltape_cause *c)
{
    cltape_id id = cltape_call_first_handle(c->call);
    const struct cltape_recorded_object *first = cltape_cause_find(c, cltape_id_type(id), id);
    if (!first || cltape_id_type(id) == CLTAPE_CONTEXT)
        return first;
    return cltape_cause_find(c, CLTAPE_CONTEXT, first->context);
}

bool cltape_cause_limits(const struct cltape_cause *c, cl_device_info name, uint64_t *least,
                         uint64_t *greatest)
{
    const struct cltape_recorded_object *context = cltape_cause_context(c);
    size_t count = context ? cltape_value_length(&context->info) : 0;
    *least = UINT64_MAX;
    *greatest = 0;
    for (size_t i = 0; i < count; i++) {
        const struct cltape_recorded_object *device =
            cltape_cause_find(c, CLTAPE_DEVICE, cltape_value_id(&context->info.items[i]));
        if (!device || cltape_value_lookup(&device->info, name)->type != CLTAPE_VALUE_BYTES)
            return false;
        *least = cltape_min(*least, cltape_info_number(&device->info, name));
        *greatest = cltape_max(*greatest, cltape_info_number(&device->info, name));
    }
    return count != 0;
}
