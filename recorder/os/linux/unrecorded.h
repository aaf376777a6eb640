/* Notes that say why a process runs unrecorded. Each is a symbolic link in the recording's folder,
 * with the reason as its target, since making one takes neither a descriptor nor shared memory. */
#pragma once

#include "recorder/os/os.h"

/* A note's name is this prefix, the process's id, a dot and its segment's id. */
#define CLTAPE_UNRECORDED_PREFIX "unrecorded."

struct cltape_unrecorded_text {
    char text[400];
};

struct cltape_unrecorded_text cltape_unrecorded_name(struct cltape_os_greeting greeting);

/* Composes a message from what failed, the meaning of an errno, and what the user can do about
 * it. */
struct cltape_unrecorded_text cltape_unrecorded_reason(const char *failure, int error);
