/* Writes a trace of one launch on buffers as one short C file, which a driver's engineer can read
 * whole. It judges as the kit does. Any trace that needs more of the kit is left to statements.c.
 */
#pragma once

#include "analysis/export/listing.h"

/* Returns the text that follows kit/launch.c.in, and writes the data files. It returns NULL if the
 * trace does not have that form, which a trial tells, or if the listing fails. The listing must be
 * new. Free the text. */
char *cltape_single_launch_write(struct cltape_listing *listing,
                                 const struct cltape_replay_options *options);
