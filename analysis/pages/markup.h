/* Writing HTML and XML in which text from a trace stays text. */
#pragma once

#include "format/base/error.h"

#include <glib.h>

/* The format is markup. Every argument is escaped, for an element or a quoted attribute, and may
 * be in any encoding. */
void cltape_markup(GString *out, const char *format, ...) CLTAPE_PRINTF(2, 3);

/* A page that needs no network, and that may run no script. */
GString *cltape_page_begin(const char *title);
void cltape_page_end(GString *page);
