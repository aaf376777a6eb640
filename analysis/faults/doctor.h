/* Finds out whether this machine can record and replay, and says what to fix. */
#pragma once

#include "analysis/session.h"

enum cltape_health {
    CLTAPE_HEALTHY,
    CLTAPE_DOUBTFUL,
    CLTAPE_BROKEN,
};

struct cltape_doctor {
    const char *target; /* or NULL */
    const char *cltape; /* the command, which runs the tiny program when given CLTAPE_SELF_TEST */
    const GPtrArray *rules;

    /* Gets each finding as it is made. `advice` may be NULL. */
    void (*tell)(enum cltape_health health, const char *finding, const char *advice);
};

#define CLTAPE_SELF_TEST "self-test"

void cltape_doctor_run(const struct cltape_doctor *doctor);

/* Runs the tiny program on a device of the loader's, which is named by two indexes as
 * "PLATFORM.DEVICE". */
bool cltape_doctor_self_test(const char *place);
