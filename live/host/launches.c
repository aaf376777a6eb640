/* A launch on the fallback device has two commands in its place in the program's queue. The first
 * is complete when the launch's *turn* has come. The second waits for a user event, the *gate*, and
 * gives the launch's event. In between, the actions make the launch in a private queue.
 *
 * The calling thread does that itself, unless waiting could block it for ever. The launch is then
 * *deferred*: it keeps a copy of its kernel, and a thread of this layer's makes it. */
#include "live/host/live.h"
#include "quirks/routes.h"

enum {
    MOST_TRIES = 100,
    RETRY_MICROSECONDS = 200
};

struct moved_launch {
    struct cltape_request request;
    cltape_step step;
    struct cltape_live_object *queue;
    cl_event turn, gate;
    struct cltape_live_object *event; /* the record of the launch's */
    bool has_failed;                  /* on the fallback device */

    /* Only a deferred launch has these. */
    struct cltape_arena arena;
    GPtrArray *held; /* the records of the objects that it has retained */
};

static GPrivate current_launch;

bool cltape_live_is_falling_back(void)
{
    return g_private_get(&current_launch);
}

void cltape_live_fail_fallback(void)
{
    ((struct moved_launch *)g_private_get(&current_launch))->has_failed = true;
}

static void open_gate(const struct moved_launch *launch, cl_int status)
{
    const cl_icd_dispatch *cl = launch->request.host->cl;
    cltape_live_note_user_event(launch->gate, true);
    cl->clSetUserEventStatus(launch->gate, status);
    cl->clReleaseEvent(launch->gate);
    if (launch->turn)
        cl->clReleaseEvent(launch->turn);
}

/* With no wait list, a marker would wait for all of an out-of-order queue. */
static cl_int mark_turn(struct moved_launch *launch, bool is_in_order)
{
    const struct cltape_request *request = &launch->request;
    const cl_icd_dispatch *cl = request->host->cl;
    cl_uint count = (cl_uint)CLTAPE_WORD(request, num_events_in_wait_list);
    cl_event past =
        count || is_in_order ? NULL : cl->clCreateUserEvent(launch->queue->context, NULL);
    if (past)
        cl->clSetUserEventStatus(past, CL_COMPLETE);
    cl_int status = cl->clEnqueueMarkerWithWaitList(
        launch->queue->handle, past ? 1 : count,
        past ? &past : CLTAPE_POINTER(request, event_wait_list), &launch->turn);
    if (past)
        cl->clReleaseEvent(past);
    return status;
}

/* Another thread's command between the two would run beside the launch, so they are then made anew.
 * Its call may be blocking, and so cannot be kept out by a lock. */
static cl_int hold_place(struct moved_launch *launch, cl_event *done)
{
    static GMutex lock;
    const cl_icd_dispatch *cl = launch->request.host->cl;
    struct cltape_live_object *queue = launch->queue;
    bool is_in_order = !(CLTAPE_LIVE_NUMBER(CommandQueue, queue->handle, CL_QUEUE_PROPERTIES) &
                         CL_QUEUE_OUT_OF_ORDER_EXEC_MODE_ENABLE);
    for (unsigned tries = 1;; tries++, g_usleep(RETRY_MICROSECONDS)) {
        cl_int status;
        launch->turn = NULL;
        if (!(launch->gate = cl->clCreateUserEvent(queue->context, &status)))
            return status;
        g_mutex_lock(&lock);
        unsigned ended = queue->commands_ended;
        status = mark_turn(launch, is_in_order);
        if (status == CL_SUCCESS)
            status = (is_in_order
                          ? cl->clEnqueueBarrierWithWaitList
                          : cl->clEnqueueMarkerWithWaitList)(queue->handle, 1, &launch->gate, done);
        bool is_alone = queue->commands_begun == ended;
        g_mutex_unlock(&lock);
        if (status == CL_SUCCESS && (is_alone || !is_in_order || tries == MOST_TRIES))
            return CL_SUCCESS;
        open_gate(launch, CL_COMPLETE);
        if (status != CL_SUCCESS)
            return status;
        cl->clReleaseEvent(*done);
    }
}

