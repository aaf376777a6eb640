#include "model/state/objects.h"

#include "common/id_table.h"

/* By the time that a free returns, another thread may have been given its address. */
struct pending_free {
    uint64_t call, address;
    cltape_id allocation;
    bool has_ended;
};

static int compare_numbers(uint64_t a, uint64_t b)
{
    return (a > b) - (a < b);
}

static int compare_addresses(const void *a, const void *b)
{
    return compare_numbers(*(const uint64_t *)a, *(const uint64_t *)b);
}

void cltape_object_tracker_init(struct cltape_object_tracker *objects, GDestroyNotify destroy)
{
    *objects = (struct cltape_object_tracker){
        .held = g_hash_table_new_full(NULL, NULL, NULL, destroy),
        .recent = g_new0(struct cltape_recorded_object *, 1 << CLTAPE_ID_TYPE_BITS),
        .allocations = g_tree_new(compare_addresses),
        .released = g_ptr_array_new(),
        .frees = g_array_new(false, false, sizeof(struct pending_free)),
        .releases = cltape_id_table_new(),
    };
}

void cltape_object_tracker_release(struct cltape_object_tracker *objects)
{
    cltape_memory_table_destroy(objects->descriptions);
    g_hash_table_unref(objects->releases);
    g_array_unref(objects->frees);
    g_ptr_array_unref(objects->released);
    g_tree_unref(objects->allocations);
    g_hash_table_unref(objects->held);
    g_free(objects->recent);
}

static struct cltape_recorded_object *find(const struct cltape_object_tracker *objects,
                                           cltape_id id)
{
    return cltape_held_object(objects, cltape_id_type(id), id);
}

static cltape_id root_device(const struct cltape_object_tracker *objects, cltape_id id)
{
    const struct cltape_recorded_object *object = find(objects, id);
    return object ? object->root_device : 0;
}

/* Like cltape_held_object, but an object that is new starts with one reference. */
static struct cltape_recorded_object *obtain(struct cltape_object_tracker *objects,
                                             enum cltape_object_type type, cltape_id id)
{
    struct cltape_recorded_object *object = cltape_held_object(objects, type, id);
    if (object || !id || cltape_id_type(id) != type)
        return object;
    object = g_new(struct cltape_recorded_object, 1);
    *object = (struct cltape_recorded_object){
        .id = id,
        .references = 1,
        .is_counted =
            type != CLTAPE_PLATFORM && type != CLTAPE_DEVICE && type != CLTAPE_MUTABLE_COMMAND,
        .memory = {0}, /* the largest member of the union */
    };
    g_hash_table_insert(objects->held, cltape_pointer(id), object);
    return objects->recent[type] = object;
}

/* A link's callback may release the new program before the link returns it. */
static bool remembers_release(const struct cltape_object_tracker *objects, cltape_id id)
{
    return objects->remembers_all_releases || cltape_id_type(id) == CLTAPE_PROGRAM;
}

uint64_t cltape_released_by(const struct cltape_object_tracker *objects, cltape_id id)
{
    return remembers_release(objects, id) ? cltape_id_table_get(objects->releases, id) : 0;
}

/* Counts an object in its context's bytes or its program's kernels, or with -1 no longer. */
static void account(struct cltape_object_tracker *objects,
                    const struct cltape_recorded_object *object, int sign)
{
    enum cltape_object_type type = cltape_id_type(object->id);
    if (!object->context || object->is_revived)
        return;
    if (type == CLTAPE_KERNEL) {
        struct cltape_recorded_object *program =
            cltape_held_object(objects, CLTAPE_PROGRAM, object->owner);
        if (program && !program->is_revived)
            program->program.kernel_count += (uint64_t)sign;
    } else if ((type == CLTAPE_MEM || type == CLTAPE_ALLOCATION) && !object->memory.parent) {
        find(objects, object->context)->bytes_held += (uint64_t)sign * object->memory.size;
    }
}

/* Notes the call that made an object. It is in the context of the first object that the call takes.
 */
