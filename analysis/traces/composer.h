/* Writes new traces from old ones. */
#pragma once

#include "common/output.h"
#include "format/base/dictionary.h"
#include "format/trace/reader.h"
#include "format/trace/writer.h"

/* Writes a trace that is made from another as an output file, so that it appears whole or not at
 * all. */
struct cltape_new_trace {
    struct cltape_trace_writer *writer;
    struct cltape_output_file *file;
};

/* With `is_thorough`, the trace is compressed as far as it goes, which is slow. */
bool cltape_new_trace_begin(struct cltape_new_trace *trace, const char *path, bool is_thorough,
                            struct cltape_error *error);

/* Begins the trace in an output file that is open already. It takes over the file, even if it
 * fails. */
bool cltape_new_trace_init(struct cltape_new_trace *trace, struct cltape_output_file *file,
                           bool is_thorough, struct cltape_error *error);

/* Either of these ends the trace. A trace replaces an existing file only after it has been read
 * back. */
bool cltape_new_trace_commit(struct cltape_new_trace *trace, bool complete,
                             struct cltape_written *written, struct cltape_error *error);
void cltape_new_trace_discard(struct cltape_new_trace *trace);

/* A composer reads one trace and writes another from its records, changed or not, and from new
 * ones. */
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
