/* Which commands race, and above all which do not. Queues 1 and 2 are in order, and 3 is not. The
 * kernel reads buffer 1 and writes buffer 2. */
#include "model/programs/facts.h"
#include "model/state/unordered.h"
#include "tests/unit/model/script.h"

enum {
    SIZE = 64,
    OUT_OF_ORDER = 3
};

static struct cltape_parameter_facts parameters[] = {{.is_read = true}, {.is_written = true}};
static bool has_facts = true;

static void begin(void)
{
    script_begin();
    for (uint64_t queue = 2; queue <= OUT_OF_ORDER; queue++)
        CALL(
            clCreateCommandQueue, WITH(context, H(CONTEXT, 1)), WITH(device, H(DEVICE, 1)),
            WITH(properties, N(queue == OUT_OF_ORDER ? CL_QUEUE_OUT_OF_ORDER_EXEC_MODE_ENABLE : 0)),
            WITH(RESULT, H(QUEUE, queue)));
    script_kernel(1, 0);
    for (uint64_t buffer = 1; buffer <= 2; buffer++) {
        script_buffer(buffer, SIZE);
        script_set_buffer(1, buffer - 1, buffer);
    }
}

TestSuite(unordered, .init = begin, .fini = script_end);

static enum cltape_overlap best_overlap;

static void see_race(G_GNUC_UNUSED void *context, const struct cltape_race *race)
{
    best_overlap = MAX(best_overlap, race->overlap);
}

/* This also sets `best_overlap`. */
static GHashTable *find(void)
{
    g_autoptr(GArray) list = g_array_new(false, false, sizeof *parameters);
    struct cltape_kernel_facts kernel = {
        .name = g_intern_string("add"),
        .parameters = g_array_append_vals(list, parameters, G_N_ELEMENTS(parameters))};
    g_autoptr(GPtrArray) kernels = g_ptr_array_new();
    g_ptr_array_add(kernels, &kernel);
    struct cltape_program_facts facts = {.kernels = kernels};
    struct cltape_recorded_program program = {.facts = has_facts ? &facts : NULL};
    g_autoptr(GHashTable) programs = g_hash_table_new(NULL, NULL);
    g_hash_table_insert(programs, cltape_pointer(ID(PROGRAM, 1)), &program);
    struct cltape_error error;
    const struct cltape_program_table table = {.programs = programs};
    const char *trace = script_save();
    cr_assert(cltape_unordered_visit(trace, &table, see_race, NULL, &error), "%s", error.message);
    GHashTable *found = cltape_unordered_find(trace, &table, &error);
    cr_assert(found, "%s", error.message);
    return found;
}

static uint64_t rival_of(uint64_t call)
{
    g_autoptr(GHashTable) found = find();
    return (uintptr_t)g_hash_table_lookup(found, cltape_pointer(call));
}

static guint count_races(void)
{
    g_autoptr(GHashTable) found = find();
    return g_hash_table_size(found);
}

/* An event of 0 is none. */
#define ON(queue, awaited, made)                                             \
    WITH(command_queue, H(QUEUE, queue)),                                    \
        WITH(event_list, (awaited) ? LIST(H(EVENT, awaited)) : cltape_null), \
        WITH(event, (made) ? H(EVENT, made) : cltape_null)

static uint64_t launch(uint64_t queue, uint64_t awaited, uint64_t made)
{
    return CALL(clEnqueueTask, ON(queue, awaited, made), WITH(kernel, H(KERNEL, 1)));
}

static uint64_t read_buffer(uint64_t buffer, uint64_t queue, uint64_t awaited)
{
    return CALL(clEnqueueReadBuffer, ON(queue, awaited, 0), WITH(buffer, H(MEM, buffer)),
                WITH(size, N(SIZE)), WITH(ptr, cltape_address(0x1000)));
}

