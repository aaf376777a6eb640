#include "model/prescan/needs.h"

#include "common/id_table.h"
#include "model/calls/memory.h"

#include <string.h>

/* The call whose needs are being gathered. */
struct asker {
    struct cltape_needs *needs;
    const struct cltape_call *call;
    cltape_id device;
    const char *name;
};

static guint hash_need(const void *data)
{
    const struct cltape_need *need = data;
    return g_int64_hash(&need->detail) * 31 + g_direct_hash(need->name) + need->kind;
}

static gboolean is_same_need(const void *first, const void *second)
{
    const struct cltape_need *a = first, *b = second;
    return a->kind == b->kind && a->detail == b->detail && a->name == b->name &&
           a->device == b->device;
}

void cltape_needs_init(struct cltape_needs *needs)
{
    needs->list = g_ptr_array_new_with_free_func(g_free);
    needs->greatest = g_hash_table_new(hash_need, is_same_need);
    needs->devices = cltape_id_table_new();
    needs->kernels = cltape_id_table_new();
}

void cltape_needs_release(struct cltape_needs *needs)
{
    g_ptr_array_unref(needs->list);
    g_hash_table_unref(needs->greatest);
    g_hash_table_unref(needs->devices);
    g_hash_table_unref(needs->kernels);
}

cltape_id cltape_needs_device_of(const struct cltape_needs *needs, cltape_id object)
{
    cltape_id device = cltape_id_table_get(needs->devices, object);
    return device || cltape_id_type(object) != CLTAPE_DEVICE ? device : object;
}

static void inherit_device(struct cltape_needs *needs, const struct cltape_value *object,
                           cltape_id from)
{
    cltape_id id = cltape_value_id(object), device = id ? cltape_needs_device_of(needs, from) : 0;
    if (device && cltape_id_type(id) != CLTAPE_EVENT)
        cltape_id_table_set(needs->devices, id, device);
}

static void need_amount(const struct asker *asker, enum cltape_need_kind kind, uint64_t detail,
                        uint64_t amount)
{
    struct cltape_need need = {
        kind,   detail, asker->name,         asker->device,
        amount, 0,      asker->call->number, cltape_function_lasting(asker->call->function)};
    const struct cltape_need *earlier = g_hash_table_lookup(asker->needs->greatest, &need);
    if (earlier && earlier->amount >= amount)
        return;
    need.earlier_amount = earlier ? earlier->amount : 0;
    struct cltape_need *kept = g_memdup2(&need, sizeof need);
    g_ptr_array_add(asker->needs->list, kept);
    g_hash_table_add(asker->needs->greatest, kept);
}

static void need(const struct asker *asker, enum cltape_need_kind kind, uint64_t detail)
{
    need_amount(asker, kind, detail, 0);
}

static void need_image(const struct asker *asker, const struct cltape_memory *image)
{
    /* For each extent, by cl_mem_object_type. */
    static const cl_device_info limits[][3] = {
        {CL_DEVICE_IMAGE2D_MAX_WIDTH, CL_DEVICE_IMAGE2D_MAX_HEIGHT, 0},
        {CL_DEVICE_IMAGE3D_MAX_WIDTH, CL_DEVICE_IMAGE3D_MAX_HEIGHT, CL_DEVICE_IMAGE3D_MAX_DEPTH},
        {CL_DEVICE_IMAGE2D_MAX_WIDTH, CL_DEVICE_IMAGE2D_MAX_HEIGHT, CL_DEVICE_IMAGE_MAX_ARRAY_SIZE},
        {CL_DEVICE_IMAGE2D_MAX_WIDTH, 0, 0},
        {CL_DEVICE_IMAGE2D_MAX_WIDTH, CL_DEVICE_IMAGE_MAX_ARRAY_SIZE, 0},
        {CL_DEVICE_IMAGE_MAX_BUFFER_SIZE, 0, 0},
    };
    uint64_t row = image->type - CL_MEM_OBJECT_IMAGE2D, detail;
    if (row >= G_N_ELEMENTS(limits))
        return;
    need(asker, CLTAPE_NEED_FEATURE, CLTAPE_FEATURE_IMAGES);
    for (size_t axis = 0; axis < 3 && limits[row][axis]; axis++)
        need_amount(asker, CLTAPE_NEED_LIMIT, limits[row][axis], image->extent[axis]);
    struct cltape_format_need format = {
        (uint16_t)image->type, (uint16_t)(image->flags & (CL_MEM_READ_ONLY | CL_MEM_WRITE_ONLY)),
        (uint16_t)image->channel_order, (uint16_t)image->channel_type};
    memcpy(&detail, &format, sizeof detail);
    need(asker, CLTAPE_NEED_IMAGE_FORMAT, detail);
}

