#include "replayer/engine/operations/kernels.h"

#include "model/programs/code.h"
#include "replayer/engine/operations/effects.h"
#include "replayer/engine/operations/operations.h"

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

/* Libraries pass any data as bytes, and cast the pointer. */
static void set_type(struct cltape_kernel_arg *parameter, const char *type)
{
    const char *shape = cltape_shape_of_pointee(type);
    parameter->type = g_intern_string(type);
    parameter->declared_shape = cltape_shape_size(shape) == 1 ? NULL : shape;
}

static void describe(struct cltape_kernel_arg *parameter, const struct cltape_value *info)
{
    uint64_t space = cltape_info_number(info, CL_KERNEL_ARG_ADDRESS_QUALIFIER);
    if (!space)
        return;
    parameter->is_described = true;
    set_type(parameter, cltape_info_text(info, CL_KERNEL_ARG_TYPE_NAME));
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
        items[2 * i + 1] = cltape_info_ask_of(&arena, CLTAPE_ID_clGetKernelArgInfo, &engine->driver,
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
        set_type(parameter, declarations[i]);
        parameter->is_read_only = cltape_declaration_is_read_only(parameter->type);
        if (mentions(parameter->type, "\\*|\\b(image[123]d\\w*_t|sampler_t|queue_t|pipe)\\b"))
            parameter->role = CLTAPE_ARG_ROLE_OBJECT;
    }
}

/* Fills in what the recorded driver did not tell: from this one, or else from the source. */
static void complete_parameters(const struct cltape_engine *engine, struct cltape_object *kernel)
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

/* Decides what an argument is whose bytes were also the handle of `object`. To find out, it may set
 * the kernel's argument to something else. */
static bool takes_object(const struct cltape_engine *engine, struct cltape_object *kernel,
                         cl_uint index, const struct cltape_object *object)
{
    struct cltape_kernel_arg *parameter = cltape_parameter_at(kernel, index);
    complete_parameters(engine, kernel);
    if (!parameter->role)
        parameter->role = find_role(engine, kernel, index, object);
    return parameter->role == CLTAPE_ARG_ROLE_OBJECT;
}

/* Keeps the value that a call has set. */
static void keep_value(struct cltape_kernel_arg *parameter, const struct cltape_invocation *call)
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

const char *cltape_kernel_name(const struct cltape_object *kernel)
{
    return kernel->kernel.name ? kernel->kernel.name
                               : g_intern_string(cltape_object_label(kernel->id).text);
}

const struct cltape_kernel_facts *cltape_kernel_facts(const struct cltape_object *kernel)
{
    const struct cltape_recorded_program *program = kernel->kernel.program;
    const struct cltape_kernel_facts *facts =
        program && kernel->kernel.name ? cltape_facts_find(program->facts, kernel->kernel.name)
                                       : NULL;
    const GArray *parameters = kernel->kernel.parameters;
    return facts && parameters && facts->parameters->len == parameters->len ? facts : NULL;
}

void cltape_kernels_describe(struct cltape_engine *engine, const struct cltape_record *record)
{
    cltape_id id = cltape_value_id(CLTAPE_FIELD(record, KERNEL_ID));
    if (cltape_id_type(id) != CLTAPE_KERNEL)
        return;
    struct cltape_object *kernel = cltape_object_declare(engine, id);
    const char *name = cltape_value_text(CLTAPE_FIELD(record, KERNEL_NAME));
    const struct cltape_value *infos = CLTAPE_FIELD(record, KERNEL_PARAMETERS);
    kernel->kernel.name = *name ? g_intern_string(name) : NULL;
    kernel->kernel.program =
        cltape_program_table_find(&engine->plan->prescan->program_table,
                                  cltape_value_id(CLTAPE_FIELD(record, KERNEL_PROGRAM)));
    kernel->kernel.parameters = create_parameters(cltape_value_length(infos));
    for (size_t i = 0; i < cltape_value_length(infos); i++)
        describe(cltape_parameter_at(kernel, i), &infos->items[i]);
}

