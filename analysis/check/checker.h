/* What the parts of a check share; check.h has the overview. */
#pragma once

#include "analysis/check/code_table.h"
#include "analysis/check/result.h"
#include "replayer/oclgrind/interpretation.h"

#include <inttypes.h>

/* A launch that stands for all with the same code, sizes and plain values. */
struct cltape_checked_launch {
    struct cltape_launch launch;
    const char *function;
    uint64_t repeats;
    unsigned rank; /* among its kernel's; those of the lowest are checked first */

    const struct cltape_kernel_facts *facts; /* or NULL */
    struct cltape_program_code *code;        /* or NULL */
    const struct cltape_value *notes;        /* a NULL value until the code is compiled */
    const char *obstacle;                    /* why Oclgrind cannot be asked, or NULL */
    bool has_local_size;                     /* from the program; otherwise one has been chosen */

    bool is_due;                        /* it awaits a snapshot */
    bool has_overrun, makes_non_finite; /* on the real device */

    /* Oclgrind has shown these. */
    struct cltape_source_line non_finite_line;
    bool is_interpreted, is_wholly_interpreted, has_unset_checked;
    bool used_images[CLTAPE_MOST_ARGUMENTS]; /* by parameter */
};

void cltape_checked_launch_destroy(void *launch);

struct cltape_checker {
    struct cltape_session *session;
    struct cltape_device_list *device_list;
    double seconds;
    bool doubts_arithmetic; /* undefined arithmetic and aliasing are listed as unchecked */
    bool seeks_to_clear;    /* no launch stands for another, and more time goes into each */
    const struct cltape_difference *difference; /* that the last launch leads to, or NULL */

    /* These are 0 and NULL unless only one launch is checked. */
    uint64_t focus, calls;
    bool *feeders;      /* a selection of that launch and the commands that feed it */
    const char *writer; /* if not NULL, the focus begins at an output that this kernel wrote */

    struct cltape_check *check;
    struct cltape_plan *plan;
    struct cltape_code_table *code;
    GHashTable *untouched; /* by object: the first call that may write to it, or UINT64_MAX */
    GPtrArray *launches;   /* cltape_checked_launch, by rank */
};

static inline bool cltape_checker_is_about(const struct cltape_checker *checker, uint64_t call)
{
    return !checker->feeders || (call <= checker->calls && checker->feeders[call]);
}

/* Returns the beginning of a fault in a launch. */
static inline struct cltape_fault cltape_fault_in(const struct cltape_checked_launch *checked,
                                                  enum cltape_fault_kind kind)
{
    return (struct cltape_fault){kind, checked->launch.kernel, .count = checked->repeats,
                                 .call = checked->launch.call, .function = checked->function};
}

/* Each function that returns a bool gives false if the session fails. */

/* commands.c: adds the faults that the calls show, and fills in `untouched`. */
bool cltape_check_commands(struct cltape_checker *checker);

/* races.c: adds the commands that reach the same bytes in no order. */
bool cltape_check_races(struct cltape_checker *checker);

/* launches.c: fills in `launches`. */
bool cltape_launches_choose(struct cltape_checker *checker);

/* launches.c: returns the launch of a call, or NULL if it is not among `launches`. */
struct cltape_checked_launch *cltape_launches_find(const struct cltape_checker *checker,
                                                   uint64_t call);

/* launches.c: adds these calls, unless they are there or are no launches. They get the
 * rank 0, and are compiled. */
bool cltape_launches_add(struct cltape_checker *checker, const uint64_t *calls, size_t count);

/* launches.c: gives each launch its notes, or else an obstacle. */
bool cltape_launches_compile(struct cltape_checker *checker);

/* device_runs.c: replays the trace, and has the snapshots interpreted. */
bool cltape_check_on_device(struct cltape_checker *checker);

/* consequences.c: makes the reads of unwritten rims unchecked, if the outputs do not show them. */
bool cltape_check_consequences(struct cltape_checker *checker);

/* consequences.c: makes all those reads unchecked. `excuse` is a clause. */
void cltape_check_excuse_rims(struct cltape_check *check, const char *excuse);

/* interpreter.c: the Oclgrind of one check. */
struct cltape_interpreter {
    struct cltape_device_list *device_list;
    struct cltape_pairing pairing;
    struct cltape_error absence; /* why there is none; or "" */
    double deadline;             /* for all but the first launch of each kernel */
};

void cltape_interpreter_open(struct cltape_interpreter *interpreter);

/* Interprets these launches, whose snapshots are in the log. */
bool cltape_interpreter_run(struct cltape_interpreter *interpreter, struct cltape_checker *checker,
                            const GPtrArray *launches, const struct cltape_log *log);

/* kernel_faults.c: adds what an interpretation shows. */
void cltape_check_interpretation(struct cltape_checker *checker,
                                 struct cltape_checked_launch *checked,
                                 const struct cltape_interpretation *interpretation);

/* arguments.c: adds the faults that a launch's arguments show. Call it last. */
void cltape_check_arguments(struct cltape_checker *checker,
                            const struct cltape_checked_launch *checked);

/* arguments.c: returns a text such as "mem#3 (the argument 'out')". Free it. */
char *cltape_argument_title(const struct cltape_checked_launch *checked, size_t index);

/* arguments.c: returns the line of the first noted access through a parameter, if there is one. */
struct cltape_source_line cltape_argument_line(const struct cltape_checked_launch *checked,
                                               size_t index);
