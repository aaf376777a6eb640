/* Passes on what a worker prints. Kernels and compilers print what a trace tells them to, so a
 * worker never holds the terminal itself. */
#pragma once

#include <stdatomic.h>
#include <stdint.h>

enum {
    CLTAPE_MOST_PRINTED = 16 << 20
};

/* In memory that the parent can read once the worker has ended. */
struct cltape_relay_log {
    atomic_bool is_quiet;              /* nothing is passed on */
    uint64_t size;                     /* of all standard output, which may be more than is kept */
    char printed[CLTAPE_MOST_PRINTED]; /* standard output, where kernels' printf goes */
};

struct cltape_relay {
    int output, errors; /* the reading ends of the worker's two streams */
    struct cltape_relay_log *log;
};

/* Copies both streams to standard error until they end, with control characters spelled out.
 * It has the form of a thread's body; the argument is a cltape_relay. */
void *cltape_relay_run(void *relay);
