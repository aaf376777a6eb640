/* Start-up: what the loader asks first, and stacking the layers. */
#include "devices.h"
#include "driver.h"
#include "faults.h"
#include "layers.h"

#include <pthread.h>
#include <string.h>

cl_icd_dispatch faulty_layers;

/* Installs the layers from the driver outwards. Beyond the first three, platforms and devices are
 * proxies. */
static void stack_layers(cl_icd_dispatch *table)
{
    devices_install(table);
    contexts_install(table);
    programs_install(table);
    commands_install(table);
    if (settings.corrupt.trigger.kernel) {
        argument_info_install(table);
        arguments_install(table);
    }
    launches_install(table);
    identity_install(table);
    limits_install(table);
    stale_install(table);
    if (settings.no_compiler)
        compiler_install(table);
    if (settings.extras) {
        gl_install(table);
        semaphores_install(table);
    }
    if (settings.extras || settings.hidden_extensions)
        extensions_install(table);
    lookup_install(table);
}

static void start(void)
{
    settings_read();
    driver_platform = driver_load(settings.driver);
    faulty_layers = faulty_driver;
    stack_layers(&faulty_layers);
}

static cl_int list_platforms(cl_uint capacity, cl_platform_id *platforms, cl_uint *count)
{
    cl_int error = faults_inject(FUNCTION_INIT);
    if (error)
        return error;
    if (platforms ? !capacity : !count)
        return CL_INVALID_VALUE;
    if (platforms)
        *platforms = faulty_platform;
    if (count)
        *count = 1;
    return CL_SUCCESS;
}

__attribute__((visibility("default"))) void *clGetExtensionFunctionAddress(const char *func_name)
{
    static pthread_once_t started = PTHREAD_ONCE_INIT;
    pthread_once(&started, start);

    if (strcmp(func_name, "clIcdGetPlatformIDsKHR") == 0)
        return (void *)(uintptr_t)list_platforms;
    if (strcmp(func_name, "clGetPlatformInfo") == 0)
        return (void *)(uintptr_t)faulty_dispatch.clGetPlatformInfo;
    return faulty_dispatch.clGetExtensionFunctionAddress(func_name);
}
