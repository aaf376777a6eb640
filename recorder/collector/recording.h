/* Moves one process's records from its channel into its trace. */
#pragma once

#include "recorder/channel/receiver.h"
#include "recorder/collector/sections.h"

struct cltape_recording {
    struct cltape_os_segment segment;
    struct cltape_receiver receiver;
    struct cltape_trace_writer *writer;
    struct cltape_sections *sections; /* NULL unless it is a flight recording */
    char *path;
    bool syncs;
    const struct cltape_named_kernels *deep; /* the request's */
    uint64_t start_ns;
    struct cltape_buffer warnings; /* of struct cltape_record_report */

    /* Any thread that sees the process end sets these two. */
    atomic_uint ending;
    unsigned ending_code;
    atomic_bool is_abandoned; /* the trace is to end now, though the process runs on */
};

/* Accepts the process. If its trace cannot be opened, the process is told to stop recording, and a
 * warning says why. Returns false only if its segment cannot be attached. */
bool cltape_recording_init(struct cltape_recording *recording, struct cltape_os_greeting greeting,
                           const struct cltape_record_request *request, bool is_first);

/* Collects until the process has ended. */
void cltape_recording_run(struct cltape_recording *recording);

void cltape_recording_set_ending(struct cltape_recording *recording, enum cltape_ending ending,
                                 unsigned code);

/* Closes the trace, passes its summary and warnings to `report`, and releases the recording. */
void cltape_recording_finish(struct cltape_recording *recording,
                             void (*report)(void *context, const struct cltape_record_report *),
                             void *context);
