/* One program and one work-group size for all seeds, so that the driver's cache serves them. */
#pragma once

void kernels_init(void);
void kernels_release(void);
/* Launches `seal` on a buffer and verifies the result: a place for a faulty driver to be caught. */
void kernels_seal(void);
