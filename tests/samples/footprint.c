/* Programs that live close to their limits. */
#include "tests/samples/support/rig.h"

#include <stdio.h>
#include <stdlib.h>
#include <sys/resource.h>
#include <unistd.h>

/* Prints the size of the address space in kB, with a context open. */
static void print(void)
{
    struct session session = open_session();
    char line[64];
    FILE *file = fopen("/proc/self/statm", "r");
    REQUIRE(file && fgets(line, sizeof line, file));
    printf("%ld\n", strtol(line, NULL, 10) * (getpagesize() / 1024));
    CHECK(fclose(file));
    close_session(&session);
}

/* Arguments: COUNT COMMAND_LINE. Runs the command with a limit of COUNT descriptors. */
static void limit_descriptors(void)
{
    rlim_t count = strtoul(scenario_argument(0), NULL, 10);
    closefrom(STDERR_FILENO + 1);
    CHECK(setrlimit(RLIMIT_NOFILE, &(struct rlimit){count, count}));
    execl("/bin/sh", "sh", "-c", scenario_argument(1), (char *)NULL);
    exit(1);
}

static void call_without_descriptors(void)
{
    struct rlimit usual;
    CHECK(getrlimit(RLIMIT_NOFILE, &usual));
    CHECK(setrlimit(RLIMIT_NOFILE, &(struct rlimit){0, usual.rlim_max}));
    cl_uint platforms;
    REQUIRE(clGetPlatformIDs(0, NULL, &platforms) != CL_SUCCESS);
    CHECK(setrlimit(RLIMIT_NOFILE, &usual));
}

SAMPLE_MAIN(SCENARIO(print), SCENARIO(limit_descriptors), SCENARIO(call_without_descriptors))
