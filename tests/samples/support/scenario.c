#include "tests/samples/support/scenario.h"

#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static char **arguments;
static int argument_count;

int run_scenario(const struct scenario *scenarios, size_t count, int argc, char **argv)
{
    for (size_t i = 0; argc > 1 && i < count; i++) {
        if (strcmp(argv[1], scenarios[i].name) == 0) {
            arguments = argv + 2;
            argument_count = argc - 2;
            scenarios[i].run();
            return 0;
        }
    }
    fprintf(stderr, "usage: %s SCENARIO\nscenarios:\n", argv[0]);
    for (size_t i = 0; i < count; i++)
        fprintf(stderr, "  %s\n", scenarios[i].name);
    return 2;
}

const char *scenario_argument(int index)
{
    REQUIRE(index < argument_count);
    return arguments[index];
}

void sample_fail(const char *file, int line, const char *what)
{
    fprintf(stderr, "%s:%d: failed: %s\n", file, line, what);
    exit(1);
}

void sample_expect(const char *file, int line, const char *call, int actual, int expected)
{
    if (actual == expected)
        return;
    fprintf(stderr, "%s:%d: %s gave %d, not %d\n", file, line, call, actual, expected);
    exit(1);
}

void fill_random(void *memory, size_t size, unsigned seed)
{
    uint8_t *bytes = memory;
    uint64_t state = seed;
    for (size_t i = 0; i < size; i++) {
        state = state * 6364136223846793005u + 1442695040888963407u; /* Knuth's MMIX generator */
        bytes[i] = (uint8_t)(state >> 56);
    }
}
