/* Runs a program and records every process of it that uses OpenCL. */
#pragma once

#include "format/base/error.h"
#include "format/trace/writer.h"
#include "recorder/named_kernels.h"
#include "recorder/portable/profile.h"

#include <stdint.h>

enum {
    CLTAPE_PATH_SIZE = 4096
};

/* Something that the user should hear about one trace, once the program has ended. */
struct cltape_record_report {
    enum cltape_report_kind {
        CLTAPE_REPORT_WRITTEN,
        CLTAPE_REPORT_STILL_WRITING, /* its process outlives the program */
        CLTAPE_REPORT_WAITING,       /* for such processes, on Windows */
        CLTAPE_REPORT_PAUSED,        /* these two come at once */
        CLTAPE_REPORT_STARTED,
        CLTAPE_REPORT_TIED,
        CLTAPE_REPORT_GAP,
        CLTAPE_REPORT_DOUBT,
        CLTAPE_REPORT_REFUSED, /* the program gave up when its binaries were refused */
        CLTAPE_REPORT_PROBLEM,
        CLTAPE_REPORT_UNRECORDED, /* the program is about to run unrecorded */
    } kind;
    uint64_t file_size, calls, failed_calls;
    char path[CLTAPE_PATH_SIZE];
    char text[512];
};

struct cltape_record_request {
    char *const *command;
    const char *output;
    const char *library_folder; /* where the layer and the stand-in are */
    bool from_source;
    bool watch_host_ptr;
    bool hashes_outputs;
    bool syncs;        /* each launch is on the disk before the driver sees it */
    uint64_t max_size; /* of each trace, or 0 */
    const struct cltape_portable_profile *profile; /* or NULL; it implies `from_source` */
    const struct cltape_named_kernels *deep;       /* NULL unless the trace is to be deep */
    void (*report)(const struct cltape_record_report *report);

    /* Any of these three makes it a flight recording. */
    uint64_t last_size, start_after;
    bool is_paused;

    /* Writes the opening of the section that follows `previous`. `snapshot` lists each object and
     * then its contents, as DATA that the writer has, or as NULL if they are unknown. */
    bool (*open_section)(const char *previous, const struct cltape_value *snapshot,
                         const char *reason, struct cltape_trace_writer *writer,
                         struct cltape_error *error);

    /* Writes one trace from a section and the next, which may be NULL. `reason` is that of the
     * first section's opening, or NULL if it has none. */
    bool (*join_sections)(const char *first, const char *second, const char *reason,
                          struct cltape_trace_writer *writer, struct cltape_error *error);
};

static inline bool cltape_request_is_flight(const struct cltape_record_request *request)
{
    return request->last_size || request->start_after || request->is_paused;
}

struct cltape_record_result {
    int exit_status; /* the program's; 128 + N for signal N */
    bool has_traces;
    bool found_loader;
    bool has_descendants; /* they are recorded in the background from here on */
    bool lost_collector;
};

/* Runs the program and waits for it. Returns false if it could not be started. */
bool cltape_record(const struct cltape_record_request *request, struct cltape_record_result *result,
                   struct cltape_error *error);

/* Has the programs that this process starts from now on load the quirks layer. */
bool cltape_name_quirks_layer(const char *library_folder, struct cltape_error *error);

/* Runs the program with the stand-in, for the sake of that layer, and records nothing. On Linux the
 * program replaces this process. */
bool cltape_run_unrecorded(const struct cltape_record_request *request,
                           struct cltape_record_result *result, struct cltape_error *error);

/* Returns `path` with the lowest unused number, from 2, before its extension. Free it. */
char *cltape_numbered_path(const char *path);
