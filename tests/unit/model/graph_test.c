/* Which calls a call needs, and whose results reach it. */
#include "model/graph/graph.h"
#include "tests/unit/model/script.h"

TestSuite(graph, .init = script_begin, .fini = script_end);

static struct cltape_graph *graph_up_to(uint64_t horizon)
{
    struct cltape_error error;
    struct cltape_graph *graph = cltape_graph_create(script_save(), horizon, &error);
    cr_assert(graph, "%s", error.message);
    return graph;
}

/* Whether a legal trace that ends with `call` must have `other`. */
static bool needs(uint64_t call, uint64_t other)
{
    g_autoptr(cltape_graph) graph = graph_up_to(call);
    g_autofree bool *calls = cltape_selection_through(graph, 0);
    calls[call] = true;
    cltape_selection_complete(graph, calls);
    return calls[other];
}

/* Whether what `other` wrote can reach `call`. */
static bool depends_on(uint64_t call, uint64_t other)
{
    g_autoptr(cltape_graph) graph = graph_up_to(call);
    g_autofree bool *calls = cltape_selection_through(graph, 0);
    cltape_selection_slice(graph, calls, call);
    return calls[other];
}

static uint64_t write_buffer(uint64_t buffer, uint64_t address)
{
    return CALL(clEnqueueWriteBuffer, WITH(command_queue, H(QUEUE, 1)), WITH(size, N(4)),
                WITH(buffer, H(MEM, buffer)), WITH(ptr, cltape_address(address)));
}

static uint64_t read_buffer(uint64_t buffer)
{
    return CALL(clEnqueueReadBuffer, WITH(command_queue, H(QUEUE, 1)), WITH(size, N(4)),
                WITH(buffer, H(MEM, buffer)), WITH(ptr, cltape_address(0x9000)));
}

/* Kernel 1 reads buffer 1 and writes buffer 2. */
static void prepare_kernel(void)
{
    script_buffer(1, 64);
    script_buffer(2, 64);
    script_kernel(1, 0);
    script_set_buffer(1, 0, 1);
    script_set_buffer(1, 1, 2);
}

Test(graph, a_launch_needs_its_program_and_its_latest_arguments)
{
    uint64_t replaced_buffer = script_buffer(1, 64), buffer = script_buffer(2, 64);
    uint64_t kernel = script_kernel(1, 0);
    uint64_t replaced = script_set_buffer(1, 0, 1), latest = script_set_buffer(1, 0, 2);
    uint64_t clone = script_kernel(2, 1), too_late = script_set_buffer(1, 0, 1);
    uint64_t launch = script_launch(2);
    const uint64_t needed[] = {CONTEXT_CALL, QUEUE_CALL, PROGRAM_CALL, BUILD_CALL,
                               buffer,       kernel,     latest,       clone};
    for (size_t i = 0; i < G_N_ELEMENTS(needed); i++)
        cr_assert(needs(launch, needed[i]), "%zu", i);
    cr_assert(!needs(launch, replaced_buffer) && !needs(launch, replaced) &&
              !needs(launch, too_late));
}

Test(graph, a_launch_after_its_kernels_last_release_still_has_the_arguments)
{
    script_buffer(1, 64);
    script_kernel(1, 0);
    uint64_t argument = script_set_buffer(1, 0, 1), upload = write_buffer(1, 0x1000);
    CALL(clReleaseKernel, WITH(kernel, H(KERNEL, 1)));
    uint64_t launch = script_launch(1);
    cr_assert(needs(launch, argument));
    cr_assert(depends_on(launch, upload));
}

Test(graph, a_wait_needs_its_events_but_a_wait_list_does_not)
{
    uint64_t marker =
        CALL(clEnqueueMarker, WITH(command_queue, H(QUEUE, 1)), WITH(event, H(EVENT, 1)));
    uint64_t barrier = CALL(clEnqueueBarrierWithWaitList, WITH(command_queue, H(QUEUE, 1)),
                            WITH(event_wait_list, LIST(H(EVENT, 1))));
    uint64_t wait = CALL(clWaitForEvents, WITH(event_list, LIST(H(EVENT, 1))));
    cr_assert(needs(wait, marker) && !needs(barrier, marker));
}

