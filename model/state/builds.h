/* Gathers what belongs to one build, compile or link: its files come before the call, and its logs
 * before the call's return or before its callback, whichever thread and time that is. */
#pragma once

#include "format/call/record.h"
#include "model/state/ledger.h"

struct cltape_source_file {
    char *path;     /* absolute, or a header's name */
    bool is_header; /* one of clCompileProgram's input headers */
    GBytes *text;
};

struct cltape_build_result {
    uint64_t thread; /* that recorded it */
    cltape_id program, device;
    cl_build_status status;
    char *log;
};

struct cltape_build {
    uint64_t call, ticket;
    const struct cltape_function *function;
    cltape_id program;
    char *options;   /* may be NULL */
    char *directory; /* NULL if no file was included */
    GBytes *source;  /* may be NULL */
    GPtrArray *files;
    GPtrArray *results; /* one for each device */
    bool returned, awaits_callback;
    int32_t status; /* of the call */
};

struct cltape_build_tracker {
    GPtrArray *announced; /* by their included files, and not yet entered */
    GPtrArray *running;
    GPtrArray *results;            /* that no build has claimed yet */
    struct cltape_build *finished; /* by the latest record, or NULL */
};

void cltape_build_tracker_init(struct cltape_build_tracker *builds);
void cltape_build_tracker_release(struct cltape_build_tracker *builds);

/* Takes every record. */
void cltape_build_tracker_follow(struct cltape_build_tracker *builds, struct cltape_ledger *ledger,
                                 const struct cltape_record *record);

/* The first result with CL_BUILD_ERROR, or NULL. */
const struct cltape_build_result *cltape_build_failure(const struct cltape_build *build);

/* Whether it failed although its call returned success. */
static inline bool cltape_build_failed_later(const struct cltape_build *build)
{
    return build->returned && build->status == CL_SUCCESS && cltape_build_failure(build);
}

/* Accepts NULL. */
void cltape_build_unref(struct cltape_build *build);