/* A driver lists a program's kernels in any order. */
static void bind_by_name(struct cltape_engine *engine, struct cltape_invocation *invocation)
{
    const struct cltape_value *recorded = CLTAPE_ARG(invocation->call, kernels);
    cl_kernel *handles = cltape_pointer(CLTAPE_WORD(invocation, kernels));
    g_autoptr(GHashTable) by_name = g_hash_table_new(g_str_hash, g_str_equal);
    for (size_t i = 0; handles && i < cltape_value_length(recorded) && handles[i]; i++) {
        struct cltape_value name =
            cltape_info_ask(&invocation->arena, engine->driver.slots[CLTAPE_ID_clGetKernelInfo],
                            handles[i], CL_KERNEL_FUNCTION_NAME);
        g_hash_table_insert(by_name, (void *)cltape_value_text(&name), handles[i]);
    }
    for (size_t i = 0; i < cltape_value_length(recorded); i++) {
        struct cltape_object *kernel = CLTAPE_OBJECT_IN(engine, &recorded->items[i], KERNEL);
        if (!kernel || !kernel->kernel.name)
            continue;
        kernel->handle = g_hash_table_lookup(by_name, kernel->kernel.name);
        if (!kernel->handle)
            cltape_engine_differ(engine, engine->site,
                                 &(struct cltape_difference){.object = kernel->id},
                                 "the program has no kernel %s here", kernel->kernel.name);
    }
}

void cltape_kernels_created(struct cltape_engine *engine, struct cltape_invocation *invocation)
{
    const struct cltape_call *call = invocation->call;
    if (CLTAPE_HAS(call->function, kernels))
        bind_by_name(engine, invocation);
    struct cltape_object *clone = CLTAPE_RESULT(engine, call, KERNEL);
    const struct cltape_object *original = CLTAPE_OBJECT(engine, call, source_kernel, KERNEL);
    if (!clone || !original)
        return;
    clone->kernel.follows_pointers = original->kernel.follows_pointers;
    clone->kernel.has_exec_info = original->kernel.has_exec_info;
    g_clear_pointer(&clone->kernel.parameters, g_array_unref);
    clone->kernel.parameters = cltape_parameters_copy(original);
}

/* The recorder keeps bytes that equal a handle as both. This gives the one that the parameter
 * takes. */
static const struct cltape_value *resolve(struct cltape_engine *engine,
                                          const struct cltape_invocation *invocation,
                                          const struct cltape_kernel_arg *parameter)
{
    const struct cltape_call *call = invocation->call;
    const struct cltape_value *both = CLTAPE_ARG(call, arg_value);
    const struct cltape_object *object = CLTAPE_OBJECT_IN(engine, both->items, NO_OBJECT);
    if (parameter && object && invocation->recorded_result.status == CL_SUCCESS)
        return &both->items[!takes_object(engine, CLTAPE_OBJECT(engine, call, kernel, KERNEL),
                                          (cl_uint)CLTAPE_ARG_NUMBER(call, arg_index), object)];
    return &both->items[parameter && parameter->role == CLTAPE_ARG_ROLE_VALUE];
}

/* The driver would follow these bytes as a pointer, and here they lead nowhere. */
static bool is_unknown_handle(const struct cltape_invocation *invocation,
                              const struct cltape_kernel_arg *parameter,
                              const struct cltape_value *value)
{
    cl_int status = invocation->recorded_result.status;
    bool is_taken_for_handle = status == CL_INVALID_MEM_OBJECT || status == CL_INVALID_SAMPLER ||
                               status == CL_INVALID_DEVICE_QUEUE ||
                               (parameter && parameter->role == CLTAPE_ARG_ROLE_OBJECT);
    return is_taken_for_handle && invocation->recorded_result.returns &&
           value->count == sizeof(cl_mem) && cltape_answer_number(value);
}

static bool pass_bytes(struct cltape_engine *engine, struct cltape_invocation *invocation,
                       const struct cltape_kernel_arg *parameter, const struct cltape_value *value)
{
    void *copy = cltape_arena_zeroed(&invocation->arena, value->count + sizeof(cl_mem), 1);
    memcpy(copy, value->bytes, value->count);
    CLTAPE_WORD(invocation, arg_value) = (uintptr_t)copy;
    if (cltape_addresses_relocate(&engine->addresses, copy, value->count / sizeof(uint64_t)) ||
        !is_unknown_handle(invocation, parameter, value))
        return true;
    if (invocation->recorded_result.status == CL_SUCCESS)
        cltape_engine_make_inconclusive(
            engine, "a kernel was given an object that the trace does not know");
    return cltape_invocation_skip(engine, invocation, "it was given an unknown handle");
}

