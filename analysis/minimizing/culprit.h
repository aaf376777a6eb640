/* The launch or the build at which a small trace fails, with all that a reduction may change. */
#pragma once

#include "model/graph/graph.h"

typedef struct cltape_culprit {
    cltape_id program; /* 0 if the failing call has to do with none */
    GBytes *code;      /* its source or SPIR-V; NULL if it comes from a binary or a link */
    bool is_spirv;

    /* The rest is zeroed unless a launch is at fault. */
    uint64_t launch;
    cltape_id kernel;
    const char *name;                       /* interned */
    size_t work_dim;                        /* 0 for a task */
    uint64_t global_size[3], local_size[3]; /* the local ones are 0 if the driver chooses */
    GArray *objects;                        /* the cltape_memory of its arguments; never NULL */
} cltape_culprit;

/* Takes the last launch of `kernel` up to the failing call, or else that call's own program. */
struct cltape_culprit *cltape_culprit_find(const char *trace, uint64_t failing_call,
                                           const char *kernel, struct cltape_error *error);
void cltape_culprit_destroy(struct cltape_culprit *culprit);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(cltape_culprit, cltape_culprit_destroy)

/* Returns the source, which ends with a NUL; or NULL if the code is none. */
static inline const char *cltape_culprit_source(const struct cltape_culprit *culprit)
{
    return culprit->code && !culprit->is_spirv ? g_bytes_get_data(culprit->code, NULL) : NULL;
}

/* Returns a copy of some code, with a NUL after it that does not count. */
GBytes *cltape_code_bytes(const void *code, size_t size);
