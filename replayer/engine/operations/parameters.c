#include "replayer/engine/operations/parameters.h"

#include "model/programs/code.h"

#include <string.h>

/* A sampler or a queue may go by a typedef's name, so only these are sure to be plain values. */
#define PLAIN_VALUE \
    "\\b((u?(char|short|int|long)|half|float|double)[0-9]*|unsigned|struct|union)\\b"

static const cl_uint questions[] = {CL_KERNEL_ARG_ADDRESS_QUALIFIER, CL_KERNEL_ARG_ACCESS_QUALIFIER,
                                    CL_KERNEL_ARG_TYPE_QUALIFIER, CL_KERNEL_ARG_TYPE_NAME};

static bool mentions(const char *type, const char *pattern)
{
    return g_regex_match_simple(pattern, type, G_REGEX_RAW, 0);
}

static void describe(struct cltape_kernel_arg *parameter, const struct cltape_value *info)
{
    uint64_t space = cltape_info_number(info, CL_KERNEL_ARG_ADDRESS_QUALIFIER);
    if (!space)
        return;
    parameter->is_described = true;
    parameter->type = g_intern_string(cltape_info_text(info, CL_KERNEL_ARG_TYPE_NAME));
    parameter->is_read_only = cltape_info_is_read_only(info);
    if (space == CL_KERNEL_ARG_ADDRESS_CONSTANT || space == CL_KERNEL_ARG_ADDRESS_GLOBAL)
        parameter->role = CLTAPE_ARG_ROLE_OBJECT;
}

static void clear(void *data)
{
    struct cltape_kernel_arg *parameter = data;
    g_clear_pointer(&parameter->bytes, g_bytes_unref);
    cltape_object_unpin(parameter->argument.mem);
}

static GArray *create_parameters(size_t count)
{
    GArray *parameters = g_array_new(false, true, sizeof(struct cltape_kernel_arg));
    g_array_set_clear_func(parameters, clear);
    return g_array_set_size(parameters, (guint)count);
}

void cltape_parameters_declare(struct cltape_object *kernel, const struct cltape_value *infos)
{
    kernel->kernel.parameters = create_parameters(cltape_value_length(infos));
    for (size_t i = 0; i < cltape_value_length(infos); i++)
        describe(cltape_parameter_at(kernel, i), &infos->items[i]);
}

GArray *cltape_parameters_copy(const struct cltape_object *kernel)
{
    GArray *copy = create_parameters(0);
    const struct cltape_kernel_arg *parameter;
    for (size_t i = 0; (parameter = cltape_parameter_at(kernel, i)); i++) {
        g_array_append_vals(copy, parameter, 1);
        cltape_object_pin(parameter->argument.mem);
        if (parameter->bytes)
            g_bytes_ref(parameter->bytes);
    }
    return copy;
}

struct cltape_kernel_arg *cltape_parameter_at(const struct cltape_object *kernel, uint64_t index)
{
    const GArray *parameters = kernel ? kernel->kernel.parameters : NULL;
    return parameters && index < parameters->len
               ? &g_array_index(parameters, struct cltape_kernel_arg, index)
               : NULL;
}

static bool ask_driver(const struct cltape_engine *engine, const struct cltape_object *kernel,
                       size_t index)
{
    struct cltape_arena arena = {0};
    struct cltape_value items[2 * G_N_ELEMENTS(questions)];
    for (size_t i = 0; i < G_N_ELEMENTS(questions); i++) {
        items[2 * i] = cltape_number(questions[i]);
        items[2 * i + 1] =
            cltape_info_ask_of(&arena, CLTAPE_ID_clGetKernelArgInfo, &engine->playback->driver,
                               kernel->handle, index, questions[i]);
    }
    struct cltape_value info = cltape_list_of(items, G_N_ELEMENTS(items));
    describe(cltape_parameter_at(kernel, index), &info);
    cltape_arena_release(&arena);
    return cltape_parameter_at(kernel, index)->is_described;
}

