/* Turns a call's arguments and results into values, as the API table describes them. */
#pragma once

#include "recorder/capture/core/call.h"

/* Reads the arguments into `capture->call`. */
void cltape_inputs_read(struct cltape_capture *capture);

/* Room for the outputs that the recorder needs even if the program did not ask for them. */
struct cltape_outputs {
    cl_int errcode;
    cl_int *program_errcode;
    uint64_t count;
};

/* Call this before the driver. It points some of the driver's arguments at `outputs`. */
void cltape_outputs_prepare(struct cltape_capture *capture, struct cltape_outputs *outputs);

/* Call this after the driver. It sets the call's status, and passes the error code to the
 * program. */
void cltape_outputs_take_status(struct cltape_capture *capture,
                                const struct cltape_outputs *outputs);

/* Turns the result and the outputs into values, and gives new objects their ids. */
void cltape_outputs_read(struct cltape_capture *capture, struct cltape_outputs *outputs,
                         cltape_entry_point target);
