/* Contexts other than the plain one for one whole device. */
#include "tests/samples/support/rig.h"

#include <semaphore.h>

static void sub_device(void)
{
    const cl_device_partition_property one_unit[] = {CL_DEVICE_PARTITION_BY_COUNTS, 1,
                                                     CL_DEVICE_PARTITION_BY_COUNTS_LIST_END, 0};
    struct session whole = open_session();
    cl_device_id part;
    CHECK(clCreateSubDevices(whole.device, one_unit, 1, &part, NULL));
    struct rig rig = open_rig_with(open_session_on(whole.platform, part), NULL);
    use_and_close_rig(&rig);
    CHECK(clReleaseDevice(part));
    close_session(&whole);
}

static void ignore_error(const char *message, const void *details, size_t size, void *data)
{
    (void)message, (void)details, (void)size, (void)data;
}

static struct session open_all_devices(void)
{
    struct session session = open_session();
    const cl_context_properties properties[] = {CL_CONTEXT_PLATFORM,
                                                (cl_context_properties)session.platform, 0};
    cl_int status;
    close_session(&session);
    session.context =
        clCreateContextFromType(properties, CL_DEVICE_TYPE_ALL, ignore_error, NULL, &status);
    CHECK(status);
    session.queue = create_queue(&session, 0);
    return session;
}

static void post(cl_context context, void *semaphore)
{
    (void)context;
    CHECK(sem_post(semaphore));
}

/* The program never ends if the recorder keeps a reference to anything in the context. */
static void with_callbacks(void)
{
    sem_t gone;
    CHECK(sem_init(&gone, 0, 0));
    struct rig rig = open_rig_with(open_all_devices(), NULL);
    CHECK(clSetContextDestructorCallback(rig.session.context, post, &gone));
    use_and_close_rig(&rig);
    CHECK(sem_wait(&gone));
}

/* One device computes, and the other delivers. */
static void two_devices(void)
{
    struct rig rig = open_rig_with(open_all_devices(), NULL), other = rig;
    cl_device_id devices[2];
    cl_uint count;
    cl_event done;
    CHECK(clGetDeviceIDs(rig.session.platform, CL_DEVICE_TYPE_ALL, 2, devices, &count));
    need(count >= 2);
    other.session.device = devices[1];
    other.queue = create_queue(&other.session, 0);

    increment(&rig, rig.buffer);
    CHECK(clEnqueueMarkerWithWaitList(rig.queue, 0, NULL, &done));
    CHECK(clFlush(rig.queue));
    CHECK(clEnqueueMigrateMemObjects(other.queue, 1, &rig.buffer, 0, 1, &done, NULL));
    expect_buffer(&other, rig.buffer, FIRST_SEED, 1);
    CHECK(clReleaseEvent(done));
    CHECK(clReleaseCommandQueue(other.queue));
    close_rig(&rig);
}

SAMPLE_MAIN(SCENARIO(sub_device), SCENARIO(with_callbacks), SCENARIO(two_devices))
