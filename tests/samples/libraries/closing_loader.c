/* A loader without drivers that, like the Khronos loader, refuses calls once its destructor has
 * run. */
#include "tests/samples/support/sample.h"

#include <stdio.h>

static cl_int answer = CL_SUCCESS;

__attribute__((visibility("default"))) cl_int clUnloadCompiler(void)
{
    return answer;
}

__attribute__((destructor)) static void shut_down(void)
{
    answer = CL_INVALID_OPERATION;
    puts("the loader shuts down");
}
