#include "replayer/engine/checks/byte_log.h"

#include <errno.h>
#include <string.h>
#include <unistd.h>

static bool has_nonzero(const uint8_t *bytes, size_t size)
{
    return size && (bytes[0] || memcmp(bytes, bytes + 1, size - 1) != 0);
}

bool cltape_byte_log_read(FILE *log, uint64_t offset, uint8_t *bytes, size_t size)
{
    ssize_t count = log ? pread(fileno(log), bytes, size, (off_t)offset) : 0;
    size_t known = count > 0 ? (size_t)count : 0;
    memset(bytes + known, 0, size - known);
    return has_nonzero(bytes, known);
}

bool cltape_byte_log_write(FILE *log, uint64_t offset, const uint8_t *bytes, size_t size,
                           struct cltape_error *error)
{
    if (!log || !has_nonzero(bytes, size))
        return true;
    errno = ENOSPC; /* a short write sets none */
    return pwrite(fileno(log), bytes, size, (off_t)offset) == (ssize_t)size ||
           CLTAPE_FAIL(error, "cannot write a temporary file: %s; set TMPDIR", strerror(errno));
}
