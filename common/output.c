#include "common/output.h"

#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <unistd.h>

#define DRAFT_PREFIX ".cltape-draft-"

enum {
    OWNER_ONLY = S_IRUSR | S_IWUSR,
    COPY_SIZE = 64 * 1024,
};

struct cltape_output_file {
    char *path;
    enum cltape_file_kind kind;
    unsigned flags;
    struct cltape_destination destination;
    struct stat original; /* all zeroes if there was no file */
    FILE *stream;
    char *draft;
    struct cltape_cleaner *cleaner; /* of a draft that has a name */
    void (*on_size_limit)(int);
};

static bool cannot_write(const char *path, const char *cause, struct cltape_error *error)
{
    return CLTAPE_FAIL(error, "cannot write %s: %s; name another file", path, cause);
}

bool cltape_output_file_fail(const struct cltape_output_file *file, int number,
                             struct cltape_error *error)
{
    return number == ENOSPC || number == EDQUOT
               ? CLTAPE_FAIL(error, "cannot write %s: %s; free some space, or name another file",
                             file->path, g_strerror(number))
               : cannot_write(file->path, g_strerror(number), error);
}

/* The collector holds an exclusive lock on each trace that it writes. Gives a descriptor whose lock
 * keeps it out, or -1 and errno. */
static int lock_against_recording(const char *path)
{
    int descriptor = open(path, O_RDONLY | O_NONBLOCK | O_CLOEXEC);
    if (descriptor < 0 || flock(descriptor, LOCK_SH | LOCK_NB) == 0 || errno != EWOULDBLOCK)
        return descriptor;
    close(descriptor);
    errno = EWOULDBLOCK;
    return -1;
}

bool cltape_is_being_recorded(const char *path)
{
    int lock = lock_against_recording(path);
    if (lock >= 0)
        close(lock);
    return lock < 0 && errno == EWOULDBLOCK;
}

static bool has_changed(const struct cltape_output_file *file)
{
    struct stat now = {0};
    stat(file->destination.path, &now);
    return !cltape_is_same_version(&now, &file->original);
}

static bool may_replace(const struct cltape_output_file *file, struct cltape_error *error)
{
    const char *target = file->destination.path;
    if (access(target, F_OK) != 0)
        return true;
    if (access(target, R_OK | W_OK) != 0)
        return cltape_output_file_fail(file, errno, error);
    if (!cltape_file_kind_may_replace(file->kind, file->path, error))
        return false;
    /* Some file systems do not tell SQLite's locks from the collector's. */
    if (file->kind != CLTAPE_FILE_RESULTS && cltape_is_being_recorded(target))
        return CLTAPE_FAIL(error,
                           "cannot write %s: it is still being recorded; wait until the recording "
                           "ends, or name another file",
                           file->path);
    return !(file->flags & CLTAPE_OUTPUT_IN_PLACE) || !has_changed(file) ||
           CLTAPE_FAIL(error, "%s changed in the meantime, so it stays as it is; try again",
                       file->path);
}

static struct cltape_output_file *create(const char *path, enum cltape_file_kind kind,
                                         unsigned flags, struct cltape_error *error)
{
    g_autoptr(cltape_output_file) file = g_new0(struct cltape_output_file, 1);
    file->path = g_strdup(path);
    file->kind = kind;
    file->flags = flags;
    /* A limit on the size of files is then an ordinary error. */
    file->on_size_limit = signal(SIGXFSZ, SIG_IGN);
    struct cltape_destination *destination = &file->destination;
    int failure = cltape_destination_find(path, destination);
    if (failure) {
        cltape_output_file_fail(file, failure, error);
        return NULL;
    }
    if (destination->is_stream && (kind == CLTAPE_FILE_RESULTS || flags & CLTAPE_OUTPUT_IN_PLACE)) {
        cannot_write(path, "it is not an ordinary file", error);
        return NULL;
    }
    cltape_destination_reserve(destination);
    stat(destination->path, &file->original);
    return destination->is_stream || may_replace(file, error) ? g_steal_pointer(&file) : NULL;
}

/* A descriptor is duplicated and not opened anew, which would lose its position. */
static int open_stream(const struct cltape_destination *destination)
{
    return destination->descriptor >= 0 ? fcntl(destination->descriptor, F_DUPFD_CLOEXEC, 0)
                                        : open(destination->path, O_WRONLY | O_NOCTTY | O_CLOEXEC);
}

static int open_draft(struct cltape_output_file *file)
{
    g_autofree char *folder = file->destination.is_stream
                                  ? g_strdup(g_get_tmp_dir())
                                  : g_path_get_dirname(file->destination.path);
    if (!(file->flags & CLTAPE_OUTPUT_NAMED_DRAFT)) {
        int descriptor = open(folder, O_TMPFILE | O_RDWR | O_CLOEXEC, OWNER_ONLY);
        if (descriptor >= 0) {
            file->draft = g_strdup_printf("/proc/self/fd/%d", descriptor);
            return descriptor;
        }
    }
    /* NFS, for one, has no files without names. */
    g_autofree char *prefix = g_build_filename(folder, DRAFT_PREFIX, NULL);
    if (!(file->cleaner = cltape_temporary_file(prefix)))
        return -1;
    file->draft = g_strdup(file->cleaner->path);
    return open(file->draft, O_RDWR | O_CLOEXEC);
}