/* A launch that the fallback device cannot take runs on its own device after all. */
static cl_int make_launch(struct moved_launch *launch)
{
    struct cltape_request request = launch->request;
    const cl_icd_dispatch *cl = request.host->cl;
    cl_int status = cl->clWaitForEvents(1, &launch->turn);
    cl_command_queue queue = status == CL_SUCCESS
                                 ? cl->clCreateCommandQueue(launch->queue->context,
                                                            launch->queue->queue_device, 0, &status)
                                 : NULL;
    if (!queue)
        return status;
    CLTAPE_WORD(&request, command_queue) = (uintptr_t)queue;
    CLTAPE_WORD(&request, num_events_in_wait_list) = CLTAPE_WORD(&request, event_wait_list) =
        CLTAPE_WORD(&request, event) = 0;
    gint64 start = g_get_monotonic_time();
    g_private_set(&current_launch, launch);
    launch->step(&request);
    g_private_set(&current_launch, NULL);
    if (launch->has_failed)
        cltape_route_follow(&request);
    status = request.status == CL_SUCCESS ? cl->clFinish(queue) : request.status;
    launch->event->nanoseconds = (uint64_t)(g_get_monotonic_time() - start) * 1000;
    cl->clReleaseCommandQueue(queue);
    return status;
}

static void count_reference(const struct cltape_live_object *object, bool retains)
{
    static const enum cltape_function_id ids[][2] = {
        [CLTAPE_QUEUE] = {CLTAPE_ID_clReleaseCommandQueue, CLTAPE_ID_clRetainCommandQueue},
        [CLTAPE_MEM] = {CLTAPE_ID_clReleaseMemObject, CLTAPE_ID_clRetainMemObject},
        [CLTAPE_SAMPLER] = {CLTAPE_ID_clReleaseSampler, CLTAPE_ID_clRetainSampler},
    };
    cltape_live_ops.send(&(struct cltape_request){&cltape_live.host, object->device,
                                                  &cltape_functions[ids[object->type][retains]],
                                                  .words = {(uintptr_t)object->handle}});
}

static void make_deferred(void *data, G_GNUC_UNUSED void *unused)
{
    struct moved_launch *launch = data;
    cltape_live_mark_thread(true);
    cl_int status = make_launch(launch);
    launch->request.host->cl->clReleaseKernel(CLTAPE_POINTER(&launch->request, kernel));
    cltape_live_object_release(launch->request.kernel);
    for (guint i = 0; i < launch->held->len; i++)
        count_reference(launch->held->pdata[i], false);
    g_ptr_array_unref(launch->held);
    cltape_live_object_release(launch->event);
    open_gate(launch, status);
    cltape_arena_release(&launch->arena);
    g_free(launch);
}

/* A driver's callback must not wait for commands. */
static void CL_CALLBACK take_turn(G_GNUC_UNUSED cl_event turn, G_GNUC_UNUSED cl_int status,
                                  void *launch)
{
    static GThreadPool *pool;
    if (g_once_init_enter(&pool))
        g_once_init_leave(&pool, g_thread_pool_new(make_deferred, NULL, -1, false, NULL));
    g_thread_pool_push(pool, launch, NULL);
}

static void hold_objects(struct moved_launch *launch)
{
    const GArray *arguments =
        ((const struct cltape_live_object *)launch->request.kernel)->arguments;
    launch->held = g_ptr_array_new_with_free_func((GDestroyNotify)cltape_live_object_release);
    g_ptr_array_add(launch->held, g_atomic_rc_box_acquire(launch->queue));
    for (guint i = 0; i < arguments->len; i++) {
        const struct cltape_live_argument *argument =
            &g_array_index(arguments, struct cltape_live_argument, i);
        g_autoptr(cltape_live_object) object =
            argument->is_object ? cltape_live_object_find(*(void **)argument->value) : NULL;
        if (object && (object->type == CLTAPE_MEM || object->type == CLTAPE_SAMPLER))
            g_ptr_array_add(launch->held, g_steal_pointer(&object));
    }
    for (guint i = 0; i < launch->held->len; i++)
        count_reference(launch->held->pdata[i], true);
}

static cl_int defer(const struct moved_launch *original)
{
    cl_int status;
    cl_kernel kernel = cltape_request_duplicate_kernel(&original->request, &status);
    if (status != CL_SUCCESS) {
        open_gate(original, CL_COMPLETE);
        return status;
    }
    struct moved_launch *launch = g_memdup2(original, sizeof *launch);
    struct cltape_request *request = &launch->request;
    request->arena = &launch->arena;
    launch->event = g_atomic_rc_box_acquire(launch->event);
    request->kernel = cltape_live_kernel_copy(request->kernel);
    CLTAPE_WORD(request, kernel) = (uintptr_t)kernel;
    cltape_request_copy_arrays(request, request->arena);
    hold_objects(launch);
    cltape_live_note_user_event(launch->gate, false);
    if (request->host->cl->clSetEventCallback(launch->turn, CL_COMPLETE, take_turn, launch) !=
        CL_SUCCESS)
        take_turn(NULL, 0, launch);
    return CL_SUCCESS;
}

