/* Interprets one launch with Oclgrind, in a confined worker.
 *
 * Oclgrind is hundreds of times slower than a driver. So each step runs the first work-group and
 * the last, and then ever more groups for as long as that takes little time. If a wrong element is
 * known, it begins with the group that writes that, the *suspect* (writer.h).
 *
 * Its own search for uninitialised values is not used, since that reports every copy of padding and
 * fails on images. A step runs the launch again with marks instead (model/programs/checked_code.h).
 * If the results change, halving the marked variables finds those that matter, and the watched
 * module then finds the line that reads each. */
#pragma once

#include "replayer/oclgrind/launch.h"
#include "replayer/oclgrind/reports.h"
#include "replayer/plan/plan.h"
#include "replayer/result/log.h"

enum cltape_interpretation_step {
    CLTAPE_STEP_ACCESSES, /* also barriers and images; no other step is made if this one fails */
    CLTAPE_STEP_RACES,
    CLTAPE_STEP_NON_FINITE,
    CLTAPE_STEP_UNSET,
    CLTAPE_STEP_ARITHMETIC,
    CLTAPE_STEP_COUNT
};

enum {
    CLTAPE_MOST_REPORTS = 64,
    CLTAPE_MOST_UNSET = 6,
};

struct cltape_interpretation_request {
    const struct cltape_launch *launch;
    struct cltape_value module, watched_module, variables; /* from the checked code */
    struct cltape_value arithmetic_module;                 /* NULL unless that step is wanted */
    int snapshot; /* the reader of the log that has the launch's memory */

    /* The real device has shown these, so more time goes into finding their lines. */
    bool seeks_overrun, seeks_non_finite;

    struct cltape_argument_element wrong; /* its size is 0 if none is known */
    bool wants_all_groups;                /* without a suspect, if they take less than a minute */

    double seconds;                /* that a step may spend on more groups than the first two */
    double limit;                  /* the seconds after which a run of Oclgrind's is given up */
    struct cltape_pairing pairing; /* with Oclgrind's device */
};

/* This is all that the worker answers. In the sites, `item` is a global id. */
struct cltape_interpretation {
    struct cltape_error refusal;                           /* of the sandbox */
    uint64_t step;                                         /* that is under way */
    char obstacles[CLTAPE_STEP_COUNT][CLTAPE_REMARK_SIZE]; /* why a step was not made, or "" */
    uint64_t groups[CLTAPE_STEP_COUNT];                    /* that each step ran to their end */
    uint8_t has_suspect, has_raced_suspect;

    uint64_t report_count;
    struct cltape_oclgrind_report reports[CLTAPE_MOST_REPORTS]; /* no two are alike */

    /* This is set for a race in which a barrier lies between the accesses, with the wrong fence. */
    uint8_t lacks_only_fence[CLTAPE_MOST_REPORTS];

    /* This is set for each parameter through which the first step read or wrote an image. */
    uint8_t used_images[CLTAPE_MOST_ARGUMENTS];

    /* Each of these has the signal of a watch, unless its address is 0. */
    struct cltape_oclgrind_report non_finite;
    struct cltape_oclgrind_report undefined; /* arithmetic, if the results may depend on it */
    uint64_t unset_count;
    struct cltape_unset_variable {
        uint64_t number; /* of one that changes the results */
        struct cltape_oclgrind_report read;
    } unset[CLTAPE_MOST_UNSET];
};

/* Returns the cltape_signal that a report is, or CLTAPE_SIGNAL_COUNT. */
enum cltape_signal cltape_report_signal(const struct cltape_oclgrind_report *report);

/* `target` is Oclgrind, and `plan` is the one whose run took the snapshot. Returns NULL if the
 * system refuses. */
struct cltape_worker *
cltape_interpretation_start(const struct cltape_interpretation_request *request,
                            const struct cltape_target *target, const struct cltape_plan *plan,
                            struct cltape_error *error);

/* Waits for the worker, and returns its answer, made safe to read. If the worker crashed or hung,
 * that is the obstacle of all steps that it did not finish. Free it. */
struct cltape_interpretation *cltape_interpretation_finish(struct cltape_worker *worker);

/* steps.c: this is the worker's body. */
void cltape_interpret(struct cltape_worker *worker, void *request);
