/* The host memory that unfinished commands take from or fill. All of this needs the state lock. */
#pragma once

#include "format/base/ranges.h"
#include "recorder/capture/capture.h"
#include "recorder/capture/memory/contents.h"
#include "recorder/capture/memory/order.h"

enum cltape_access {
    CLTAPE_TAKES = 1,
    CLTAPE_FILLS = 2,
    CLTAPE_MAPS = 4,     /* fills it with what any other map of it would */
    CLTAPE_MAY_FILL = 8, /* a kernel, which may write any of it while the host writes the rest */
    CLTAPE_STORES = 16,  /* uses it as a mem object's storage, which concerns only host_ptr.c */
    CLTAPE_CHANGES = CLTAPE_FILLS | CLTAPE_MAPS | CLTAPE_MAY_FILL,
};

struct cltape_pending {
    struct cltape_effect effect;
    enum cltape_access access;
    struct cltape_contents contents;
    struct cltape_watch *watch; /* that the memory is under, or NULL */
    bool is_listed;             /* false once the memory is gone */
    cltape_id queue;
    uint64_t sample; /* of the bytes that a read replaces, or 0; see polled.h */
    struct cltape_range range;
};

static inline struct cltape_pending *cltape_pending_of(struct cltape_effect *effect)
{
    return CLTAPE_CONTAINER_OF(effect, struct cltape_pending, effect);
}

/* Makes a copy of `model` an effect of the command; NULL if memory ran out. Without a `finish` of
 * its own it is merely destroyed. */
struct cltape_pending *cltape_pending_add(struct cltape_capture *capture,
                                          const struct cltape_pending *model);
void cltape_pending_unlist(struct cltape_pending *pending);
void cltape_pending_destroy(struct cltape_pending *pending);

/* Whether a command has one of these accesses between a layout's first byte and its last. */
bool cltape_pending_near(const struct cltape_layout *layout, unsigned accesses);

/* The same, for commands that no user event holds back. */
bool cltape_pending_runs_near(const struct cltape_layout *layout, unsigned accesses);

/* The spans of a layout that no running command changes with one of these accesses. With `before`,
 * only commands that precede it count. Release them. */
struct cltape_buffer cltape_pending_settled(const struct cltape_layout *layout, unsigned accesses,
                                            struct cltape_node *before);

/* The memory is going away: unlists the commands with these accesses to it, and this ticket's. */
void cltape_pending_lose(const struct cltape_layout *layout, unsigned accesses, uint64_t ticket);

/* The driver is done with an object, so all transfers from and to it are complete. */
void cltape_pending_complete_for(cltape_id object);

void cltape_pending_forget(void);
