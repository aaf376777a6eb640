/* Lets a checkpoint be taken while commands wait for a user event.
 *
 * Such commands have not begun, so the next section's opening can enqueue them again. Their queue
 * cannot be finished, though. So the recorder puts a marker before each command that waits for a
 * user event, and a checkpoint waits for those markers that nothing holds back. The trace has these
 * calls like the program's own, so that a replay waits there too. */
#pragma once

#include "recorder/capture/core/call.h"

/* Call these for each recorded call, without the state lock. */
void cltape_markers_enter(struct cltape_capture *capture);
void cltape_markers_leave(struct cltape_capture *capture);

/* Whether a command is held back that an opening cannot repeat, or before which there is no marker.
 * It needs the state lock. */
bool cltape_markers_fall_short(void);

/* Waits for the commands before those that are held back. No other thread may be in a call. */
bool cltape_markers_await(const cl_icd_dispatch *cl);

/* Records that wait, with the state locked. */
void cltape_markers_record_waits(void);

void cltape_markers_forget(void);
