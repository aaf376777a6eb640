#include "tests/fuzz/replayer/batches.h"

#include <glib.h>
#include <signal.h>
#include <stdint.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

enum {
    BATCH = 200
};

static uint8_t *counters;
static size_t counter_count;

// NOLINTBEGIN(clang-diagnostic-reserved-*): the linker's names, for --wrap
void __real___sanitizer_cov_8bit_counters_init(uint8_t *start, uint8_t *end);
void __wrap___sanitizer_cov_8bit_counters_init(uint8_t *start, uint8_t *end);

void __wrap___sanitizer_cov_8bit_counters_init(uint8_t *start, uint8_t *end)
{
    counters = start;
    counter_count = (size_t)(end - start);
    __real___sanitizer_cov_8bit_counters_init(start, end);
}
// NOLINTEND(clang-diagnostic-reserved-*)

static _Noreturn void serve(void (*run)(const char *), const char *path, int socket_fd,
                            uint8_t *shared)
{
    prctl(PR_SET_PDEATHSIG, SIGKILL);
    for (char token; read(socket_fd, &token, 1) == 1;) {
        memset(counters, 0, counter_count);
        run(path);
        memcpy(shared, counters, counter_count);
        closefrom(socket_fd + 1);
        send(socket_fd, &token, 1, 0);
    }
    _exit(EXIT_SUCCESS);
}

void batch_run(void (*run)(const char *path), const char *path)
{
    static unsigned runs;
    static int sockets[2];
    static uint8_t *shared;
    if (!shared)
        shared =
            mmap(NULL, counter_count, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0);
    if (runs++ % BATCH == 0) {
        socketpair(AF_UNIX, SOCK_STREAM, 0, sockets);
        if (fork() == 0) {
            close(sockets[0]);
            serve(run, path, sockets[1], shared);
        }
        close(sockets[1]);
    }
    char token = 0;
    send(sockets[0], &token, 1, MSG_NOSIGNAL);
    if (TEMP_FAILURE_RETRY(read(sockets[0], &token, 1)) != 1)
        abort();
    memcpy(counters, shared, counter_count);
    if (runs % BATCH == 0) {
        close(sockets[0]);
        TEMP_FAILURE_RETRY(wait(NULL));
    }
}
