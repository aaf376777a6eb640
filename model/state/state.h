/* What the recorded program had made and set, as of the latest record. */
#pragma once

#include "model/calls/objects.h"
#include "model/state/builds.h"
#include "model/state/ledger.h"
#include "model/state/transfers.h"

struct cltape_state {
    struct cltape_ledger ledger;
    struct cltape_build_tracker builds;
    struct cltape_transfer transfer; /* of the latest LEAVE */
    uint64_t calls;                  /* entered so far */
    bool is_cut_short;               /* the trace is, so open calls may have returned */
    enum cltape_ending ending;
    uint64_t ending_code;

    GHashTable *mappings;
    GHashTable *kernel_names; /* an id table of pointers into `names` */
    GStringChunk *names;
    GArray *frees; /* that were entered and have not returned */
};

void cltape_state_init(struct cltape_state *state);
void cltape_state_release(struct cltape_state *state);

/* Takes every record, in order. */
void cltape_state_follow(struct cltape_state *state, const struct cltape_record *record);

/* CLTAPE_FIND(state, QUEUE, id): the object, or NULL. */
#define CLTAPE_FIND(state, type, id) cltape_ledger_find(&(state)->ledger, CLTAPE_##type, id)

/* In UTF-8, and also for a released kernel; it lives as long as the state. NULL if unknown. */
const char *cltape_state_kernel_name(const struct cltape_state *state, cltape_id kernel);

/* The same for the kernel that a call takes, makes or asks for. */
const char *cltape_state_kernel_of(const struct cltape_state *state,
                                   const struct cltape_call *call);

/* The info of the kernel parameter that a call sets; a NULL value if unknown. */
const struct cltape_value *cltape_state_parameter_of(const struct cltape_state *state,
                                                     const struct cltape_call *call);

/* The device of the queue that a call takes, or NULL. */
const struct cltape_recorded_object *cltape_state_device_of(const struct cltape_state *state,
                                                            const struct cltape_call *call);
