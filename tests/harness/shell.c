#include "tests/harness/shell.h"

#include "tests/harness/fixture.h"

#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <signal.h>
#include <spawn.h>
#include <stdio.h>
#include <sys/resource.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <unistd.h>

enum {
    TIME_LIMIT_SECONDS = 120,
    POLL_MICROSECONDS = 2000,
    SIGNAL_STATUS_BASE = 128,
};

struct job {
    struct run run;
    const char *out_path;
    const char *err_path;
    gint64 start;
};

static double seconds_since(gint64 start)
{
    return (double)(g_get_monotonic_time() - start) / G_USEC_PER_SEC;
}

/* Output goes to files, as a pipe would stay open while any descendant lives. */
static void redirect(posix_spawn_file_actions_t *files, const struct job *job)
{
    const int flags = O_WRONLY | O_CREAT | O_APPEND;
    posix_spawn_file_actions_init(files);
    posix_spawn_file_actions_addopen(files, STDIN_FILENO, "/dev/null", O_RDONLY, 0);
    posix_spawn_file_actions_addopen(files, STDOUT_FILENO, job->out_path, flags, 0600);
    posix_spawn_file_actions_addopen(files, STDERR_FILENO, job->err_path, flags, 0600);
}

/* As under an interactive shell, a command gets its own process group and default signals. */
static void isolate(posix_spawnattr_t *attributes)
{
    sigset_t all, none;
    sigfillset(&all);
    sigemptyset(&none);
    posix_spawnattr_init(attributes);
    posix_spawnattr_setsigdefault(attributes, &all);
    posix_spawnattr_setsigmask(attributes, &none);
    posix_spawnattr_setflags(attributes, POSIX_SPAWN_SETPGROUP | POSIX_SPAWN_SETSIGDEF |
                                             POSIX_SPAWN_SETSIGMASK);
}

struct run *run_start(const char *format, ...)
{
    static unsigned serial;
    struct job *job = fixture_own(g_new0(struct job, 1), g_free);
    FORMAT_ARGUMENTS(job->run.command, format);
    job->out_path = fixture_private_path(text("%u.out", ++serial));
    job->err_path = fixture_private_path(text("%u.err", serial));
    job->start = g_get_monotonic_time();

    posix_spawn_file_actions_t files;
    posix_spawnattr_t attributes;
    redirect(&files, job);
    isolate(&attributes);
    char *arguments[] = {"sh", "-c", (char *)job->run.command, NULL};
    int error = posix_spawn(&job->run.group, "/bin/sh", &files, &attributes, arguments, environ);
    posix_spawnattr_destroy(&attributes);
    posix_spawn_file_actions_destroy(&files);
    cr_assert_eq(error, 0, "cannot start %s: %s", job->run.command, g_strerror(error));
    return &job->run;
}

static bool wait_in_time(const struct job *job, int *status, struct rusage *usage)
{
    struct pollfd shell = {(int)syscall(SYS_pidfd_open, job->run.group, 0), POLLIN, 0};
    cr_assert_geq(shell.fd, 0, "cannot watch a command: %s", g_strerror(errno));
    double seconds_left = MAX(TIME_LIMIT_SECONDS - seconds_since(job->start), 0);
    bool in_time = TEMP_FAILURE_RETRY(poll(&shell, 1, (int)(seconds_left * 1000))) > 0;
    close(shell.fd);
    if (!in_time)
        kill(-job->run.group, SIGKILL);
    wait4(job->run.group, status, 0, usage);
    return in_time;
}

static double seconds_in(struct timeval time)
{
    return (double)time.tv_sec + (double)time.tv_usec / G_USEC_PER_SEC;
}

static void log_cost(const struct run *finished, const struct rusage *usage)
{
    const char *path = g_getenv("CLTAPE_TEST_COSTS");
    FILE *log = path ? fopen(path, "a") : NULL;
    if (!log)
        return;
    fprintf(log, "%.2f\t%.2f\t%.2f\t%s/%s\t%.*s\n", seconds_in(usage->ru_utime),
            seconds_in(usage->ru_stime), finished->seconds, criterion_current_test->category,
            criterion_current_test->name, (int)strcspn(finished->command, "\n"), finished->command);
    fclose(log);
}

const struct run *run_finish(struct run *started)
{
    const struct job *job = (struct job *)started;
    int status = 0;
    struct rusage usage = {0};
    bool in_time = wait_in_time(job, &status, &usage);
    started->seconds = seconds_since(job->start);
    started->processor_seconds = seconds_in(usage.ru_utime) + seconds_in(usage.ru_stime);
    started->signalled = WIFSIGNALED(status);
    started->status =
        started->signalled ? SIGNAL_STATUS_BASE + WTERMSIG(status) : WEXITSTATUS(status);
    started->out = read_file(job->out_path);
    started->err = read_file(job->err_path);
    log_cost(started, &usage);

    cr_assert(in_time, "out of time: %s", run_describe(started));
    cr_assert(!strstr(started->err, "Sanitizer:"), "a sanitizer objects: %s",
              run_describe(started));
    return started;
}

const struct run *run(const char *format, ...)
{
    const char *command;
    FORMAT_ARGUMENTS(command, format);
    return run_finish(run_start("%s", command));
}

const struct run *run_ok(const char *format, ...)
{
    const char *command;
    FORMAT_ARGUMENTS(command, format);
    const struct run *finished = run("%s", command);
    cr_assert_eq(finished->status, 0, "failed: %s", run_describe(finished));
    return finished;
}

void wait_for_file(const char *path)
{
    gint64 start = g_get_monotonic_time();
    while (!file_exists(path) && seconds_since(start) < TIME_LIMIT_SECONDS)
        g_usleep(POLL_MICROSECONDS);
    cr_assert(file_exists(path), "%s never appeared", path);
}

const char *run_describe(const struct run *finished)
{
    const char *description =
        text("%s\nstatus: %d\nstdout: %.3000s\nstderr: %.6000s", finished->command,
             finished->status, finished->out, finished->err);
    return fixture_own(g_utf8_make_valid(description, -1), g_free);
}

void check_status(const char *place, const struct run *finished, int status)
{
    cr_assert_eq(finished->status, status, "%s: expected status %d from %s", place, status,
                 run_describe(finished));
}