static uint64_t write_part(uint64_t buffer, uint64_t queue, uint64_t offset, uint64_t size)
{
    return CALL(clEnqueueWriteBuffer, ON(queue, 0, 0), WITH(buffer, H(MEM, buffer)),
                WITH(offset, N(offset)), WITH(size, N(size)), WITH(ptr, cltape_address(0x1000)));
}

static void create_user_event(uint64_t event)
{
    CALL(clCreateUserEvent, WITH(context, H(CONTEXT, 1)), WITH(RESULT, H(EVENT, event)));
}

Test(unordered, only_the_reader_depends_on_a_race_with_a_writer)
{
    uint64_t writer = launch(1, 0, 0), reader = read_buffer(2, 2, 0);
    cr_assert_eq(rival_of(reader), writer);
    cr_assert_eq(rival_of(writer), 0);
    uint64_t late_input = write_part(1, 2, 0, SIZE);
    cr_assert_eq(rival_of(writer), late_input);
}

Test(unordered, two_writers_race_in_one_out_of_order_queue)
{
    uint64_t first = launch(OUT_OF_ORDER, 0, 0), second = launch(OUT_OF_ORDER, 0, 0);
    cr_assert_eq(rival_of(first), second);
    cr_assert_eq(rival_of(second), first);
}

Test(unordered, readers_do_not_race)
{
    launch(1, 0, 0);
    read_buffer(1, 2, 0);
    cr_assert_eq(count_races(), 0);
}

Test(unordered, the_facts_decide_what_a_kernel_reaches)
{
    launch(1, 0, 0);
    read_buffer(2, 2, 0);
    has_facts = false;
    cr_assert_eq(count_races(), 0);
    has_facts = true;
    parameters[1] = parameters[0];
    cr_assert_eq(count_races(), 0);
}

/* The steps put the read after the launch, which has made event 1. */
#define ORDERED(name, first_queue, second_queue, awaited, steps) \
    Test(unordered, name)                                        \
    {                                                            \
        launch(first_queue, 0, 1);                               \
        steps;                                                   \
        read_buffer(2, second_queue, awaited);                   \
        cr_assert_eq(count_races(), 0);                          \
        launch((second_queue) % OUT_OF_ORDER + 1, 0, 0);         \
        cr_assert_gt(count_races(), 0);                          \
    }

static void poll_event(cl_int status)
{
    CALL(clGetEventInfo, WITH(event, H(EVENT, 1)),
         WITH(param_name, N(CL_EVENT_COMMAND_EXECUTION_STATUS)),
         WITH(param_value, cltape_bytes(&status, sizeof status)));
}

static void call_back(void)
{
    CALL(clSetEventCallback, WITH(event, H(EVENT, 1)), WITH(TICKET, N(1)));
    CALL(clReleaseEvent, WITH(event, H(EVENT, 1)));
    FORGE(script, CALLBACK, 2, N(1), H(EVENT, 1), N(CL_COMPLETE));
}

ORDERED(by_one_queue, 1, 1, 0, (void)0)
ORDERED(by_an_event, 1, 2, 1, (void)0)
ORDERED(by_finish, OUT_OF_ORDER, 2, 0, CALL(clFinish, WITH(command_queue, H(QUEUE, OUT_OF_ORDER))))
ORDERED(by_a_wait_in_another_thread, 1, 2, 0,
        CALL(clWaitForEvents, WITH(event_list, LIST(H(EVENT, 1))), WITH(THREAD, N(2))))
ORDERED(by_a_poll, 1, 2, 0, poll_event(CL_COMPLETE))
ORDERED(by_a_callback, 1, 2, 0, call_back())
ORDERED(by_a_later_blocking_call, 1, 2, 0,
        CALL(clEnqueueReadBuffer, ON(1, 0, 0), WITH(buffer, H(MEM, 1)), WITH(blocking, N(CL_TRUE))))
