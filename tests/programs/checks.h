/* What must hold for any legal program. */
#pragma once

#include "tests/harness/harness.h"
#include "tests/programs/drivers.h"

/* Runs a command without and with `record`. Output and status must be the same. */
const struct run *record_unchanged(const char *command);

/* Replays TRACE on the driver in use. */
const struct run *replay_in_place(void);

/* The trace must match with nothing adapted, and with at least one output compared. */
json_t *check_match(const char *trace);

/* The faulty driver, set up like this, must deliver wrong bytes that replay notices. */
json_t *check_wrong_bytes(const char *trace, const char *fault);

/* Corrupting only the first launch of `increment`, or only the last, must be noticed. The fault is
 * FAULTY_CORRUPT or FAULTY_SKIP. */
void check_increments_matter(const char *fault);

/* Makes all the checks above, and requires that there is no warning and that no byte is left out of
 * the comparison. */
void check_scenario(const char *command, const char *fault);

#define SCENARIO_WITH(fault, driver, sample, name)           \
    Test(sample, name##_on_##driver)                         \
    {                                                        \
        use_##driver();                                      \
        check_scenario(#sample " " #name, "FAULTY_" #fault); \
    }
#define SCENARIO_ON(driver, sample, name) SCENARIO_WITH(CORRUPT, driver, sample, name)
#define SCENARIO(sample, name) SCENARIO_ON(pocl, sample, name)

/* Goes before a command to run it on a driver that delivers bytes as late as it may. */
#define CAUTIOUS "OPENCL_LAYERS=\"$PREFIX/../samples/libraries/libcautious_layer.so\" "
