/* Writes a trace. After a write has failed, the rest is dropped and the file stays readable. */
#pragma once

#include "format/base/error.h"
#include "format/call/record.h"

#include <stdio.h>

struct cltape_writer;

/* Takes over the file, even if it fails. */
struct cltape_writer *cltape_writer_create(FILE *file);

/* Chunks are numbered from 0 in the order in which they are added. */
void cltape_writer_add_chunk(struct cltape_writer *writer, const void *bytes, size_t size);

/* `fields` is an encoded list. A function's SIGNATURE is added before its first ENTER. */
void cltape_writer_add_encoded(struct cltape_writer *writer, enum cltape_record_type type,
                               uint64_t thread, uint64_t time_ns, const uint8_t *fields,
                               size_t size);
void cltape_writer_add(struct cltape_writer *writer, const struct cltape_record *record);

/* Hands all that was added to the operating system. */
void cltape_writer_flush(struct cltape_writer *writer);

/* The errno of the write that failed, or 0. */
int cltape_writer_failure(const struct cltape_writer *writer);

/* Ends the trace, as complete or not, and destroys the writer. Gives an errno, or 0. */
int cltape_writer_close(struct cltape_writer *writer, bool complete, uint64_t *file_size);