static void read_declarations(const struct cltape_object *kernel)
{
    const char *list = kernel->kernel.name
                           ? cltape_code_parameters(kernel->kernel.program, kernel->kernel.name)
                           : NULL;
    g_auto(GStrv) declarations = g_strsplit(list ? list : "", ",", -1);
    for (guint i = 0;
         g_strv_length(declarations) == kernel->kernel.parameters->len && declarations[i]; i++) {
        struct cltape_kernel_arg *parameter = cltape_parameter_at(kernel, i);
        parameter->type = g_intern_string(declarations[i]);
        parameter->is_read_only =
            mentions(parameter->type,
                     "^[^*]*\\b(__)?(constant|read_only)\\b|^[^*]*\\bconst\\b[^*]*\\*[^*]*$");
        if (mentions(parameter->type, "\\*|\\b(image[123]d\\w*_t|sampler_t|queue_t|pipe)\\b"))
            parameter->role = CLTAPE_ARG_ROLE_OBJECT;
    }
}

void cltape_parameters_complete(const struct cltape_engine *engine, struct cltape_object *kernel)
{
    const struct cltape_kernel_arg *first = cltape_parameter_at(kernel, 0);
    if (kernel->kernel.has_all_parameter_info || !first || first->is_described || !kernel->handle ||
        kernel->references <= 0)
        return;
    kernel->kernel.has_all_parameter_info = true;
    bool can_ask =
        cltape_version_parse(cltape_info_text(&kernel->pairing->abilities, CL_DEVICE_VERSION)) >=
        CL_MAKE_VERSION(1, 2, 0);
    for (size_t i = 0; can_ask && i < kernel->kernel.parameters->len; i++)
        can_ask = ask_driver(engine, kernel, i);
    if (!first->is_described)
        read_declarations(kernel);
}

static enum cltape_arg_role find_role(const struct cltape_engine *engine,
                                      const struct cltape_object *kernel, cl_uint index,
                                      const struct cltape_object *object)
{
    const struct cltape_kernel_arg *parameter = cltape_parameter_at(kernel, index);
    bool is_buffer = cltape_id_type(object->id) == CLTAPE_MEM &&
                     object->mem.description.type == CL_MEM_OBJECT_BUFFER;
    if ((parameter->type && mentions(parameter->type, PLAIN_VALUE)) ||
        (is_buffer && parameter->is_described))
        return CLTAPE_ARG_ROLE_VALUE;
    /* Only a buffer may be left out. For other objects, drivers allow no such test. */
    if (is_buffer &&
        engine->cl->clSetKernelArg(kernel->handle, index, sizeof(cl_mem), NULL) != CL_SUCCESS)
        return CLTAPE_ARG_ROLE_VALUE;
    return CLTAPE_ARG_ROLE_OBJECT;
}

bool cltape_parameter_takes_object(const struct cltape_engine *engine, struct cltape_object *kernel,
                                   cl_uint index, const struct cltape_object *object)
{
    struct cltape_kernel_arg *parameter = cltape_parameter_at(kernel, index);
    cltape_parameters_complete(engine, kernel);
    if (!parameter->role)
        parameter->role = find_role(engine, kernel, index, object);
    return parameter->role == CLTAPE_ARG_ROLE_OBJECT;
}

void cltape_parameter_keep(struct cltape_kernel_arg *parameter,
                           const struct cltape_invocation *call)
{
    const void *value = CLTAPE_POINTER(call, arg_value);
    bool is_pointer = !CLTAPE_HAS(call->function, arg_size);
    g_clear_pointer(&parameter->bytes, g_bytes_unref);
    parameter->setter = call->function;
    parameter->size = is_pointer ? sizeof value : CLTAPE_WORD(call, arg_size);
    parameter->has_value = value;
    parameter->word = is_pointer ? (uintptr_t)value : 0;
    if (value && parameter->size > sizeof parameter->word)
        parameter->bytes = g_bytes_new(value, parameter->size);
    else if (value && !is_pointer)
        memcpy(&parameter->word, value, parameter->size);
}

bool cltape_parameter_writes(const struct cltape_kernel_arg *parameter)
{
    const struct cltape_object *mem = parameter->argument.mem;
    return !parameter->is_read_only && !(mem && mem->mem.description.flags & CL_MEM_READ_ONLY);
}
