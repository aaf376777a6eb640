/* What an opening remembers of the calls before it. Only the files of the opening use this. */
#pragma once

#include "model/state/state.h"

/* A call with the records that belong to it. It is a GRcBox, since one call may make several
 * objects. */
struct cltape_kept_call {
    const struct cltape_function *function;
    uint64_t number, rank;        /* its place: the call that it stems from, and then its own age */
    bool is_listed;               /* for writing */
    struct cltape_buffer objects; /* the ids of those that it takes and makes */
    struct cltape_buffer encoded; /* its records, as cltape_kept_record_encode leaves them */
};

struct cltape_kept_object {
    cltape_id id;
    cltape_id context;
    GPtrArray *history; /* the call that made it, and those that changed it for good */

    /* The calls that a later one can undo or replace, by a key: arguments, open maps, a signal. It
     * is NULL until there is one. */
    GHashTable *settings;

    struct cltape_memory *memory; /* or NULL */
    cltape_id storage;            /* the parent or the allocation that has its bytes, or 0 */
    cltape_id queue;              /* one of a context's, for uploads */

    uint64_t references; /* the program's, as of the last census */
    bool is_implicit;    /* any kernel may reach it: an allocation, or a queue on the device */
    bool is_fetched;     /* a program whose binary may be loaded at any later time */
    bool is_held_back;   /* a command that waits at the cut uses it, or makes this event */
    bool is_needed;
    bool needs_settings;
};

/* A command that waits for a user event, directly or not. */
struct cltape_held_command {
    cltape_id queue, event, kernel;
    uint64_t ticket;
    GArray *awaited;  /* the ids in its wait list */
    GPtrArray *calls; /* those that gave its kernel the arguments, and then its own */
};

/* Until an update, this may also have commands that have stopped waiting. */
struct cltape_held_back {
    GPtrArray *commands; /* oldest first */
    GHashTable *unset;   /* user events */
    GHashTable *blocked; /* the queues and events of the commands */
    guint update_due;
};

struct cltape_opening {
    struct cltape_held_back held_back;
    GHashTable *objects; /* by id */
    guint census_due;    /* the number of objects at which the dead ones are next removed */
    uint64_t last_rank, last_ticket;
    struct cltape_buffer general; /* the records that hold for the whole trace */
    GHashTable *doubts;           /* their texts; these too hold for the whole trace */
    GHashTable *loose;            /* by thread: the records that wait for their call */
    GHashTable *preludes; /* by call number: those that came before an open build or write */
    GHashTable *sequels;  /* by ticket: those that came with a build's callback */
    GHashTable *mapped;   /* the ticket of an open map to its object */
    bool has_launch;      /* after the cut */
};

static inline struct cltape_kept_object *cltape_kept_object(const struct cltape_opening *opening,
                                                            cltape_id id)
{
    return g_hash_table_lookup(opening->objects, cltape_pointer(id));
}

static inline const struct cltape_function *
cltape_kept_creator(const struct cltape_kept_object *object)
{
    return ((const struct cltape_kept_call *)object->history->pdata[0])->function;
}

/* Whether an object's contents can be given to the call that makes it. */
static inline bool cltape_kept_is_fillable(const struct cltape_kept_object *object)
{
    const struct cltape_function *creator = cltape_kept_creator(object);
    return creator->operation == CLTAPE_OP_CREATE_MEM && CLTAPE_HAS(creator, ptr) &&
           !object->storage;
}

/* Whether a snapshot should have this object, and not the one that has its bytes. */
bool cltape_kept_has_contents(const struct cltape_opening *opening,
                              const struct cltape_kept_object *object);

void cltape_kept_call_unref(void *call);

void cltape_held_back_init(struct cltape_held_back *held);
void cltape_held_back_release(struct cltape_held_back *held);
void cltape_held_back_update(struct cltape_held_back *held);

/* Takes a call that has enqueued a command. Returns its entry, without calls, if it may wait. */
struct cltape_held_command *cltape_held_back_add(struct cltape_held_back *held,
                                                 const struct cltape_state *state,
                                                 const struct cltape_call *call);

/* Notes that the opening needs all that the waiting commands use. */
void cltape_kept_need_held_back(struct cltape_opening *opening);

void cltape_kept_record_encode(struct cltape_buffer *encoded, enum cltape_record_type type,
                               struct cltape_value fields);

/* A whole call is kept as one record of the type ENTER. */
void cltape_kept_call_encode(struct cltape_buffer *encoded, const struct cltape_call *call);
struct cltape_call cltape_kept_call_decode(const struct cltape_record *record);

/* Returns false after the last record. */
bool cltape_kept_record_decode(struct cltape_cursor *encoded, struct cltape_arena *arena,
                               struct cltape_record *record);

static inline struct cltape_cursor cltape_kept_records(const struct cltape_buffer *encoded)
{
    return (struct cltape_cursor){encoded->data,
                                  encoded->size ? encoded->data + encoded->size : encoded->data};
}

/* Passes each object among a call's arguments to `visit`, also one that an address points into. */
void cltape_kept_visit_arguments(const struct cltape_opening *opening,
                                 const struct cltape_state *state, const struct cltape_call *call,
                                 void (*visit)(void *context, cltape_id object), void *context);

/* Notes how many references the program has to each object, and removes the objects that no later
 * call can depend on. */
void cltape_kept_take_census(struct cltape_opening *opening, const struct cltape_state *state);

/* Returns the key of the setting that a SET_ARG or SET_EXEC_INFO call makes. */
static inline void *cltape_kept_kernel_key(const struct cltape_call *call)
{
    return cltape_pointer(CLTAPE_ARG_NUMBER(call, param_name) << 32 |
                          CLTAPE_ARG_NUMBER(call, arg_index));
}
