#include "recorder/os/linux/unrecorded.h"

#include <errno.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

struct cltape_unrecorded_text cltape_unrecorded_name(struct cltape_os_greeting greeting)
{
    struct cltape_unrecorded_text name;
    snprintf(name.text, sizeof name.text, CLTAPE_UNRECORDED_PREFIX "%d.%d", greeting.process,
             greeting.segment);
    return name;
}

/* The system's words for the errors of shared memory would mislead. */
static const char *explain(int error)
{
    switch (error) {
    case EMFILE:
        return "too many files are open; raise ulimit -n";
    case ENFILE:
        return "the system has too many files open; close some programs";
    case ENOMEM:
        return "there is too little memory; raise ulimit -v and -d, or free some";
    case EAGAIN:
        return "no further process or thread may start; raise ulimit -u and -v";
    case E2BIG:
        return "kernel.shmmax allows too little; raise it to 1000000 or more with sysctl";
    case ENOSPC:
        return "kernel.shmall or kernel.shmmni allows no more; raise them with sysctl";
    case EIDRM:
        return "it was killed, or has an IPC namespace of its own; run cltape record inside that";
    default:
        return strerror(error);
    }
}

struct cltape_unrecorded_text cltape_unrecorded_reason(const char *failure, int error)
{
    struct cltape_unrecorded_text reason;
    snprintf(reason.text, sizeof reason.text, "%s%s%s", failure, error ? ": " : "",
             error ? explain(error) : "");
    return reason;
}

void cltape_os_report_unrecorded(const char *failure)
{
    struct cltape_unrecorded_text reason = cltape_unrecorded_reason(failure, errno);
    char *path = cltape_os_sibling_path(
        cltape_unrecorded_name((struct cltape_os_greeting){-1, getpid(), 0}).text);
    if (path && symlink(reason.text, path) != 0)
        errno = 0; /* there is no other way to tell */
    free(path);
}
