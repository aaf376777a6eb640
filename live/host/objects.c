/* The table of the program's objects. A mem object, a sampler, a kernel or a moved launch's event
 * leaves it with the program's last reference. Others may come back through a query, so they stay
 * until their handle is used again. */
#include "live/host/live.h"

static GMutex lock;
static GHashTable *objects;      /* by handle, or for an allocation by its address */
static GHashTable *unset_events; /* a set of user events */

static void clear_argument(void *data)
{
    struct cltape_live_argument *argument = data;
    if (argument->setter && CLTAPE_HAS(argument->setter, arg_size))
        g_free(argument->value);
}

static void clear_object(void *data)
{
    struct cltape_live_object *object = data;
    g_clear_pointer(&object->kernels, g_ptr_array_unref);
    g_clear_pointer(&object->origin, cltape_live_object_release);
    g_clear_pointer(&object->arguments, g_array_unref);
    g_clear_pointer(&object->mappings, g_array_unref);
}

struct cltape_live_object *cltape_live_object_create(enum cltape_object_type type, size_t device)
{
    struct cltape_live_object *object = g_atomic_rc_box_new0(struct cltape_live_object);
    object->type = type;
    object->device = device;
    object->references = 1;
    if (type == CLTAPE_PROGRAM)
        g_ptr_array_add(object->kernels = g_ptr_array_new(), NULL);
    if (type == CLTAPE_KERNEL) {
        object->arguments = g_array_new(false, true, sizeof(struct cltape_live_argument));
        g_array_set_clear_func(object->arguments, clear_argument);
    }
    return object;
}

void cltape_live_object_release(struct cltape_live_object *object)
{
    g_atomic_rc_box_release_full(object, clear_object);
}

static GMutexLocker *lock_tables(void)
{
    GMutexLocker *locker = g_mutex_locker_new(&lock);
    if (!objects) {
        objects =
            g_hash_table_new_full(NULL, NULL, NULL, (GDestroyNotify)cltape_live_object_release);
        unset_events = g_hash_table_new(NULL, NULL);
    }
    return locker;
}

#define LOCK_TABLES() g_autoptr(GMutexLocker) locker G_GNUC_UNUSED = lock_tables()

void cltape_live_object_add(struct cltape_live_object *object, void *handle)
{
    LOCK_TABLES();
    object->handle = handle;
    g_hash_table_insert(objects, handle, g_atomic_rc_box_acquire(object));
}

struct cltape_live_object *cltape_live_object_find(const void *handle)
{
    LOCK_TABLES();
    struct cltape_live_object *object = g_hash_table_lookup(objects, handle);
    return object && object->type != CLTAPE_ALLOCATION ? g_atomic_rc_box_acquire(object) : NULL;
}

GPtrArray *cltape_live_objects_list(enum cltape_object_type type)
{
    LOCK_TABLES();
    GPtrArray *list = g_ptr_array_new_with_free_func((GDestroyNotify)cltape_live_object_release);
    GHashTableIter each;
    g_hash_table_iter_init(&each, objects);
    for (void *object; g_hash_table_iter_next(&each, NULL, &object);)
        if (((struct cltape_live_object *)object)->type == type)
            g_ptr_array_add(list, g_atomic_rc_box_acquire(object));
    return list;
}

struct cltape_live_object *cltape_live_allocation_find(const void *address)
{
    g_autoptr(GPtrArray) allocations = cltape_live_objects_list(CLTAPE_ALLOCATION);
    for (guint i = 0; i < allocations->len; i++) {
        const struct cltape_live_object *allocation = allocations->pdata[i];
        if ((uintptr_t)address - (uintptr_t)allocation->handle < allocation->size)
            return g_ptr_array_steal_index(allocations, i);
    }
    return NULL;
}

bool cltape_live_has_unset_events(void)
{
    LOCK_TABLES();
    return g_hash_table_size(unset_events);
}

