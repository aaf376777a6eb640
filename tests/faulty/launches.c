/* Launches that do nothing, and launches that write a wrong bit. */
#include "fatal.h"
#include "flip.h"
#include "layers.h"
#include "settings.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/file.h>

static cl_icd_dispatch next;

static bool matches_any(const struct launch_trigger *trigger)
{
    return strcmp(trigger->kernel, "*") == 0;
}

static bool is_named(cl_kernel kernel, const char *name)
{
    size_t size = strlen(name) + 1;
    char *actual = allocate(size, 1);
    /* A longer name does not fit, which fails the query. */
    cl_int status = next.clGetKernelInfo(kernel, CL_KERNEL_FUNCTION_NAME, size, actual, NULL);
    bool same = status == CL_SUCCESS && strcmp(actual, name) == 0;
    free(actual);
    return same;
}

static bool fires(struct launch_trigger *trigger, cl_kernel kernel)
{
    return trigger->kernel && (matches_any(trigger) || is_named(kernel, trigger->kernel)) &&
           counter_fires(&trigger->counter);
}

/* Takes the file's first digit, and moves it to the end. */
static bool is_scheduled(void)
{
    char digits[256];
    FILE *file = settings.schedule ? fopen(settings.schedule, "r+e") : NULL;
    if (!settings.schedule)
        return true;
    /* Replays in lock-step come here at the same moment. */
    if (!file || flock(fileno(file), LOCK_EX) != 0 || fscanf(file, "%255[01]", digits) != 1)
        fatal("FAULTY_SCHEDULE: %s holds no row of 0 and 1", settings.schedule);
    rewind(file);
    fprintf(file, "%s%c", digits + 1, digits[0]);
    fclose(file);
    return digits[0] == '1';
}

/* Adds the bit flip to `chain`, which holds the launch. It aborts if a kernel that was named cannot
 * be corrupted. */
static void corrupt_output(struct chain *chain, cl_kernel kernel)
{
    const struct corruption *wanted = &settings.corrupt;
    const struct argument *target = arguments_find(kernel, wanted->argument);
    bool flipped = target && flip_enqueue(chain, target, wanted->offset, wanted->mask);
    if (flipped || matches_any(&wanted->trigger))
        return;
    if (target)
        fatal("FAULTY_CORRUPT: offset %zu is past the end of kernel %s's memory", wanted->offset,
              wanted->trigger.kernel);
    fatal("FAULTY_CORRUPT: kernel %s has no such memory argument", wanted->trigger.kernel);
}

static cl_int enqueue_range(cl_command_queue queue, cl_kernel kernel, cl_uint dimensions,
                            const size_t *offset, const size_t *global, const size_t *local,
                            cl_uint wait_count, const cl_event *wait_list, cl_event *event)
{
    struct chain chain = {.queue = queue};
    bool corrupt = fires(&settings.corrupt.trigger, kernel) && is_scheduled();
    if (fires(&settings.skip, kernel))
        return command_enqueue_empty(queue, CL_COMMAND_NDRANGE_KERNEL, false, wait_count, wait_list,
                                     event);

    cl_int status =
        next.clEnqueueNDRangeKernel(queue, kernel, dimensions, offset, global, local, wait_count,
                                    wait_list, corrupt ? &chain.last : event);
    if (status == CL_SUCCESS && corrupt) {
        corrupt_output(&chain, kernel);
        chain_finish(&chain, CL_COMMAND_NDRANGE_KERNEL, event);
    }
    return status;
}

/* A task is a launch of one work-item, as in PoCL, and has that command type too. */
static cl_int enqueue_task(cl_command_queue queue, cl_kernel kernel, cl_uint wait_count,
                           const cl_event *wait_list, cl_event *event)
{
    const size_t one = 1;
    return enqueue_range(queue, kernel, 1, NULL, &one, &one, wait_count, wait_list, event);
}

void launches_install(cl_icd_dispatch *table)
{
    next = *table;
    table->clEnqueueNDRangeKernel = enqueue_range;
    table->clEnqueueTask = enqueue_task;
}
