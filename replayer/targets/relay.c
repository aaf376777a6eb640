#include "replayer/targets/relay.h"

#include "replayer/harmless.h"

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
    g_autofree char *text = cltape_harmless(bytes, (gssize)size);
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

void *cltape_relay_run(void *descriptor)
{
    char bytes[PIECE_SIZE];
    size_t size = 0;
    for (ssize_t got;
         (got = read(GPOINTER_TO_INT(descriptor), bytes + size, sizeof bytes - size)) > 0;) {
        size += (size_t)got;
        size_t whole = whole_characters(bytes, size);
        pass_on(bytes, whole);
        memmove(bytes, bytes + whole, size -= whole);
    }
    pass_on(bytes, size);
    return NULL;
}
