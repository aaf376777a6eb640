/* The Windows types and constants of os.h. Include that instead. They keep windows.h and its macros
 * out of the code that both systems share. */
#pragma once

#include <stdbool.h>
#include <stddef.h>

#define CLTAPE_EXPORT /* a .def file lists them */
#define CLTAPE_OS_HAS_WINDOWS_PATHS true

/* A recording's folder holds copies of our libraries, the stand-in under the loader's name. */
#define CLTAPE_LAYER_FILE "cltape_layer.dll"
#define CLTAPE_STANDIN_FILE "cltape_standin.dll"
#define CLTAPE_LOADER_FILE "OpenCL.dll"

/* These are used where they are installed. */
#define CLTAPE_QUIRKS_FILE "cltape_quirks.dll"
#define CLTAPE_ACTIONS_FILE "cltape_actions.dll"
#define CLTAPE_LIST_SEPARATOR ";"

struct cltape_os_segment {
    int id;
    size_t size;
    void *memory;
    void *section, *other_process;
    void *own_event, *other_event; /* events, one for the waiting threads of each process */
};

typedef struct {
    void *word; /* an SRWLOCK */
} cltape_os_mutex;
// clang-format off
#define CLTAPE_OS_MUTEX_INIT {0}
// clang-format on

void cltape_os_lock(cltape_os_mutex *mutex);
void cltape_os_unlock(cltape_os_mutex *mutex);

/* Whether the process is ending and has stopped a thread that held a lock. The caller must hold
 * none. */
bool cltape_os_has_orphaned_lock(void);

/* Defines a function that gives the calling thread's own variable, at first zeroed. A library can
 * have one. */
#define CLTAPE_OS_DEFINE_THREAD_STATE(type, function) \
    type *function(void)                              \
    {                                                 \
        return cltape_os_thread_state(sizeof(type));  \
    }
void *cltape_os_thread_state(size_t size);

/* The layer exports this, so that the stand-in can say that ExitProcess has begun. */
void cltape_layer_note_exit(void);