void cltape_live_note_user_event(cl_event event, bool is_set)
{
    LOCK_TABLES();
    if (is_set)
        g_hash_table_remove(unset_events, event);
    else
        g_hash_table_add(unset_events, event);
}

static void count_reference(const struct cltape_request *request, bool retains)
{
    LOCK_TABLES();
    struct cltape_live_object *object =
        g_hash_table_lookup(objects, cltape_pointer(*request->words));
    if (!object || object->type != request->function->parameters[0].detail)
        return;
    object->references = retains ? object->references + 1 : MAX(object->references, 1) - 1;
    if (!object->references && (object->type == CLTAPE_MEM || object->type == CLTAPE_SAMPLER ||
                                object->type == CLTAPE_KERNEL || object->type == CLTAPE_EVENT))
        g_hash_table_remove(objects, object->handle);
}

static void forget_allocations(const struct cltape_request *request)
{
    const struct cltape_function *function = request->function;
    bool is_list = CLTAPE_HAS(function, svm_pointers);
    const uint64_t *addresses =
        is_list ? CLTAPE_POINTER(request, svm_pointers) : request->words + 1;
    LOCK_TABLES();
    for (size_t i = 0; addresses && i < (is_list ? CLTAPE_WORD(request, num_svm_pointers) : 1); i++)
        g_hash_table_remove(objects, cltape_pointer(addresses[i]));
}

void cltape_live_objects_before(const struct cltape_request *request)
{
    if (request->function->operation == CLTAPE_OP_RELEASE)
        count_reference(request, false);
    else if (request->function->operation == CLTAPE_OP_FREE)
        forget_allocations(request);
}

struct cltape_live_object *cltape_live_kernel_copy(const struct cltape_live_object *kernel)
{
    struct cltape_live_object *copy = cltape_live_object_create(CLTAPE_KERNEL, kernel->device);
    copy->kernel_name = kernel->kernel_name;
    copy->has_exec_info = kernel->has_exec_info;
    for (guint i = 0; i < kernel->arguments->len; i++) {
        struct cltape_live_argument argument =
            g_array_index(kernel->arguments, struct cltape_live_argument, i);
        if (argument.setter && CLTAPE_HAS(argument.setter, arg_size))
            argument.value = g_memdup2(argument.value, argument.size);
        g_array_append_val(copy->arguments, argument);
    }
    return copy;
}

static void set_argument(const struct cltape_request *request, struct cltape_live_object *kernel)
{
    guint index = (guint)CLTAPE_WORD(request, arg_index);
    struct cltape_live_argument set = {request->function, CLTAPE_WORD_OR_0(request, arg_size),
                                       .value = CLTAPE_POINTER(request, arg_value)};
    if (CLTAPE_HAS(request->function, arg_size))
        set.value = g_memdup2(set.value, set.size);
    g_autoptr(cltape_live_object) object = set.value && set.size == sizeof(void *)
                                               ? cltape_live_object_find(*(void **)set.value)
                                               : NULL;
    set.is_object = object;
    g_array_set_size(kernel->arguments, MAX(kernel->arguments->len, index + 1));
    struct cltape_live_argument *argument =
        &g_array_index(kernel->arguments, struct cltape_live_argument, index);
    clear_argument(argument);
    *argument = set;
}

static void add_kernel(const struct cltape_request *request, cl_kernel handle)
{
    struct cltape_arena arena = {0};
    struct cltape_value name = CLTAPE_LIVE_ASK(&arena, Kernel, handle, CL_KERNEL_FUNCTION_NAME);
    g_autoptr(cltape_live_object) kernel =
        request->kernel ? cltape_live_kernel_copy(request->kernel)
                        : cltape_live_object_create(CLTAPE_KERNEL, request->device);
    kernel->kernel_name = g_intern_string(cltape_value_text(&name));
    cltape_arena_release(&arena);
    cltape_live_object_add(kernel, handle);
    CLTAPE_FOR_EACH_RULE (rule, cltape_request_quirks(request), CLTAPE_KEY_BIT(warn)) {
        g_autofree char *warning = cltape_rule_text(rule, CLTAPE_KEY_warn);
        if (rule->keys & CLTAPE_KEY_BIT(kernel) &&
            cltape_rule_covers(rule, (const char *[]){kernel->kernel_name, NULL}))
            cltape_live_note_rule(rule, warning);
    }
}

