#include "model/prescan/needs.h"

#include <string.h>

/* The call whose needs are being gathered. */
struct demand {
    struct cltape_needs *needs;
    const struct cltape_state *state;
    const struct cltape_call *call;
    const char *name; /* for its cltape_need */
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
}

void cltape_needs_release(struct cltape_needs *needs)
{
    g_ptr_array_unref(needs->list);
    g_hash_table_unref(needs->greatest);
}

static void need_amount(const struct demand *demand, enum cltape_need_kind kind, uint64_t detail,
                        uint64_t amount)
{
    struct cltape_need need = {
        .kind = kind,
        .detail = detail,
        .name = demand->name,
        .device = cltape_root_device_of(&demand->state->objects, demand->call),
        .amount = amount,
        .call = demand->call->number,
        .function = cltape_function_lasting(demand->call->function),
    };
    const struct cltape_need *earlier = g_hash_table_lookup(demand->needs->greatest, &need);
    if (earlier && earlier->amount >= amount)
        return;
    need.earlier_amount = earlier ? earlier->amount : 0;
    struct cltape_need *kept = g_memdup2(&need, sizeof need);
    g_ptr_array_add(demand->needs->list, kept);
    g_hash_table_add(demand->needs->greatest, kept);
}

static void need(const struct demand *demand, enum cltape_need_kind kind, uint64_t detail)
{
    need_amount(demand, kind, detail, 0);
}

static void need_image(const struct demand *demand, const struct cltape_memory *image)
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
    need(demand, CLTAPE_NEED_FEATURE, CLTAPE_FEATURE_IMAGES);
    for (size_t axis = 0; axis < 3 && limits[row][axis]; axis++)
        need_amount(demand, CLTAPE_NEED_LIMIT, limits[row][axis], image->extent[axis]);
    struct cltape_format_need format = {
        (uint16_t)image->type, (uint16_t)(image->flags & (CL_MEM_READ_ONLY | CL_MEM_WRITE_ONLY)),
        (uint16_t)image->channel_order, (uint16_t)image->channel_type};
    memcpy(&detail, &format, sizeof detail);
    need(demand, CLTAPE_NEED_IMAGE_FORMAT, detail);
}

static void need_memory(const struct demand *demand, const struct cltape_memory *memory)
{
    if (memory->type == CL_MEM_OBJECT_PIPE)
        need(demand, CLTAPE_NEED_FEATURE, CLTAPE_FEATURE_PIPES);
    else if (!memory->parent)
        need_amount(demand, CLTAPE_NEED_LIMIT, CL_DEVICE_MAX_MEM_ALLOC_SIZE, memory->size);
    if (memory->offset)
        need(demand, CLTAPE_NEED_ALIGNMENT, memory->offset & -memory->offset);
    need_image(demand, memory);
}

static void need_svm(const struct demand *demand, uint64_t flags)
{
    need(demand, CLTAPE_NEED_FEATURE,
         flags & CL_MEM_SVM_ATOMICS             ? CLTAPE_FEATURE_SVM_ATOMICS
         : flags & CL_MEM_SVM_FINE_GRAIN_BUFFER ? CLTAPE_FEATURE_FINE_SVM
                                                : CLTAPE_FEATURE_COARSE_SVM);
}

static void need_queue(const struct demand *demand, cl_command_queue_properties properties)
{
    if (properties & CL_QUEUE_ON_DEVICE)
        need(demand, CLTAPE_NEED_FEATURE, CLTAPE_FEATURE_DEVICE_QUEUES);
    else if (properties & CL_QUEUE_OUT_OF_ORDER_EXEC_MODE_ENABLE)
        need(demand, CLTAPE_NEED_FEATURE, CLTAPE_FEATURE_OUT_OF_ORDER);
}

static void need_work_groups(struct demand demand)
{
    const struct cltape_value *local = CLTAPE_ARG(demand.call, local_work_size);
    if (!cltape_value_length(local))
        return;
    demand.name = cltape_state_kernel_name(demand.state, CLTAPE_ARG_ID(demand.call, kernel));
    uint64_t items = 1;
    for (size_t axis = 0; axis < local->count; axis++) {
        uint64_t size = MAX(local->items[axis].number, 1);
        items *= size;
        if (local->count > 1)
            need_amount(&demand, CLTAPE_NEED_ITEMS, axis, size);
        if (CLTAPE_ARG_ITEM(demand.call, global_work_size, axis)->number % size)
            need(&demand, CLTAPE_NEED_FEATURE, CLTAPE_FEATURE_UNEVEN_GROUPS);
    }
    need_amount(&demand, CLTAPE_NEED_LIMIT, CL_DEVICE_MAX_WORK_GROUP_SIZE, items);
}

static void need_by_operation(struct demand demand)
{
    const struct cltape_call *call = demand.call;
    switch (call->function->operation) {
    case CLTAPE_OP_CREATE_QUEUE:
        need_queue(&demand, cltape_queue_properties_of(call));
        break;
    case CLTAPE_OP_ALLOCATE:
        if (call->function->id == CLTAPE_ID_clSVMAlloc)
            need_svm(&demand, CLTAPE_ARG_NUMBER(call, flags));
        break;
    case CLTAPE_OP_CREATE_PROGRAM:
        demand.name = g_intern_string(cltape_value_text(CLTAPE_ARG(call, kernel_names)));
        need(&demand, CLTAPE_NEED_PROGRAM, cltape_value_id(&call->result));
        break;
    case CLTAPE_OP_BUILD:
        if (CLTAPE_HAS(call->function, program))
            need(&demand, CLTAPE_NEED_BUILD, CLTAPE_ARG_ID(call, program));
        else
            need(&demand, CLTAPE_NEED_FEATURE, CLTAPE_FEATURE_LINKER);
        break;
    case CLTAPE_OP_SET_ARG:
        if (CLTAPE_ARG(call, arg_value)->type == CLTAPE_VALUE_NULL)
            need_amount(&demand, CLTAPE_NEED_LIMIT, CL_DEVICE_LOCAL_MEM_SIZE,
                        CLTAPE_ARG_NUMBER(call, arg_size));
        break;
    case CLTAPE_OP_LAUNCH:
        need_work_groups(demand);
        break;
    default:
        break;
    }
}

static void see_call(struct demand demand)
{
    const struct cltape_function *function = demand.call->function;
    if (demand.call->status != CL_SUCCESS || function->operation == CLTAPE_OP_QUERY)
        return;
    /* Every driver has the functions of OpenCL 1.0, which come first in the table. */
    if (function->id >= CLTAPE_ID_clSetEventCallback && function->id < CLTAPE_FUNCTION_COUNT) {
        demand.needs->uses_function[function->id] = true;
        need(&demand, CLTAPE_NEED_FUNCTION, function->id);
    }
    need_by_operation(demand);
}

void cltape_needs_follow(struct cltape_needs *needs, const struct cltape_state *state,
                         const struct cltape_record *record)
{
    struct demand demand = {needs, state, record->call, NULL};
    if (record->type == CLTAPE_RECORD_LEAVE) {
        see_call(demand);
    } else if (record->type == CLTAPE_RECORD_MEMORY && record->call) {
        struct cltape_memory memory = cltape_record_memory(record);
        need_memory(&demand, &memory);
    }
}

bool cltape_needs_have_feature(const struct cltape_needs *needs, enum cltape_feature feature)
{
    for (guint i = 0; i < needs->list->len; i++) {
        const struct cltape_need *need = needs->list->pdata[i];
        if (need->kind == CLTAPE_NEED_FEATURE && need->detail == feature)
            return true;
    }
    return false;
}
