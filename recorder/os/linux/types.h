/* The Linux types and constants of os.h. Include that instead. */
#pragma once

#include <pthread.h>
#include <stdbool.h>

#define CLTAPE_EXPORT __attribute__((visibility("default")))
#define CLTAPE_OS_HAS_WINDOWS_PATHS false

/* A recording's folder holds links to our libraries, and a pipe on which the collector listens. */
#define CLTAPE_LAYER_FILE "libcltape_layer.so"
#define CLTAPE_STANDIN_FILE "libcltape_standin.so"
#define CLTAPE_LOADER_LINK "loader"
#define CLTAPE_COLLECTOR_PIPE "collector"

/* These are used where they are installed. The folder has only the stand-in, under the loader's
 * names, and the variable then takes the place of CLTAPE_LOADER_LINK. */
#define CLTAPE_QUIRKS_FILE "libcltape_quirks.so"
#define CLTAPE_ACTIONS_FILE "libcltape_actions.so"
#define CLTAPE_STANDIN_FOLDER "standin"
#define CLTAPE_LOADER_VARIABLE "CLTAPE_LOADER"
#define CLTAPE_LIST_SEPARATOR ":"

/* Returns the path of a file in the folder from which this library was loaded. Free it. The
 * recording's folder is found this way, so that no launcher can hide it by clearing a variable. */
char *cltape_os_sibling_path(const char *name);

struct cltape_os_segment {
    int id;
    size_t size;
    void *memory;
};

typedef pthread_mutex_t cltape_os_mutex;
#define CLTAPE_OS_MUTEX_INIT PTHREAD_MUTEX_INITIALIZER

static inline void cltape_os_lock(cltape_os_mutex *mutex)
{
    pthread_mutex_lock(mutex);
}

static inline void cltape_os_unlock(cltape_os_mutex *mutex)
{
    pthread_mutex_unlock(mutex);
}

/* On Linux other threads run until exit's handlers are done, so every lock is released. */
static inline bool cltape_os_has_orphaned_lock(void)
{
    return false;
}

/* Defines a function that gives the calling thread's own variable, at first zeroed. */
#define CLTAPE_OS_DEFINE_THREAD_STATE(type, function) \
    type *function(void)                              \
    {                                                 \
        static _Thread_local type state;              \
        return &state;                                \
    }
