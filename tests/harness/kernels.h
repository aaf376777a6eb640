/* Compiling a kernel takes PoCL ten times as long as the rest of a run. Programs keep theirs in
 * $POCL_CACHE_DIR, and cltape keeps one cache for each driver below that, so each kernel would be
 * compiled for the program, for its replay on PoCL, and for each build of the faulty driver.
 *
 * PoCL files a program under a hash of its text, its options and the device. So the harness can
 * link what one of these caches has gained into the others. */
#pragma once

#include <time.h>

/* Remembers $POCL_CACHE_DIR. A cache that a test names later is left alone. */
void kernels_init(void);

/* Shares the programs that were compiled from that time on. */
void kernels_share(time_t since);