static void add_kernels(const struct cltape_request *request)
{
    const cl_kernel *handles = cltape_pointer(CLTAPE_WORD_OR_0(request, kernels));
    uint64_t count = handles ? CLTAPE_LIVE_NUMBER(Program, CLTAPE_POINTER(request, program),
                                                  CL_PROGRAM_NUM_KERNELS)
                             : 0;
    for (size_t i = 0; i < count; i++)
        add_kernel(request, handles[i]);
    if (request->function->result.kind == CLTAPE_KIND_HANDLE)
        add_kernel(request, cltape_pointer(request->result));
}

static void add_object(const struct cltape_request *request, enum cltape_object_type type)
{
    g_autoptr(cltape_live_object) object = cltape_live_object_create(type, request->device);
    object->context = cltape_pointer(CLTAPE_WORD_OR_0(request, context));
    object->queue_device = cltape_pointer(CLTAPE_WORD_OR_0(request, device));
    object->has_lost_flags = type == CLTAPE_QUEUE && request->makes_imitation;
    object->size = CLTAPE_WORD_OR_0(request, size);
    object->is_usm = request->function->id != CLTAPE_ID_clSVMAlloc && !request->makes_imitation;
    cltape_live_object_add(object, cltape_pointer(request->result));
    if (type == CLTAPE_COMMAND_BUFFER && !request->makes_imitation &&
        cltape_request_quirks(request)->keys & CLTAPE_LAUNCH_KEYS)
        cltape_live_say("warning: rules do not reach the launches in a command buffer; add a rule "
                        "with 'substitute = clCreateCommandBufferKHR'");
}

void cltape_live_objects_after(const struct cltape_request *request)
{
    const struct cltape_function *function = request->function;
    struct cltape_live_object *kernel = request->kernel;
    enum cltape_object_type made =
        function->result.kind == CLTAPE_KIND_HANDLE ? function->result.detail : CLTAPE_NO_OBJECT;
    if (function->operation == CLTAPE_OP_RETAIN)
        count_reference(request, true);
    else if (function->operation == CLTAPE_OP_SET_ARG && kernel)
        set_argument(request, kernel);
    else if (function->operation == CLTAPE_OP_SET_EXEC_INFO && kernel)
        kernel->has_exec_info = true;
    else if (function->operation == CLTAPE_OP_CREATE_KERNEL)
        add_kernels(request);
    else if (function->operation == CLTAPE_OP_CREATE_USER_EVENT)
        cltape_live_note_user_event(cltape_pointer(request->result), false);
    else if (function->operation == CLTAPE_OP_ALLOCATE)
        add_object(request, CLTAPE_ALLOCATION);
    else if (made && made != CLTAPE_PROGRAM && made != CLTAPE_EVENT)
        add_object(request, made);
}

static void release_queue(void *queue)
{
    cltape_live.host.cl->clReleaseCommandQueue(queue);
}

/* The lock keeps another thread from releasing a queue meanwhile, and a retain never waits. */
GPtrArray *cltape_live_queues_retain(void)
{
    g_autoptr(GPtrArray) records = cltape_live_objects_list(CLTAPE_QUEUE);
    GPtrArray *queues = g_ptr_array_new_with_free_func(release_queue);
    LOCK_TABLES();
    for (guint i = 0; i < records->len; i++) {
        const struct cltape_live_object *queue = records->pdata[i];
        if (queue->references &&
            cltape_live.host.cl->clRetainCommandQueue(queue->handle) == CL_SUCCESS)
            g_ptr_array_add(queues, queue->handle);
    }
    return queues;
}