/* The program may flush the queues of the launch's wait list only later. */
static void flush_queues(const cl_icd_dispatch *cl)
{
    g_autoptr(GPtrArray) queues = cltape_live_queues_retain();
    for (guint i = 0; i < queues->len; i++)
        cl->clFlush(queues->pdata[i]);
}

static bool has_valid_local_size(const struct cltape_request *request, cl_device_id device)
{
    const size_t *global = CLTAPE_POINTER(request, global_work_size),
                 *local = CLTAPE_POINTER(request, local_work_size);
    size_t axes = CLTAPE_WORD(request, work_dim), most = 0, required[3] = {0}, most_along[3] = {0},
           items = 1;
    const cl_icd_dispatch *cl = request->host->cl;
    cl_kernel kernel = CLTAPE_POINTER(request, kernel);
    cltape_live_hide_calls(true);
    cl->clGetKernelWorkGroupInfo(kernel, device, CL_KERNEL_WORK_GROUP_SIZE, sizeof most, &most,
                                 NULL);
    cl->clGetKernelWorkGroupInfo(kernel, device, CL_KERNEL_COMPILE_WORK_GROUP_SIZE, sizeof required,
                                 required, NULL);
    cl->clGetDeviceInfo(device, CL_DEVICE_MAX_WORK_ITEM_SIZES, sizeof most_along, most_along, NULL);
    cltape_live_hide_calls(false);
    bool is_valid = global && axes && axes <= G_N_ELEMENTS(required);
    for (size_t axis = 0; is_valid && local && axis < axes; axis++)
        is_valid =
            local[axis] && local[axis] <= most_along[axis] && global[axis] % local[axis] == 0 &&
            (!required[axis] || required[axis] == local[axis]) && (items *= local[axis]) <= most;
    return is_valid;
}

/* A deferred launch has no way to return an error, and a program may count on one to try other
 * sizes. */
static bool seems_valid(const struct cltape_request *request, cl_device_id device)
{
    const GArray *arguments = ((const struct cltape_live_object *)request->kernel)->arguments;
    bool is_valid = arguments->len ==
                    CLTAPE_LIVE_NUMBER(Kernel, CLTAPE_POINTER(request, kernel), CL_KERNEL_NUM_ARGS);
    for (guint i = 0; i < arguments->len; i++)
        is_valid &= g_array_index(arguments, struct cltape_live_argument, i).setter != NULL;
    return is_valid &&
           (!CLTAPE_HAS(request->function, work_dim) || has_valid_local_size(request, device));
}

static void move_launch(struct cltape_request *request, cltape_step step,
                        struct cltape_live_object *queue)
{
    const cl_icd_dispatch *cl = request->host->cl;
    bool may_wait = cltape_live_may_wait();
    if (!may_wait && !seems_valid(request, queue->queue_device)) {
        cltape_route_follow(request);
        if (request->status == CL_SUCCESS)
            cltape_live_say("warning: a launch with uneven work-groups cannot wait for its turn on "
                            "the fallback device, so it runs on its own");
        return;
    }
    g_autoptr(cltape_live_object) event = cltape_live_object_create(CLTAPE_EVENT, request->device);
    event->command_type = request->function->id == CLTAPE_ID_clEnqueueTask
                              ? CL_COMMAND_TASK
                              : CL_COMMAND_NDRANGE_KERNEL;
    struct moved_launch launch = {*request, step, queue, .event = event};
    cl_event done = NULL, *wanted = CLTAPE_POINTER(request, event);
    if ((request->status = hold_place(&launch, &done)) != CL_SUCCESS)
        return;
    flush_queues(cl);
    if (!may_wait || !cltape_live_may_wait()) {
        request->status = defer(&launch);
    } else {
        request->status = make_launch(&launch);
        open_gate(&launch, CL_COMPLETE);
    }
    if (wanted && request->status == CL_SUCCESS)
        cltape_live_object_add(event, *wanted = done);
    else
        cl->clReleaseEvent(done);
}

void cltape_live_surround(struct cltape_request *request, cltape_step step)
{
    const struct cltape_live_object *kernel = request->kernel;
    g_autoptr(cltape_live_object) queue =
        request->host->has_fallback
            ? cltape_live_object_find(cltape_pointer(CLTAPE_WORD_OR_0(request, command_queue)))
            : NULL;
    if (!queue || queue->type != CLTAPE_QUEUE) {
        step(request);
    } else if (kernel && cltape_quirks_fall_back(cltape_request_quirks(request),
                                                 (const char *[]){kernel->kernel_name, NULL})) {
        move_launch(request, step, queue);
    } else {
        queue->commands_begun++;
        step(request);
        queue->commands_ended++;
    }
}