static void need_memory(const struct asker *asker, const struct cltape_memory *memory)
{
    if (memory->type == CL_MEM_OBJECT_PIPE)
        need(asker, CLTAPE_NEED_FEATURE, CLTAPE_FEATURE_PIPES);
    else if (!memory->parent)
        need_amount(asker, CLTAPE_NEED_LIMIT, CL_DEVICE_MAX_MEM_ALLOC_SIZE, memory->size);
    if (memory->offset)
        need(asker, CLTAPE_NEED_ALIGNMENT, memory->offset & -memory->offset);
    need_image(asker, memory);
}

static void need_svm(const struct asker *asker, uint64_t flags)
{
    need(asker, CLTAPE_NEED_FEATURE,
         flags & CL_MEM_SVM_ATOMICS             ? CLTAPE_FEATURE_SVM_ATOMICS
         : flags & CL_MEM_SVM_FINE_GRAIN_BUFFER ? CLTAPE_FEATURE_FINE_SVM
                                                : CLTAPE_FEATURE_COARSE_SVM);
}

static void need_queue(const struct asker *asker, const struct cltape_value *flags)
{
    if (flags->type == CLTAPE_VALUE_LIST)
        flags = cltape_value_lookup(flags, CL_QUEUE_PROPERTIES);
    if (flags->number & CL_QUEUE_ON_DEVICE)
        need(asker, CLTAPE_NEED_FEATURE, CLTAPE_FEATURE_DEVICE_QUEUES);
    else if (flags->number & CL_QUEUE_OUT_OF_ORDER_EXEC_MODE_ENABLE)
        need(asker, CLTAPE_NEED_FEATURE, CLTAPE_FEATURE_OUT_OF_ORDER);
}

static void need_work_groups(struct asker asker)
{
    const struct cltape_value *local = CLTAPE_ARG(asker.call, local_work_size);
    if (!cltape_value_length(local))
        return;
    asker.name = cltape_pointer(
        cltape_id_table_get(asker.needs->kernels, CLTAPE_ARG_ID(asker.call, kernel)));
    uint64_t items = 1;
    for (size_t axis = 0; axis < local->count; axis++) {
        uint64_t size = MAX(local->items[axis].number, 1);
        items *= size;
        if (local->count > 1)
            need_amount(&asker, CLTAPE_NEED_ITEMS, axis, size);
        if (CLTAPE_ARG_ITEM(asker.call, global_work_size, axis)->number % size)
            need(&asker, CLTAPE_NEED_FEATURE, CLTAPE_FEATURE_UNEVEN_GROUPS);
    }
    need_amount(&asker, CLTAPE_NEED_LIMIT, CL_DEVICE_MAX_WORK_GROUP_SIZE, items);
}

