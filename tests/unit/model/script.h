/* Writes a small trace call by call, so that a test can ask the model what it implies. Each test
 * runs in a process of its own and has one trace. */
#pragma once

#include "model/state/state.h"
#include "tests/forge/forge.h"

#include <criterion/criterion.h>

#define ID(type, serial) cltape_id_make(CLTAPE_##type, serial)
#define H(type, serial) cltape_handle(ID(type, serial))
#define N(number) cltape_number((uint64_t)(number))
#define LIST(...)                                        \
    cltape_list_of((struct cltape_value[]){__VA_ARGS__}, \
                   G_N_ELEMENTS(((struct cltape_value[]){__VA_ARGS__})))

/* These name the parts of a call that are not arguments. */
enum {
    CLTAPE_ARG_RESULT = CLTAPE_PARAMETER_NAME_COUNT,
    CLTAPE_ARG_STATUS,
    CLTAPE_ARG_TICKET,
    CLTAPE_ARG_THREAD
};

struct script_part {
    unsigned name;
    struct cltape_value value;
};

#define WITH(name, value) ((struct script_part){CLTAPE_ARG_##name, value})

/* ENTER(clFinish, WITH(command_queue, H(QUEUE, 1))) adds an ENTER and returns the call, to be
 * passed to script_leave. Other numbers are 0, other pointers NULL, and lengths follow their lists.
 * CALL adds both records and returns the call's number. */
#define ENTER(function, ...) \
    script_enter(CLTAPE_ID_##function, (struct script_part[]){__VA_ARGS__, {0}})
#define CALL(...) script_leave(ENTER(__VA_ARGS__))

struct cltape_call script_enter(enum cltape_function_id function, const struct script_part *parts);
uint64_t script_leave(struct cltape_call call);

extern struct forgery *script;

/* The trace begins with device 1, context 1, queue 1, and program 1, which is made and built by
 * these calls. Its kernel is `add(global const int *in, global int *out)`. */
enum {
    CONTEXT_CALL = 1,
    QUEUE_CALL,
    PROGRAM_CALL,
    BUILD_CALL
};

void script_begin(void);
void script_end(void);

/* These add common calls, with their describing records, and return the call's number. */
uint64_t script_buffer(uint64_t serial, uint64_t size);
uint64_t script_sub_buffer(uint64_t serial, uint64_t parent);
uint64_t script_allocate(uint64_t serial, uint64_t address, uint64_t size);
uint64_t script_kernel(uint64_t serial, uint64_t original); /* a clone, unless `original` is 0 */
uint64_t script_set_buffer(uint64_t kernel, uint64_t index, uint64_t buffer);
uint64_t script_launch(uint64_t kernel);
uint64_t script_map(uint64_t buffer, uint64_t flags, uint64_t ticket, uint64_t address);
uint64_t script_unmap(uint64_t buffer, uint64_t ticket, uint64_t address);

/* Saves the trace as it stands and returns its path. */
const char *script_save(void);

/* Saves the trace and returns the state after its last record, which lasts until the next call. */
const struct cltape_state *script_state(void);
