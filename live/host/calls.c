#include "live/host/live.h"

#include "live/system/libraries.h"
#include "live/variables.h"
#include "quirks/routes.h"

#include <errno.h>

struct cltape_live cltape_live;

static GPrivate is_in_layer;

bool cltape_live_mark_thread(bool is_in)
{
    bool was_in = g_private_get(&is_in_layer);
    g_private_set(&is_in_layer, GINT_TO_POINTER(is_in));
    return was_in;
}

void cltape_live_hide_calls(bool hides)
{
    if (cltape_live.recorder)
        cltape_live.recorder->hide_calls(hides);
}

struct cltape_value cltape_live_ask(struct cltape_arena *arena, enum cltape_function_id get,
                                    void *handle, cl_uint param_name)
{
    cltape_live_hide_calls(true);
    struct cltape_value answer =
        cltape_info_ask(arena, cltape_live.loader.slots[get], handle, param_name);
    cltape_live_hide_calls(false);
    return answer;
}

uint64_t cltape_live_ask_number(enum cltape_function_id get, void *handle, cl_uint param_name)
{
    struct cltape_arena arena = {0};
    struct cltape_value answer = cltape_live_ask(&arena, get, handle, param_name);
    uint64_t number = cltape_answer_number(&answer);
    cltape_arena_release(&arena);
    return number;
}

/* Returns the keys of the rules that need to see a function's calls. */
static uint64_t keys_concerning(const struct cltape_function *function)
{
    const uint64_t all_calls = CLTAPE_KEY_BIT(fallback) | CLTAPE_KEY_BIT(substitute),
                   on_kernels = CLTAPE_LAUNCH_KEYS | CLTAPE_KEY_BIT(kernel);
    enum cltape_function_id id = function->id;
    enum cltape_object_type counted = function->parameters[0].detail;
    switch (function->operation) {
    case CLTAPE_OP_CREATE_PROGRAM:
    case CLTAPE_OP_BUILD:
        return all_calls | on_kernels | CLTAPE_COMPILER_KEYS;
    case CLTAPE_OP_CREATE_QUEUE:
        return all_calls | CLTAPE_LAUNCH_KEYS | CLTAPE_KEY_BIT(clear_queue_flags) |
               CLTAPE_KEY_BIT(clear_mem_flags);
    case CLTAPE_OP_CREATE_KERNEL:
        return all_calls | on_kernels;
    case CLTAPE_OP_LAUNCH:
    case CLTAPE_OP_CREATE_USER_EVENT:
    case CLTAPE_OP_SET_USER_EVENT:
        return all_calls | CLTAPE_LAUNCH_KEYS;
    case CLTAPE_OP_CREATE_MEM:
    case CLTAPE_OP_MAP:
    case CLTAPE_OP_UNMAP:
        return all_calls | CLTAPE_KEY_BIT(clear_mem_flags);
    case CLTAPE_OP_RETAIN:
    case CLTAPE_OP_RELEASE:
        return all_calls | (counted == CLTAPE_MEM      ? CLTAPE_KEY_BIT(clear_mem_flags)
                            : counted == CLTAPE_KERNEL ? on_kernels
                                                       : 0);
    default:
        return all_calls |
               (id == CLTAPE_ID_clGetProgramInfo           ? CLTAPE_COMPILER_KEYS
                : id == CLTAPE_ID_clGetMemObjectInfo       ? CLTAPE_KEY_BIT(clear_mem_flags)
                : id == CLTAPE_ID_clGetEventProfilingInfo  ? CLTAPE_KEY_BIT(clear_queue_flags)
                : id == CLTAPE_ID_clGetKernelWorkGroupInfo ? CLTAPE_KEY_BIT(max_work_group_size)
                : id == CLTAPE_ID_clCreateCommandBufferKHR || id == CLTAPE_ID_clSetEventCallback
                    ? CLTAPE_LAUNCH_KEYS
                    : 0);
    }
}

void cltape_live_want(uint64_t keys)
{
    for (size_t id = 0; id < CLTAPE_FUNCTION_COUNT; id++)
        if (keys & keys_concerning(&cltape_functions[id]))
            cltape_live.entry.is_wanted[id] = true;
}

