/* What goes into each table of the index. */
#pragma once

#include "analysis/index/inserter.h"
#include "model/state/state.h"

struct cltape_rows {
    struct cltape_inserter *inserter;
    const struct cltape_state *state;
    GString *texts[2]; /* scratch */
};

static inline GString *cltape_rows_scratch(const struct cltape_rows *rows, size_t which)
{
    return g_string_truncate(rows->texts[which], 0);
}

/* calls, errors, launches and transfers, for a call that has ended. */
void cltape_rows_of_call(const struct cltape_rows *rows, const struct cltape_call *call);

/* builds, included_files, and errors for a build that failed after its call had returned. */
void cltape_rows_of_build(const struct cltape_rows *rows, const struct cltape_build *build);

void cltape_rows_of_note(const struct cltape_rows *rows, const struct cltape_record *note);

/* objects and the table for its type, when it is released or the trace ends. */
void cltape_rows_of_object(const struct cltape_rows *rows,
                           const struct cltape_recorded_object *object);
