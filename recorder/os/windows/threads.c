/* Locks, and each thread's state.
 *
 * A program's libraries make calls while a thread or the process ends, after this library has been
 * told of that. By then gcc has freed any _Thread_local. So a thread's state is kept in a list, and
 * freed when a new thread finds that its owner has ended. */
#include "recorder/os/os.h"

#include "recorder/os/windows/native.h"

#include <stdalign.h>
#include <stdlib.h>

struct thread_state {
    struct thread_state *next;
    HANDLE thread;
    void (*at_exit)(void *);
    void *argument;
    alignas(max_align_t) char bytes[];
};

static atomic_uint held_locks;
static BOOLEAN(NTAPI *is_process_ending)(void);
static DWORD slot;
static struct thread_state *states;
static cltape_os_mutex states_lock;

__attribute__((constructor)) static void prepare(void)
{
    slot = TlsAlloc();
    is_process_ending = (BOOLEAN(NTAPI *)(void))cltape_native("RtlDllShutdownInProgress");
}

void cltape_os_lock(cltape_os_mutex *mutex)
{
    held_locks++;
    AcquireSRWLockExclusive((SRWLOCK *)mutex);
}

void cltape_os_unlock(cltape_os_mutex *mutex)
{
    ReleaseSRWLockExclusive((SRWLOCK *)mutex);
    held_locks--;
}

/* ExitProcess stops all other threads first. */
bool cltape_os_has_orphaned_lock(void)
{
    return is_process_ending() && held_locks;
}

static void free_ended_threads(void)
{
    for (struct thread_state **link = &states, *state; (state = *link);) {
        if (WaitForSingleObject(state->thread, 0) != WAIT_OBJECT_0) {
            link = &state->next;
            continue;
        }
        *link = state->next;
        if (state->at_exit)
            state->at_exit(state->argument);
        CloseHandle(state->thread);
        free(state);
    }
}

static struct thread_state *add_state(size_t size)
{
    struct thread_state *state;
    /* Like gcc's own, this has no way to fail; but memory may come free. */
    while (!(state = calloc(1, sizeof *state + size)))
        Sleep(1);
    TlsSetValue(slot, state);
    if (is_process_ending())
        return state;
    state->thread = OpenThread(SYNCHRONIZE, FALSE, GetCurrentThreadId());
    cltape_os_lock(&states_lock);
    free_ended_threads();
    state->next = states;
    states = state;
    cltape_os_unlock(&states_lock);
    return state;
}

void *cltape_os_thread_state(size_t size)
{
    DWORD programs_error = GetLastError();
    struct thread_state *state = TlsGetValue(slot);
    state = state ? state : add_state(size);
    SetLastError(programs_error);
    return state->bytes;
}

void cltape_os_at_thread_exit(void (*function)(void *), void *argument)
{
    struct thread_state *state = TlsGetValue(slot);
    state->at_exit = function;
    state->argument = argument;
}
