/* What an observer leaves for the parent, in a nameless file that outlasts a crash. */
#pragma once

#include "format/base/error.h"

#include <glib.h>
#include <stdint.h>

struct cltape_engine;

enum cltape_deposit_kind {
    CLTAPE_DEPOSIT_DEVIATION,    /* by call: a cltape_deviation other than wrong data */
    CLTAPE_DEPOSIT_WRONG_OUTPUT, /* the first that is not as recorded */
    CLTAPE_DEPOSIT_FINDING,      /* by cltape_lockstep_finding */
    CLTAPE_DEPOSIT_FOCUS,        /* empty; its result has been compared */
    CLTAPE_DEPOSIT_TOTALS,       /* the observer's own */
    CLTAPE_DEPOSIT_CONTENTS,     /* by object */
    CLTAPE_DEPOSIT_UNREAD,       /* likewise; see unread.h */
    CLTAPE_DEPOSIT_OUTPUT,       /* by the position of its record */
    CLTAPE_DEPOSIT_TYPES,        /* likewise */
    CLTAPE_DEPOSIT_KIND_COUNT
};

struct cltape_deposits *cltape_deposits_create(struct cltape_error *error);
void cltape_deposits_destroy(struct cltape_deposits *deposits);

/* In the worker. A failure ends the replay. */
void cltape_deposit(struct cltape_engine *engine, enum cltape_deposit_kind kind, uint64_t key,
                    const void *bytes, size_t size);

/* In the parent, once the worker has ended. */
bool cltape_deposits_collect(struct cltape_deposits *deposits, struct cltape_error *error);

/* The first with each key, as GBytes. */
GHashTable *cltape_deposits_of(const struct cltape_deposits *deposits,
                               enum cltape_deposit_kind kind);

/* Copies out one that is a structure. False if there is none. */
bool cltape_deposits_take(const struct cltape_deposits *deposits, enum cltape_deposit_kind kind,
                          uint64_t key, void *to, size_t size);