static void note_creation(void *tracker, const struct cltape_call *call, cltape_id id)
{
    struct cltape_object_tracker *objects = tracker;
    enum cltape_object_type type = cltape_id_type(id);
    struct cltape_recorded_object *object =
        cltape_released_by(objects, id) ? NULL : obtain(objects, type, id);
    if (!object || object->created_by)
        return;
    object->created_by = call->number;
    object->created_with = call->function;
    const struct cltape_recorded_object *taken =
        type > CLTAPE_CONTEXT ? find(objects, cltape_call_first_handle(call)) : NULL;
    if (!taken)
        return;
    object->context = cltape_id_type(taken->id) == CLTAPE_CONTEXT ? taken->id : taken->context;
    if (cltape_id_type(taken->id) == CLTAPE_QUEUE)
        object->owner = taken->id;
    if (type != CLTAPE_EVENT)
        object->root_device = cltape_root_device_of(objects, call);
    account(objects, object, 1);
}

/* A released object lives on while others need it, and a query can hand it out to be retained. */
static void add_reference(struct cltape_object_tracker *objects, cltape_id id)
{
    struct cltape_recorded_object *object = find(objects, id);
    bool was_released = !object || !object->references;
    object = object ? object : obtain(objects, cltape_id_type(id), id);
    if (!object || !object->is_counted)
        return;
    if (was_released) {
        object->is_revived = true;
        object->references = object->released_by = 0;
        cltape_id_table_set(objects->releases, id, 0);
    }
    object->references++;
}

static bool outlasts_release(const struct cltape_object_tracker *objects,
                             enum cltape_object_type type)
{
    return type == CLTAPE_DEVICE || type == CLTAPE_CONTEXT ||
           (type == CLTAPE_KERNEL && objects->keeps_kernels);
}

static void drop_reference(struct cltape_object_tracker *objects, cltape_id id, uint64_t call)
{
    struct cltape_recorded_object *object = find(objects, id);
    if (!object || !object->is_counted || !object->references || --object->references)
        return;
    object->released_by = call;
    account(objects, object, -1);
    if (remembers_release(objects, id))
        cltape_id_table_set(objects->releases, id, call);
    if (!outlasts_release(objects, cltape_id_type(id)))
        g_ptr_array_add(objects->released, object);
}

struct cltape_recorded_object *cltape_allocation_at(const struct cltape_object_tracker *objects,
                                                    uint64_t address)
{
    GTreeNode *above = g_tree_upper_bound(objects->allocations, &address);
    GTreeNode *node = above ? g_tree_node_previous(above) : g_tree_node_last(objects->allocations);
    struct cltape_recorded_object *found = node ? g_tree_node_value(node) : NULL;
    return found && address - found->memory.address < found->memory.size ? found : NULL;
}

static cltape_id allocation_id_at(const struct cltape_object_tracker *objects, uint64_t address)
{
    const struct cltape_recorded_object *allocation = cltape_allocation_at(objects, address);
    return allocation ? allocation->id : 0;
}

/* Leaves the address alone if a newer allocation has it. */
static void remove_address(struct cltape_object_tracker *objects,
                           const struct cltape_recorded_object *object)
{
    if (cltape_id_type(object->id) == CLTAPE_ALLOCATION &&
        g_tree_lookup(objects->allocations, &object->memory.address) == object)
        g_tree_remove(objects->allocations, &object->memory.address);
}

static void begin_free(struct cltape_object_tracker *objects, const struct cltape_call *call,
                       uint64_t address)
{
    const struct cltape_recorded_object *allocation = g_tree_lookup(objects->allocations, &address);
    struct pending_free pending = {call->number, address, allocation ? allocation->id : 0, false};
    if (allocation)
        g_array_append_val(objects->frees, pending);
}

/* With a callback, clEnqueueSVMFree leaves the freeing to a call of the callback's own. */
static void begin_frees(struct cltape_object_tracker *objects, const struct cltape_call *call)
{
    if (CLTAPE_ARG(call, pfn_free_func)->type != CLTAPE_VALUE_NULL)
        return;
    begin_free(objects, call, CLTAPE_ARG_NUMBER(call, ptr));
    for (size_t i = 0; i < cltape_value_length(CLTAPE_ARG(call, svm_pointers)); i++)
        begin_free(objects, call, CLTAPE_ARG_ITEM(call, svm_pointers, i)->number);
}

static void end_frees(struct cltape_object_tracker *objects, const struct cltape_call *call)
{
    for (guint i = 0; i < objects->frees->len; i++) {
        struct pending_free *pending = &g_array_index(objects->frees, struct pending_free, i);
        pending->has_ended = pending->call == call->number;
        if (pending->has_ended && cltape_call_succeeded(call))
            drop_reference(objects, pending->allocation, call->number);
    }
}

