/* The fallback device's own context, and its twin of each program that has a kernel for it. A twin
 * is made and built along with the original, while the files that it includes are in place. */
#pragma once

#include "replayer/adapt/request.h"

struct cltape_fallback_programs {
    cl_context context;
    cl_command_queue queue;
    GHashTable *by_handle, *by_program; /* of the original */
};

/* Repeats a call about a program that has succeeded. `request` is as it was before any adaptation,
 * but has its result. */
void cltape_fallback_programs_mirror(const struct cltape_request *request);

/* The twin of a kernel's program; NULL, and the replay ends, if there is none that is built. */
cl_program cltape_fallback_programs_find(struct cltape_engine *engine,
                                         const struct cltape_object *kernel);
