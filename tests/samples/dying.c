/* Makes many calls, then dies as argv[2] says: segv, abort, exit, kill, or wait (for a signal,
 * having created the file "waiting"). */
#include "tests/samples/support/sample.h"

#include <fcntl.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

enum {
    FLUSHES = 5000,
    EXIT_STATUS = 7,
};

static _Noreturn void die(void)
{
    const char *manner = scenario_argument(0);
    if (strcmp(manner, "segv") == 0) {
        signal(SIGSEGV, SIG_DFL); /* LLVM, inside PoCL, installs a handler */
        raise(SIGSEGV);
    }
    if (strcmp(manner, "abort") == 0)
        abort();
    if (strcmp(manner, "exit") == 0)
        _exit(EXIT_STATUS);
    if (strcmp(manner, "kill") == 0)
        raise(SIGKILL);
    REQUIRE(strcmp(manner, "wait") == 0);
    close(creat("waiting", 0600));
    for (;;)
        pause();
}

static void CL_CALLBACK die_on_destruction(cl_mem memory, void *data)
{
    (void)memory, (void)data;
    die();
}

static struct session make_calls(void)
{
    struct session session = open_session();
    for (int i = 0; i < FLUSHES; i++)
        CHECK(clFlush(session.queue));
    return session;
}

/* PoCL runs an idle buffer's destructor callback inside clReleaseMemObject. */
static void in_a_call(void)
{
    struct session session = make_calls();
    cl_mem buffer = create_buffer(&session, CL_MEM_READ_WRITE, 64, NULL);
    CHECK(clSetMemObjectDestructorCallback(buffer, die_on_destruction, NULL));
    CHECK(clReleaseMemObject(buffer));
    sample_fail(__FILE__, __LINE__, "the callback did not run");
}

static void after_a_read(void)
{
    unsigned char data[64];
    struct session session = make_calls();
    fill_random(data, sizeof(data), 1);
    cl_mem buffer = create_buffer(&session, CL_MEM_COPY_HOST_PTR, sizeof(data), data);
    read_buffer(session.queue, buffer, sizeof(data), data);
    die();
}

SAMPLE_MAIN(SCENARIO(in_a_call), SCENARIO(after_a_read))