/* Returns the record of the first object that the call takes, or NULL. */
static struct cltape_live_object *find_subject(const struct cltape_request *request)
{
    const struct cltape_function *function = request->function;
    struct cltape_live_object *found = NULL;
    for (size_t i = 0; !found && i < function->parameter_count; i++) {
        const struct cltape_parameter *parameter = &function->parameters[i];
        void *word = cltape_pointer(request->words[i]);
        if (parameter->kind == CLTAPE_KIND_HANDLE)
            found = cltape_live_object_find(word);
        else if (parameter->kind == CLTAPE_KIND_HANDLES && parameter->detail == CLTAPE_QUEUE &&
                 word && request->words[i - 1])
            found = cltape_live_object_find(*(void **)word);
    }
    return found;
}

static struct cltape_live_object *find_of_type(const struct cltape_request *request,
                                               enum cltape_object_type type)
{
    const struct cltape_function *function = request->function;
    for (size_t i = 0; i < function->parameter_count; i++) {
        if (function->parameters[i].kind != CLTAPE_KIND_HANDLE ||
            function->parameters[i].detail != type)
            continue;
        g_autoptr(cltape_live_object) found =
            cltape_live_object_find(cltape_pointer(request->words[i]));
        return found && found->type == type ? g_steal_pointer(&found) : NULL;
    }
    return NULL;
}

static void copy_properties(struct cltape_request *request)
{
    const uint64_t *properties = cltape_request_properties(request);
    size_t count = 0;
    while (properties && properties[count])
        count += 2;
    if (properties)
        CLTAPE_WORD(request, properties) = (uintptr_t)cltape_arena_copy(
            request->arena, properties, (count + 1) * sizeof *properties);
}

static void apply(struct cltape_request *request)
{
    static const cltape_step steps[CLTAPE_OP_COUNT] = {
        [CLTAPE_OP_CREATE_PROGRAM] = cltape_live_create_program,
        [CLTAPE_OP_BUILD] = cltape_live_build,
        [CLTAPE_OP_CREATE_MEM] = cltape_live_create_mem,
        [CLTAPE_OP_MAP] = cltape_live_map,
        [CLTAPE_OP_UNMAP] = cltape_live_map,
    };
    const struct cltape_function *function = request->function;
    g_autoptr(cltape_live_object) kernel = find_of_type(request, CLTAPE_KERNEL),
                                  program = find_of_type(request, CLTAPE_PROGRAM);
    request->kernel = kernel;
    request->program = program;
    if (function->operation == CLTAPE_OP_CREATE_QUEUE)
        copy_properties(request);
    cltape_step step = function->id == CLTAPE_ID_clGetProgramInfo ? cltape_live_query_program
                                                                  : steps[function->operation];
    (step ? step : cltape_actions_apply)(request);
}

/* A queue has the rules of its own device, and other objects those of their context. */
static size_t find_device(const struct cltape_request *request)
{
    if (request->function->operation == CLTAPE_OP_CREATE_QUEUE)
        return cltape_live_device_index(CLTAPE_POINTER(request, device));
    g_autoptr(cltape_live_object) subject = find_subject(request);
    return subject ? subject->device : CLTAPE_MOST_LIVE_DEVICES;
}

static uint64_t create_context(const struct cltape_function *function, cltape_entry_point target,
                               const uint64_t *words)
{
    uint64_t context = function->invoke(target, words);
    if (context) {
        g_autoptr(cltape_live_object) record = cltape_live_object_create(
            CLTAPE_CONTEXT, cltape_live_open_context(cltape_pointer(context)));
        cltape_live_object_add(record, cltape_pointer(context));
    }
    return context;
}

