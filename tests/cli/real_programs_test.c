/* Unmodified programs from the distribution. */
#include "tests/harness/harness.h"

SUITE(real_programs);

#define FFMPEG                                                                             \
    "ffmpeg -nostdin -v error -init_hw_device opencl=device:0.0 -filter_hw_device device " \
    "-f lavfi -i testsrc2=size=64x48:rate=3:duration=1 "                                   \
    "-vf format=yuv420p,hwupload,sobel_opencl,hwdownload,format=yuv420p -f framecrc -"

Test(real_programs, ffmpeg)
{
    const char *frames = run_ok(FFMPEG)->out;
    assert_number(count_occurrences(frames, "\n0, "), 3);
    assert_text(record("$FOREIGN " FFMPEG)->out, frames);
    /* This filter releases the buffers that only its relatives make. */
    assert_number(query_number("SELECT count(*) FROM errors WHERE cause <> 'memobj is NULL'"), 0);

    json_t *report = assert_verdict(replay_on_pocl(), "match");
    assert_number(number_at(report, "outputs_checked"), count_calls("clEnqueueReadImage"));
    assert_number(length_at(report, "adaptations"), 0);

    /* A frame has three planes, each with a launch and a read. */
    report = assert_verdict(replay_on_faulty("FAULTY_CORRUPT=sobel_global:5::100"), "mismatch");
    assert_number(number_at(report, "first.call"), call_id("clEnqueueReadImage", 5));
    assert_text(text_at(report, "first.kernel"), "sobel_global");
    assert_number(number_at(report, "first.offset"), 100);
}

Test(real_programs, clpeak)
{
    assert_contains(record("$FOREIGN clpeak --platform 0 --device 0 --kernel-latency")->out,
                    "Kernel launch latency");
    json_t *report = assert_verdict(replay_on_pocl(), "match");
    cr_assert_gt(number_at(report, "calls"), 10000);

    report =
        assert_verdict(replay_on_faulty("FAULTY_FAIL=clEnqueueNDRangeKernel:-5:1000"), "mismatch");
    assert_number(number_at(report, "first.call"), call_id("clEnqueueNDRangeKernel", 1000));
}
