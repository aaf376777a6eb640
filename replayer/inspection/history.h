/* How a trace's programs got their code, in the order of its calls. A program may be built several
 * times, and a kernel, a link or a binary has the code of the last build before it. */
#pragma once

#include "model/state/state.h"

/* A build, a compile or a link that succeeded. */
struct cltape_past_build {
    uint64_t call;
    enum cltape_function_id function;
    struct cltape_value options, devices, inputs;
    struct cltape_value unit; /* as in a request; NULL for a link, and for a driver's binary */
};

/* A BUILD record that tells of success. */
struct cltape_past_outcome {
    uint64_t call;   /* the latest that had been entered */
    uint64_t number; /* among all BUILD records, from 1 */
    cltape_id device;
    struct cltape_value digest, facts; /* that it stores, or NULL values */
};

/* A FETCHED record. */
struct cltape_past_fetch {
    uint64_t call;
    cltape_id program;
};

struct cltape_program_history {
    uint64_t creation;
    GPtrArray *builds; /* cltape_past_build */
    GArray *outcomes;  /* cltape_past_outcome */
    GArray *launched;  /* the call that made each of its launched kernels, as uint64_t */
    struct cltape_value il;
    GArray *constants; /* alternating ids and bytes, the latest first, as cltape_value */
};

typedef struct cltape_history {
    struct cltape_program_table program_table;
    GHashTable *programs;     /* cltape_program_history by id */
    GHashTable *fetches;      /* cltape_past_fetch by the binary's hash */
    GHashTable *root_devices; /* the id of each device's root, by its own */
    struct cltape_arena arena;
} cltape_history;

struct cltape_history *cltape_history_read(const char *trace, struct cltape_error *error);
void cltape_history_destroy(struct cltape_history *history);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(cltape_history, cltape_history_destroy)

/* Returns NULL for a program that the trace does not make. */
const struct cltape_program_history *cltape_history_of(const struct cltape_history *history,
                                                       cltape_id program);

/* Returns a program's last build up to a call, or NULL. One for the device is preferred. */
const struct cltape_past_build *cltape_history_build(const struct cltape_program_history *program,
                                                     cltape_id device, uint64_t call);