static uint64_t make_call(const struct cltape_function *function, cltape_entry_point target,
                          uint64_t *words)
{
    if (function->operation == CLTAPE_OP_CREATE_CONTEXT)
        return create_context(function, target, words);
    if (function->operation == CLTAPE_OP_LOOKUP)
        return cltape_live_look_up(function, target, words);
    if (function->operation == CLTAPE_OP_QUERY && function->id != CLTAPE_ID_clGetProgramInfo &&
        !cltape_equivalent_find(function))
        return cltape_live_answer(function, target, words);
    if (function->id == CLTAPE_ID_clSetEventCallback)
        return (uint64_t)cltape_live_set_event_callback(
            cltape_pointer(words[0]), (cl_int)words[1],
            cltape_entry_point_of(cltape_pointer(words[2])), cltape_pointer(words[3]));
    if (function->id == CLTAPE_ID_clSetUserEventStatus) {
        uint64_t status = function->invoke(target, words);
        cltape_live_note_user_event(cltape_pointer(words[0]), true);
        return status;
    }
    struct cltape_arena arena = {0};
    struct cltape_request request = {&cltape_live.host, .function = function, .arena = &arena};
    memcpy(request.words, words, function->parameter_count * sizeof *words);
    request.device = find_device(&request);
    if (request.device == CLTAPE_MOST_LIVE_DEVICES)
        return target ? function->invoke(target, words) : (uint64_t)CL_INVALID_OPERATION;
    cl_int *errcode = cltape_pointer(CLTAPE_WORD_OR_0(&request, errcode_ret));
    apply(&request);
    cltape_arena_release(&arena);
    if (errcode)
        *errcode = request.status;
    return function->result.kind == CLTAPE_KIND_STATUS ? (uint64_t)request.status : request.result;
}

/* A call that has passed the stand-in comes again from the loader, and so do the recorder's own. */
static uint64_t take_call(enum cltape_function_id id, cltape_entry_point target, uint64_t *words,
                          bool is_from_stand_in)
{
    const struct cltape_function *function = &cltape_functions[id];
    if (!is_from_stand_in &&
        (g_private_get(&is_in_layer) || (cltape_live.recorder && cltape_live.recorder->is_busy())))
        return function->invoke(target, words);
    bool was_in = cltape_live_mark_thread(is_from_stand_in || cltape_live.has_stand_in);
    uint64_t result = make_call(function, target, words);
    cltape_live_mark_thread(was_in);
    return result;
}

static void read_profile(void)
{
    const char *text = g_getenv(CLTAPE_PROFILE_VARIABLE);
    gsize size = 0;
    g_autofree void *bytes = text ? g_base64_decode(text, &size) : NULL;
    if (size == sizeof *cltape_live.profile)
        cltape_live.profile = g_steal_pointer(&bytes);
}

/* These calls come before any device's rules are known. */
static void want_first_calls(void)
{
    uint64_t keys = 0;
    for (guint i = 0; i < cltape_live.rules->len; i++) {
        const struct cltape_rule *rule = cltape_live.rules->pdata[i];
        keys |= rule->keys & (CLTAPE_LIMIT_KEYS | (rule->is_shipped ? 0 : CLTAPE_BINARY_KEYS));
    }
    for (size_t id = 0; id < CLTAPE_FUNCTION_COUNT; id++) {
        enum cltape_operation operation = cltape_functions[id].operation;
        cltape_live.entry.is_wanted[id] = operation == CLTAPE_OP_CREATE_CONTEXT ||
                                          operation == CLTAPE_OP_LOOKUP ||
                                          (operation == CLTAPE_OP_QUERY && cltape_live.profile) ||
                                          (id == CLTAPE_ID_clGetDeviceInfo && keys);
    }
}

const struct cltape_live_entry *cltape_live_open(const union cltape_dispatch *loader,
                                                 bool is_from_stand_in)
{
    static struct cltape_host_device devices[CLTAPE_MOST_LIVE_DEVICES + 1];
    static GMutex lock;
    const struct cltape_recorder_access *(*find_recorder)(void) =
        (__typeof__(find_recorder))cltape_live_find_in_recorder("cltape_layer_access");
    cltape_live_preload_fallback_driver();
    cltape_live_pin(loader->slots[CLTAPE_ID_clFinish]);
    g_autoptr(GMutexLocker) locker G_GNUC_UNUSED = g_mutex_locker_new(&lock);
    if (cltape_live.entry.call)
        return &cltape_live.entry;
    cltape_live.loader = *loader;
    cltape_live.has_stand_in = is_from_stand_in;
    cltape_live.recorder = find_recorder ? find_recorder() : NULL;
    cltape_live.host = (struct cltape_host){
        &cltape_live_ops, &cltape_live.loader.call, devices, CLTAPE_MOST_LIVE_DEVICES,
        .scratch = g_build_filename(g_get_user_cache_dir(), "cltape", "folders", NULL)};
    read_profile();
    cltape_live_read_rules();
    want_first_calls();
    cltape_live.entry.call = take_call;
    return &cltape_live.entry;
}
