#include "tests/generator/device.h"

struct session session;
struct features features;

/* Returns 0 if the device is too old to know the query. */
static cl_ulong ask(cl_device_info name)
{
    cl_ulong answer = 0;
    clGetDeviceInfo(session.device, name, sizeof(answer), &answer, NULL);
    return answer;
}

void device_open(void)
{
    session = open_session();
    cl_device_svm_capabilities svm = ask(CL_DEVICE_SVM_CAPABILITIES);
    features = (struct features){
        .out_of_order_queues =
            ask(CL_DEVICE_QUEUE_ON_HOST_PROPERTIES) & CL_QUEUE_OUT_OF_ORDER_EXEC_MODE_ENABLE,
        .images = ask(CL_DEVICE_IMAGE_SUPPORT),
        .coarse_svm = svm & CL_DEVICE_SVM_COARSE_GRAIN_BUFFER,
        .fine_svm = svm & CL_DEVICE_SVM_FINE_GRAIN_BUFFER,
    };
}
