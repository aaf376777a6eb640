#include "replayer/targets/relay.h"

#include "common/escape.h"

#include <errno.h>
#include <poll.h>
#include <stdbool.h>
#include <string.h>
#include <unistd.h>

enum {
    PIECE_SIZE = 64 * 1024
};

static void pass_on(const char *bytes, size_t size)
{
    g_autofree char *text = cltape_escape_controls(bytes, (gssize)size);
    for (const char *at = text, *end = at + strlen(at); at < end;) {
        ssize_t written = write(STDERR_FILENO, at, (size_t)(end - at));
        if (written >= 0)
            at += written;
        else if (errno != EAGAIN || poll(&(struct pollfd){STDERR_FILENO, POLLOUT, 0}, 1, -1) < 0)
            return;
    }
}

/* Without a last character of which more is to come. */
static size_t whole_characters(const char *bytes, size_t size)
{
    const char *last = g_utf8_find_prev_char(bytes, bytes + size);
    bool is_partial =
        last && *last && g_utf8_get_char_validated(last, bytes + size - last) == (gunichar)-2;
    return is_partial ? (size_t)(last - bytes) : size;
}

struct stream {
    char bytes[PIECE_SIZE];
    size_t size; /* of what is not passed on yet */
};

static void keep(struct cltape_relay_log *log, const char *bytes, size_t size)
{
    uint64_t kept = MIN(log->size, CLTAPE_MOST_PRINTED);
    memcpy(log->printed + kept, bytes, MIN(size, CLTAPE_MOST_PRINTED - kept));
    log->size += size;
}

/* False at the stream's end. */
static bool copy_some(const struct cltape_relay *relay, int descriptor, struct stream *stream)
{
    char *room = stream->bytes + stream->size;
    ssize_t got = read(descriptor, room, sizeof stream->bytes - stream->size);
    if (got > 0 && descriptor == relay->output)
        keep(relay->log, room, (size_t)got);
    stream->size += (size_t)MAX(got, 0);
    size_t whole = got > 0 ? whole_characters(stream->bytes, stream->size) : stream->size;
    if (!atomic_load(&relay->log->is_quiet))
        pass_on(stream->bytes, whole);
    memmove(stream->bytes, stream->bytes + whole, stream->size -= whole);
    return got > 0;
}

void *cltape_relay_run(void *data)
{
    const struct cltape_relay *relay = data;
    struct pollfd ends[] = {{relay->output, POLLIN, 0}, {relay->errors, POLLIN, 0}};
    struct stream streams[G_N_ELEMENTS(ends)] = {0};
    while ((ends[0].fd >= 0 || ends[1].fd >= 0) && poll(ends, G_N_ELEMENTS(ends), -1) > 0)
        for (size_t i = 0; i < G_N_ELEMENTS(ends); i++)
            if (ends[i].revents && !copy_some(relay, ends[i].fd, &streams[i]))
                ends[i].fd = -1;
    return NULL;
}
