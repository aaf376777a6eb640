/* Runs a build's directives in order, into every branch and file that a driver may reach. */
#pragma once

#include "recorder/includes/macros.h"
#include "recorder/includes/search.h"

/* `forced_includes` holds the struct cltape_header_name of each -include. */
void cltape_walk_build(struct cltape_macros *macros, struct cltape_search *search,
                       const struct cltape_buffer *forced_includes, const char *source,
                       size_t source_size);