static bool open_for_writing(struct cltape_output_file *file, struct cltape_error *error)
{
    bool is_direct = file->destination.is_stream && !(file->flags & CLTAPE_OUTPUT_NAMED_DRAFT);
    int descriptor = is_direct ? open_stream(&file->destination) : open_draft(file);
    if (descriptor >= 0 && (file->stream = fdopen(descriptor, "wb")))
        return true;
    cltape_output_file_fail(file, errno, error);
    if (descriptor >= 0)
        close(descriptor);
    return false;
}

struct cltape_output_file *cltape_output_file_begin(const char *path, enum cltape_file_kind kind,
                                                    unsigned flags, struct cltape_error *error)
{
    g_autoptr(cltape_output_file) file = create(path, kind, flags, error);
    return file && open_for_writing(file, error) ? g_steal_pointer(&file) : NULL;
}

bool cltape_output_file_check(const char *path, enum cltape_file_kind kind, const char *input,
                              struct cltape_error *error)
{
    if (input && cltape_is_same_file(input, path))
        return cannot_write(path, "it is the input itself, which would be lost", error);
    g_autoptr(cltape_output_file) file = create(path, kind, 0, error);
    /* To open and close a named pipe would send its reader away. */
    return file && (file->destination.is_stream || open_for_writing(file, error));
}

FILE *cltape_output_file_stream(const struct cltape_output_file *file)
{
    return file->stream;
}

const char *cltape_output_file_draft(const struct cltape_output_file *file)
{
    return file->draft;
}

const char *cltape_output_file_replaced(const struct cltape_output_file *file)
{
    return !file->destination.is_stream && file->original.st_mode ? file->destination.path : NULL;
}

/* The functions from here to the commit give an errno, or 0. */
static int append_file(FILE *to, const char *source)
{
    FILE *from = fopen(source, "rbe");
    if (!from)
        return errno;
    char bytes[COPY_SIZE];
    for (size_t size = 1; size && !ferror(to);)
        fwrite(bytes, 1, size = fread(bytes, 1, sizeof bytes, from), to);
    int failure = ferror(from) || ferror(to) ? errno : 0;
    fclose(from);
    return failure;
}

static int send_draft(const struct cltape_output_file *file)
{
    int descriptor = open_stream(&file->destination);
    FILE *stream = descriptor < 0 ? NULL : fdopen(descriptor, "wb");
    if (!stream)
        return errno;
    int failure = append_file(stream, file->draft);
    return fclose(stream) == 0 ? failure : errno;
}

static int finish_draft(const struct cltape_output_file *file)
{
    if (file->flags & CLTAPE_OUTPUT_PUBLIC) {
        mode_t mask = umask(0);
        umask(mask);
        fchmod(fileno(file->stream),
               file->original.st_mode ? file->original.st_mode : DEFFILEMODE & ~mask);
    }
    /* A draft that replaces the only copy must be on the disk first. A network file system may
     * report a full disk only now. */
    bool needs_sync = file->original.st_mode || file->cleaner;
    return !needs_sync || fsync(fileno(file->stream)) == 0 || errno == EINVAL ? 0 : errno;
}

/* A link cannot replace a file, so a draft without a name gets one in a temporary folder first. */
static int move_into_place(const struct cltape_output_file *file)
{
    const char *target = file->destination.path;
    if (file->cleaner)
        return rename(file->draft, target) == 0 ? 0 : errno;
    if (linkat(AT_FDCWD, file->draft, AT_FDCWD, target, AT_SYMLINK_FOLLOW) == 0)
        return 0;
    if (errno != EEXIST)
        return errno;
    g_autofree char *folder = g_path_get_dirname(target);
    g_autofree char *prefix = g_build_filename(folder, DRAFT_PREFIX, NULL);
    g_autoptr(cltape_cleaner) temporary = cltape_temporary_folder(prefix);
    if (!temporary)
        return errno;
    g_autofree char *name = g_build_filename(temporary->path, "draft", NULL);
    bool is_moved = linkat(AT_FDCWD, file->draft, AT_FDCWD, name, AT_SYMLINK_FOLLOW) == 0 &&
                    rename(name, target) == 0;
    return is_moved ? 0 : errno;
}

