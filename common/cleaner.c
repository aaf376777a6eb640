#include "common/cleaner.h"

#include <errno.h>
#include <fcntl.h>
#include <ftw.h>
#include <signal.h>
#include <stdbool.h>
#include <stdio.h>
#include <sys/wait.h>
#include <unistd.h>

enum {
    OPEN_FOLDERS = 16
};

static int remove_entry(const char *path, G_GNUC_UNUSED const struct stat *status,
                        G_GNUC_UNUSED int type, G_GNUC_UNUSED struct FTW *position)
{
    remove(path);
    return 0;
}

void cltape_remove_tree(const char *path)
{
    nftw(path, remove_entry, OPEN_FOLDERS, FTW_DEPTH | FTW_PHYS);
}

/* The standard outputs stay open, so that whoever reads them to their end finds the path gone. */
static _Noreturn void await_end(const char *path, int lifeline)
{
    dup2(lifeline, STDIN_FILENO);
    closefrom(STDERR_FILENO + 1);
    for (char byte; read(STDIN_FILENO, &byte, 1) > 0;)
        continue;
    cltape_remove_tree(path);
    _exit(0);
}

/* Call it with all signals blocked, which they stay in the child. Its own process group shields it
 * from a kill of ours. */
static bool start(struct cltape_cleaner *cleaner)
{
    int ends[2];
    if (pipe2(ends, O_CLOEXEC) != 0)
        return false;
    cleaner->lifeline = ends[1];
    cleaner->process = fork();
    if (cleaner->process == 0)
        await_end(cleaner->path, ends[0]);
    close(ends[0]);
    if (cleaner->process > 0)
        setpgid(cleaner->process, 0);
    return cleaner->process > 0;
}

static bool make_file(char *pattern)
{
    int descriptor = g_mkstemp(pattern);
    return descriptor >= 0 && close(descriptor) == 0;
}

static bool make_folder(char *pattern)
{
    return g_mkdtemp(pattern);
}

static struct cltape_cleaner *create(const char *pattern, bool (*make)(char *pattern))
{
    g_autofree char *here = g_get_current_dir();
    struct cltape_cleaner *cleaner = g_new0(struct cltape_cleaner, 1);
    cleaner->path = g_build_filename(g_path_is_absolute(pattern) ? "/" : here, pattern, NULL);
    cleaner->lifeline = -1;
    sigset_t all, before;
    sigfillset(&all);
    pthread_sigmask(SIG_BLOCK, &all, &before);
    bool exists = make(cleaner->path), has_started = exists && start(cleaner);
    int failure = errno;
    if (!exists)
        *cleaner->path = '\0';
    if (!has_started)
        cltape_cleaner_destroy(g_steal_pointer(&cleaner));
    pthread_sigmask(SIG_SETMASK, &before, NULL);
    errno = failure;
    return cleaner;
}

struct cltape_cleaner *cltape_temporary_folder(const char *pattern)
{
    return create(pattern, make_folder);
}

struct cltape_cleaner *cltape_temporary_file(const char *pattern)
{
    return create(pattern, make_file);
}

struct cltape_cleaner *cltape_scratch_folder(struct cltape_error *error)
{
    g_autofree char *name = g_build_filename(g_get_tmp_dir(), "cltape-XXXXXX", NULL);
    g_autofree char *pattern = g_canonicalize_filename(name, NULL);
    struct cltape_cleaner *folder = cltape_temporary_folder(pattern);
    if (!folder)
        cltape_error_set(error,
                         "cannot make a scratch folder in %s: %s; set TMPDIR to a writable folder",
                         g_get_tmp_dir(), g_strerror(errno));
    return folder;
}

void cltape_cleaner_destroy(struct cltape_cleaner *cleaner)
{
    cltape_remove_tree(cleaner->path);
    if (cleaner->process > 0) {
        kill(cleaner->process, SIGKILL);
        while (waitpid(cleaner->process, NULL, 0) < 0 && errno == EINTR)
            continue;
    }
    if (cleaner->lifeline >= 0)
        close(cleaner->lifeline);
    g_free(cleaner->path);
    g_free(cleaner);
}
