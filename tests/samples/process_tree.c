/* Programs of more than one process. */
#include "tests/samples/support/rig.h"

#include <signal.h>
#include <spawn.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <unistd.h>

enum {
    POLL_INTERVAL_US = 10000,
    MAX_POLLS = 3000,
};

static void alone(void)
{
    struct rig rig = open_rig();
    use_and_close_rig(&rig);
}

static pid_t start_child(void)
{
    CHECK(fflush(NULL));
    pid_t child = fork();
    REQUIRE(child >= 0);
    return child;
}

static void await_child(pid_t child)
{
    int status;
    REQUIRE(waitpid(child, &status, 0) == child);
    CHECK(status);
}

static _Noreturn void become_new_program(void)
{
    CHECK(fflush(NULL));
    execl("/proc/self/exe", "process_tree", "alone", (char *)NULL);
    _exit(1);
}

static void fork_then_both_work(void)
{
    pid_t child = start_child();
    alone();
    if (child)
        await_child(child);
}

/* The child inherits the recorder's state, and must not end or damage the parent's trace. */
static void fork_idle_child(void)
{
    struct rig rig = open_rig();
    pid_t child = start_child();
    if (!child)
        _exit(0);
    await_child(child);
    use_and_close_rig(&rig);
}

static void fork_and_exec(void)
{
    struct rig rig = open_rig();
    pid_t child = start_child();
    if (!child)
        become_new_program();
    await_child(child);
    use_and_close_rig(&rig);
}

static void exec_after_work(void)
{
    alone();
    become_new_program();
}

/* Closes all descriptors before the first OpenCL call, as daemons do. */
static void descriptors_closed(void)
{
    closefrom(STDERR_FILENO + 1);
    alone();
}

/* The daemon starts its work, and finishes it only once the file "go" exists. */
static void daemon_outlives_parent(void)
{
    if (start_child())
        return;
    REQUIRE(setsid() > 0);
    REQUIRE(freopen("daemon.log", "w", stdout) && freopen("daemon.err", "w", stderr));
    struct rig rig = open_rig();
    for (int polls = 0; access("go", F_OK) != 0; polls++) {
        REQUIRE(polls < MAX_POLLS);
        usleep(POLL_INTERVAL_US);
    }
    use_and_close_rig(&rig);
    CHECK(fflush(NULL));
    CHECK(rename("daemon.log", "daemon.out"));
}

/* A driver's threads do not survive a fork, so the child keeps to calls that need none. */
static void have_child_ask(pid_t (*start)(void))
{
    struct rig rig = open_rig();
    pid_t child = start();
    if (!child) {
        cl_uint platforms = 0;
        CHECK(clGetPlatformIDs(0, NULL, &platforms));
        _exit(platforms == 0);
    }
    await_child(child);
    use_and_close_rig(&rig);
}

static void fork_child_asks(void)
{
    have_child_ask(start_child);
}

static void raw_child_asks(void)
{
    have_child_ask(_Fork);
}

/* Neither way of making a child runs the handlers of pthread_atfork. */
static void raw_children_exit(void)
{
    struct rig rig = open_rig();
    CHECK(fflush(NULL));
    for (int i = 0; i < 2; i++) {
        pid_t child = i ? _Fork() : (pid_t)syscall(SYS_clone, SIGCHLD, 0, 0, 0, 0);
        if (!child)
            exit(0);
        await_child(child);
    }
    use_and_close_rig(&rig);
}

static void spawn(void)
{
    char *arguments[] = {"process_tree", "alone", NULL};
    struct rig rig = open_rig();
    pid_t child;
    CHECK(posix_spawn(&child, "/proc/self/exe", NULL, NULL, arguments, environ));
    await_child(child);
    use_and_close_rig(&rig);
}

/* Some programs close descriptors that they never opened, the recorder's among them. */
static void descriptors_closed_midway(void)
{
    struct rig rig = open_rig();
    closefrom(STDERR_FILENO + 1);
    use_and_close_rig(&rig);
}

SAMPLE_MAIN(SCENARIO(alone), SCENARIO(fork_then_both_work), SCENARIO(fork_idle_child),
            SCENARIO(fork_and_exec), SCENARIO(exec_after_work), SCENARIO(descriptors_closed),
            SCENARIO(daemon_outlives_parent), SCENARIO(fork_child_asks), SCENARIO(spawn),
            SCENARIO(descriptors_closed_midway), SCENARIO(raw_children_exit),
            SCENARIO(raw_child_asks))
