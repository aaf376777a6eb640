/* Takes the place of the replayer's workers at link time, and runs each body at once in this
 * process. Forking twice for each would make the fuzzer twenty times slower. */
#include "replayer/targets/worker.h"

#include "common/cleaner.h"

#include <sys/mman.h>

struct cltape_worker {
    void *shared;
    size_t shared_size;
    char *scratch;
};

struct cltape_worker *cltape_worker_start(cltape_worker_body body, void *context,
                                          size_t shared_size, G_GNUC_UNUSED double seconds,
                                          G_GNUC_UNUSED struct cltape_error *error)
{
    struct cltape_worker worker = {
        mmap(NULL, shared_size, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0),
        shared_size, g_dir_make_tmp("cltape-XXXXXX", NULL)};
    body(&worker, context);
    cltape_remove_tree(worker.scratch);
    return g_memdup2(&worker, sizeof worker);
}

struct cltape_worker_exit cltape_worker_wait(G_GNUC_UNUSED struct cltape_worker *worker)
{
    return (struct cltape_worker_exit){CLTAPE_WORKER_FINISHED, 0};
}

bool cltape_worker_outlasts(G_GNUC_UNUSED const struct cltape_worker *worker,
                            G_GNUC_UNUSED double seconds)
{
    return false;
}

GBytes *cltape_worker_printed(G_GNUC_UNUSED const struct cltape_worker *worker)
{
    return g_bytes_new_static("1.5\n", 4);
}

void cltape_worker_silence(G_GNUC_UNUSED struct cltape_worker *worker)
{
}

void cltape_worker_destroy(struct cltape_worker *worker)
{
    if (worker) {
        munmap(worker->shared, worker->shared_size);
        g_free(worker->scratch);
    }
    g_free(worker);
}

void *cltape_worker_shared(const struct cltape_worker *worker)
{
    return worker->shared;
}

const char *cltape_worker_scratch(const struct cltape_worker *worker)
{
    return worker->scratch;
}

void cltape_worker_allow(G_GNUC_UNUSED struct cltape_worker *worker, G_GNUC_UNUSED double seconds)
{
}

int cltape_workers_interruption(void)
{
    return 0;
}

struct cltape_label cltape_worker_exit_label(G_GNUC_UNUSED struct cltape_worker_exit outcome)
{
    return (struct cltape_label){"finished"};
}
