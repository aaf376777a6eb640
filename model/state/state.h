/* What the recorded program had made and set, as of the latest record.
 *
 * This is the one model of a trace: the prescan, the graph, the index, the reports and export all
 * read it, through a cltape_walk. Each fact has one tracker. Objects, references, queues and the
 * names of kernels are always tracked; a consumer asks for the rest, and pays only for that.
 *
 * A new fact that follows from the order of calls belongs in a tracker here. One that a single call
 * tells belongs in model/calls, and one about a program's text in model/programs. */
#pragma once

#include "format/trace/reader.h"
#include "model/calls/calls.h"
#include "model/state/arguments.h"
#include "model/state/builds.h"
#include "model/state/transfers.h"

enum cltape_tracker {
    CLTAPE_TRACK_RELEASES = 1 << 0,        /* which call released each object; 8 bytes each */
    CLTAPE_TRACK_RELEASED_MEMORY = 1 << 1, /* the descriptions of memory outlast its release */
    CLTAPE_TRACK_PROGRAMS = 1 << 2,        /* model/programs/program_table.h */
    CLTAPE_TRACK_BUILDS = 1 << 3,          /* builds.h; their sources also need PROGRAMS */
    CLTAPE_TRACK_ARGUMENTS = 1 << 4,       /* arguments.h */
    CLTAPE_TRACK_TRANSFERS = 1 << 5,       /* transfers.h */
    CLTAPE_TRACK_ALL = (1 << 6) - 1,

    /* ALL leaves these out, since they take much memory for a long trace. */
    CLTAPE_TRACK_RELEASED_KERNELS = 1 << 6, /* kernels, with their arguments, are never forgotten */
    CLTAPE_TRACK_TICKETS = 1 << 7,          /* see cltape_call_of_ticket */
};

struct cltape_state {
    unsigned trackers;
    struct cltape_object_tracker objects;
    struct cltape_program_table program_table;
    struct cltape_build_tracker builds;
    struct cltape_transfer_tracker transfers;
    GHashTable *kernel_names; /* an id table of interned texts */
    GHashTable *tickets;      /* from a ticket to the first call that has it */

    uint64_t position; /* of the latest record, from 1 */
    uint64_t calls;    /* entered so far */
    bool is_cut_short; /* the trace is, so its open calls may have returned */
    enum cltape_ending ending;
    uint64_t ending_code;
};

void cltape_state_init(struct cltape_state *state, unsigned trackers);
void cltape_state_release(struct cltape_state *state);

/* Takes every record, in order. */
void cltape_state_follow(struct cltape_state *state, const struct cltape_record *record);

/* CLTAPE_FIND(state, QUEUE, id) returns the object if it is held, and otherwise NULL. */
#define CLTAPE_FIND(state, type, id) cltape_held_object(&(state)->objects, CLTAPE_##type, id)

/* Returns the call that a ticket stands for, or 0. For the ticket that a map shares with its unmap,
 * that is the map. `tickets` is a state's. */
static inline uint64_t cltape_call_of_ticket(GHashTable *tickets, uint64_t ticket)
{
    return (uintptr_t)g_hash_table_lookup(tickets, cltape_pointer(ticket));
}

/* Returns a kernel's name in UTF-8, also after its release, or NULL. The name is interned. */
const char *cltape_state_kernel_name(const struct cltape_state *state, cltape_id kernel);

/* Returns the name of the kernel that a call takes, makes or asks for, or NULL. */
const char *cltape_state_kernel_of(const struct cltape_state *state,
                                   const struct cltape_call *call);

/* Returns the info of the kernel parameter that a call sets, or a NULL value. */
const struct cltape_value *cltape_state_parameter_of(const struct cltape_state *state,
                                                     const struct cltape_call *call);

/* Returns the device of a call's queue, which may be a sub-device, or NULL. */
const struct cltape_recorded_object *cltape_state_device_of(const struct cltape_state *state,
                                                            const struct cltape_call *call);

/* A walk reads a trace from front to back, and keeps a state in step with it. */
typedef struct cltape_walk {
    struct cltape_reader *reader;
    struct cltape_record record; /* the latest */
    struct cltape_state state;   /* with that record applied */
    bool skims, failed;
} cltape_walk;

/* `trackers` is a set of cltape_tracker flags. Returns NULL, with the error set, if the trace
 * cannot be read or is damaged anywhere. */
struct cltape_walk *cltape_walk_open(const char *path, unsigned trackers,
                                     struct cltape_error *error);

/* Accepts NULL. */
void cltape_walk_close(struct cltape_walk *walk);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(cltape_walk, cltape_walk_close)

/* Moves to the next record. Returns false after the last one, and on an error, which also sets
 * `failed`. */
bool cltape_walk_next(struct cltape_walk *walk, struct cltape_error *error);

/* Lets the walk skip blocks, as cltape_reader_skim does. The state then lacks their objects. */
void cltape_walk_skim(struct cltape_walk *walk, uint64_t until_call);

/* Adds the kernel of the latest record's call to the state, if its block was skipped. */
bool cltape_walk_recall_kernel(struct cltape_walk *walk, struct cltape_error *error);
