/* OpenCL forbids setting one kernel's arguments from two threads at once, so that needs no lock. */
#include "recorder/capture/objects/kernels.h"

#include "recorder/capture/memory/allocations.h"
#include "recorder/capture/memory/host_ptr.h"
#include "recorder/capture/memory/watch.h"
#include "recorder/capture/objects/identities.h"

#include <string.h>

static const cl_uint parameter_questions[] = {
    CL_KERNEL_ARG_ADDRESS_QUALIFIER,
    CL_KERNEL_ARG_ACCESS_QUALIFIER,
    CL_KERNEL_ARG_TYPE_NAME,
    CL_KERNEL_ARG_TYPE_QUALIFIER,
    CL_KERNEL_ARG_NAME,
};

static const cl_uint limit_questions[] = {
    CL_KERNEL_WORK_GROUP_SIZE,
    CL_KERNEL_COMPILE_WORK_GROUP_SIZE,
    CL_KERNEL_LOCAL_MEM_SIZE,
};

/* Returns an info with the answers, which is empty if the first query gets none. */
static struct cltape_value ask_all(struct cltape_capture *capture, enum cltape_function_id function,
                                   void *kernel, uint64_t second, const cl_uint *questions,
                                   size_t count)
{
    struct cltape_value info = cltape_list(&capture->arena, 2 * count);
    for (size_t i = 0; i < count && info.count; i++) {
        info.items[2 * i] = cltape_number(questions[i]);
        info.items[2 * i + 1] = cltape_info_ask_of(&capture->arena, function, capture->driver,
                                                   kernel, second, questions[i]);
        if (info.items[1].type == CLTAPE_VALUE_NULL)
            info.count = 0;
    }
    return info;
}

/* A private parameter of another type may still be a sampler or a queue under a typedef's name. */
static struct cltape_kernel_parameter classify_parameter(const struct cltape_value *info)
{
    static const char *const values[] = {"ulong", "long", "double", "uint2", "int2", "float2"};
    const char *type = cltape_info_text(info, CL_KERNEL_ARG_TYPE_NAME);
    uint64_t space = cltape_info_number(info, CL_KERNEL_ARG_ADDRESS_QUALIFIER);
    if (space == CL_KERNEL_ARG_ADDRESS_GLOBAL || space == CL_KERNEL_ARG_ADDRESS_CONSTANT)
        return (struct cltape_kernel_parameter){CLTAPE_TAKES_OBJECT, cltape_info_is_read_only(info),
                                                .summand = cltape_summand_named(type)};
    for (size_t i = 0; i < CLTAPE_COUNT_OF(values); i++)
        if (strcmp(type, values[i]) == 0)
            return (struct cltape_kernel_parameter){.role = CLTAPE_TAKES_VALUE};
    return (struct cltape_kernel_parameter){.role = CLTAPE_MAY_BE_EITHER};
}

static void inherit_arguments(struct cltape_captured_object *clone,
                              const struct cltape_captured_object *original)
{
    if (!original || original->kernel.parameter_count != clone->kernel.parameter_count)
        return;
    for (size_t i = 0; i < clone->kernel.parameter_count; i++)
        clone->kernel.parameters[i] = original->kernel.parameters[i];
    for (size_t i = 0; i < CLTAPE_COUNT_OF(clone->kernel.declared); i++)
        cltape_buffer_append(&clone->kernel.declared[i], original->kernel.declared[i].data,
                             original->kernel.declared[i].size);
    clone->kernel.indirect_access = original->kernel.indirect_access;
}

static void describe(struct cltape_capture *capture, void *handle)
{
    struct cltape_captured_object *object = cltape_object_of(CLTAPE_KERNEL, handle);
    if (!object)
        return;
    struct cltape_value name = CLTAPE_ASK(capture, Kernel, handle, CL_KERNEL_FUNCTION_NAME);
    uint64_t count = CLTAPE_ASK_NUMBER(capture, Kernel, handle, CL_KERNEL_NUM_ARGS);
    struct cltape_value program = *CLTAPE_ARG(&capture->call, program);
    struct cltape_value infos = cltape_list(&capture->arena, count);
    object->kernel.parameters =
        cltape_alloc_or_give_up((infos.count + 1) * sizeof *object->kernel.parameters);
    object->kernel.parameter_count = object->kernel.parameters ? infos.count : 0;
    for (size_t i = 0; i < object->kernel.parameter_count; i++) {
        infos.items[i] = i && !infos.items[0].count
                             ? infos.items[0]
                             : ask_all(capture, CLTAPE_ID_clGetKernelArgInfo, handle, i,
                                       parameter_questions, CLTAPE_COUNT_OF(parameter_questions));
        object->kernel.parameters[i] = classify_parameter(&infos.items[i]);
    }
    if (CLTAPE_HAS(capture->call.function, source_kernel)) {
        uint64_t owner = CLTAPE_ASK_NUMBER(capture, Kernel, handle, CL_KERNEL_PROGRAM);
        program = cltape_identify_argument(capture->driver, cltape_pointer(owner));
        inherit_arguments(object, CLTAPE_OBJECT(capture, KERNEL, source_kernel));
    }
    if (name.type != CLTAPE_VALUE_BYTES)
        name = cltape_text(cltape_value_text(CLTAPE_ARG(&capture->call, kernel_name)));
    if (cltape_sender_has_option(CLTAPE_DEEP))
        object->kernel.name = strdup(cltape_value_text(&name));
    CLTAPE_EMIT(KERNEL, cltape_handle(object->id), program, name, infos);
}

