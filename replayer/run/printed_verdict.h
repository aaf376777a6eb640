/* The verdict on what kernels print with printf.
 *
 * A driver prints straight to the process's output, where a recorder cannot tell the text from the
 * program's own. So the right text comes from a blessing, or else from a witness. */
#pragma once

#include "replayer/run/witnesses.h"

/* Compares a run's text with the blessed one, and changes its findings if they differ. Those must
 * be a match so far. */
void cltape_printed_judge_blessed(struct cltape_run *run);

/* Does that for a trace that is not blessed. The recorded build decides, and so does a witness that
 * the user named. Any other may rightly print other text, so it takes two families that agree to
 * make a mismatch. It fails like cltape_run_make. */
bool cltape_printed_judge_by_witness(struct cltape_run *run, const struct cltape_task *task,
                                     struct cltape_witnesses *witnesses,
                                     struct cltape_error *error);
