/* One launch of checked code (model/programs/checked_code.h) in a context of Oclgrind's. It can be
 * run again and again, with other work-groups and marks, and always starts from its snapshot. */
#pragma once

#include "common/driver_memory.h"
#include "replayer/oclgrind/launch.h"
#include "replayer/result/log.h"

/* Returns the key of an argument's ARGUMENT and UNWRITTEN entries in a log. */
static inline uint64_t cltape_argument_key(uint64_t call, size_t index)
{
    return call * CLTAPE_MOST_ARGUMENTS + index;
}

struct cltape_simulator {
    /* The caller sets these before it is opened. */
    const cl_icd_dispatch *cl;
    cl_device_id device;
    const struct cltape_launch *launch;
    const struct cltape_log *snapshot;
    uint64_t
        largest_object; /* any that is larger loses its end, or its last rows; 0 for no limit */

    /* The caller sets its marks and signals before each run. */
    struct cltape_launch_control *control;

    cl_command_queue queue;
    cl_kernel kernel;
    struct cltape_driver_memory control_object, objects[CLTAPE_MOST_ARGUMENTS];
    bool has_run;
};

/* Makes a context, with the plug-ins that the environment names now. It lasts as long as the
 * worker. The error is a clause for the user. */
bool cltape_simulator_open(struct cltape_simulator *simulator, const struct cltape_value *module,
                           struct cltape_error *error);

/* Gives each object its contents. The unwritten bytes of a marked one get the mark. */
bool cltape_simulator_reset(struct cltape_simulator *simulator, struct cltape_error *error);

enum {
    /* The last group on an axis may be smaller, so a launch has up to this many sizes of group. */
    CLTAPE_GROUP_SHAPES = 8
};

/* Runs those of the groups that have one shape, which has a bit for each axis that is short, and
 * waits for them. `groups` is from cltape_groups_choose. */
bool cltape_simulator_run(struct cltape_simulator *simulator, const GArray *groups, unsigned shape,
                          struct cltape_error *error);

/* Returns a hash of what the launch can write. Unwritten bytes count as 0 while they have the mark.
 */
uint64_t cltape_simulator_hash_results(const struct cltape_simulator *simulator);

/* Whether the launch may read an argument's object, and some of that is unwritten. */
bool cltape_simulator_may_read_unwritten(const struct cltape_simulator *simulator, size_t index);
