/* The same three calls as `everyday three_calls`, by a program that does not link to OpenCL. */
#include "tests/samples/support/sample.h"

#include <dlfcn.h>
#include <stdbool.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

#define LOOK_UP(library, name) ((__typeof__(name) *)look_up(library, #name))

static uintptr_t look_up(void *library, const char *name)
{
    void *symbol = dlsym(library, name);
    REQUIRE(symbol);
    return (uintptr_t)symbol;
}

static void *open_library(const char *name)
{
    void *library = dlopen(name, RTLD_NOW | RTLD_LOCAL);
    REQUIRE(library);
    return library;
}

static void *call_through(void *library)
{
    cl_platform_id platform;
    cl_device_id device;
    char name[256];
    CHECK(LOOK_UP(library, clGetPlatformIDs)(1, &platform, NULL));
    CHECK(LOOK_UP(library, clGetDeviceIDs)(platform, CL_DEVICE_TYPE_ALL, 1, &device, NULL));
    CHECK(
        LOOK_UP(library, clGetPlatformInfo)(platform, CL_PLATFORM_NAME, sizeof(name), name, NULL));
    puts(name);
    return library;
}

static void *open_and_call(void)
{
    return call_through(open_library(scenario_argument(0)));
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

/* Arguments: LOADER VENDORS. Each file 1.so, 2.so... is another loader, which finds other
 * drivers. */
static void use_further_loaders(bool closes_each)
{
    void *first = open_and_call();
    CHECK(setenv("OCL_ICD_VENDORS", scenario_argument(1), true));
    char name[32];
    for (int i = 1; snprintf(name, sizeof name, "./%d.so", i) && access(name, F_OK) == 0; i++) {
        void *other = call_through(open_library(name));
        call_through(first);
        if (closes_each)
            CHECK(dlclose(other));
    }
    call_through(first);
}

static void loaders_in_turn(void)
{
    use_further_loaders(true);
}

static void loaders_at_once(void)
{
    use_further_loaders(false);
}

/* Arguments: LOADER PLUGIN. */
static void then_plugin(void)
{
    open_library(scenario_argument(0));
    open_library(scenario_argument(1));
}

SAMPLE_MAIN(SCENARIO(once), SCENARIO(twice), SCENARIO(loaders_in_turn), SCENARIO(loaders_at_once),
            SCENARIO(then_plugin))