Test(graph, a_user_event_needs_the_call_that_sets_it)
{
    uint64_t creation =
        CALL(clCreateUserEvent, WITH(context, H(CONTEXT, 1)), WITH(RESULT, H(EVENT, 1)));
    cr_assert(needs(creation, CALL(clSetUserEventStatus, WITH(event, H(EVENT, 1)))));
}

Test(graph, a_release_needs_the_retains_before_it)
{
    script_buffer(1, 64);
    uint64_t retain = CALL(clRetainMemObject, WITH(memobj, H(MEM, 1)));
    cr_assert(needs(CALL(clReleaseMemObject, WITH(memobj, H(MEM, 1))), retain));
}

Test(graph, a_pointer_into_a_mapping_needs_its_map_and_unmap)
{
    script_buffer(1, 64);
    script_buffer(2, 64);
    uint64_t map = script_map(1, CL_MAP_READ, 1, 0x5000), during = write_buffer(2, 0x5010);
    uint64_t unmap = script_unmap(1, 1, 0x5000), after = write_buffer(2, 0x5010);
    cr_assert(needs(during, map) && needs(unmap, map) && !needs(after, map));
    cr_assert(!needs(during, unmap), "an unmap after the last call can be left out");

    g_autoptr(cltape_graph) graph = graph_up_to(after);
    g_autofree bool *calls = cltape_selection_through(graph, after);
    calls[unmap] = false;
    cltape_selection_prune(graph, calls);
    cr_assert(!calls[map] && !calls[during] && calls[after]);
}

Test(graph, results_flow_through_the_parameters_that_a_kernel_can_write)
{
    prepare_kernel();
    script_buffer(3, 64);
    uint64_t input = write_buffer(1, 0x9000), unrelated = write_buffer(3, 0x9000);
    uint64_t launch = script_launch(1), of_input = read_buffer(1), of_output = read_buffer(2);
    cr_assert(depends_on(of_output, launch) && depends_on(of_output, input));
    cr_assert(!depends_on(of_output, unrelated) && !depends_on(of_output, of_input));
    cr_assert(!depends_on(of_input, launch));
}

Test(graph, a_sub_buffer_shares_the_results_of_its_released_parent)
{
    script_buffer(1, 64);
    script_sub_buffer(2, 1);
    uint64_t write = write_buffer(1, 0x9000);
    CALL(clReleaseMemObject, WITH(memobj, H(MEM, 1)));
    cr_assert(depends_on(read_buffer(2), write));
}

Test(graph, writes_through_a_mapping_arrive_with_the_unmap)
{
    script_buffer(1, 64);
    uint64_t map = script_map(1, CL_MAP_WRITE, 1, 0x5000);
    uint64_t unmap = script_unmap(1, 1, 0x5000), read = read_buffer(1);
    cr_assert(depends_on(read, unmap) && !depends_on(read, map));
}

Test(graph, a_command_buffer_writes_when_it_is_run)
{
    prepare_kernel();
    CALL(clCreateCommandBufferKHR, WITH(queues, LIST(H(QUEUE, 1))),
         WITH(RESULT, H(COMMAND_BUFFER, 1)));
    uint64_t command = CALL(clCommandNDRangeKernelKHR, WITH(command_buffer, H(COMMAND_BUFFER, 1)),
                            WITH(kernel, H(KERNEL, 1)));
    uint64_t before = read_buffer(2);
    uint64_t run = CALL(clEnqueueCommandBufferKHR, WITH(command_buffer, H(COMMAND_BUFFER, 1)));
    cr_assert(!depends_on(before, command) && depends_on(read_buffer(2), run));
    cr_assert(needs(run, command));
    g_autoptr(cltape_graph) graph = graph_up_to(run);
    cr_assert_eq(cltape_graph_node(graph, run)->queue, ID(QUEUE, 1));
}

Test(graph, all_allocations_count_as_one_since_pointers_may_lead_anywhere)
{
    uint64_t first = script_allocate(1, 0x1000, 64), second = script_allocate(2, 0x2000, 64);
    uint64_t fill = CALL(clEnqueueSVMMemFill, WITH(command_queue, H(QUEUE, 1)),
                         WITH(svm_ptr, cltape_address(0x1000)));
    script_kernel(1, 0);
    CALL(clSetKernelArgSVMPointer, WITH(kernel, H(KERNEL, 1)),
         WITH(arg_value, cltape_address(0x2010)));
    uint64_t launch = script_launch(1);
    cr_assert(depends_on(launch, fill) && needs(launch, second) && !needs(launch, first));
}
