#include "analysis/reports/call_details.h"

#include "analysis/text/arguments.h"
#include "analysis/text/identity.h"
#include "analysis/text/text.h"
#include "format/call/info.h"

#include <inttypes.h>

static void clear_argument(void *data)
{
    struct cltape_shown_argument *argument = data;
    g_free(argument->parameter);
    g_free(argument->value);
}

static void put_memory(GString *out, const struct cltape_memory *memory)
{
    g_string_append_printf(out, " (%s, ", cltape_memory_type_name(memory));
    if (!cltape_memory_is_image(memory)) {
        g_string_append_printf(out, "%" PRIu64 " bytes)", memory->size);
        return;
    }
    const char *order = cltape_constant_name(CLTAPE_GROUP_CONSTANT, memory->channel_order),
               *type = cltape_constant_name(CLTAPE_GROUP_CONSTANT, memory->channel_type);
    g_string_append_printf(out, "%" PRIu64 "x%" PRIu64, memory->extent[0], memory->extent[1]);
    if (memory->extent[2] > 1)
        g_string_append_printf(out, "x%" PRIu64, memory->extent[2]);
    g_string_append_printf(out, ", %s %s)", order ? order : "?", type ? type : "?");
}

static char *describe_argument(const struct cltape_state *state, const struct cltape_value *info,
                               const struct cltape_kernel_argument *argument)
{
    if (!argument->set_by)
        return NULL;
    GString *text = g_string_new(NULL);
    struct cltape_memory memory = cltape_memory_description(&state->objects, argument->object);
    if (cltape_id_type(memory.id) == CLTAPE_ALLOCATION)
        g_string_printf(text, "%s + %" PRIu64, cltape_object_label(memory.id).text,
                        argument->value.number - memory.address);
    else
        cltape_put_kernel_argument(text, info, argument);
    if (memory.id)
        put_memory(text, &memory);
    return g_string_free(text, false);
}

static void describe_call(struct cltape_call_details *details, const struct cltape_state *state,
                          const struct cltape_call *call)
{
    GString *text = g_string_new(NULL);
    cltape_put_arguments(text, CLTAPE_NOTATION_PLAIN, state, call);
    details->call_arguments = g_string_free(text, false);
    const struct cltape_recorded_object *kernel =
        CLTAPE_FIND(state, KERNEL, CLTAPE_ARG_ID(call, kernel));
    if (!kernel || call->function->operation != CLTAPE_OP_LAUNCH)
        return;
    for (size_t i = 0; i < kernel->kernel.parameters.count; i++) {
        text = g_string_new(NULL);
        cltape_put_kernel_parameter(text, state, kernel, i);
        struct cltape_shown_argument argument = {
            g_string_free(text, false),
            describe_argument(state, &kernel->kernel.parameters.items[i],
                              &kernel->kernel.arguments[i])};
        g_array_append_val(details->arguments, argument);
    }
}

struct cltape_call_details *cltape_call_details_take(const char *trace, uint64_t call,
                                                     cltape_id object, struct cltape_error *error)
{
    g_autoptr(cltape_walk) walk = cltape_walk_open(
        trace, CLTAPE_TRACK_RELEASED_MEMORY | CLTAPE_TRACK_PROGRAMS | CLTAPE_TRACK_ARGUMENTS,
        error);
    if (!walk)
        return NULL;
    g_autoptr(cltape_call_details) details = g_new0(struct cltape_call_details, 1);
    details->arguments = g_array_new(false, false, sizeof(struct cltape_shown_argument));
    g_array_set_clear_func(details->arguments, clear_argument);
    while (!details->call_arguments && cltape_walk_next(walk, error))
        if (walk->record.type == CLTAPE_RECORD_LEAVE && walk->record.call->number == call)
            describe_call(details, &walk->state, walk->record.call);
    details->memory = cltape_memory_description(&walk->state.objects, object);
    return walk->failed ? NULL : g_steal_pointer(&details);
}

void cltape_call_details_destroy(struct cltape_call_details *call_details)
{
    g_array_unref(call_details->arguments);
    g_free(call_details->call_arguments);
    g_free(call_details);
}

char *cltape_sample_place(const struct cltape_memory *memory, enum cltape_element element,
                          uint64_t offset)
{
    const struct cltape_element_type *type = &cltape_elements[element];
    if (!memory->element_size || !memory->extent[0] || !memory->extent[1])
        return offset % type->width
                   ? g_strdup(type->name)
                   : g_strdup_printf("%s %" PRIu64, type->name, offset / type->width);
    uint64_t pixel = offset / memory->element_size, row = pixel / memory->extent[0];
    GString *text = g_string_new(NULL);
    g_string_printf(text, "pixel (%" PRIu64 ", %" PRIu64, pixel % memory->extent[0],
                    row % memory->extent[1]);
    if (memory->extent[2] > 1)
        g_string_append_printf(text, ", %" PRIu64, row / memory->extent[1]);
    g_string_append_printf(text, ") channel %" PRIu64, offset % memory->element_size / type->width);
    return g_string_free(text, false);
}
