/* cl_khr_command_buffer, in whichever revision the device has. The headers know only one of them,
 * so the signatures are spelled out here. */
#include "tests/samples/support/rig.h"

#define FIRST_WITH_PROPERTIES CL_MAKE_VERSION(0, 9, 5)
#define SYNC_POINTS cl_uint, const cl_uint *, cl_uint *, void **

typedef struct opaque_commands *commands;
typedef commands (*clCreateCommandBufferKHR_fn)(cl_uint, const cl_command_queue *,
                                                const cl_properties *, cl_int *);
typedef cl_int (*clFinalizeCommandBufferKHR_fn)(commands);
typedef cl_int (*clReleaseCommandBufferKHR_fn)(commands);
typedef cl_int (*clEnqueueCommandBufferKHR_fn)(cl_uint, cl_command_queue *, commands, cl_uint,
                                               const cl_event *, cl_event *);
typedef cl_int (*clCommandNDRangeKernelKHR_fn)(commands, cl_command_queue, const cl_properties *,
                                               cl_kernel, cl_uint, const size_t *, const size_t *,
                                               const size_t *, SYNC_POINTS);

#define COPY_PARAMETERS cl_mem, cl_mem, size_t, size_t, size_t, SYNC_POINTS
#define FILL_PARAMETERS cl_mem, const void *, size_t, size_t, size_t, SYNC_POINTS

struct recording {
    struct rig rig;
    commands buffer;
    bool takes_properties;
};

#define CALL(recording, function) LOOK_UP((recording)->rig.session.platform, function)

/* Calls one of the functions that gained a `properties` parameter. */
#define RECORD(recording, function, parameters, ...)                                            \
    do {                                                                                        \
        typedef cl_int (*newer)(commands, cl_command_queue, const cl_properties *, parameters); \
        typedef cl_int (*older)(commands, cl_command_queue, parameters);                        \
        any_function address = look_up((recording)->rig.session.platform, #function);           \
        if ((recording)->takes_properties)                                                      \
            CHECK(((newer)address)((recording)->buffer, NULL, NULL, __VA_ARGS__));              \
        else                                                                                    \
            CHECK(((older)address)((recording)->buffer, NULL, __VA_ARGS__));                    \
    } while (0)

static struct recording begin(void)
{
    struct recording recording = {.rig = open_rig()};
    cl_version revision = extension_version(recording.rig.session.device, "cl_khr_command_buffer");
    cl_int status;
    need(revision);
    recording.takes_properties = revision >= FIRST_WITH_PROPERTIES;
    recording.buffer =
        CALL(&recording, clCreateCommandBufferKHR)(1, &recording.rig.queue, NULL, &status);
    CHECK(status);
    return recording;
}

static cl_uint record_increment(const struct recording *recording, cl_mem buffer)
{
    const size_t items = BYTES, group = 1;
    cl_uint done;
    SET_ARG(recording->rig.increment, 0, buffer);
    CHECK(CALL(recording, clCommandNDRangeKernelKHR)(recording->buffer, NULL, NULL,
                                                     recording->rig.increment, 1, NULL, &items,
                                                     &group, 0, NULL, &done, NULL));
    return done;
}

static void run(const struct recording *recording)
{
    cl_event done;
    CHECK(CALL(recording, clEnqueueCommandBufferKHR)(0, NULL, recording->buffer, 0, NULL, &done));
    await_event(done);
}

static void end(const struct recording *recording)
{
    CHECK(clFinish(recording->rig.queue));
    CHECK(CALL(recording, clReleaseCommandBufferKHR)(recording->buffer));
    close_rig(&recording->rig);
}

/* Only the recorded copy carries the results out, and the recorded fill then wipes them. */
static void launch_copy_fill(void)
{
    const cl_uint wipe = 0x07070707;
    struct recording recording = begin();
    const struct rig *rig = &recording.rig;
    cl_mem result = create_buffer(&rig->session, 0, BYTES, NULL);
    cl_uint launched = record_increment(&recording, rig->buffer), copied, wiped;
    RECORD(&recording, clCommandCopyBufferKHR, COPY_PARAMETERS, rig->buffer, result, 0, 0, BYTES, 1,
           &launched, &copied, NULL);
    RECORD(&recording, clCommandBarrierWithWaitListKHR, SYNC_POINTS, 1, &copied, NULL, NULL);
    RECORD(&recording, clCommandFillBufferKHR, FILL_PARAMETERS, rig->buffer, &wipe, sizeof(wipe), 0,
           BYTES, 1, &copied, NULL, NULL);
    CHECK(CALL(&recording, clFinalizeCommandBufferKHR)(recording.buffer));

    increment(rig, rig->buffer);
    run(&recording);
    expect_buffer(rig, result, FIRST_SEED, 2);
    read_buffer(rig->queue, rig->buffer, sizeof(wiped), &wiped);
    REQUIRE(wiped == wipe);
    end(&recording);
    CHECK(clReleaseMemObject(result));
}

static void run_repeatedly(void)
{
    struct recording recording = begin();
    const struct rig *rig = &recording.rig;
    record_increment(&recording, rig->buffer);
    CHECK(CALL(&recording, clFinalizeCommandBufferKHR)(recording.buffer));
    increment(rig, rig->buffer);
    for (unsigned increments = 2; increments < 5; increments++) {
        run(&recording);
        expect_buffer(rig, rig->buffer, FIRST_SEED, increments);
    }
    end(&recording);
}

SAMPLE_MAIN(SCENARIO(launch_copy_fill), SCENARIO(run_repeatedly))
