/* The engine plays a trace's records on one thread, against a driver, and compares what happens
 * with what was recorded. Each of its folders uses only those before it:
 *
 *     memory/       turns recorded addresses into memory here, and knows who wrote each byte
 *     core/         the objects, one call on its way to the driver, and the verdict
 *     operations/   what each kind of call needs beyond having its arguments passed
 *     checks/       puts the trace's inputs in place, and compares its outputs
 *
 * At the top, playback.c hands each record to its part, and decides when a call is made.
 * Two interfaces lead out: adapter.h fits calls to a device that is not the recorded one, and
 * observer.h lets a tool follow the replay.
 *
 * This file has what all parts share. Each part keeps the rest of its state to itself. */
#pragma once

#include "replayer/engine/core/objects.h"
#include "replayer/engine/core/observer.h"
#include "replayer/engine/core/verdict.h"
#include "replayer/engine/memory/addresses.h"
#include "replayer/plan/plan.h"
#include "replayer/plan/task.h"
#include "replayer/plan/varied.h"
#include "replayer/result/log.h"

struct cltape_engine {
    /* What the worker gives it for one run. */
    const struct cltape_plan *plan;
    const struct cltape_task *task;
    const struct cltape_replay_options *options; /* the plan's */
    const struct cltape_adapter *adapter;
    const struct cltape_observer *observer; /* or NULL */
    struct cltape_worker *worker;
    struct cltape_reader *reader;
    union cltape_dispatch driver;
    const cl_icd_dispatch *cl; /* the same functions, by name */
    int log;                   /* the writer of this run's log */
    int dumps;                 /* takes the outputs, if the task has a folder for them */
    const struct cltape_log *input_logs[CLTAPE_INPUT_LOG_COUNT]; /* the task's, or NULL */
    struct cltape_varied_programs varied;
    struct cltape_fill_result *fill_result;
    struct cltape_call_result *results; /* by call number; or NULL */

    /* How far the replay has come. */
    uint64_t position; /* of the current record, from 1 */
    uint64_t time_ns;  /* of the current record */
    struct cltape_site site;

    /* What it has found; see verdict.h. */
    struct cltape_findings *findings, *shared_findings; /* the parent reads the second */
    struct cltape_error *trouble; /* with the trace or the system, which is no verdict */
    const char *why_inconclusive; /* why a difference would prove nothing; or NULL */
    bool is_other_device;         /* than the one that gave the bytes to compare with */
    bool is_halted, is_trial;

    /* The parts, each named after its file. */
    struct cltape_addresses addresses;
    struct cltape_objects objects;
    struct cltape_queues *queues;
    struct cltape_transfers *transfers;
    GArray *build_checks;                   /* NULL until there is a BUILD record */
    struct cltape_include_folder *includes; /* NULL until a build needs it */
    struct cltape_calls *calls;
    struct cltape_adaptation *adaptation; /* the adapter's */
};

static inline struct cltape_site cltape_site_of(const struct cltape_call *call)
{
    return (struct cltape_site){call->number, call->function};
}

/* Gives the program that a call takes or makes, or NULL. */
static inline struct cltape_recorded_program *cltape_program_of(const struct cltape_engine *engine,
                                                                const struct cltape_call *call)
{
    return cltape_program_table_subject(&engine->plan->prescan->program_table, call);
}

/* It gives false once a report has halted the replay, and a part then returns early. */
static inline bool cltape_engine_is_going(const struct cltape_engine *engine)
{
    return !engine->is_halted && !engine->trouble->message[0];
}

/* Says which call a crash or hang from now on belongs to, and sets the time limit for something
 * that took `recorded_ns` when recorded. */
void cltape_engine_restart_clock(struct cltape_engine *engine, struct cltape_site site,
                                 uint64_t recorded_ns);

/* Sets the time limit for a wait, which may last as long as the program had run until here. */
void cltape_engine_allow_wait(struct cltape_engine *engine);

/* Lists an adaptation that is about to be made. Under --strict it gives false and lists nothing. */
bool cltape_engine_adapt(struct cltape_engine *engine, const char *format, ...) CLTAPE_PRINTF(2, 3);

/* Tells whether the driver gets even a launch that it or the recorded one is known to refuse. */
bool cltape_engine_compares_refusals(const struct cltape_engine *engine);

/* Appends an entry to the run's log. A failure ends the replay. */
void cltape_engine_log(const struct cltape_engine *engine, enum cltape_log_kind kind, uint64_t key,
                       const void *bytes, size_t size);

/* Counts bytes of an output that nothing wrote, and that are therefore not compared. */
void cltape_engine_note_uninitialised(struct cltape_engine *engine, struct cltape_site site,
                                      cltape_id object, uint64_t bytes);

/* Gives the entry for what became of a call, or NULL unless this run keeps such results. */
struct cltape_call_result *cltape_engine_result(const struct cltape_engine *engine, uint64_t call);

/* These fill in that entry, if there is one. */
void cltape_engine_note_wrong_data(const struct cltape_engine *engine, struct cltape_site site);
void cltape_engine_note_result(const struct cltape_engine *engine, uint64_t call,
                               enum cltape_progress progress, cl_int status);