ORDERED(by_a_marker, OUT_OF_ORDER, 1, 2, CALL(clEnqueueMarkerWithWaitList, ON(OUT_OF_ORDER, 0, 2)))
ORDERED(by_a_barrier, OUT_OF_ORDER, OUT_OF_ORDER, 0, CALL(clEnqueueBarrier, ON(OUT_OF_ORDER, 0, 0)))
ORDERED(by_a_barrier_for_an_event, 1, OUT_OF_ORDER, 0,
        CALL(clEnqueueBarrierWithWaitList, ON(OUT_OF_ORDER, 1, 0)))

Test(unordered, what_shows_no_completion_gives_no_order)
{
    uint64_t writer = launch(OUT_OF_ORDER, 0, 1);
    poll_event(CL_SUBMITTED);
    CALL(clFlush, WITH(command_queue, H(QUEUE, OUT_OF_ORDER)));
    CALL(clFinish, WITH(command_queue, H(QUEUE, 1)));
    CALL(clEnqueueMarkerWithWaitList, ON(OUT_OF_ORDER, 0, 0));
    cr_assert_eq(rival_of(read_buffer(2, OUT_OF_ORDER, 0)), writer);
}

Test(unordered, a_user_event_puts_a_command_after_later_ones)
{
    create_user_event(1);
    launch(2, 1, 0);
    read_buffer(2, 2, 0);
    launch(1, 0, 0);
    CALL(clFinish, WITH(command_queue, H(QUEUE, 1)));
    CALL(clSetUserEventStatus, WITH(event, H(EVENT, 1)));
    cr_assert_eq(count_races(), 0);
}

Test(unordered, commands_that_one_user_event_lets_go_race)
{
    create_user_event(1);
    uint64_t writer = launch(1, 1, 0), reader = read_buffer(2, 2, 1);
    cr_assert_eq(count_races(), 0);
    CALL(clSetUserEventStatus, WITH(event, H(EVENT, 1)));
    cr_assert_eq(rival_of(reader), writer);
}

Test(unordered, a_call_that_was_open_may_have_come_first)
{
    struct cltape_call reading =
        ENTER(clEnqueueReadBuffer, ON(2, 0, 0), WITH(buffer, H(MEM, 2)), WITH(size, N(SIZE)),
              WITH(blocking, N(CL_TRUE)), WITH(THREAD, N(2)));
    CALL(clFinish, WITH(command_queue, H(QUEUE, 2)));
    launch(1, 0, 0);
    script_leave(reading);
    cr_assert_eq(count_races(), 0);
}

Test(unordered, transfers_race_only_where_they_overlap)
{
    write_part(1, 1, 0, SIZE / 2);
    uint64_t upper = write_part(1, 2, SIZE / 2, SIZE / 2);
    cr_assert_eq(count_races(), 0);
    cr_assert_eq(rival_of(write_part(1, 1, SIZE - 1, 1)), upper);
}

static uint64_t write_columns(uint64_t queue, uint64_t left)
{
    return CALL(clEnqueueWriteBufferRect, ON(queue, 0, 0), WITH(buffer, H(MEM, 1)),
                WITH(buffer_origin, LIST(N(left), N(0), N(0))),
                WITH(host_origin, LIST(N(0), N(0), N(0))), WITH(region, LIST(N(4), N(8), N(1))),
                WITH(buffer_row_pitch, N(8)), WITH(ptr, cltape_address(0x1000)));
}

Test(unordered, rectangles_side_by_side_do_not_race)
{
    uint64_t left = write_columns(1, 0);
    write_columns(2, 4);
    cr_assert_eq(count_races(), 0);
    cr_assert_eq(rival_of(write_columns(2, 3)), left);
}

Test(unordered, a_sub_buffer_has_its_parents_bytes)
{
    script_sub_buffer(3, 1);
    uint64_t part = write_part(3, 1, 0, 16);
    write_part(1, 2, 16, 16);
    cr_assert_eq(count_races(), 0);
    cr_assert_eq(rival_of(write_part(1, 2, 15, 1)), part);
}

