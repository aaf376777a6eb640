/* A forked process in which a driver may crash, hang or exit.
 *
 * What a worker prints goes to standard error, made harmless, and its standard input is empty.
 * However it or its parent ends, no process that it started and nothing in its scratch folder stays
 * behind. Start workers from one thread only. */
#pragma once

#include "format/api/constants.h"
#include "format/base/error.h"

#include <glib.h>

enum cltape_worker_ending {
    CLTAPE_WORKER_FINISHED,  /* the body returned */
    CLTAPE_WORKER_SIGNALLED, /* `code` is the signal */
    CLTAPE_WORKER_EXITED,    /* something called exit; `code` is the status, and may be 0 */
    CLTAPE_WORKER_HUNG,      /* it passed its deadline and was killed */
};

struct cltape_worker_exit {
    enum cltape_worker_ending ending;
    int code;
};

struct cltape_worker;

/* It sees the parent's memory as it was at the start, and need not free anything. */
typedef void (*cltape_worker_body)(struct cltape_worker *worker, void *context);

/* The first deadline is `seconds` away; 0 is none. Gives NULL if the system refuses. */
struct cltape_worker *cltape_worker_start(cltape_worker_body body, void *context,
                                          size_t shared_size, double seconds,
                                          struct cltape_error *error);

/* Blocks until the worker has ended. Deadlines hold whether or not anybody waits. */
struct cltape_worker_exit cltape_worker_wait(struct cltape_worker *worker);

/* Waits for at most this long, and tells whether it still runs. */
bool cltape_worker_outlasts(const struct cltape_worker *worker, double seconds);

/* Its standard output, once it has ended; NULL if that was too long to keep. Unref it. */
GBytes *cltape_worker_printed(const struct cltape_worker *worker);

/* From here on, what it prints stays off standard error. */
void cltape_worker_silence(struct cltape_worker *worker);

/* Kills it if it still runs, and frees the shared block. */
void cltape_worker_destroy(struct cltape_worker *worker);

/* The block that both sides see: page-aligned, zero at first, and free of cost where untouched.
 * A driver may have scribbled on it, so the parent must check what it reads. */
void *cltape_worker_shared(const struct cltape_worker *worker);

/* The absolute path of a private folder that lives as long as the worker's process. */
const char *cltape_worker_scratch(const struct cltape_worker *worker);

/* In the worker, from any thread: moves the deadline to `seconds` from now; 0 lifts it. This is one
 * store, with no system call. */
void cltape_worker_allow(struct cltape_worker *worker, double seconds);

/* From here on, Ctrl-C and its kin only end the workers and keep new ones from starting, so that a
 * long job can save what it has. */
void cltape_workers_survive_interruption(void);

/* The signal that came since, or 0. */
int cltape_workers_interruption(void);

/* What the driver did: "crashed with SIGSEGV", "called exit(2)", "hung". */
struct cltape_label cltape_worker_exit_label(struct cltape_worker_exit outcome);

typedef struct cltape_worker cltape_worker;
G_DEFINE_AUTOPTR_CLEANUP_FUNC(cltape_worker, cltape_worker_destroy)
