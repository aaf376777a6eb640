/* Tracks the host memory that unfinished commands use. A command "takes" the bytes that it reads
 * from the host, as a write does, and "fills" those that it stores there, as a read does. All of
 * these need the state lock. */
#pragma once

#include "format/base/ranges.h"
#include "recorder/capture/core/call.h"
#include "recorder/capture/memory/contents.h"
#include "recorder/capture/memory/order.h"

enum cltape_host_access {
    CLTAPE_TAKES = 1,
    CLTAPE_FILLS = 2,
    CLTAPE_MAPS = 4,     /* fills it with what any other map of it would */
    CLTAPE_MAY_FILL = 8, /* a kernel, which may write any of it while the host writes the rest */
    CLTAPE_STORES = 16,  /* uses it as a mem object's storage, which concerns only host_ptr.c */
    CLTAPE_CHANGES = CLTAPE_FILLS | CLTAPE_MAPS | CLTAPE_MAY_FILL,
};

struct cltape_pending {
    struct cltape_effect effect;
    enum cltape_host_access access;
    struct cltape_contents contents;
    struct cltape_memory_watch *watch; /* the watch on this memory, or NULL */
    bool is_listed;                    /* false once the memory is gone */
    cltape_id queue;
    uint64_t sample; /* of the bytes that a read replaces, or 0; see polled.h */
    struct cltape_range range;
};

static inline struct cltape_pending *cltape_pending_of(struct cltape_effect *effect)
{
    return CLTAPE_CONTAINER_OF(effect, struct cltape_pending, effect);
}

/* Attaches a copy of `initial` to the command as an effect, and returns it, or NULL if memory ran
 * out. If it has no `finish`, it is simply destroyed at the end. */
struct cltape_pending *cltape_pending_add(struct cltape_capture *capture,
                                          const struct cltape_pending *initial);
void cltape_pending_unlist(struct cltape_pending *pending);
void cltape_pending_destroy(struct cltape_pending *pending);

/* Whether a command has one of these accesses between a layout's first byte and its last. */
bool cltape_pending_near(const struct cltape_layout *layout, unsigned accesses);

/* Like cltape_pending_near, but only for commands that no user event holds back. */
bool cltape_pending_runs_near(const struct cltape_layout *layout, unsigned accesses);

/* Returns the lowest command with this access that ends after an address, or NULL. */
struct cltape_pending *cltape_pending_from(uint64_t address, enum cltape_host_access access);

/* Returns the spans of a layout that no running command touches with one of these accesses. If
 * `before` is not NULL, only the commands that precede it count. Release the result. */
struct cltape_buffer cltape_pending_stable_spans(const struct cltape_layout *layout,
                                                 unsigned accesses,
                                                 struct cltape_order_node *before);

/* Call this when memory is going away. It unlists the commands with these accesses to it, and the
 * one with this ticket. */
void cltape_pending_lose(const struct cltape_layout *layout, unsigned accesses, uint64_t ticket);

/* Completes all transfers from and to an object that the driver has destroyed. */
void cltape_pending_complete_for(cltape_id object);

void cltape_pending_forget(void);
