/* Makes traces that no recorder would write, with all their checksums right. */
#pragma once

#include "format/call/record.h"
#include "format/trace/container.h"

#include <glib.h>

/* A whole trace in memory, to be changed at will. */
typedef struct forgery {
    GArray *records;   /* cltape_record, SIGNATUREs too */
    GPtrArray *chunks; /* GBytes */
    bool is_complete;
    struct cltape_arena arena;
} forgery;

/* With as much of a trace as can be decoded; NULL gives an empty one. */
struct forgery *forgery_load(const char *path);
void forgery_destroy(struct forgery *trace);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(forgery, forgery_destroy)

void forgery_save(const struct forgery *trace, const char *path);

static inline struct cltape_record *forgery_record(const struct forgery *trace, size_t index)
{
    return &g_array_index(trace->records, struct cltape_record, index);
}

/* The first record of a type, or NULL. */
struct cltape_record *forgery_find(const struct forgery *trace, enum cltape_record_type type);

/* The fields of the first ENTER of a function, or NULL. */
struct cltape_value *forgery_find_call(const struct forgery *trace,
                                       enum cltape_function_id function);

/* Adds a copy of the fields at the end. */
void forgery_add(struct forgery *trace, enum cltape_record_type type, uint64_t thread,
                 struct cltape_value *fields, size_t count);

#define FORGE(trace, type, thread, ...)                                                    \
    forgery_add(trace, CLTAPE_RECORD_##type, thread, (struct cltape_value[]){__VA_ARGS__}, \
                G_N_ELEMENTS(((struct cltape_value[]){__VA_ARGS__})))

/* Appends a block of these bytes to a file's, without the padding that the limits ask for. */
void forge_block(GByteArray *file, struct cltape_block block, const void *raw, size_t size);

/* Takes from a trace's blocks the padding that pays for unpacking their sources and arguments. */
void forge_least_padding(const char *path);
