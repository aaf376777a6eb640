/* The same three calls as `everyday three_calls`, by a program that does not link to OpenCL. */
#include "tests/samples/support/sample.h"

#include <dlfcn.h>
#include <stdint.h>
#include <stdio.h>

#define LOOK_UP(library, name) ((__typeof__(name) *)look_up(library, #name))

static uintptr_t look_up(void *library, const char *name)
{
    void *symbol = dlsym(library, name);
    REQUIRE(symbol);
    return (uintptr_t)symbol;
}

static void *open_and_call(void)
{
    cl_platform_id platform;
    cl_device_id device;
    char name[256];
    void *library = dlopen(scenario_argument(0), RTLD_NOW | RTLD_LOCAL);
    REQUIRE(library);
    CHECK(LOOK_UP(library, clGetPlatformIDs)(1, &platform, NULL));
    CHECK(LOOK_UP(library, clGetDeviceIDs)(platform, CL_DEVICE_TYPE_ALL, 1, &device, NULL));
    CHECK(
        LOOK_UP(library, clGetPlatformInfo)(platform, CL_PLATFORM_NAME, sizeof(name), name, NULL));
    puts(name);
    return library;
}

static void once(void)
{
    REQUIRE(!dlsym(RTLD_DEFAULT, "clGetPlatformIDs"));
    open_and_call();
}

static void twice(void)
{
    REQUIRE(dlclose(open_and_call()) == 0);
    open_and_call();
}

SAMPLE_MAIN(SCENARIO(once), SCENARIO(twice))
