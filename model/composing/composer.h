/* A composer reads one trace and writes another from its records, changed or not, and from new
 * ones. */
#pragma once

#include "format/base/dictionary.h"
#include "format/trace/reader.h"
#include "format/trace/writer.h"

/* Set `writer` and `error`, and zero the rest. Until it has a source, the composer adds no chunk:
 * it writes bytes inside their records, and takes DATA to name the chunks that the writer has. */
struct cltape_composer {
    struct cltape_trace_writer *writer;
    struct cltape_error *error;
    struct cltape_output_file *file; /* where the writer's trace goes; not the composer's concern */

    struct cltape_record record; /* the source's latest, whose time and thread new records get */
    uint64_t position;           /* of that, from 1 */
    uint64_t calls;              /* that have been written */
    struct cltape_arena arena;   /* for values that last until the next record is read */

    struct cltape_reader *reader;
    struct cltape_dictionary *dictionary;
    bool has_failed;
};

/* Takes a trace as the source, in the place of any earlier one. */
bool cltape_composer_open(struct cltape_composer *composer, const char *source);

/* Leaves the writer open. */
void cltape_composer_release(struct cltape_composer *composer);

/* Reads the source's next record. Returns false after the last one, and after a failure. */
bool cltape_composer_next(struct cltape_composer *composer);

/* Writes any record but an ENTER or a LEAVE. */
void cltape_composer_add(struct cltape_composer *composer, enum cltape_record_type type,
                         struct cltape_value fields);

/* These write a call's records. The first returns the call's new number. */
uint64_t cltape_composer_enter(struct cltape_composer *composer, const struct cltape_call *call);
void cltape_composer_leave(struct cltape_composer *composer, const struct cltape_call *call);

/* Does both. */
uint64_t cltape_composer_add_call(struct cltape_composer *composer, const struct cltape_call *call);

void cltape_composer_add_note(struct cltape_composer *composer, enum cltape_note_kind kind,
                              const char *text);

/* Returns a copy of a list whose items may be changed. It lasts until the next record is read. */
struct cltape_value cltape_composer_list(struct cltape_composer *composer,
                                         const struct cltape_value *items, size_t count);
