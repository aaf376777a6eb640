#include "replayer/inspection/subprocess.h"

#include "replayer/sandbox/sandbox.h"

#include <errno.h>
#include <sys/stat.h>
#include <unistd.h>

static void archive_subprocess(struct cltape_archive *archive, void *member)
{
    struct cltape_subprocess *self = cltape_archive_object(archive, member, sizeof *self);
    cltape_archive_strv(archive, &self->argv);
    cltape_archive_strv(archive, &self->helpers);
    for (size_t i = 0; i < G_N_ELEMENTS(self->files); i++) {
        cltape_archive_text(archive, &self->files[i].name);
        cltape_archive_gbytes(archive, &self->files[i].bytes);
    }
}

static bool write_files(const struct cltape_subprocess *self)
{
    for (size_t i = 0; i < G_N_ELEMENTS(self->files) && self->files[i].name; i++) {
        size_t size;
        const char *bytes = g_bytes_get_data(self->files[i].bytes, &size);
        if (!g_file_set_contents_full(self->files[i].name, size ? bytes : "", (gssize)size,
                                      G_FILE_SET_CONTENTS_NONE, S_IRWXU, NULL))
            return false;
    }
    return true;
}

static void execute(struct cltape_worker *worker, void *input)
{
    const struct cltape_subprocess *self = input;
    if (chdir(cltape_worker_scratch(worker)) != 0 || !write_files(self)) {
        cltape_error_set(cltape_worker_shared(worker),
                         "a file for %s cannot be written: %s; set TMPDIR to a folder with room",
                         self->argv[0], g_strerror(errno));
        return;
    }
    g_setenv("TMPDIR", cltape_worker_scratch(worker), true);
    if (self->keeps_errors)
        dup2(STDOUT_FILENO, STDERR_FILENO);
    execv(self->argv[0], self->argv);
    _exit(CLTAPE_CANNOT_START);
}

/* Other variables, such as CPATH, would change what clang does. ccache may stand in for it. */
static char **make_environment(void)
{
    static const char *const kept[] = {"PATH", "HOME", "LD_LIBRARY_PATH", "CLTAPE_SANDBOX_READ"};
    char **environment = g_environ_setenv(NULL, "CCACHE_DISABLE", "1", true);
    for (size_t i = 0; i < G_N_ELEMENTS(kept); i++)
        if (g_getenv(kept[i]))
            environment = g_environ_setenv(environment, kept[i], g_getenv(kept[i]), true);
    return environment;
}

struct cltape_worker *cltape_subprocess_start(const struct cltape_subprocess *subprocess,
                                              struct cltape_error *error)
{
    g_auto(GStrv) environment = make_environment();
    g_autoptr(GPtrArray) programs = g_ptr_array_new();
    g_ptr_array_add(programs, subprocess->argv[0]);
    for (char **helper = subprocess->helpers; helper && *helper; helper++)
        g_ptr_array_add(programs, *helper);
    struct cltape_worker_request request = {
        .body = execute,
        .archiver = archive_subprocess,
        .input = subprocess,
        .environment = environment,
        .shared_size = sizeof(struct cltape_error),
        .seconds = subprocess->seconds,
        .is_quiet = true,
    };
    return cltape_sandbox_start_tools(programs, subprocess->is_unconfined, &request, error);
}

char *cltape_subprocess_run(const struct cltape_subprocess *subprocess)
{
    struct cltape_error ignored;
    g_autoptr(cltape_worker) worker = cltape_subprocess_start(subprocess, &ignored);
    if (!worker)
        return NULL;
    struct cltape_worker_exit end = cltape_worker_wait(worker);
    g_autoptr(GBytes) printed =
        end.ending == CLTAPE_WORKER_EXITED && !end.code ? cltape_worker_printed(worker) : NULL;
    size_t size = 0;
    const char *text = printed ? g_bytes_get_data(printed, &size) : NULL;
    return printed ? g_strndup(size ? text : "", size) : NULL;
}

char *cltape_llvm_program_find(const char *name)
{
    g_autofree char *versioned = g_strconcat(name, "-" CLTAPE_LLVM_VERSION, NULL);
    char *path = g_find_program_in_path(versioned);
    return path ? path : g_find_program_in_path(name);
}
