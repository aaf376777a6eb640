/* The files of --dump-outputs. Each output gets a .bin file, an image a .png file too, and one that
 * is not as recorded gets both again with the recorded bytes.
 *
 * A worker may not write to the folder. It sends each output through a socket, as an entry of a
 * log, and a thread of the parent writes the files while the run goes on. So an output takes up its
 * room only once, and those that fitted stay when the disk is full. */
#pragma once

#include "format/base/error.h"
#include "replayer/result/findings.h"

struct cltape_dumps;

/* Returns NULL if the system refuses. `folder` must outlive the result. */
struct cltape_dumps *cltape_dumps_start(const char *folder, struct cltape_error *error);

/* Returns the descriptor to which the worker appends its CLTAPE_LOG_DUMP entries. It breaks when a
 * file cannot be written, which ends the worker. */
int cltape_dumps_writer(const struct cltape_dumps *dumps);

/* Once the worker has ended, waits for the last file, and adds to `notes` what had to be left out.
 * Returns false if a file could not be written. */
bool cltape_dumps_finish(struct cltape_dumps *dumps, struct cltape_remarks *notes,
                         struct cltape_error *error);

/* Accepts NULL. */
void cltape_dumps_destroy(struct cltape_dumps *dumps);
