/* Writes a trace. After a write has failed, the rest is dropped and the file stays readable. */
#pragma once

#include "format/call/record.h"
#include "format/trace/pipeline.h"

struct cltape_trace_writer;

/* The writer owns the file from here on. If memory runs out, it closes the file and returns
 * NULL. */
struct cltape_trace_writer *cltape_trace_writer_create(FILE *file,
                                                       const struct cltape_packing *packing);

/* Chunks are numbered from 0 in the order in which they are added. */
void cltape_trace_writer_add_chunk(struct cltape_trace_writer *writer, const void *bytes,
                                   size_t size);

/* These add a record. The writer adds each function's SIGNATURE before its first ENTER, unless the
 * trace already has one. */
void cltape_trace_writer_add_encoded(struct cltape_trace_writer *writer,
                                     const struct cltape_encoded_record *entry);
void cltape_trace_writer_add(struct cltape_trace_writer *writer,
                             const struct cltape_record *record);

/* Ends the current blocks and queues them for writing. */
void cltape_trace_writer_flush(struct cltape_trace_writer *writer);

/* These return the size of the file so far. The second first waits until all that was added is in
 * it. */
uint64_t cltape_trace_writer_size(const struct cltape_trace_writer *writer);
uint64_t cltape_trace_writer_settle(struct cltape_trace_writer *writer);

/* Flushes, and waits until the data is on the disk. */
void cltape_trace_writer_sync(struct cltape_trace_writer *writer);

/* Whether a write has failed, or the file has reached its limit. */
bool cltape_trace_writer_has_stopped(const struct cltape_trace_writer *writer);

/* Ends the trace, as complete or not, and destroys the writer. */
struct cltape_written cltape_trace_writer_close(struct cltape_trace_writer *writer, bool complete);
