/* What one call tells by itself: the objects that it takes and creates, when a replay makes it, and
 * the memory that it uses. */
#pragma once

#include "format/call/call.h"
#include "format/call/record.h"

#include <glib.h>

/* Whether the handles that a function puts out are new references, which the program must release.
 * A query only names objects that exist already. */
static inline bool cltape_function_creates(const struct cltape_function *function)
{
    return function->operation != CLTAPE_OP_ENUMERATE && function->operation != CLTAPE_OP_QUERY &&
           function->operation != CLTAPE_OP_QUERY_FOREIGN;
}

/* Returns the first object that a call takes, alone or at the head of a list, or 0. */
cltape_id cltape_call_first_handle(const struct cltape_call *call);

/* Passes each object that a call put out to `visit`: its result, its event, or a list such as that
 * of clCreateKernelsInProgram. Objects in the answer to a query are left out. */
void cltape_call_visit_outputs(const struct cltape_call *call,
                               void (*visit)(void *context, const struct cltape_call *call,
                                             cltape_id object),
                               void *context);

/* Returns the properties that a CREATE_QUEUE or SET_QUEUE_PROPERTY call names. */
cl_command_queue_properties cltape_queue_properties_of(const struct cltape_call *call);

/* Keeps a set of the ids of user events that are made but not set, as a call takes effect. While
 * there is one, waiting for all commands may never end. The caller owns the set, since it depends
 * on which calls are repeated, and in what order. */
void cltape_unset_user_events_follow(GHashTable *unset, const struct cltape_call *call);

/* Returns the strings that a call gives as a program's source, joined. Free it. Some programs count
 * a string's closing NUL in its length; unless `keeps_nuls`, each string ends at its first. */
GString *cltape_call_source(const struct cltape_call *call, bool keeps_nuls);

/* The order in which one thread repeats the calls of many, in a replay or an exported program.
 *
 * A call is made at its LEAVE, since all that it may have waited for has been made by then. The
 * exception is a call whose effect others can see before it returns. If anything else happens while
 * such a call is open, it starts early, without blocking. */
/* How a call ended when it was recorded. The prescan knows that before the call is entered. */
struct cltape_recorded_result {
    bool returns;
    cl_int status; /* CL_SUCCESS for a call that never returns */
};

/* Whether a call waits for its queue: a blocking transfer or map, or clFinish. */
static inline bool cltape_call_is_blocking(const struct cltape_call *call)
{
    return CLTAPE_ARG_NUMBER(call, blocking) || call->function->operation == CLTAPE_OP_FINISH;
}

/* Whether a call that is still open must be made before another thread's next call, or with
 * `for_callback` before a callback. */
bool cltape_call_can_start_early(const struct cltape_call *call,
                                 struct cltape_recorded_result recorded_result, bool for_callback);

/* Which memory a call reads and writes, as far as the call alone tells. What a launch reaches also
 * depends on earlier calls; model/state/arguments.h adds that. */
/* Returns the description in a MEMORY record. */
static inline struct cltape_memory cltape_record_memory(const struct cltape_record *record)
{
    struct cltape_memory memory;
    cltape_numbers_unpack(&record->fields, &memory, CLTAPE_MEMORY_FIELD_COUNT);
    return memory;
}

/* Returns the layout in an INPUT, OUTPUT or CONTESTED record. */
static inline struct cltape_layout cltape_record_layout(const struct cltape_record *record)
{
    struct cltape_layout layout;
    cltape_numbers_unpack(CLTAPE_FIELD(record, CONTENT_LAYOUT), &layout, CLTAPE_LAYOUT_FIELD_COUNT);
    return layout;
}

static inline bool cltape_memory_is_image(const struct cltape_memory *memory)
{
    return memory->type >= CL_MEM_OBJECT_IMAGE2D && memory->type <= CL_MEM_OBJECT_IMAGE1D_BUFFER;
}

/* An argument through which a command reaches memory. */
struct cltape_operand {
    const struct cltape_value *value; /* a mem object, an address, or a NULL value */
    bool is_written;
};

/* Gives the operands of a command, for indices from 0 until it returns false.
 *
 * A map only reads, even one for writing: the host's writes reach the object with the unmap, and
 * until then the object has no defined contents that anyone could look at. */
bool cltape_call_operand(const struct cltape_call *call, size_t index,
                         struct cltape_operand *operand);

/* Returns the mem object whose bytes a call exchanges with the host, or 0. */
cltape_id cltape_transferred_object(const struct cltape_call *call);

/* Finds the bytes that a call uses through one of its address arguments. They need not begin at the
 * address. `memory` describes the transferred object, or is NULL. Returns false for a bare pointer,
 * such as a kernel argument. */
bool cltape_address_reach(const struct cltape_call *call, const struct cltape_memory *memory,
                          uint64_t address, struct cltape_layout *layout);

/* Returns how far beyond its address argument any driver could go for a call, valid or not. */
uint64_t cltape_address_exposure(const struct cltape_call *call,
                                 const struct cltape_memory *memory);

/* Multiplies a list of sizes, such as a region. Returns UINT64_MAX if that overflows, and 0 for a
 * value that is no list. */
uint64_t cltape_sizes_product(const struct cltape_value *sizes);