static void forget_what_has_ended(struct cltape_object_tracker *objects)
{
    for (guint i = objects->frees->len; i-- > 0;)
        if (g_array_index(objects->frees, struct pending_free, i).has_ended)
            g_array_remove_index_fast(objects->frees, i);
    while (objects->released->len) {
        const struct cltape_recorded_object *object =
            g_ptr_array_steal_index_fast(objects->released, objects->released->len - 1);
        remove_address(objects, object);
        objects->recent[cltape_id_type(object->id)] = NULL;
        g_hash_table_remove(objects->held, cltape_pointer(object->id));
    }
}

static void follow_return(struct cltape_object_tracker *objects, const struct cltape_call *call)
{
    enum cltape_operation operation = call->function->operation;
    if (operation == CLTAPE_OP_RETAIN && cltape_call_succeeded(call))
        add_reference(objects, cltape_value_id(&call->args[0]));
    else if (operation == CLTAPE_OP_RELEASE && cltape_call_succeeded(call))
        drop_reference(objects, cltape_value_id(&call->args[0]), call->number);
    else if (operation == CLTAPE_OP_FREE)
        end_frees(objects, call);
    else if (operation == CLTAPE_OP_ALLOCATE)
        note_creation(objects, call, allocation_id_at(objects, call->result.number));
    else if (operation != CLTAPE_OP_SET_ARG && operation != CLTAPE_OP_QUERY)
        cltape_call_visit_outputs(call, note_creation, objects); /* a failed link may have one */
}

/* Returns the object that a record's first field names, with the second field as its info. */
static struct cltape_recorded_object *describe(struct cltape_object_tracker *objects,
                                               enum cltape_object_type type,
                                               const struct cltape_record *record)
{
    struct cltape_recorded_object *object =
        obtain(objects, type, cltape_value_item(&record->fields, 0)->number);
    if (object)
        object->info = cltape_value_copy(&object->arena, cltape_value_item(&record->fields, 1));
    return object;
}

static void describe_device(struct cltape_object_tracker *objects,
                            const struct cltape_record *record)
{
    struct cltape_recorded_object *device = describe(objects, CLTAPE_DEVICE, record);
    if (!device)
        return;
    device->owner = cltape_value_id(CLTAPE_FIELD(record, DEVICE_PLATFORM));
    device->parent_device = cltape_value_id(CLTAPE_FIELD(record, DEVICE_PARENT));
    device->is_counted = device->parent_device != 0;
    device->root_device =
        device->parent_device ? root_device(objects, device->parent_device) : device->id;
}

static void describe_context(struct cltape_object_tracker *objects,
                             const struct cltape_record *record)
{
    const struct cltape_value *devices = CLTAPE_FIELD(record, CONTEXT_DEVICES);
    describe(objects, CLTAPE_CONTEXT, record)->root_device =
        root_device(objects, cltape_value_id(cltape_value_item(devices, 0)));
    for (size_t i = 0; i < devices->count; i++) {
        struct cltape_recorded_object *device =
            cltape_held_object(objects, CLTAPE_DEVICE, devices->items[i].number);
        if (device)
            device->is_used = true;
    }
}

static void describe_memory(struct cltape_object_tracker *objects, struct cltape_memory memory)
{
    bool is_allocation = cltape_id_type(memory.id) == CLTAPE_ALLOCATION;
    struct cltape_recorded_object *object =
        obtain(objects, is_allocation ? CLTAPE_ALLOCATION : CLTAPE_MEM, memory.id);
    if (!object)
        return;
    remove_address(objects, object);
    object->memory = memory;
    object->owner = memory.parent;
    if (objects->descriptions)
        cltape_memory_table_add(objects->descriptions, &memory,
                                is_allocation ? 0 : allocation_id_at(objects, memory.address));
    if (is_allocation)
        g_tree_replace(objects->allocations, &object->memory.address, object);
}

