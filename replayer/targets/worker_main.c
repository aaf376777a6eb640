/* A worker's own process, from its start to its body. */
#include "replayer/targets/supervisor.h"

#include <alloca.h>
#include <errno.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/random.h>
#include <sys/resource.h>
#include <sys/shm.h>
#include <unistd.h>

void cltape_worker_request_archive(struct cltape_archive *archive, void *member)
{
    struct cltape_worker_request *request = cltape_archive_object(archive, member, sizeof *request);
    cltape_archive_static(archive, &request->body);
    cltape_archive_static(archive, &request->archiver);
    if (request->archiver)
        request->archiver(archive, &request->input);
}

/* This also cuts short a driver's call to exit, since libraries' destructors may hang or crash. */
static _Noreturn void leave(int status, G_GNUC_UNUSED void *unused)
{
    fflush(stdout);
    _exit(status);
}

/* A result that depends on an address must not come out alike in each run, or it would pass for a
 * fault. Not every system randomises addresses, so gaps move the mappings, the heap and the stack.
 */
static void run_at_new_addresses(struct cltape_worker *worker,
                                 const struct cltape_worker_request *request)
{
    uint16_t gaps[3] = {0};
    struct rlimit space;
    bool has_room = getrlimit(RLIMIT_AS, &space) == 0 && space.rlim_cur == RLIM_INFINITY;
    if (getrandom(gaps, sizeof gaps, GRND_NONBLOCK) > 0) {
        size_t pages = has_room ? (size_t)gaps[0] * 257 : gaps[0] % 1024U;
        (void)!mmap(NULL, pages * (size_t)getpagesize(), PROT_NONE,
                    MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
        (void)!sbrk((intptr_t)gaps[1] * 16);
    }
    volatile char *gap = alloca((size_t)gaps[2] + 1);
    *gap = 0;
    request->body(worker, (void *)request->input);
}

void cltape_worker_main(char **argv)
{
    guint64 id;
    if (!argv[0] || g_strcmp0(argv[1], CLTAPE_WORKER_OPTION) != 0 || !argv[2] ||
        !g_ascii_string_to_unsigned(argv[2], 10, 0, G_MAXINT, &id, NULL))
        return;
    struct cltape_worker_segment *segment = shmat((int)id, NULL, 0);
    if ((intptr_t)segment == -1) {
        fprintf(stderr, "cltape: a worker cannot reach its parent's memory: %s\n",
                g_strerror(errno));
        _exit(EXIT_FAILURE);
    }
    cltape_follow_parent(segment->supervisor, SIGKILL);
    prctl(PR_SET_NAME, program_invocation_short_name); /* or it would be listed as "exe" */
    setvbuf(stdout, NULL, _IOLBF, 0);
    on_exit(leave, NULL);

    static struct cltape_worker worker;
    worker = (struct cltape_worker){.segment = segment, .scratch = g_strdup(segment->scratch)};
    run_at_new_addresses(&worker, cltape_archive_read(cltape_worker_request_archive,
                                                      segment->shared + segment->shared_size,
                                                      segment->archive_size));
    atomic_store(&segment->has_finished, true);
    leave(EXIT_SUCCESS, NULL);
}

void *cltape_worker_shared(const struct cltape_worker *worker)
{
    return worker->segment->shared;
}

const char *cltape_worker_scratch(const struct cltape_worker *worker)
{
    return worker->scratch;
}

void cltape_worker_allow(struct cltape_worker *worker, double seconds)
{
    _Atomic uint64_t *deadline = &worker->segment->deadline;
    uint64_t milliseconds = seconds > 0 ? (uint64_t)MIN(seconds * 1000 + 1, UINT32_MAX) : 0;
    uint64_t moves = (atomic_load_explicit(deadline, memory_order_relaxed) >> 32) + 1;
    atomic_store_explicit(deadline, moves << 32 | milliseconds, memory_order_relaxed);
}