void cltape_kernels_after_create(struct cltape_capture *capture)
{
    if (cltape_value_id(&capture->call.result))
        describe(capture, cltape_pointer(capture->result));
    for (size_t i = 0; i < cltape_value_length(CLTAPE_ARG(&capture->call, kernels)); i++)
        describe(capture, ((cl_kernel *)CLTAPE_RAW(capture, kernels))[i]);
}

static struct cltape_kernel_parameter *parameter_being_set(const struct cltape_capture *capture)
{
    const struct cltape_captured_object *kernel = CLTAPE_OBJECT(capture, KERNEL, kernel);
    uint64_t index = CLTAPE_WORD(capture, arg_index);
    return kernel && index < kernel->kernel.parameter_count ? &kernel->kernel.parameters[index]
                                                            : NULL;
}

struct cltape_arg_meaning
cltape_kernel_arg_classify(const struct cltape_kernel_parameter *parameter, uint64_t word)
{
    struct cltape_captured_object *object = word ? cltape_object_find(cltape_pointer(word)) : NULL;
    cltape_object_note_use(object);
    cltape_id id = object ? object->id : 0;
    enum cltape_object_type type = cltape_id_type(id);
    bool is_argument = type == CLTAPE_MEM || type == CLTAPE_SAMPLER || type == CLTAPE_QUEUE;
    if (parameter && parameter->role == CLTAPE_TAKES_OBJECT)
        return (struct cltape_arg_meaning){id, !id};
    bool is_value = !is_argument || (parameter && parameter->role == CLTAPE_TAKES_VALUE);
    return (struct cltape_arg_meaning){is_value ? 0 : id, true};
}

struct cltape_value cltape_kernels_classify_arg(struct cltape_capture *capture,
                                                struct cltape_value bytes)
{
    if (bytes.count != sizeof(cl_mem))
        return bytes;
    struct cltape_arg_meaning arg = cltape_kernel_arg_classify(
        parameter_being_set(capture), cltape_load(bytes.bytes, bytes.count));
    if (!arg.object || !arg.may_be_value)
        return arg.object ? cltape_handle(arg.object) : bytes;
    struct cltape_value both = cltape_list(&capture->arena, 2);
    if (both.count) {
        both.items[0] = cltape_handle(arg.object);
        both.items[1] = bytes;
    }
    return both;
}

static bool is_system_pointer(uint64_t address)
{
    cltape_state_lock();
    bool is_known = !address || cltape_allocation_near(address);
    cltape_state_unlock();
    return !is_known;
}

void cltape_kernels_after_set_arg(struct cltape_capture *capture)
{
    const struct cltape_value *arg = CLTAPE_ARG(&capture->call, arg_value);
    if (arg->type == CLTAPE_VALUE_ADDRESS && is_system_pointer(arg->number))
        capture->gap = CLTAPE_SYSTEM_SVM;
    struct cltape_kernel_parameter *parameter = parameter_being_set(capture);
    if (!parameter || capture->call.status != CL_SUCCESS)
        return;
    /* A pointer may also come as a plain value. */
    bool is_word = CLTAPE_ARG_NUMBER(&capture->call, arg_size) == sizeof(void *) &&
                   arg->type > CLTAPE_VALUE_OPAQUE;
    uint64_t word = is_word ? cltape_load(CLTAPE_RAW(capture, arg_value), sizeof(void *)) : 0;
    cltape_kernel_parameter_set(parameter, arg->type == CLTAPE_VALUE_ADDRESS ? arg->number : word,
                                cltape_kernel_arg_object(arg));
}

