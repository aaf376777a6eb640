/* Writes the files of --dump-outputs from a run's log. */
#pragma once

#include "replayer/result/findings.h"
#include "replayer/result/log.h"

/* Each output gets a .bin file, and an image a .png file too. One that is not as recorded gets
 * those again with the recorded bytes. `notes` gets what had to be left out. */
bool cltape_dumps_write(const struct cltape_log *log, const char *folder,
                        struct cltape_remarks *notes, struct cltape_error *error);
