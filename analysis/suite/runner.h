/* One case, in a process of its own. */
#pragma once

#include "analysis/suite/suite.h"

/* What the runner leaves for its parent, in shared memory. */
struct cltape_parcel {
    enum cltape_case_outcome outcome; /* set last */
    enum cltape_verdict verdict;
    bool had_device;
    int64_t run;
    char device[CLTAPE_REMARK_SIZE];
    char message[2 * CLTAPE_SENTENCE_SIZE];
    char symptoms[1 << 17], left_out[CLTAPE_SENTENCE_SIZE];
    char notes[CLTAPE_MOST_REMARKS * CLTAPE_REMARK_SIZE];
    char progress[CLTAPE_SENTENCE_SIZE]; /* the parent reads it while it is being written */
    char report[4 << 20];
};

/* SIGALRM ends the process at the time limit. */
void cltape_case_run(const struct cltape_suite *suite, const struct cltape_case *item,
                     struct cltape_parcel *parcel);

/* In the parent, with the runner's wait status. */
void cltape_case_conclude(const struct cltape_suite *suite, struct cltape_case *item,
                          const struct cltape_parcel *parcel, int status);
