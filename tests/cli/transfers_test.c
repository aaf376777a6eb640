/* Every kind of transfer replays as a match, and as a mismatch when the driver gets it wrong. */
#include "tests/harness/harness.h"

SUITE(transfers);

struct transfer {
    const char *sample;
    const char *kernel;
    const char *input;  /* the function that brings data in, if the driver can drop it */
    const char *output; /* the function that delivers the result */
    const char *object; /* which it reads */
    int offset;         /* of a byte that it delivers */
};

static void check_wrong_byte(const struct transfer *transfer)
{
    json_t *report = assert_verdict(
        replay_on_faulty("FAULTY_CORRUPT=%s:::%d", transfer->kernel, transfer->offset), "mismatch");
    assert_number(number_at(report, "first.call"), call_id(transfer->output, 1));
    assert_text(text_at(report, "first.function"), transfer->output);
    assert_text(text_at(report, "first.kernel"), transfer->kernel);
    assert_text(text_at(report, "first.object"), transfer->object);
    assert_number(number_at(report, "first.offset"), transfer->offset);
    cr_assert_not(json_equal(value_at(report, "first.expected"), value_at(report, "first.actual")));
}

static void check_dropped(const struct transfer *transfer, const char *function)
{
    json_t *report = assert_verdict(replay_on_faulty("FAULTY_DROP=%s", function), "mismatch");
    assert_number(number_at(report, "first.call"), call_id(transfer->output, 1));
}

static void check_transfer(const struct transfer *transfer)
{
    record("%s", transfer->sample);
    json_t *report = assert_verdict(replay_on_pocl(), "match");
    cr_assert_geq(number_at(report, "outputs_checked"), 1);
    assert_number(length_at(report, "adaptations"), 0);
    assert_number(number_at(report, "uninitialised_bytes"), 0);

    check_wrong_byte(transfer);
    if (transfer->input)
        check_dropped(transfer, transfer->input);
    if (strstr(transfer->output, "Read"))
        check_dropped(transfer, transfer->output);
}

#define BUFFER(scenario, ...)                                                             \
    Test(transfers, buffer_##scenario)                                                    \
    {                                                                                     \
        check_transfer(                                                                   \
            &(struct transfer){"buffer_transfers " #scenario, "increment", __VA_ARGS__}); \
    }
#define IMAGE(scenario, ...)                                                                     \
    Test(transfers, image_##scenario)                                                            \
    {                                                                                            \
        check_transfer(&(struct transfer){"image_transfers " #scenario, "invert", __VA_ARGS__}); \
    }

BUFFER(create, NULL, "clEnqueueReadBuffer", "mem#1", 0)
BUFFER(use_host_memory, NULL, "clEnqueueReadBuffer", "mem#1", 255)
BUFFER(write_part, "clEnqueueWriteBuffer", "clEnqueueReadBuffer", "mem#1", 70)
BUFFER(write_rect, "clEnqueueWriteBufferRect", "clEnqueueReadBuffer", "mem#1", 37)
BUFFER(fill, "clEnqueueFillBuffer", "clEnqueueReadBuffer", "mem#1", 191)
BUFFER(map_write, NULL, "clEnqueueReadBuffer", "mem#1", 100)
BUFFER(map_invalidate, NULL, "clEnqueueReadBuffer", "mem#1", 100)
BUFFER(read_part, NULL, "clEnqueueReadBuffer", "mem#1", 191)
BUFFER(read_later, NULL, "clEnqueueReadBuffer", "mem#1", 9)
BUFFER(read_rect, NULL, "clEnqueueReadBufferRect", "mem#1", 6 * 16 + 11)
BUFFER(map_read, NULL, "clEnqueueMapBuffer", "mem#1", 65)
BUFFER(copy, "clEnqueueCopyBuffer", "clEnqueueReadBuffer", "mem#2", 33)
BUFFER(copy_rect, "clEnqueueCopyBufferRect", "clEnqueueReadBuffer", "mem#2", 33)

IMAGE(create, NULL, "clEnqueueReadImage", "mem#2", 255)
IMAGE(write_whole, "clEnqueueWriteImage", "clEnqueueReadImage", "mem#2", 0)
IMAGE(fill, "clEnqueueFillImage", "clEnqueueReadImage", "mem#2", 77)
IMAGE(map_write, NULL, "clEnqueueReadImage", "mem#2", 77)
IMAGE(from_buffer, "clEnqueueCopyBufferToImage", "clEnqueueReadImage", "mem#2", 77)
IMAGE(map_read, NULL, "clEnqueueMapImage", "mem#2", 130)
IMAGE(copy, "clEnqueueCopyImage", "clEnqueueReadImage", "mem#1", 130)
IMAGE(to_buffer, NULL, "clEnqueueReadBuffer", "mem#3", 130)

static void check_edge(int outside, int inside)
{
    assert_verdict(replay_on_faulty("FAULTY_CORRUPT=increment:::%d", outside), "match");
    assert_verdict(replay_on_faulty("FAULTY_CORRUPT=increment:::%d", inside), "mismatch");
}

Test(transfers, only_bytes_inside_a_read_count)
{
    record("buffer_transfers read_part");
    check_edge(63, 64);
    check_edge(192, 191);
}

Test(transfers, only_bytes_inside_a_rectangle_count)
{
    record("buffer_transfers read_rect");
    check_edge(2 * 16 + 3, 2 * 16 + 4);
    check_edge(3 * 16 + 12, 3 * 16 + 11);
}

Test(transfers, the_lowest_bit_counts)
{
    record("everyday two_kernels");
    assert_verdict(replay_on_faulty("FAULTY_CORRUPT=add:1:0:0:0"), "mismatch");
}

Test(transfers, a_dropped_read_of_zeros_is_a_mismatch)
{
    record("buffer_transfers read_zeros");
    assert_verdict(replay_on_pocl(), "match");
    assert_verdict(replay_on_faulty("FAULTY_DROP=clEnqueueReadBuffer"), "mismatch");
}

Test(transfers, a_dropped_second_read_of_the_same_bytes_is_a_mismatch)
{
    record("buffer_transfers read_twice");
    assert_verdict(replay_on_pocl(), "match");
    json_t *report =
        assert_verdict(replay_on_faulty("FAULTY_DROP=clEnqueueReadBuffer:2"), "mismatch");
    assert_number(number_at(report, "first.call"), call_id("clEnqueueReadBuffer", 2));
}

Test(transfers, a_dropped_first_write_is_a_mismatch)
{
    record("everyday two_kernels");
    assert_verdict(replay_on_faulty("FAULTY_DROP=clEnqueueWriteBuffer"), "mismatch");
}
