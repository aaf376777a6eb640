/* Applies each kind of rule action in a small host of its own. This program is linked with quirks/
 * and not with the replayer, as a layer in a live program would be. */
#include "quirks/routes.h"
#include "tests/actions/fake_driver.h"

#include <criterion/criterion.h>
#include <string.h>

/* The host's record of a kernel. Its record of a program is the list of its kernels' names. */
struct host_kernel {
    cl_mem buffer;
    uint8_t addend;
    uint8_t *pointer; /* into `allocation`, in the place of the buffer; or NULL */
};

static const char *kernel_names[] = {"add", NULL};
static struct host_kernel kernel_record;
static struct cltape_arena arena;
static GString *reports;
static bool has_user_event;
static uint8_t allocation[FAKE_BUFFER_SIZE];
static cl_context allocation_context;

static cltape_entry_point find_function(G_GNUC_UNUSED struct cltape_host *host,
                                        G_GNUC_UNUSED size_t device,
                                        const struct cltape_function *function)
{
    return cltape_function_extension(function) ? NULL : fake_driver.slots[function->id];
}

static void report(G_GNUC_UNUSED const struct cltape_request *request, enum cltape_notice kind,
                   const struct cltape_rule *rule, const char *text)
{
    const char *prefix = kind == CLTAPE_NOTICE_FAILURE ? "failure: " : rule ? "" : "no rule: ";
    g_string_append_printf(reports, "%s%s;", prefix, text);
}

static struct cltape_host_program describe_program(const void *program)
{
    return (struct cltape_host_program){{"the program"}, program, .is_editable = true};
}

static struct cltape_host_kernel describe_kernel(G_GNUC_UNUSED const void *kernel)
{
    return (struct cltape_host_kernel){kernel_names[0], false};
}

static bool get_argument(const void *record, cl_uint index, struct cltape_host_argument *argument)
{
    const struct host_kernel *state = record;
    const struct cltape_function *setter = &cltape_functions[CLTAPE_ID_clSetKernelArg];
    const struct cltape_memory description = {.type = CL_MEM_OBJECT_BUFFER,
                                              .size = FAKE_BUFFER_SIZE};
    if (index > 0)
        *argument = (struct cltape_host_argument){
            .setter = setter, .size = sizeof state->addend, .value = &state->addend};
    else if (state->pointer)
        *argument = (struct cltape_host_argument){
            .setter = &cltape_functions[CLTAPE_ID_clSetKernelArgSVMPointer],
            .value = state->pointer,
            .memory = {description, NULL, allocation, allocation_context,
                       .copier = fake_driver.slots[CLTAPE_ID_clEnqueueSVMMemcpy]}};
    else
        *argument =
            (struct cltape_host_argument){setter, sizeof(cl_mem), &state->buffer, CLTAPE_MEM,
                                          .memory = {description, .handle = state->buffer}};
    return index < 2;
}

static void *copy_kernel(const void *kernel, G_GNUC_UNUSED cl_kernel handle)
{
    return g_memdup2(kernel, sizeof(struct host_kernel));
}

static void list_allocations(G_GNUC_UNUSED struct cltape_host *host,
                             G_GNUC_UNUSED cl_context context, G_GNUC_UNUSED GPtrArray *addresses)
{
}

static char *explain_build(G_GNUC_UNUSED struct cltape_host *host, G_GNUC_UNUSED cl_program program)
{
    return NULL;
}

static bool is_unblocked(G_GNUC_UNUSED struct cltape_host *host)
{
    return !has_user_event;
}

static const struct cltape_host_ops ops = {
    .find_function = find_function,
    .send = cltape_route_follow,
    .report = report,
    .describe_program = describe_program,
    .describe_kernel = describe_kernel,
    .get_argument = get_argument,
    .copy_kernel = copy_kernel,
    .free_kernel = g_free,
    .list_allocations = list_allocations,
    .explain_build = explain_build,
    .may_wait = is_unblocked,
    .finish_queues = is_unblocked,
};