static void declare_pointers(struct cltape_capture *capture, struct cltape_buffer *declared,
                             const struct cltape_value *pointers)
{
    declared->size = 0;
    cltape_buffer_append(declared, pointers->bytes, pointers->count);
    for (size_t i = 0; i < CLTAPE_ITEM_COUNT(declared, uint64_t); i++)
        if (is_system_pointer(CLTAPE_ITEMS(declared, uint64_t)[i]))
            capture->gap = CLTAPE_SYSTEM_SVM;
}

void cltape_kernels_after_set_exec_info(struct cltape_capture *capture)
{
    struct cltape_captured_object *object = CLTAPE_OBJECT(capture, KERNEL, kernel);
    const struct cltape_value *value = CLTAPE_ARG(&capture->call, param_value);
    uint64_t name = CLTAPE_ARG_NUMBER(&capture->call, param_name);
    if (!object || capture->call.status != CL_SUCCESS)
        return;
    if (name == CL_KERNEL_EXEC_INFO_SVM_PTRS || name == CL_KERNEL_EXEC_INFO_USM_PTRS_INTEL) {
        declare_pointers(capture, &object->kernel.declared[name != CL_KERNEL_EXEC_INFO_SVM_PTRS],
                         value);
    } else if (name == CL_KERNEL_EXEC_INFO_SVM_FINE_GRAIN_SYSTEM && cltape_answer_number(value)) {
        capture->gap =
            "let a kernel reach any host memory (system SVM), which cltape cannot follow";
    } else if (name >= CL_KERNEL_EXEC_INFO_INDIRECT_HOST_ACCESS_INTEL &&
               name <= CL_KERNEL_EXEC_INFO_INDIRECT_SHARED_ACCESS_INTEL) {
        unsigned bit = 1U << (name - CL_KERNEL_EXEC_INFO_INDIRECT_HOST_ACCESS_INTEL);
        object->kernel.indirect_access &= ~bit;
        object->kernel.indirect_access |= cltape_answer_number(value) ? bit : 0;
    }
}

void cltape_kernels_enqueue(struct cltape_capture *capture)
{
    const struct cltape_captured_object *object = CLTAPE_OBJECT(capture, KERNEL, kernel);
    if (!object || !(cltape_watches_exist() || cltape_host_ptrs_may_exist()))
        return;
    if (object->kernel.indirect_access)
        cltape_allocations_use_all(capture);
    for (size_t i = 0; i < object->kernel.parameter_count; i++) {
        const struct cltape_kernel_parameter *parameter = &object->kernel.parameters[i];
        const struct cltape_captured_object *mem = cltape_object_of(CLTAPE_MEM, parameter->mem);
        cltape_host_ptr_use_in_kernel(capture, mem, parameter->is_read_only);
        if (mem)
            cltape_watch_use(capture, mem->mem.watch,
                             mem->mem.memory.flags & CL_MEM_READ_ONLY ? CLTAPE_TAKES
                                                                      : CLTAPE_MAY_FILL);
        else
            cltape_allocation_use_in_kernel(capture, cltape_allocation_near(parameter->address));
    }
    for (size_t kind = 0; kind < CLTAPE_COUNT_OF(object->kernel.declared); kind++) {
        const struct cltape_buffer *declared = &object->kernel.declared[kind];
        for (size_t i = 0; i < CLTAPE_ITEM_COUNT(declared, uint64_t); i++)
            cltape_allocation_use_in_kernel(
                capture, cltape_allocation_near(CLTAPE_ITEMS(declared, uint64_t)[i]));
    }
}

/* The kernel's own limits explain these errors. Asking for them can be slow, so it is done only
 * after such a failure. */
void cltape_kernels_after_launch(struct cltape_capture *capture)
{
    const struct cltape_call *call = &capture->call;
    bool is_about_size = call->status == CL_INVALID_WORK_GROUP_SIZE ||
                         call->status == CL_INVALID_WORK_ITEM_SIZE ||
                         call->status == CL_OUT_OF_RESOURCES;
    if (!is_about_size || cltape_id_type(CLTAPE_ARG_ID(call, kernel)) != CLTAPE_KERNEL ||
        cltape_id_type(CLTAPE_ARG_ID(call, command_queue)) != CLTAPE_QUEUE)
        return;
    uint64_t device = CLTAPE_ASK_NUMBER(capture, CommandQueue, CLTAPE_RAW(capture, command_queue),
                                        CL_QUEUE_DEVICE);
    CLTAPE_EMIT(LIMITS, *CLTAPE_ARG(call, kernel),
                ask_all(capture, CLTAPE_ID_clGetKernelWorkGroupInfo, CLTAPE_RAW(capture, kernel),
                        device, limit_questions, CLTAPE_COUNT_OF(limit_questions)));
}
