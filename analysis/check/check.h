/* Finds the faults of the recorded program itself. Four sources of evidence add up:
 *
 *     commands.c      the calls of the trace and the facts about its kernels; races.c, their order
 *     arguments.c     each distinct launch's arguments, against the notes about its kernel
 *     device_runs.c   a replay that has guard bytes, looks for NaNs, and takes snapshots
 *     interpreter.c   Oclgrind, on those snapshots; kernel_faults.c judges its reports
 *
 * A false finding is worse than none. Whatever may have a harmless explanation is listed as
 * unchecked, with that explanation. */
#pragma once

#include "analysis/check/result.h"
#include "analysis/session.h"

/* The time that a check of a whole trace spends on more than the first launch of each kernel. */
#define CLTAPE_CHECK_SECONDS 40.0

/* Checks the session's trace. The target should be one that computes it rightly, since the inputs
 * of launches come from there. What the target or this system lacks is listed as unchecked. Returns
 * NULL if the session fails. */
struct cltape_check *cltape_check_trace(struct cltape_session *session,
                                        struct cltape_device_list *device_list, double seconds);

/* Checks a small trace that was cut from the session's, in some seconds. Arithmetic with an
 * undefined result is listed as unchecked. With the `difference` that it shows, the check tries to
 * clear each launch of that, which may take a minute. */
struct cltape_check *cltape_check_cut(struct cltape_session *session,
                                      struct cltape_device_list *device_list,
                                      struct cltape_prescan *cut,
                                      const struct cltape_difference *difference);

/* Checks one launch in the same way. The result also has what the trace shows about the commands
 * that feed the launch, and any earlier launch that wrote beyond a buffer. For a call that is no
 * launch, it has only what the trace shows. */
struct cltape_check *cltape_check_launch(struct cltape_session *session,
                                         struct cltape_device_list *device_list, uint64_t call);

/* Checks the launch that a difference names, or else the one that last wrote the wrong output.
 * Returns NULL for a difference that no launch or transfer causes, such as a failed build. The
 * difference is worth reporting in any case, so a failure is only listed as unchecked. */
struct cltape_check *cltape_check_difference(struct cltape_session *session,
                                             struct cltape_device_list *device_list,
                                             const struct cltape_difference *difference);
