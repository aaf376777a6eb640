/* Sends records to the collector, in the calling thread's name. */
#pragma once

#include "format/base/error.h"
#include "recorder/capture/core/thread.h"

/* `thread` must be the calling one. */
void cltape_emit_record(struct cltape_thread *thread, enum cltape_record_type type,
                        struct cltape_value *fields, size_t count);

/* Sends a record with these fields: CLTAPE_EMIT(NOTE, kind, text). */
#define CLTAPE_EMIT(type, ...)                                                  \
    do {                                                                        \
        struct cltape_value emitted[] = {__VA_ARGS__};                          \
        cltape_emit_record(cltape_thread_self(), CLTAPE_RECORD_##type, emitted, \
                           CLTAPE_COUNT_OF(emitted));                           \
    } while (0)

void cltape_emit_note(enum cltape_note_kind kind, const char *format, ...) CLTAPE_PRINTF(2, 3);

/* Sends a MEMORY record. */
void cltape_emit_memory(struct cltape_arena *arena, const struct cltape_memory *memory);

/* Sends the bytes as chunks, and returns the DATA value that names them. `arena` is a
 * cltape_arena. */
struct cltape_value cltape_emit_chunks(void *arena, const void *bytes, size_t size);

/* Returns zeroed memory. If there is none, it ends the recording and returns NULL, and the program
 * runs on. */
void *cltape_alloc_or_give_up(size_t size);

/* Releases an arena, and ends the recording if it ever ran out of memory. */
void cltape_arena_finish(struct cltape_arena *arena);
