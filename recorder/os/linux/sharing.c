/* Memory and signals between the program and the collector.
 *
 * System V segments suit this better than files: they count their users, and are not bound by
 * RLIMIT_FSIZE or the size of /dev/shm. */
#include "recorder/os/os.h"

#include "recorder/os/linux/unrecorded.h"

#include <dlfcn.h>
#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <linux/futex.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/shm.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <time.h>
#include <unistd.h>

enum {
    GREETING_POLL_MS = 20,
    GREETING_POLLS = 1500
};

void cltape_os_wait(const struct cltape_os_segment *segment, atomic_uint *word, unsigned value,
                    unsigned milliseconds)
{
    (void)segment;
    struct timespec limit = {milliseconds / 1000, milliseconds % 1000 * 1000000L};
    syscall(SYS_futex, word, FUTEX_WAIT, value, &limit, NULL, 0);
}

void cltape_os_wake(const struct cltape_os_segment *segment, atomic_uint *word)
{
    (void)segment;
    syscall(SYS_futex, word, FUTEX_WAKE, INT_MAX, NULL, NULL, 0);
}

/* errno is EIDRM if there is no such segment. */
bool cltape_os_segment_attach(struct cltape_os_segment *segment, struct cltape_os_greeting greeting)
{
    int id = greeting.segment;
    struct shmid_ds status;
    if (shmctl(id, IPC_STAT, &status) != 0 || status.shm_segsz != greeting.size) {
        errno = errno == EACCES ? errno : EIDRM;
        return false;
    }
    void *memory = shmat(id, NULL, 0);
    if ((intptr_t)memory == -1)
        return false;
    madvise(memory, greeting.size, MADV_DONTFORK);
    madvise(memory, greeting.size, MADV_DONTDUMP);
    *segment = (struct cltape_os_segment){id, greeting.size, memory};
    return true;
}

/* errno is E2BIG if the size is above the system's limit. */
bool cltape_os_segment_create(struct cltape_os_segment *segment, size_t size)
{
    int id = shmget(IPC_PRIVATE, size, IPC_CREAT | 0600);
    if (id < 0) {
        errno = errno == EINVAL ? E2BIG : errno;
        return false;
    }
    bool attached =
        cltape_os_segment_attach(segment, (struct cltape_os_greeting){.segment = id, .size = size});
    shmctl(id, IPC_RMID, NULL); /* Linux still lets the collector attach */
    return attached;
}

void cltape_os_segment_detach(struct cltape_os_segment *segment)
{
    shmdt(segment->memory);
    segment->memory = NULL;
}

bool cltape_os_segment_is_shared(const struct cltape_os_segment *segment)
{
    struct shmid_ds status;
    return shmctl(segment->id, IPC_STAT, &status) == 0 && status.shm_nattch > 1;
}

char *cltape_os_sibling_path(const char *name)
{
    static const char in_this_library;
    Dl_info library;
    const char *slash = dladdr(&in_this_library, &library) ? strrchr(library.dli_fname, '/') : NULL;
    char *path = NULL;
    if (!slash ||
        asprintf(&path, "%.*s/%s", (int)(slash - library.dli_fname), library.dli_fname, name) < 0)
        return NULL;
    return path;
}

/* The program may have only one descriptor to spare, so the pipe is opened anew for each step. It
 * opens for writing alone only while the collector listens. */
static bool is_listening(const char *path)
{
    int pipe = open(path, O_WRONLY | O_NONBLOCK | O_CLOEXEC);
    return pipe >= 0 && close(pipe) == 0;
}

/* Writing to a pipe that we have open for reading too cannot raise SIGPIPE. */
static bool send_greeting(const char *path, struct cltape_os_greeting greeting)
{
    int pipe = open(path, O_RDWR | O_NONBLOCK | O_CLOEXEC);
    if (pipe < 0)
        return false;
    bool sent = write(pipe, &greeting, sizeof greeting) == sizeof greeting;
    close(pipe);
    return sent;
}

static bool is_refused(struct cltape_os_greeting greeting)
{
    char *note = cltape_os_sibling_path(cltape_unrecorded_name(greeting).text);
    bool exists = note && lstat(note, &(struct stat){0}) == 0;
    free(note);
    return exists;
}

bool cltape_os_greet_collector(struct cltape_os_segment *segment, atomic_uint *accepted)
{
    struct cltape_os_greeting greeting = {segment->id, getpid(), segment->size};
    char *path = cltape_os_sibling_path(CLTAPE_COLLECTOR_PIPE);
    bool is_sent = path && is_listening(path) && send_greeting(path, greeting);
    if (!is_sent)
        cltape_os_report_unrecorded("the recorder could not reach cltape record");
    for (int i = 0; is_sent && i < GREETING_POLLS; i++) {
        cltape_os_wait(segment, accepted, 0, GREETING_POLL_MS);
        if (*accepted || is_refused(greeting) || (!is_listening(path) && errno != EMFILE))
            break;
    }
    free(path);
    return *accepted;
}