bool cltape_output_file_commit(struct cltape_output_file *file, struct cltape_error *error)
{
    if (fflush(file->stream) != 0 || ferror(file->stream))
        return cltape_output_file_fail(file, errno ? errno : EIO, error);
    if (!file->draft)
        return true;
    int failure = file->destination.is_stream ? send_draft(file) : finish_draft(file);
    if (failure || file->destination.is_stream)
        return !failure || cltape_output_file_fail(file, failure, error);

    /* Much may have happened there since the beginning. */
    int lock = lock_against_recording(file->destination.path);
    bool is_allowed = may_replace(file, error);
    failure = is_allowed ? move_into_place(file) : 0;
    if (lock >= 0)
        close(lock);
    return is_allowed && (!failure || cltape_output_file_fail(file, failure, error));
}

void cltape_output_file_destroy(struct cltape_output_file *file)
{
    g_clear_pointer(&file->stream, fclose);
    g_clear_pointer(&file->cleaner, cltape_cleaner_destroy);
    signal(SIGXFSZ, file->on_size_limit);
    g_free(file->draft);
    g_free(file->path);
    g_free(file);
}

bool cltape_output_file_write(const char *path, enum cltape_file_kind kind, unsigned flags,
                              const GString *text, struct cltape_error *error)
{
    g_autoptr(cltape_output_file) file = cltape_output_file_begin(path, kind, flags, error);
    if (file)
        fwrite(text->str, 1, text->len, file->stream);
    return file && cltape_output_file_commit(file, error);
}

bool cltape_output_file_copy(const char *path, enum cltape_file_kind kind, const char *source,
                             struct cltape_error *error)
{
    g_autoptr(cltape_output_file) file = cltape_output_file_begin(path, kind, 0, error);
    if (!file)
        return false;
    int failure = append_file(file->stream, source);
    return failure ? cltape_output_file_fail(file, failure, error)
                   : cltape_output_file_commit(file, error);
}

static bool cannot_write_folder(const char *folder, int number, struct cltape_error *error)
{
    return CLTAPE_FAIL(error, "cannot write into the folder %s: %s; name another", folder,
                       g_strerror(number));
}

static char *parent_of(const char *folder)
{
    g_autofree char *name = g_strdup(folder);
    for (size_t length = strlen(name); length > 1 && name[length - 1] == '/';)
        name[--length] = '\0';
    return g_path_get_dirname(name);
}

struct cltape_cleaner *cltape_output_folder_begin(const char *folder, struct cltape_error *error)
{
    struct stat status;
    g_autofree char *home = lstat(folder, &status) == 0 ? g_strdup(folder) : parent_of(folder);
    g_autofree char *prefix = g_build_filename(home, ".cltape-draft-", NULL);
    errno = ENOENT;
    struct cltape_cleaner *draft = *folder && g_mkdir_with_parents(home, ACCESSPERMS) == 0
                                       ? cltape_temporary_folder(prefix)
                                       : NULL;
    if (!draft)
        cannot_write_folder(folder, errno, error);
    return draft;
}

bool cltape_output_folder_is_empty(const char *folder, const struct cltape_cleaner *draft,
                                   const char *option, struct cltape_error *error)
{
    g_autofree char *own = draft ? g_path_get_basename(draft->path) : NULL;
    g_autoptr(GDir) entries = g_dir_open(folder, 0, NULL);
    for (const char *name; entries && (name = g_dir_read_name(entries));)
        if (g_strcmp0(name, own) != 0)
            return CLTAPE_FAIL(
                error,
                "the folder %s is not empty, and its files could be lost; name a new one with %s",
                folder, option);
    return true;
}

static bool may_replace_entries(GDir *entries, const char *folder, struct cltape_error *error)
{
    for (const char *name; (name = g_dir_read_name(entries));) {
        g_autofree char *path = g_build_filename(folder, name, NULL);
        if (g_file_test(path, G_FILE_TEST_IS_REGULAR) &&
            !cltape_file_kind_may_replace(CLTAPE_FILE_OTHER, path, error))
            return false;
    }
    return true;
}

bool cltape_output_folder_commit(const struct cltape_cleaner *draft, const char *folder,
                                 struct cltape_error *error)
{
    if (!g_file_test(folder, G_FILE_TEST_EXISTS) && rename(draft->path, folder) == 0)
        return true;
    g_autoptr(GDir) entries = g_dir_open(draft->path, 0, NULL);
    if (!entries || g_mkdir_with_parents(folder, S_IRWXU) != 0)
        return cannot_write_folder(folder, errno, error);
    if (!may_replace_entries(entries, folder, error))
        return false;
    g_dir_rewind(entries);
    for (const char *name; (name = g_dir_read_name(entries));) {
        g_autofree char *from = g_build_filename(draft->path, name, NULL);
        g_autofree char *to = g_build_filename(folder, name, NULL);
        if (rename(from, to) != 0)
            return cannot_write_folder(folder, errno, error);
    }
    return true;
}

/* The XDG specification has a relative path ignored. */
char *cltape_cache_folder(const char *name)
{
    const char *root = g_get_user_cache_dir();
    return g_path_is_absolute(root)
               ? g_build_filename(root, "cltape", name, NULL)
               : g_build_filename(g_get_home_dir(), ".cache", "cltape", name, NULL);
}
