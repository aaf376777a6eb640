/* Finds the work-group that writes one element, so that it is among the few that are interpreted.
 */
#pragma once

#include "replayer/oclgrind/simulator.h"

/* Sets `id` to that group. Returns false if none is found, as for a kernel that scatters its
 * results. The simulator must be reset before this, and afterwards. */
bool cltape_simulator_find_writer(struct cltape_simulator *simulator,
                                  const struct cltape_argument_element *element, uint64_t id[3]);
