/* Reads one trace and writes another from its records, changed or not, and from new ones. */
#pragma once

#include "analysis/traces/new_trace.h"
#include "format/base/dictionary.h"
#include "format/trace/reader.h"

struct cltape_composer {
    struct cltape_record record; /* the source's latest, whose time new records get */
    uint64_t position;           /* of that, from 1 */
    uint64_t calls;              /* that have been written */
    struct cltape_arena arena;   /* for values that last until the next record is read */

    struct cltape_reader *reader;
    struct cltape_new_trace trace;
    struct cltape_dictionary *dictionary;
    struct cltape_error *error;
    bool has_failed;
};

bool cltape_composer_begin(struct cltape_composer *composer, const char *source, const char *path,
                           struct cltape_error *error);

/* Reads the source's next record. Returns false after the last one, and after a failure. */
bool cltape_composer_next(struct cltape_composer *composer);

/* Writes any record but an ENTER or a LEAVE. */
void cltape_composer_add(struct cltape_composer *composer, enum cltape_record_type type,
                         struct cltape_value fields);

/* These write a call's records. The first returns the call's new number. */
uint64_t cltape_composer_enter(struct cltape_composer *composer, const struct cltape_call *call);
void cltape_composer_leave(struct cltape_composer *composer, const struct cltape_call *call);

/* Returns a copy of a list whose items may be changed. It lasts until the next record is read. */
struct cltape_value cltape_composer_list(struct cltape_composer *composer,
                                         const struct cltape_value *items, size_t count);

/* Ends a composer that has begun. The file appears only if nothing has failed. */
bool cltape_composer_finish(struct cltape_composer *composer);
