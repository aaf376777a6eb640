/* A worker is a process in which a driver may crash, hang or exit.
 *
 *     cltape --fork--> supervisor --spawn--> worker
 *
 * The worker is this executable started anew, so it has an environment of its own, and holds
 * nothing of its parent's but its input (common/archive.h). The supervisor kills it at its
 * deadline, and passes on what it prints. However the worker or its parent ends, the supervisor
 * sees to it that no process and no scratch file stays behind. Start workers from one thread only.
 */
#pragma once

#include "common/archive.h"
#include "format/api/constants.h"
#include "format/base/error.h"

typedef struct cltape_worker cltape_worker;

struct cltape_worker_request {
    /* The worker calls this with its copy of `input`. It need not free anything. */
    void (*body)(struct cltape_worker *worker, void *input);
    cltape_archiver archiver;
    const void *input;

    char **environment;
    size_t shared_size;     /* see cltape_worker_shared */
    double seconds;         /* until its first deadline; 0 is none */
    bool keeps_descriptors; /* it inherits those that cltape did, besides those of its input */
    bool is_quiet;          /* what it prints stays off standard error */
};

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

/* Describes a request as far as the worker needs it: its body and its input. */
void cltape_worker_request_archive(struct cltape_archive *archive, void *member);

/* Returns NULL if the system refuses, or after an interruption. */
struct cltape_worker *cltape_worker_start(const struct cltape_worker_request *request,
                                          struct cltape_error *error);

/* Blocks until the worker has ended. Deadlines hold whether or not anybody waits. */
struct cltape_worker_exit cltape_worker_wait(struct cltape_worker *worker);

/* Waits for at most this long, and tells whether the worker still runs. */
bool cltape_worker_outlasts(const struct cltape_worker *worker, double seconds);

/* Blocks until the body has returned or the worker has ended, and tells whether it is the former.
 * The system takes much longer to free a driver's memory than the caller to read an answer. */
bool cltape_worker_await_body(const struct cltape_worker *worker);

/* Returns the standard output of a worker that has ended, or NULL if that was too long to keep.
 * Unref it. */
GBytes *cltape_worker_printed(const struct cltape_worker *worker);

/* Kills the worker if it still runs, and frees the shared block. */
void cltape_worker_destroy(struct cltape_worker *worker);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(cltape_worker, cltape_worker_destroy)

/* Says what the driver did: "crashed with SIGSEGV", "called exit(2)" or "hung". */
struct cltape_label cltape_worker_exit_label(struct cltape_worker_exit end);

/* From here on, Ctrl-C and its kin only end the workers and keep new ones from starting, so that a
 * long job can save what it has. */
void cltape_workers_survive_interruption(void);

/* Returns the signal that has come since, or 0. */
int cltape_workers_interruption(void);

/* Does the same, and lets workers start again. */
int cltape_workers_resume(void);

/* Returns the block that parent and worker both see. It is zero at first, and costs nothing where
 * it is untouched. A driver may have scribbled on it, so the parent must check what it reads. */
void *cltape_worker_shared(const struct cltape_worker *worker);

/* The remaining functions are for the worker's process. */

/* A program that starts workers must call this first. In a worker it does not return. */
void cltape_worker_main(char **argv);

/* Returns the absolute path of a private folder that lasts as long as the worker. */
const char *cltape_worker_scratch(const struct cltape_worker *worker);

/* Moves the deadline to `seconds` from now; 0 lifts it. Any thread may call it, and it makes no
 * system call. */
void cltape_worker_allow(struct cltape_worker *worker, double seconds);
