/* Writes HTML and XML in which text from a trace stays text. */
#pragma once

#include "format/base/error.h"

#include <glib.h>

/* Appends like printf. The format is markup, and every argument is escaped for an element or a
 * quoted attribute. Arguments may be in any encoding. */
void cltape_markup(GString *out, const char *format, ...) CLTAPE_PRINTF(2, 3);

/* Begins a page that needs no network and may run no script. */
GString *cltape_page_begin(const char *title);
void cltape_page_end(GString *page);
