/* Gathers what belongs to one build, compile or link. Its included files come before the call, and
 * its logs before the call's return or before its callback, on whichever thread that runs. */
#pragma once

#include "model/programs/program_table.h"
#include "model/state/objects.h"

struct cltape_source_file {
    char *path;     /* absolute, or a header's name */
    bool is_header; /* it is one of clCompileProgram's input headers */
    const char *text;
    size_t size;
};

/* A BUILD record: how a build ended on one device. */
struct cltape_build_result {
    uint64_t thread, position; /* of the record */
    cltape_id program, device;
    cl_build_status status;
    char *log;
};

struct cltape_build {
    uint64_t call, ticket;
    const struct cltape_function *function;
    cltape_id program;
    char *options;                /* may be NULL */
    const char *source;           /* may be NULL */
    struct cltape_value includes; /* the fields of its INCLUDES record, or a NULL value */
    char *directory;              /* NULL without that record */
    GPtrArray *files;             /* of cltape_source_file */
    GPtrArray *results;           /* of cltape_build_result */
    bool returned, awaits_callback;
    int32_t status; /* of the call */
    struct cltape_arena arena;
};

struct cltape_build_tracker {
    GPtrArray *announced; /* by their included files, and not yet entered */
    GPtrArray *running;
    GPtrArray *results;            /* that no build has claimed yet */
    struct cltape_build *finished; /* by the latest record, or NULL */
};

void cltape_build_tracker_init(struct cltape_build_tracker *builds);
void cltape_build_tracker_release(struct cltape_build_tracker *builds);

/* Takes every record, after the object tracker and the program table have. */
void cltape_build_tracker_follow(struct cltape_build_tracker *builds,
                                 struct cltape_object_tracker *objects,
                                 const struct cltape_program_table *program_table,
                                 const struct cltape_record *record, uint64_t position);

/* Returns the build of a call, if it is running or has just finished, and otherwise NULL. */
struct cltape_build *cltape_build_of_call(const struct cltape_build_tracker *builds, uint64_t call);

/* Returns the first result with CL_BUILD_ERROR, or NULL. */
const struct cltape_build_result *cltape_build_failure(const struct cltape_build *build);

/* Whether a build failed although its call returned success. */
static inline bool cltape_build_failed_later(const struct cltape_build *build)
{
    return build->returned && build->status == CL_SUCCESS && cltape_build_failure(build);
}

/* Returns the error that clBuildProgram, clCompileProgram or clLinkProgram gives for bad code. */
cl_int cltape_build_failure_status(const struct cltape_function *function);

/* Accepts NULL. */
void cltape_build_unref(struct cltape_build *build);
