/* The generator's kernels. All seeds use one program and one work-group size, so that the driver's
 * cache serves them. */
#pragma once

void kernels_init(void);
void kernels_release(void);
/* Launches the kernel `seal` on a buffer and verifies the result. Tests plant their fault in this
 * launch. */
void kernels_seal(void);