static const bool no_functions[CLTAPE_FUNCTION_COUNT];
static struct cltape_host_device devices[] = {{.handle = (cl_device_id)&fake_devices[0]},
                                              {.handle = (cl_device_id)&fake_devices[1]}};
static struct cltape_host host = {.ops = &ops,
                                  .cl = &fake_driver.call,
                                  .devices = devices,
                                  .device_count = 1,
                                  .uses_function = no_functions};

static uint64_t context, queue, program, kernel;
static struct fake_object *buffer;

static struct cltape_request apply(struct cltape_request request)
{
    request.host = &host;
    request.arena = &arena;
    request.kernel = CLTAPE_HAS(request.function, kernel) ? &kernel_record : NULL;
    if (CLTAPE_HAS(request.function, program) || CLTAPE_HAS(request.function, strings))
        request.program = kernel_names;
    cltape_actions_apply(&request);
    return request;
}

#define WORD(pointer) ((uintptr_t)(pointer))
#define CALL(name, ...)                                                            \
    apply((struct cltape_request){.function = &cltape_functions[CLTAPE_ID_##name], \
                                  .words = {__VA_ARGS__}})

/* Gives the first device a rule. Its keys and values take turns in `settings`. */
static void add_rule(const char *const *settings)
{
    struct cltape_rule *rule = cltape_rule_create("test");
    struct cltape_error error;
    for (; *settings; settings += 2)
        cr_assert(cltape_rule_add_setting(rule, settings[0], settings[1], &error), "%s",
                  error.message);
    g_ptr_array_add(devices[0].quirks.rules, rule);
    devices[0].quirks.keys |= rule->keys;
}

#define RULE(...) add_rule((const char *[]){__VA_ARGS__, NULL})

static void assert_logged(const char *driver_calls, const char *host_reports)
{
    const char *log = fake_driver_take_log();
    cr_assert_str_eq(log, driver_calls);
    cr_assert_str_eq(reports->str, host_reports);
    g_string_truncate(reports, 0);
}

static void set_addend(uint8_t addend)
{
    kernel_record.addend = addend;
    CALL(clSetKernelArg, kernel, 1, sizeof addend, WORD(&addend));
}

static void build(const char *options)
{
    const char *source = "x + y";
    program = CALL(clCreateProgramWithSource, context, 1, WORD(&source)).result;
    CALL(clBuildProgram, program, 0, 0, WORD(options));
    kernel = CALL(clCreateKernel, program, WORD(kernel_names[0])).result;
    kernel_record.buffer = (cl_mem)buffer;
    CALL(clSetKernelArg, kernel, 0, sizeof(cl_mem), WORD(&kernel_record.buffer));
    set_addend(3);
}

static void launch(unsigned times)
{
    while (times--)
        cr_assert_eq(CALL(clEnqueueNDRangeKernel, queue, kernel, 1).status, CL_SUCCESS);
}

static void set_up(void)
{
    reports = g_string_new(NULL);
    devices[0].quirks.rules = cltape_rules_create();
    context = CALL(clCreateContext, 0, 1, WORD(&devices[0].handle)).result;
    queue = CALL(clCreateCommandQueue, context, WORD(devices[0].handle)).result;
    buffer = cltape_pointer(CALL(clCreateBuffer, context, 0, FAKE_BUFFER_SIZE).result);
}

TestSuite(actions, .init = set_up);

Test(actions, leave_other_kernels_alone)
{
    RULE("kernel", "blur", "add_options", "-g", "append_source", "z", "flush_every", "1",
         "fallback", "yes");
    build("-w");
    launch(1);
    assert_logged("source on 0: x + y;build on 0: -w;launch on 0;", "");
}

Test(actions, edit_options)
{
    RULE("remove_options", "-cl-mad*", "replace_options", "-D N=* => -DN=2", "add_options", "-g",
         "unquote_includes", "yes");
    build("-I\"/usr\" -D N=1 -cl-mad-enable");
    assert_logged("source on 0: x + y;build on 0: -I/usr -DN=2 -g;", "build options are changed;");
}

Test(actions, edit_source)
{
    RULE("kernel", "add", "prepend_source", "a", "replace_source", "+ => -", "append_source", "z");
    build("-w");
    assert_logged("source on 0: a\n#line 1\nx - y\nz\n;build on 0: -w;",
                  "the source of the program is patched;");
}

Test(actions, override_limits_and_extensions)
{
    RULE("local_mem_size", "16K", "remove_extensions", "cl_khr_fp64", "add_extensions", "cl_new");
    const cl_ulong size = 1;
    const char extensions[] = "cl_khr_fp64 cl_khr_fp16";
    struct cltape_value answers[] = {
        cltape_number(CL_DEVICE_LOCAL_MEM_SIZE), cltape_bytes(&size, sizeof size),
        cltape_number(CL_DEVICE_EXTENSIONS), cltape_bytes(extensions, sizeof extensions)};
    struct cltape_value own = cltape_list_of(answers, G_N_ELEMENTS(answers)),
                        info = cltape_quirks_override(&devices[0].quirks, &own, &arena);
    cr_assert_eq(cltape_info_number(&info, CL_DEVICE_LOCAL_MEM_SIZE), 16384);
    cr_assert_not(cltape_info_lists(&info, CL_DEVICE_EXTENSIONS, "cl_khr_fp64"));
    cr_assert(cltape_info_lists(&info, CL_DEVICE_EXTENSIONS, "cl_khr_fp16"));
    cr_assert(cltape_info_lists(&info, CL_DEVICE_EXTENSIONS, "cl_new"));
}

Test(actions, clear_flags)
{
    RULE("clear_queue_flags", "CL_QUEUE_OUT_OF_ORDER_EXEC_MODE_ENABLE", "clear_mem_flags",
         "CL_MEM_USE_HOST_PTR");
    CALL(clCreateCommandQueue, context, WORD(devices[0].handle),
         CL_QUEUE_OUT_OF_ORDER_EXEC_MODE_ENABLE | CL_QUEUE_PROFILING_ENABLE);
    assert_logged("queue flags 0x2;", "flag CL_QUEUE_OUT_OF_ORDER_EXEC_MODE_ENABLE is cleared;");
    struct cltape_request made =
        CALL(clCreateBuffer, context, CL_MEM_USE_HOST_PTR, FAKE_BUFFER_SIZE, WORD("1234567"));
    assert_logged("", "flag CL_MEM_USE_HOST_PTR is cleared;");
    cr_assert_arr_eq(((struct fake_object *)cltape_pointer(made.result))->bytes, "1234567", 8);
    cr_assert(made.makes_imitation);
}

Test(actions, flush_and_finish_but_never_wait_for_a_user_event)
{
    RULE("flush_every", "2", "finish_every", "3");
    build("");
    fake_driver_take_log();
    launch(3);
    assert_logged("launch on 0;launch on 0;flush;launch on 0;finish;",
                  "the queue is flushed after a launch;the queue is finished after a launch;");
    has_user_event = true;
    launch(3);
    assert_logged("launch on 0;flush;launch on 0;launch on 0;flush;",
                  "the queue is flushed after a launch;the queue is flushed after a launch;");
}

Test(actions, limit_the_local_size_to_divisors_of_the_range)
{
    static const size_t global[] = {30, 7}, large[] = {10, 7}, small[] = {2, 7};
    RULE("max_local_size", "20");
    build("");
    fake_driver_take_log();
    CALL(clEnqueueNDRangeKernel, queue, kernel, 2, 0, WORD(global), WORD(small));
    assert_logged("launch on 0;in 2x7;", "");
    CALL(clEnqueueNDRangeKernel, queue, kernel, 2, 0, WORD(global), WORD(large));
    assert_logged("launch on 0;in 6x1;", "kernel add runs with another local size;");
    CALL(clEnqueueNDRangeKernel, queue, kernel, 1, 0, WORD(global));
    assert_logged("launch on 0;in 15x1;", "kernel add runs with another local size;");
}

Test(actions, substitute_a_function)
{
    RULE("substitute", "clEnqueueFillBuffer");
    CALL(clEnqueueFillBuffer, queue, WORD(buffer), WORD("ab"), 2, 2, 4);
    cr_assert_arr_eq(buffer->bytes, "\0\0abab\0\0", FAKE_BUFFER_SIZE);
    assert_logged("", "clEnqueueFillBuffer is replaced by clEnqueueCopyBuffer;");
}

Test(actions, fill_in_for_a_missing_function_only_if_the_host_asks)
{
    uint64_t properties[] = {CL_QUEUE_PROPERTIES, CL_QUEUE_PROFILING_ENABLE, 0};
    CALL(clCreateCommandQueueWithProperties, context, WORD(devices[0].handle), WORD(properties));
    assert_logged("", "failure: this device lacks clCreateCommandQueueWithProperties (OpenCL 2.0); "
                      "choose another with --on;");
    host.fills_in_for_functions = true;
    CALL(clCreateCommandQueueWithPropertiesKHR, context, WORD(devices[0].handle), WORD(properties));
    assert_logged("queue flags 0x2;", "no rule: clCreateCommandQueueWithPropertiesKHR is replaced "
                                      "by clCreateCommandQueue;");
}

Test(actions, note_a_missing_fallback_device)
{
    RULE("kernel", "add", "fallback", "yes");
    build("");
    launch(1);
    cr_assert_eq(buffer->bytes[0], (uint8_t)-3);
    assert_logged("source on 0: x + y;build on 0: ;launch on 0;",
                  "rule test would run kernel add on another device; name one with --fallback;");
}

Test(actions, run_a_kernel_on_the_fallback_device_without_the_other_devices_edits)
{
    host.has_fallback = true;
    RULE("kernel", "add", "fallback", "yes", "add_options", "-g");
    build("-w");
    assert_logged("source on 0: x + y;source on 1: x + y;build on 0: -w -g;build on 1: -w;",
                  "build options are changed;");
    buffer->bytes[1] = 10;
    cl_event event = NULL;
    CALL(clEnqueueNDRangeKernel, queue, kernel, 1, 0, 0, 0, 0, 0, WORD(&event));
    cr_assert_str_eq(reports->str, "kernel add runs on the fallback device;");
    cr_assert_arr_eq(buffer->bytes, "\3\15\3\3\3\3\3\3", FAKE_BUFFER_SIZE);
    cr_assert(event && ((struct fake_object *)event)->device == 0);
}

Test(actions, give_the_fallback_device_an_allocation_from_the_pointer_on)
{
    host.has_fallback = true;
    RULE("kernel", "add", "fallback", "yes");
    build("");
    memcpy(allocation, "abcdefgh", FAKE_BUFFER_SIZE);
    allocation_context = cltape_pointer(context);
    kernel_record.pointer = allocation + 5;
    launch(1);
    cr_assert_arr_eq(allocation, "abcdeijk", FAKE_BUFFER_SIZE);
    cr_assert_not_null(strstr(reports->str, "only from a kernel's pointer on"));
}

Test(actions, reach_the_launches_in_an_imitated_command_buffer)
{
    host.has_fallback = host.fills_in_for_functions = true;
    RULE("kernel", "add", "fallback", "yes");
    build("");
    uint64_t commands = CALL(clCreateCommandBufferKHR, 1, WORD(&queue)).result;
    CALL(clCommandNDRangeKernelKHR, commands, 0, 0, kernel, 1);
    set_addend(100);
    cr_assert_eq(buffer->bytes[0], 0);
    cr_assert_eq(CALL(clEnqueueCommandBufferKHR, 0, 0, commands).status, CL_SUCCESS);
    cr_assert_eq(buffer->bytes[0], 3);
    CALL(clReleaseCommandBufferKHR, commands);
}
