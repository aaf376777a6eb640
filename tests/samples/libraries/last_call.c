/* A plugin that makes a call in its destructor, as those with static C++ objects do. */
#include "tests/samples/support/sample.h"

#include <stdio.h>

__attribute__((destructor)) static void make_last_call(void)
{
    printf("the last call gives %d\n", clUnloadCompiler());
}