static void launch_from(uint64_t queue, uint64_t offset)
{
    CALL(clEnqueueNDRangeKernel, ON(queue, 0, 0), WITH(kernel, H(KERNEL, 1)),
         WITH(global_work_offset, LIST(N(offset))), WITH(global_work_size, LIST(N(8))));
}

Test(unordered, a_buffer_may_be_worked_on_in_parts)
{
    launch_from(1, 0);
    write_part(1, 2, SIZE / 2, SIZE / 2);
    launch_from(2, 8);
    cr_assert_eq(count_races(), 0);
    launch_from(2, 7);
    cr_assert_eq(count_races(), 2);
}

static void launch_with(uint64_t queue, cl_int number)
{
    CALL(clSetKernelArg, WITH(kernel, H(KERNEL, 1)), WITH(arg_index, N(2)),
         WITH(arg_value, cltape_bytes(&number, sizeof number)));
    launch_from(queue, 0);
}

Test(unordered, an_argument_may_be_an_offset)
{
    launch_with(1, 0);
    launch_with(2, 8);
    cr_assert_eq(count_races(), 0);
    launch_with(2, 1);
    cr_assert_eq(count_races(), 2);
}

static enum cltape_overlap find_best_overlap(void)
{
    g_hash_table_unref(find());
    return best_overlap;
}

Test(unordered, two_launches_surely_overlap_only_if_one_repeats_the_other)
{
    script_buffer(3, SIZE);
    launch_from(1, 0);
    launch_from(2, 8);
    cr_assert_eq(find_best_overlap(), CLTAPE_OVERLAP_POSSIBLE);
    script_set_buffer(1, 0, 3);
    launch_from(2, 0);
    cr_assert_eq(find_best_overlap(), CLTAPE_OVERLAP_LIKELY);
    launch_from(1, 0);
    cr_assert_eq(find_best_overlap(), CLTAPE_OVERLAP_SURE);
}

Test(unordered, a_transfer_surely_overlaps_a_launch_only_if_it_takes_all)
{
    launch_from(1, 0);
    write_part(2, 2, 0, SIZE - 1);
    cr_assert_eq(find_best_overlap(), CLTAPE_OVERLAP_POSSIBLE);
    write_part(2, 2, 0, SIZE);
    cr_assert_eq(find_best_overlap(), CLTAPE_OVERLAP_SURE);
}

Test(unordered, only_a_mapping_for_writing_is_written_back)
{
    script_map(1, CL_MAP_READ, 1, 0x1000);
    script_unmap(1, 1, 0x1000);
    uint64_t reader = read_buffer(1, 2, 0);
    cr_assert_eq(count_races(), 0);
    script_map(1, CL_MAP_WRITE, 2, 0x1000);
    cr_assert_eq(count_races(), 0);
    uint64_t unmap = script_unmap(1, 2, 0x1000);
    cr_assert_eq(rival_of(reader), unmap);
}

Test(unordered, a_long_chain_of_events_is_in_order)
{
    create_user_event(1);
    for (uint64_t event = 1; event < 1000; event++)
        launch(event % 3 + 1, event, event + 1);
    CALL(clSetUserEventStatus, WITH(event, H(EVENT, 1)));
    cr_assert_eq(count_races(), 0);
}

Test(unordered, a_blocking_write_that_returns_too_early_is_no_race)
{
    create_user_event(1);
    CALL(clEnqueueWriteBuffer, ON(1, 1, 0), WITH(buffer, H(MEM, 1)), WITH(blocking, N(CL_TRUE)),
         WITH(size, N(SIZE)), WITH(ptr, cltape_address(0x1000)));
    CALL(clSetUserEventStatus, WITH(event, H(EVENT, 1)), WITH(execution_status, N(CL_COMPLETE)));
    read_buffer(1, 2, 0);
    cr_assert_eq(count_races(), 0);
}
