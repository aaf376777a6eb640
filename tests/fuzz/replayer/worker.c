/* Takes the place of the replayer's workers at link time, and runs each body at once in this
 * process. Starting two processes for each would make the fuzzer twenty times slower. */
#include "replayer/targets/supervisor.h"

#include "common/cleaner.h"

#include <sys/mman.h>

struct cltape_worker *cltape_worker_start(const struct cltape_worker_request *request,
                                          G_GNUC_UNUSED struct cltape_error *error)
{
    struct cltape_worker *worker = g_new0(struct cltape_worker, 1);
    worker->segment = mmap(NULL, sizeof *worker->segment + request->shared_size,
                           PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    worker->segment->shared_size = request->shared_size;
    worker->scratch = g_dir_make_tmp("cltape-XXXXXX", NULL);
    struct cltape_archive archive = cltape_archive_write(cltape_worker_request_archive, request);
    const struct cltape_worker_request *copy = cltape_archive_read(
        cltape_worker_request_archive, archive.output->data, archive.output->len);
    cltape_archive_release(&archive);
    copy->body(worker, (void *)copy->input);
    cltape_remove_tree(worker->scratch);
    return worker;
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

bool cltape_worker_await_body(G_GNUC_UNUSED const struct cltape_worker *worker)
{
    return true;
}

GBytes *cltape_worker_printed(G_GNUC_UNUSED const struct cltape_worker *worker)
{
    return g_bytes_new_static("1.5\n", 4);
}

void cltape_worker_destroy(struct cltape_worker *worker)
{
    if (worker) {
        munmap(worker->segment, sizeof *worker->segment + worker->segment->shared_size);
        g_free(worker->scratch);
    }
    g_free(worker);
}

int cltape_workers_interruption(void)
{
    return 0;
}

struct cltape_label cltape_worker_exit_label(G_GNUC_UNUSED struct cltape_worker_exit outcome)
{
    return (struct cltape_label){"finished"};
}
