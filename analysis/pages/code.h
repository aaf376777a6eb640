/* The parts of a report that come from the trace's index. */
#pragma once

#include "analysis/index/cache.h"

/* What a report is about. */
struct cltape_focus {
    uint64_t call; /* 0 if nothing went wrong */
    char *kernel;  /* "" if there is none */
};

/* The calls that failed when it was recorded. The first becomes the focus if there is none. A
 * failure goes into `cause`. */
void cltape_page_put_failures(GString *page, struct cltape_index *index, struct cltape_focus *focus,
                              struct cltape_error *cause);

/* The source, options and log of the program in focus. `log` is this target's, or NULL. */
void cltape_page_put_code(GString *page, struct cltape_index *index,
                          const struct cltape_focus *focus, const char *log,
                          struct cltape_error *cause);
