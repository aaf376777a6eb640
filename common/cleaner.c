#include "common/cleaner.h"

#include <errno.h>
#include <fcntl.h>
#include <ftw.h>
#include <inttypes.h>
#include <signal.h>
#include <stdbool.h>
#include <stdio.h>
#include <sys/stat.h>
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

/* A cleaner acts only after this process has gone, when the shell may be looking already. So the
 * signals that can be caught remove the latest file at once. */
static struct {
    const char *volatile path;
    pid_t owner;
} latest_file;

static void remove_and_end(int number)
{
    if (latest_file.path && latest_file.owner == getpid())
        unlink(latest_file.path);
    signal(number, SIG_DFL);
    raise(number);
}

static void catch_endings(void)
{
    static const int endings[] = {SIGINT, SIGTERM, SIGHUP};
    for (size_t i = 0; i < G_N_ELEMENTS(endings); i++) {
        struct sigaction action;
        if (sigaction(endings[i], NULL, &action) == 0 && action.sa_handler == SIG_DFL)
            signal(endings[i], remove_and_end);
    }
}

static bool make_file(const char *path)
{
    int descriptor = open(path, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, S_IRUSR | S_IWUSR);
    if (descriptor < 0)
        return false;
    latest_file.owner = getpid();
    latest_file.path = path;
    catch_endings();
    return close(descriptor) == 0;
}

static bool make_folder(const char *path)
{
    return mkdir(path, S_IRWXU) == 0;
}

/* The cleaner starts before the path exists, or a kill in between would leave that behind. */
static struct cltape_cleaner *create(const char *prefix, bool (*make)(const char *path))
{
    uint64_t suffix;
    if (getentropy(&suffix, sizeof suffix) != 0)
        return NULL;
    g_autofree char *here = g_get_current_dir();
    g_autofree char *name = g_strdup_printf("%s%016" PRIx64, prefix, suffix);
    struct cltape_cleaner *cleaner = g_new0(struct cltape_cleaner, 1);
    cleaner->path = g_build_filename(g_path_is_absolute(name) ? "/" : here, name, NULL);
    cleaner->lifeline = -1;
    sigset_t all, before;
    sigfillset(&all);
    pthread_sigmask(SIG_BLOCK, &all, &before);
    bool exists = start(cleaner) && make(cleaner->path);
    int failure = errno;
    if (!exists) {
        *cleaner->path = '\0';
        cltape_cleaner_destroy(g_steal_pointer(&cleaner));
    }
    pthread_sigmask(SIG_SETMASK, &before, NULL);
    errno = failure;
    return cleaner;
}

struct cltape_cleaner *cltape_temporary_folder(const char *prefix)
{
    return create(prefix, make_folder);
}

struct cltape_cleaner *cltape_temporary_file(const char *prefix)
{
    return create(prefix, make_file);
}

struct cltape_cleaner *cltape_scratch_folder(struct cltape_error *error)
{
    g_autofree char *name = g_build_filename(g_get_tmp_dir(), "cltape-", NULL);
    g_autofree char *prefix = g_canonicalize_filename(name, NULL);
    struct cltape_cleaner *folder = cltape_temporary_folder(prefix);
    if (!folder)
        cltape_error_set(error,
                         "cannot make a scratch folder in %s: %s; set TMPDIR to a writable folder",
                         g_get_tmp_dir(), g_strerror(errno));
    return folder;
}

void cltape_cleaner_destroy(struct cltape_cleaner *cleaner)
{
    cltape_remove_tree(cleaner->path);
    if (latest_file.path == cleaner->path)
        latest_file.path = NULL;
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
