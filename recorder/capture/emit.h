/* Sends records from the calling thread. */
#pragma once

#include "format/base/error.h"
#include "format/call/record.h"

struct cltape_thread;

void cltape_emit(enum cltape_record_type type, struct cltape_value *fields, size_t count);

/* The same, for a caller that has looked up its thread already. */
void cltape_emit_from(struct cltape_thread *thread, enum cltape_record_type type,
                      struct cltape_value *fields, size_t count);

/* CLTAPE_EMIT(NOTE, kind, text) */
#define CLTAPE_EMIT(type, ...)                                                \
    do {                                                                      \
        struct cltape_value emitted[] = {__VA_ARGS__};                        \
        cltape_emit(CLTAPE_RECORD_##type, emitted, CLTAPE_COUNT_OF(emitted)); \
    } while (0)

void cltape_emit_note(enum cltape_note_kind kind, const char *format, ...) CLTAPE_PRINTF(2, 3);

/* Sends the bytes as chunks, and gives the DATA value that names them, made in a cltape_arena. */
struct cltape_value cltape_emit_chunks(void *arena, const void *bytes, size_t size);

/* Zeroed memory. If there is none, the recording ends and the program runs on. */
void *cltape_alloc_or_give_up(size_t size);

/* Releases an arena, and ends the recording if it ever ran out of memory. */
void cltape_arena_finish(struct cltape_arena *arena);
