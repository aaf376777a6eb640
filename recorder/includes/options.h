/* Applies the build options that bear on includes. */
#pragma once

#include "recorder/includes/macros.h"
#include "recorder/includes/search.h"

struct cltape_option_targets {
    struct cltape_macros *macros;          /* -D, -U */
    struct cltape_include_search *search;  /* -I */
    struct cltape_buffer *forced_includes; /* -include; of struct cltape_header_name */
};

void cltape_options_apply(const struct cltape_option_targets *targets, const char *options,
                          enum cltape_folder_group group);
