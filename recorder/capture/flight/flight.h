/* The layer's part in a *flight recording*, which keeps only a part of the run.
 *
 * Such a trace can begin at a *checkpoint*. There the layer keeps the other threads out, waits for
 * all commands, and sends a snapshot of all memory. The collector does the rest; see
 * recorder/collector/sections.h. A checkpoint is taken just before some call of the program. If a
 * thread stays in a call, it is put off. markers.h deals with commands that wait for a user event.
 *
 * Until the user starts it, a recording is *paused*. It then sends no contents, and no command that
 * leaves nothing behind but contents. */
#pragma once

#include "recorder/capture/core/call.h"

/* Call this before a call, outside the gate. It takes a checkpoint if one is due. */
void cltape_flight_before_call(struct cltape_thread *thread, const union cltape_dispatch *driver);

/* Whether a call can be made without being recorded. Pass its status to cltape_flight_count. */
bool cltape_flight_skips(const struct cltape_function *function, const uint64_t *words);
void cltape_flight_count(const struct cltape_function *function, cl_int status);

/* Call these for each call that is recorded: before all else, and after all else. */
void cltape_flight_enter(struct cltape_capture *capture);
void cltape_flight_leave(struct cltape_capture *capture);

void cltape_flight_forget(void);
