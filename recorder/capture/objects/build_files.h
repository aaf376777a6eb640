/* Puts the files that a build includes into the trace. */
#pragma once

#include "recorder/capture/capture.h"
#include "recorder/capture/objects/objects.h"

void cltape_build_files_record(struct cltape_capture *capture,
                               const struct cltape_captured_object *program);
