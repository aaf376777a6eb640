/* What a flight recording asks of the model. recorder/collector/sections.h says when, and
 * recorder/record.h describes these functions. */
#pragma once

#include "format/base/error.h"
#include "format/trace/writer.h"

bool cltape_section_open(const char *previous, const struct cltape_value *snapshot,
                         const char *reason, struct cltape_trace_writer *writer,
                         struct cltape_error *error);

bool cltape_sections_join(const char *first, const char *second, const char *reason,
                          struct cltape_trace_writer *writer, struct cltape_error *error);