static void follow_description(struct cltape_object_tracker *objects,
                               const struct cltape_record *record)
{
    switch (record->type) {
    case CLTAPE_RECORD_PLATFORM:
        describe(objects, CLTAPE_PLATFORM, record);
        break;
    case CLTAPE_RECORD_DEVICE:
        describe_device(objects, record);
        break;
    case CLTAPE_RECORD_CONTEXT:
        describe_context(objects, record);
        break;
    case CLTAPE_RECORD_MEMORY:
        describe_memory(objects, cltape_record_memory(record));
        break;
    case CLTAPE_RECORD_KERNEL:
        obtain(objects, CLTAPE_KERNEL, CLTAPE_FIELD(record, KERNEL_ID)->number)->owner =
            cltape_value_id(CLTAPE_FIELD(record, KERNEL_PROGRAM));
        break;
    case CLTAPE_RECORD_LIMITS:
        if (find(objects, CLTAPE_FIELD(record, LIMITS_KERNEL)->number))
            describe(objects, CLTAPE_KERNEL, record);
        break;
    case CLTAPE_RECORD_CALLBACK:
        /* A link's callback is given the new program before the link returns it. */
        if (!cltape_released_by(objects, CLTAPE_FIELD(record, CALLBACK_OBJECT)->number))
            obtain(objects, CLTAPE_PROGRAM, CLTAPE_FIELD(record, CALLBACK_OBJECT)->number);
        break;
    default:
        break;
    }
}

void cltape_object_tracker_follow(struct cltape_object_tracker *objects,
                                  const struct cltape_record *record)
{
    forget_what_has_ended(objects);
    if (record->type == CLTAPE_RECORD_LEAVE)
        follow_return(objects, record->call);
    else if (record->type != CLTAPE_RECORD_ENTER)
        follow_description(objects, record);
    else if (record->call->function->operation == CLTAPE_OP_FREE)
        begin_frees(objects, record->call);
}

cltape_id cltape_memory_behind(const struct cltape_object_tracker *objects,
                               const struct cltape_call *call, const struct cltape_value *argument)
{
    cltape_id id = cltape_kernel_arg_object(argument);
    if (argument->type != CLTAPE_VALUE_ADDRESS)
        return cltape_id_type(id) == CLTAPE_MEM ? id : 0;
    for (guint i = 0; i < objects->frees->len; i++) {
        const struct pending_free *pending = &g_array_index(objects->frees, struct pending_free, i);
        if (pending->call == call->number && pending->address == argument->number)
            return pending->allocation;
    }
    return allocation_id_at(objects, argument->number);
}

struct cltape_memory cltape_memory_description(const struct cltape_object_tracker *objects,
                                               cltape_id id)
{
    enum cltape_object_type type = cltape_id_type(id);
    const struct cltape_recorded_object *object =
        cltape_held_object(objects, type == CLTAPE_ALLOCATION ? type : CLTAPE_MEM, id);
    if (object && object->memory.id)
        return object->memory;
    return id && objects->descriptions ? cltape_memory_table_get(objects->descriptions, id)
                                       : (struct cltape_memory){0};
}

cltape_id cltape_root_device_of(const struct cltape_object_tracker *objects,
                                const struct cltape_call *call)
{
    cltape_id device = root_device(objects, CLTAPE_ARG_ID(call, device) |
                                                CLTAPE_ARG_ITEM(call, device_list, 0)->number);
    for (size_t i = 0; !device && i < call->function->parameter_count; i++) {
        const struct cltape_value *arg = &call->args[i];
        device = root_device(objects, cltape_value_id(cltape_value_length(arg) ? arg->items : arg));
    }
    return device;
}

cltape_id cltape_queue_of(const struct cltape_object_tracker *objects,
                          const struct cltape_call *call)
{
    cltape_id queue = CLTAPE_ARG_ID(call, command_queue);
    queue = queue ? queue : cltape_value_id(CLTAPE_ARG_ITEM(call, queues, 0));
    const struct cltape_recorded_object *buffer =
        cltape_held_object(objects, CLTAPE_COMMAND_BUFFER, CLTAPE_ARG_ID(call, command_buffer));
    return queue || !buffer ? queue : buffer->owner;
}

static int compare_objects(const void *first, const void *second)
{
    cltape_id a = (*(struct cltape_recorded_object *const *)first)->id;
    cltape_id b = (*(struct cltape_recorded_object *const *)second)->id;
    int by_type = compare_numbers(cltape_id_type(a), cltape_id_type(b));
    return by_type ? by_type : compare_numbers(a, b);
}

GPtrArray *cltape_held_objects(const struct cltape_object_tracker *objects)
{
    GPtrArray *list = g_ptr_array_new();
    GHashTableIter iterator;
    g_hash_table_iter_init(&iterator, objects->held);
    for (void *object; g_hash_table_iter_next(&iterator, NULL, &object);)
        if (!g_ptr_array_find(objects->released, object, NULL))
            g_ptr_array_add(list, object);
    g_ptr_array_sort(list, compare_objects);
    return list;
}