static void need_by_operation(struct asker asker)
{
    const struct cltape_call *call = asker.call;
    switch (call->function->operation) {
    case CLTAPE_OP_CREATE_QUEUE:
        need_queue(&asker, CLTAPE_ARG(call, properties));
        break;
    case CLTAPE_OP_ALLOCATE:
        if (call->function->id == CLTAPE_ID_clSVMAlloc)
            need_svm(&asker, CLTAPE_ARG_NUMBER(call, flags));
        break;
    case CLTAPE_OP_CREATE_PROGRAM:
        asker.name = g_intern_string(cltape_value_text(CLTAPE_ARG(call, kernel_names)));
        need(&asker, CLTAPE_NEED_PROGRAM, cltape_value_id(&call->result));
        break;
    case CLTAPE_OP_BUILD:
        if (CLTAPE_HAS(call->function, program))
            need(&asker, CLTAPE_NEED_BUILD, CLTAPE_ARG_ID(call, program));
        else
            need(&asker, CLTAPE_NEED_FEATURE, CLTAPE_FEATURE_LINKER);
        break;
    case CLTAPE_OP_SET_ARG:
        if (CLTAPE_ARG(call, arg_value)->type == CLTAPE_VALUE_NULL)
            need_amount(&asker, CLTAPE_NEED_LIMIT, CL_DEVICE_LOCAL_MEM_SIZE,
                        CLTAPE_ARG_NUMBER(call, arg_size));
        break;
    case CLTAPE_OP_LAUNCH:
        need_work_groups(asker);
        break;
    default:
        break;
    }
}

/* The device that the call names, or else that of the first object that has one. */
static struct asker asker_of(struct cltape_needs *needs, const struct cltape_call *call)
{
    cltape_id named =
        CLTAPE_ARG_ID(call, device) | cltape_value_id(CLTAPE_ARG_ITEM(call, device_list, 0));
    struct asker asker = {needs, call, named ? cltape_needs_device_of(needs, named) : 0, NULL};
    for (size_t i = 0; !asker.device && i < call->function->parameter_count; i++) {
        const struct cltape_value *arg = &call->args[i];
        cltape_id id = cltape_value_id(cltape_value_length(arg) ? arg->items : arg);
        asker.device = id ? cltape_needs_device_of(needs, id) : 0;
    }
    return asker;
}

static void see_call(struct cltape_needs *needs, const struct cltape_call *call)
{
    const struct cltape_function *function = call->function;
    if (call->status != CL_SUCCESS || function->operation == CLTAPE_OP_QUERY)
        return;
    struct asker asker = asker_of(needs, call);
    if (function->operation != CLTAPE_OP_CREATE_CONTEXT)
        inherit_device(needs, &call->result, asker.device);
    if (function->id >= CLTAPE_ID_clSetEventCallback && function->id < CLTAPE_FUNCTION_COUNT) {
        needs->uses_function[function->id] = true;
        need(&asker, CLTAPE_NEED_FUNCTION, function->id);
    }
    need_by_operation(asker);
}

void cltape_needs_observe(struct cltape_needs *needs, const struct cltape_record *record)
{
    struct cltape_memory memory;
    switch (record->type) {
    case CLTAPE_RECORD_LEAVE:
        see_call(needs, record->call);
        break;
    case CLTAPE_RECORD_DEVICE:
        inherit_device(needs, CLTAPE_FIELD(record, DEVICE_ID),
                       cltape_value_id(CLTAPE_FIELD(record, DEVICE_PARENT)));
        break;
    case CLTAPE_RECORD_CONTEXT:
        inherit_device(
            needs, CLTAPE_FIELD(record, CONTEXT_ID),
            cltape_value_id(cltape_value_item(CLTAPE_FIELD(record, CONTEXT_DEVICES), 0)));
        break;
    case CLTAPE_RECORD_KERNEL:
        inherit_device(needs, CLTAPE_FIELD(record, KERNEL_ID),
                       cltape_value_id(CLTAPE_FIELD(record, KERNEL_PROGRAM)));
        cltape_id_table_set(needs->kernels, CLTAPE_FIELD(record, KERNEL_ID)->number,
                            (uintptr_t)g_intern_string(CLTAPE_FIELD(record, KERNEL_NAME)->text));
        break;
    case CLTAPE_RECORD_MEMORY:
        memory = cltape_record_memory(record);
        if (record->call) {
            struct asker asker = asker_of(needs, record->call);
            need_memory(&asker, &memory);
        }
        break;
    default:
        break;
    }
}
