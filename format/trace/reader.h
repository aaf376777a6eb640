/* Reads a trace from front to back.
 *
 * Each record is checked once, here: fields have the types that docs/format.md gives, a call's
 * arguments fit its signature, arrays are as long as their length arguments say, and a content
 * record's layout is valid, with rising spans inside it and as many bytes as they cover. */
#pragma once

#include "format/call/record.h"
#include "format/trace/container.h"

struct cltape_reader;

struct cltape_trace_facts {
    uint32_t version;
    uint64_t file_size;
    uint64_t fingerprint; /* changes with the contents */
    uint64_t data_size;   /* of all chunks, before compression */
    bool complete;        /* false if the file was cut short */
    struct cltape_totals totals;
};

enum cltape_read_result {
    CLTAPE_READ_FAILED = -1,
    CLTAPE_READ_DONE,
    CLTAPE_READ_RECORD
};

/* These return NULL, with the error set, if the trace cannot be opened. */
struct cltape_reader *cltape_reader_open(const char *path, struct cltape_error *error);
struct cltape_reader *cltape_reader_open_part(const char *path, struct cltape_readable_part *part,
                                              struct cltape_error *error);
/* Takes over `file`, and uses `path` only in messages. */
struct cltape_reader *cltape_reader_open_file(FILE *file, const char *path,
                                              struct cltape_error *error);

struct cltape_container *cltape_reader_container(struct cltape_reader *reader);
void cltape_reader_close(struct cltape_reader *reader);
const struct cltape_trace_facts *cltape_reader_facts(const struct cltape_reader *reader);

/* Reads the next record, which lives until the following call. Its DATA values have become BYTES,
 * except in content records.
 *
 * After the last record, each call that never returned gets a LEAVE whose call has `returned`
 * false, oldest first. */
enum cltape_read_result cltape_reader_next(struct cltape_reader *reader,
                                           struct cltape_record *record,
                                           struct cltape_error *error);

/* Lets the reader skip the blocks that end before this call is entered, except notable ones and the
 * last. A LEAVE may then come without its ENTER. */
void cltape_reader_skim(struct cltape_reader *reader, uint64_t until_call);

/* Looks for a kernel's description in the skipped blocks. It passes every KERNEL record of the
 * blocks that it reads to `take`, and reads no block twice. */
bool cltape_reader_recall_kernel(struct cltape_reader *reader, cltape_id kernel,
                                 void (*take)(void *context, const struct cltape_record *record),
                                 void *context, struct cltape_error *error);

/* Copies `size` bytes of a BYTES or DATA value, starting at `offset`. */
bool cltape_reader_copy(struct cltape_reader *reader, const struct cltape_value *data,
                        uint64_t offset, void *to, size_t size, struct cltape_error *error);

/* Lets other threads check and unpack blocks ahead. That is for a caller that will use all the
 * data. */
void cltape_reader_use_cores(struct cltape_reader *reader, unsigned cores);

/* Checks the checksum of every block, also of those that reading the records would not touch. */
bool cltape_reader_verify(struct cltape_reader *reader, struct cltape_error *error);
