/* Puts the files that a build includes into the trace. */
#pragma once

#include "recorder/capture/core/call.h"
#include "recorder/capture/core/handles.h"

void cltape_build_files_record(struct cltape_capture *capture,
                               const struct cltape_captured_object *program);