void cltape_kernels_set_argument(struct cltape_engine *engine, struct cltape_invocation *invocation)
{
    const struct cltape_call *call = invocation->call;
    struct cltape_kernel_arg *parameter = cltape_parameter_at(
        CLTAPE_OBJECT(engine, call, kernel, KERNEL), CLTAPE_ARG_NUMBER(call, arg_index));
    const struct cltape_value *value = CLTAPE_ARG(call, arg_value);
    if (value->type == CLTAPE_VALUE_LIST)
        value = resolve(engine, invocation, parameter);
    if (value->type == CLTAPE_VALUE_BYTES && !pass_bytes(engine, invocation, parameter, value))
        return;
    if (value->type == CLTAPE_VALUE_HANDLE &&
        !cltape_arguments_handle(engine, invocation, value, cltape_id_type(value->number),
                                 cltape_pointer(CLTAPE_WORD(invocation, arg_value))))
        return;

    cltape_invocation_call(engine, invocation);
    if (!parameter || invocation->status != CL_SUCCESS)
        return;
    keep_value(parameter, invocation);
    parameter->object_type = cltape_id_type(cltape_value_id(value));
    cltape_object_unpin(parameter->argument.mem);
    parameter->argument = (struct cltape_memory_ref){CLTAPE_OBJECT_IN(engine, value, MEM), NULL};
    cltape_object_pin(parameter->argument.mem);
    if (value->type == CLTAPE_VALUE_ADDRESS)
        parameter->argument.allocation =
            cltape_addresses_pointee(&engine->addresses, value->number);
}

void cltape_kernels_exec_info_set(struct cltape_engine *engine,
                                  struct cltape_invocation *invocation)
{
    const struct cltape_call *call = invocation->call;
    struct cltape_object *kernel = CLTAPE_OBJECT(engine, call, kernel, KERNEL);
    uint64_t name = CLTAPE_ARG_NUMBER(call, param_name);
    if (kernel)
        kernel->kernel.has_exec_info = true;
    if (kernel && name >= CL_KERNEL_EXEC_INFO_INDIRECT_HOST_ACCESS_INTEL &&
        name <= CL_KERNEL_EXEC_INFO_INDIRECT_SHARED_ACCESS_INTEL)
        kernel->kernel.follows_pointers |= cltape_answer_number(CLTAPE_ARG(call, param_value)) != 0;
}

void cltape_kernels_launch(struct cltape_engine *engine, struct cltape_invocation *invocation)
{
    struct cltape_object *kernel = CLTAPE_OBJECT(engine, invocation->call, kernel, KERNEL);
    if (kernel) {
        g_strlcpy(engine->findings->current_kernel, cltape_kernel_name(kernel), CLTAPE_NAME_SIZE);
        complete_parameters(engine, kernel);
    }
    cltape_invocation_call(engine, invocation);
    engine->findings->current_kernel[0] = '\0';
}

static void note_printer(struct cltape_printer *printer, const struct cltape_call *call,
                         const char *kernel)
{
    bool is_only_kernel = !printer->call || g_str_equal(printer->kernel, kernel);
    printer->call = call->number;
    printer->function = call->function->id;
    g_strlcpy(printer->kernel, is_only_kernel ? kernel : "", sizeof printer->kernel);
}

void cltape_kernels_launched(struct cltape_engine *engine, struct cltape_invocation *invocation)
{
    const struct cltape_object *kernel = CLTAPE_OBJECT(engine, invocation->call, kernel, KERNEL);
    if (!kernel)
        return;
    if (cltape_code_may_print(kernel->kernel.program))
        note_printer(&engine->findings->printer, invocation->call, cltape_kernel_name(kernel));
    cltape_effects_launch(engine, invocation, cltape_kernel_name(kernel),
                          cltape_kernel_uses(engine, invocation->call, kernel));
}
