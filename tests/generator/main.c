/* Usage: generator SEED [STEPS]
 *
 * Makes a random, legal and race-free sequence of OpenCL calls, checks all that it reads against a
 * model, and prints a digest of that. */
#include "tests/generator/kernels.h"
#include "tests/generator/memory.h"
#include "tests/generator/random.h"
#include "tests/generator/steps.h"

#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>

enum {
    DEFAULT_STEPS = 120,
    MAX_STEPS = 400,
    MAX_WEIGHT = 3,
};

static const struct {
    void (*take)(void);
    size_t weight;
} steps[] = {
    {step_read, 8},
    {step_write, 8},
    {step_write_filled_late, 2},
    {step_copy, 3},
    {step_fill, 2},
    {step_read_rect, 3},
    {step_write_rect, 3},
    {step_copy_rect, 2},
    {step_read_image, 3},
    {step_write_image, 3},
    {step_fill_image, 1},
    {step_copy_image_to_buffer, 2},
    {step_copy_buffer_to_image, 2},
    {step_copy_svm, 5},
    {step_fill_svm, 1},
    {step_map, 8},
    {step_launch, 10},
    {step_recreate_kernel, 1},
    {step_host_read, 4},
    {step_host_write, 5},
    {step_recreate_memory, 3},
    {step_marker, 2},
    {step_barrier, 2},
    {step_release_events, 2},
    {step_recreate_queue, 1},
};

/* Each seed leaves some steps out and favours others. An even mix would never build up the long
 * runs of one kind, such as transfers with no wait between them, in which faults hide. */
static void take_steps(size_t count)
{
    size_t bounds[COUNT(steps)];
    size_t total = 0;
    for (size_t i = 0; i < COUNT(steps); i++)
        bounds[i] = total += steps[i].weight * random_between(0, MAX_WEIGHT);

    while (count-- > 0) {
        size_t draw = random_below(total);
        size_t chosen = 0;
        while (chosen + 1 < COUNT(steps) && draw >= bounds[chosen])
            chosen++;
        steps[chosen].take();
    }
}

static _Noreturn void exit_with_usage(void)
{
    fprintf(stderr, "usage: generator SEED [STEPS]\nBoth are numbers; STEPS is at most %d.\n",
            MAX_STEPS);
    exit(2);
}

static uint64_t parse_number(const char *text, uint64_t limit)
{
    char *end;
    uint64_t number = strtoull(text, &end, 10);
    if (end == text || *end || number > limit)
        exit_with_usage();
    return number;
}

int main(int argc, char **argv)
{
    if (argc < 2 || argc > 3)
        exit_with_usage();
    random_seed(parse_number(argv[1], UINT64_MAX));
    size_t count = argc > 2 ? parse_number(argv[2], MAX_STEPS) : DEFAULT_STEPS;

    device_open();
    kernels_init();
    order_init();
    memory_init();

    take_steps(count);
    kernels_seal();

    memory_release();
    order_release();
    kernels_release();
    close_session(&session);
    printf("%zu commands, digest %016" PRIx64 "\n", order.command_count, box_digest());
    return 0;
}
