/* A run's log: all that a worker answers besides its fixed status block in shared memory.
 *
 * The worker appends entries to a nameless file, so those that it wrote outlast a crash. The parent
 * loads the file once the worker has ended, and may give it to a later run to read. A driver can
 * write to the file too, so the reader of an entry must check what the entry holds. */
#pragma once

#include "format/base/error.h"
#include "format/call/layout.h"

#include <glib.h>
#include <stdint.h>

/* Each comment says what the entries hold, and what their key is. */
enum cltape_log_kind {
    CLTAPE_LOG_DUMP,          /* a cltape_output_copy for run/dumps.h, by record position */
    CLTAPE_LOG_MISMATCH_DATA, /* a cltape_output_copy of the output that is wrong, by call */
    CLTAPE_LOG_BUILD_LOG,     /* the text of a build that failed, by call */

    /* These have a byte for each byte of the trace's outputs, by its offset among them all. Parts
     * that are all 0 are left out. See fills.h. */
    CLTAPE_LOG_ERRORS,    /* the recorded byte XOR the actual one, beyond the tolerance */
    CLTAPE_LOG_TOLERATED, /* the same for differences within the tolerance */
    CLTAPE_LOG_SUSPECT,   /* the class of each suspect byte */
    CLTAPE_LOG_REFUTED,   /* 1 for each suspect byte that a witness writes as recorded */

    /* These have the key of a result; see measurement.h. */
    CLTAPE_LOG_DELIVERED,    /* the bytes of the output at which a plain run ended */
    CLTAPE_LOG_SURVEY,       /* its expected bytes, its actual ones, and a mark for each */
    CLTAPE_LOG_VARIED,       /* its bytes in a varied run */
    CLTAPE_LOG_EXPLANATIONS, /* a cltape_explanation for each byte; the parent writes these */
    CLTAPE_LOG_STEADIED,     /* what cltape_surveyed_steadied gives */
    CLTAPE_LOG_OBSTACLE,     /* why not all results could be measured, with the key 0 */
    CLTAPE_LOG_UNSET_KERNEL, /* the name of one with an unset variable, by its explanation */

    /* These are by the position of a DEEP record; see deep.h. */
    CLTAPE_LOG_DEEP_RESULT, /* its data as this run has it */
    CLTAPE_LOG_DEEP_MASK,   /* the parent writes these */

    /* Observers write the rest. */
    CLTAPE_LOG_LAUNCH_MEMORY,    /* a cltape_deep_label and data, by a serial number */
    CLTAPE_LOG_OUTCOME,          /* a cltape_outcome other than wrong data, by call */
    CLTAPE_LOG_WRONG_OUTPUT,     /* the cltape_outcome of the first wrong output, with the key 0 */
    CLTAPE_LOG_OUTPUT,           /* an output's bytes, by record position */
    CLTAPE_LOG_TYPES,            /* the element at each of those bytes, by record position */
    CLTAPE_LOG_CONTENTS,         /* an object's bytes, by object */
    CLTAPE_LOG_UNREAD,           /* the record position at which those were read, by object */
    CLTAPE_LOG_BINARY,           /* a program's binary, by program */
    CLTAPE_LOG_KERNEL_TIME,      /* a cltape_kernel_time, by a serial number */
    CLTAPE_LOG_LOCKSTEP_FINDING, /* a cltape_outcome, by cltape_lockstep_finding */
    CLTAPE_LOG_LOCKSTEP_TOTALS,  /* the cltape_lockstep_totals, with the key 0 */
    CLTAPE_LOG_LOCKSTEP_FOCUS,   /* nothing; it says that the focus was compared */

    /* See observers/examination.h. The last two have the key of a launch's argument. */
    CLTAPE_LOG_EXAMINATION,    /* a cltape_examination, by call */
    CLTAPE_LOG_SNAPSHOT_STATE, /* a cltape_snapshot_state as a uint64_t, by call */
    CLTAPE_LOG_ARGUMENT,       /* the bytes of its object */
    CLTAPE_LOG_UNWRITTEN,      /* the cltape_spans of those that nothing wrote */
    CLTAPE_LOG_KIND_COUNT
};

/* The position in an UNREAD entry for contents that were read after the last record. */
#define CLTAPE_AT_END UINT64_MAX

struct cltape_log_entry {
    uint64_t key;
    GBytes *bytes;
};

typedef struct cltape_log {
    int writer; /* for the worker that writes it; -1 once it is loaded */
    int reader; /* a read-only descriptor, for later runs */
    GArray *entries[CLTAPE_LOG_KIND_COUNT];
} cltape_log;

/* Makes an empty log, whose file takes up room in TMPDIR. */
struct cltape_log *cltape_log_create(struct cltape_error *error);

/* Appends an entry through a log's `writer`. */
bool cltape_log_append(int writer, enum cltape_log_kind kind, uint64_t key, const void *bytes,
                       size_t size, struct cltape_error *error);

/* Waits for the next entry that is appended to a socket, and returns its bytes. Returns NULL at the
 * end or for an entry that is cut short, and with the error set for one that cannot be taken. */
GBytes *cltape_log_receive(int reader, struct cltape_error *error);

/* Reads the entries, once no worker can write any more. An entry that is cut short or of no known
 * kind ends the log. Of several entries with one kind and key, the first counts. */
bool cltape_log_load(struct cltape_log *log, struct cltape_error *error);

/* Loads an earlier run's log from its `reader`, which it takes over. */
struct cltape_log *cltape_log_open(int reader, struct cltape_error *error);

/* A log is a GLib RcBox, so that runs can share it. `log` may be NULL, here and below. */
void cltape_log_unref(struct cltape_log *log);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(cltape_log, cltape_log_unref)

/* How many entries of a kind there are, and the one at an index, in the order of their keys. */
size_t cltape_log_count(const struct cltape_log *log, enum cltape_log_kind kind);
struct cltape_log_entry cltape_log_at(const struct cltape_log *log, enum cltape_log_kind kind,
                                      size_t index);

/* Returns NULL if there is no such entry. The bytes belong to the log. */
GBytes *cltape_log_find(const struct cltape_log *log, enum cltape_log_kind kind, uint64_t key);

/* Copies an entry that is a structure. Returns false if there is none of that size. */
bool cltape_log_copy(const struct cltape_log *log, enum cltape_log_kind kind, uint64_t key,
                     void *to, size_t size);

/* For a kind whose keys are offsets: copies a range, with zeroes where no entry covers it. */
void cltape_log_copy_range(const struct cltape_log *log, enum cltape_log_kind kind, uint64_t offset,
                           uint8_t *to, size_t size);

/* An entry that holds a whole output is this label, the actual bytes, and perhaps as many recorded
 * bytes. */
struct cltape_output_label {
    uint64_t call;
    cltape_id object;            /* 0 for a copy between places in host memory */
    struct cltape_layout layout; /* of the bytes in their object; the entry has them packed */
    struct cltape_memory memory; /* zeroed unless it is a mem object */
};

struct cltape_output_copy {
    struct cltape_output_label label;
    size_t size;
    const uint8_t *actual;
    const uint8_t *expected; /* NULL if they are the same, or the trace has only their hashes */
};

/* Makes `copy` point into an entry. Returns false if that is NULL or does not fit its label. */
bool cltape_output_copy_parse(GBytes *entry, struct cltape_output_copy *copy);
