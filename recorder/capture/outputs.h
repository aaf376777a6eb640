/* Turns what a call gave back into values, and gives new objects their identities. */
#pragma once

#include "recorder/capture/capture.h"

/* Room for what the recorder needs to know even if the program did not ask. */
struct cltape_outputs {
    cl_int errcode;
    cl_int *program_errcode;
    uint64_t count;
};

/* Before the call: points some of the driver's arguments at `outputs`. */
void cltape_outputs_prepare(struct cltape_capture *capture, struct cltape_outputs *outputs);

/* After it: sets the call's status, and hands the program its error code. */
void cltape_outputs_take_status(struct cltape_capture *capture,
                                const struct cltape_outputs *outputs);

void cltape_outputs_read(struct cltape_capture *capture, struct cltape_outputs *outputs,
                         cltape_entry_point target);
