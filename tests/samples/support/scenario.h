/* A sample is a table of scenarios, of which argv[1] names one. It checks its own results, and
 * exits with status 1 if one is wrong. Nothing here calls OpenCL. */
#pragma once

#include <stddef.h>

#define COUNT(array) (sizeof(array) / sizeof((array)[0]))

struct scenario {
    const char *name;
    void (*run)(void);
};

/* clang-format off */
#define SCENARIO(function) {#function, function}
/* clang-format on */

#define SAMPLE_MAIN(...)                                              \
    int main(int argc, char **argv)                                   \
    {                                                                 \
        static const struct scenario scenarios[] = {__VA_ARGS__};     \
        return run_scenario(scenarios, COUNT(scenarios), argc, argv); \
    }

int run_scenario(const struct scenario *scenarios, size_t count, int argc, char **argv);

/* Returns an argument after the scenario's name, counted from 0. It must be there. */
const char *scenario_argument(int index);

_Noreturn void sample_fail(const char *file, int line, const char *what);
void sample_expect(const char *file, int line, const char *call, int actual, int expected);

#define REQUIRE(condition) ((condition) ? (void)0 : sample_fail(__FILE__, __LINE__, #condition))
#define EXPECT(status, call) sample_expect(__FILE__, __LINE__, #call, call, status)
#define CHECK(call) EXPECT(0, call)

/* Fills memory with bytes that depend on the seed alone, and that do not compress. */
void fill_random(void *memory, size_t size, unsigned seed);
