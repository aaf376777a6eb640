#include "replayer/run/dumps.h"

#include "replayer/compare/picture.h"
#include "replayer/result/log.h"

#include <errno.h>
#include <inttypes.h>
#include <pthread.h>
#include <semaphore.h>
#include <signal.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <unistd.h>

struct cltape_dumps {
    const char *folder;
    int reader, writer;
    pthread_t thread;
    sem_t has_begun;
    bool is_running;

    /* These are the thread's until it is joined. */
    struct cltape_remarks notes;
    struct cltape_error error;
};

/* Part of a file would pass for a shorter output, so none is left. */
static bool write_file(struct cltape_dumps *dumps, const char *stem, const char *extension,
                       const void *bytes, size_t size)
{
    g_autofree char *path = g_strconcat(dumps->folder, "/", stem, extension, NULL);
    g_autoptr(GError) failure = NULL;
    if (g_file_set_contents_full(path, bytes, (gssize)size, G_FILE_SET_CONTENTS_NONE,
                                 S_IRUSR | S_IWUSR, &failure))
        return true;
    unlink(path);
    return CLTAPE_FAIL(&dumps->error, "%s; choose another folder for --dump-outputs",
                       failure->message);
}

static bool write_version(struct cltape_dumps *dumps, const struct cltape_output_copy *copy,
                          const char *stem, const uint8_t *bytes)
{
    const struct cltape_memory *image = &copy->label.memory;
    if (!write_file(dumps, stem, ".bin", bytes, copy->size))
        return false;
    if (!image->element_size)
        return true;
    uint64_t width = cltape_picture_width(image, &copy->label.layout);
    struct cltape_picture picture = {image, width, copy->size / image->element_size / MAX(width, 1),
                                     bytes};
    g_autoptr(GBytes) png = cltape_picture_encode(&picture);
    if (png)
        return write_file(dumps, stem, ".png", g_bytes_get_data(png, NULL), g_bytes_get_size(png));
    cltape_remarks_add(&dumps->notes,
                       "%s.bin has no PNG file, since the image is too large for one", stem);
    return true;
}

static bool write_output(struct cltape_dumps *dumps, size_t number, GBytes *entry)
{
    struct cltape_output_copy copy;
    if (!cltape_output_copy_parse(entry, &copy)) {
        cltape_remarks_add(&dumps->notes, "output %zu has no dump, since the driver damaged it",
                           number);
        return true;
    }
    struct cltape_label object = cltape_object_label(copy.label.object);
    g_autofree char *stem =
        g_strdup_printf("%04zu-call%" PRIu64 "-%s", number, copy.label.call,
                        copy.label.object ? g_strdelimit(object.text, "#", '-') : "copy");
    g_autofree char *recorded_stem = g_strconcat(stem, ".recorded", NULL);
    return write_version(dumps, &copy, stem, copy.actual) &&
           (!copy.expected || write_version(dumps, &copy, recorded_stem, copy.expected));
}

static void *write_outputs(void *data)
{
    struct cltape_dumps *dumps = data;
    sem_post(&dumps->has_begun);
    for (size_t number = 1;; number++) {
        g_autoptr(GBytes) entry = cltape_log_receive(dumps->reader, &dumps->error);
        if (!entry || !write_output(dumps, number, entry))
            break;
    }
    shutdown(dumps->reader, SHUT_RD);
    return NULL;
}

/* The thread takes no signals, since the handlers that end workers must run in the thread that
 * starts them. It must also be past its start-up before the supervisor is forked, which would
 * otherwise inherit the locks that it holds. From then on it takes none until an output comes. */
static int start_thread(struct cltape_dumps *dumps)
{
    sigset_t all, before;
    sigfillset(&all);
    pthread_sigmask(SIG_BLOCK, &all, &before);
    sem_init(&dumps->has_begun, 0, 0);
    int failure = pthread_create(&dumps->thread, NULL, write_outputs, dumps);
    dumps->is_running = !failure;
    if (dumps->is_running)
        TEMP_FAILURE_RETRY(sem_wait(&dumps->has_begun));
    sem_destroy(&dumps->has_begun);
    pthread_sigmask(SIG_SETMASK, &before, NULL);
    return failure;
}

struct cltape_dumps *cltape_dumps_start(const char *folder, struct cltape_error *error)
{
    int ends[2] = {-1, -1};
    int failure = socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends) == 0 ? 0 : errno;
    struct cltape_dumps *dumps = g_new(struct cltape_dumps, 1);
    *dumps = (struct cltape_dumps){.folder = folder, .reader = ends[0], .writer = ends[1]};
    failure = failure ? failure : start_thread(dumps);
    if (!failure)
        return dumps;
    cltape_error_set(error, "cannot begin to dump the outputs: %s", g_strerror(failure));
    cltape_dumps_destroy(dumps);
    return NULL;
}

int cltape_dumps_writer(const struct cltape_dumps *dumps)
{
    return dumps->writer;
}

/* A worker that is stuck in a GPU driver keeps its end open, so closing ours would not do. */
static void join_thread(struct cltape_dumps *dumps)
{
    if (!dumps->is_running)
        return;
    shutdown(dumps->writer, SHUT_WR);
    pthread_join(dumps->thread, NULL);
    dumps->is_running = false;
}

bool cltape_dumps_finish(struct cltape_dumps *dumps, struct cltape_remarks *notes,
                         struct cltape_error *error)
{
    join_thread(dumps);
    for (uint32_t i = 0; i < dumps->notes.count; i++)
        cltape_remarks_add(notes, "%s", dumps->notes.lines[i].text);
    notes->left_out += dumps->notes.left_out;
    return !dumps->error.message[0] || CLTAPE_FAIL(error, "%s", dumps->error.message);
}

void cltape_dumps_destroy(struct cltape_dumps *dumps)
{
    if (!dumps)
        return;
    join_thread(dumps);
    close(dumps->reader);
    close(dumps->writer);
    g_free(dumps);
}
