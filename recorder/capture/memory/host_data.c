#include "recorder/capture/memory/host_data.h"

#include "recorder/capture/memory/host_ptr.h"
#include "recorder/capture/memory/polled.h"
#include "recorder/capture/memory/sources.h"
#include "recorder/capture/memory/watch.h"
#include "recorder/channel/bulk.h"

#include <stdlib.h>

static struct cltape_buffer spans_from_host(const struct cltape_layout *layout,
                                            struct cltape_order_node *taker)
{
    struct cltape_buffer stable =
        cltape_pending_stable_spans(layout, CLTAPE_FILLS | CLTAPE_MAPS, NULL);
    uint64_t stable_size = cltape_spans_size(&stable);
    if (stable_size == cltape_layout_size(layout))
        return stable;
    cltape_buffer_release(&stable);

    struct cltape_buffer spans = {0};
    if (taker)
        spans = cltape_pending_stable_spans(layout, CLTAPE_FILLS | CLTAPE_MAPS, taker);
    else
        cltape_spans_add(&spans, 0, cltape_layout_size(layout));
    if (cltape_spans_size(&spans) != stable_size)
        cltape_emit_note(CLTAPE_NOTE_DOUBT, "the program used host memory that a read or map was "
                                            "filling, without waiting for that");
    return spans;
}

/* A record's chunks count from its first byte. So a write's data that has come before, at another
 * offset, is sent as two records. */
static void send_shifted_head(const struct cltape_contents *contents, struct cltape_buffer *spans)
{
    const struct cltape_layout *layout = &contents->layout;
    uint64_t size = cltape_layout_end(layout) - layout->start;
    size_t shift = !contents->flags && cltape_spans_size(spans) == size
                       ? cltape_bulk_find_shift(cltape_pointer(layout->start), size)
                       : 0;
    if (!shift)
        return;
    CLTAPE_SPANS(spans)[0].size = shift;
    cltape_contents_send(CLTAPE_RECORD_INPUT, contents, spans);
    CLTAPE_SPANS(spans)[0] = (struct cltape_span){shift, size - shift};
}

bool cltape_host_data_send(const struct cltape_contents *contents, struct cltape_order_node *taker)
{
    if (!cltape_can_read_layout(&contents->layout))
        return false;
    struct cltape_buffer spans = spans_from_host(&contents->layout, taker);
    cltape_polled_drop(&contents->layout);
    cltape_host_ptr_accept(&contents->layout, &spans);
    if (taker)
        send_shifted_head(contents, &spans);
    cltape_contents_send(CLTAPE_RECORD_INPUT, contents, &spans);
    cltape_buffer_release(&spans);
    return true;
}

static bool send_taken(const struct cltape_pending *taking)
{
    if (!taking->watch)
        return cltape_host_data_send(&taking->contents, taking->effect.node);
    cltape_watch_send_host_writes(taking->watch, &taking->contents.layout);
    return true;
}

static void start_taking(struct cltape_effect *effect)
{
    if (!send_taken(cltape_pending_of(effect)))
        cltape_emit_note(CLTAPE_NOTE_GAP,
                         "a write that waited for a user event " CLTAPE_UNCAPTURED);
}

static void send_stable(const struct cltape_contents *contents)
{
    if (!cltape_can_read_layout(&contents->layout))
        return;
    struct cltape_buffer stable =
        cltape_pending_stable_spans(&contents->layout, CLTAPE_CHANGES, NULL);
    cltape_contents_send(CLTAPE_RECORD_INPUT, contents, &stable);
    cltape_buffer_release(&stable);
}

/* While another thread's blocking call waits for a user event, only the driver knows whether a new
 * command in that queue is behind it. The command is therefore treated as running, and its bytes
 * are sent again when the event is set. */
struct resend {
    struct cltape_effect effect;
    struct cltape_order_node *taker;
    struct cltape_contents contents;
};

static void start_resend(struct cltape_effect *effect)
{
    const struct resend *resend = CLTAPE_CONTAINER_OF(effect, struct resend, effect);
    if (cltape_order_has_effects(resend->taker))
        send_stable(&resend->contents);
}

static void finish_resend(struct cltape_effect *effect, enum cltape_completion completion)
{
    (void)completion;
    struct resend *resend = CLTAPE_CONTAINER_OF(effect, struct resend, effect);
    cltape_order_replace(&resend->taker, NULL);
    free(resend);
}

static void plan_resend(const struct cltape_pending *taking,
                        struct cltape_order_node *blocked_calls)
{
    struct cltape_order_node *node = cltape_order_create_command(blocked_calls, 0);
    struct resend *resend = node ? cltape_alloc_or_give_up(sizeof *resend) : NULL;
    if (resend) {
        *resend = (struct resend){.effect = {.start = start_resend, .finish = finish_resend},
                                  .contents = taking->contents};
        cltape_order_replace(&resend->taker, taking->effect.node);
        cltape_order_attach(node, &resend->effect);
    }
    cltape_order_replace(&node, NULL); /* the user event keeps it until it is set */
}

void cltape_host_data_take(struct cltape_capture *capture, const struct cltape_contents *contents,
                           struct cltape_memory_watch *watch)
{
    struct cltape_pending initial = {.effect.start = start_taking,
                                     .access = CLTAPE_TAKES,
                                     .contents = *contents,
                                     .watch = watch};
    const struct cltape_pending *taking = cltape_pending_add(capture, &initial);
    if (!taking)
        return;
    bool may_be_held_back =
        capture->queue && cltape_order_is_held_back(capture->queue->queue.blocked_calls);
    bool blocks = CLTAPE_ARG_NUMBER(&capture->call, blocking);
    if (blocks && capture->call.function->operation == CLTAPE_OP_WRITE)
        cltape_sources_see_blocking_write(capture);
    if (!blocks && !watch && !may_be_held_back && CLTAPE_HAS(capture->call.function, blocking))
        cltape_sources_follow(taking);
    if (!cltape_order_is_held_back(taking->effect.node)) {
        if (!send_taken(taking))
            capture->gap = CLTAPE_UNCAPTURED;
        else if (!watch && may_be_held_back)
            plan_resend(taking, capture->queue->queue.blocked_calls);
    } else if (!watch) {
        /* The user event may never be set, or the driver may copy the bytes right away. */
        send_stable(contents);
    }
}

/* Other outputs keep their bytes, because a replay continues from them and relocates pointers in
 * them. */
static bool may_hash(const struct cltape_pending *filling, const struct cltape_buffer *spans)
{
    return cltape_sender_has_option(CLTAPE_HASH_OUTPUTS) && !filling->watch &&
           cltape_id_type(filling->contents.object) == CLTAPE_MEM &&
           cltape_spans_size(spans) > CLTAPE_LONGEST_INLINE_BYTES;
}

static void send_output(struct cltape_pending *filling, enum cltape_completion completion)
{
    struct cltape_contents *contents = &filling->contents;
    struct cltape_buffer spans = {0};
    bool is_there = filling->is_listed;
    cltape_pending_unlist(filling);
    if (is_there)
        spans =
            cltape_pending_stable_spans(&contents->layout, CLTAPE_FILLS | CLTAPE_MAY_FILL, NULL);
    if (spans.size && !cltape_can_read_layout(&contents->layout))
        spans.size = 0;
    if (cltape_pending_near(&contents->layout, CLTAPE_TAKES))
        contents->flags |= CLTAPE_CONTENT_CLOBBERS;
    if (may_hash(filling, &spans))
        contents->flags |= CLTAPE_CONTENT_HASHED;
    cltape_contents_send(CLTAPE_RECORD_OUTPUT, contents, &spans);
    cltape_host_ptr_accept(&contents->layout, &spans);
    if (filling->watch)
        cltape_watch_accept(filling->watch, &contents->layout, &spans);
    else if (completion == CLTAPE_SEEN_POLLING &&
             cltape_spans_size(&spans) == cltape_layout_size(&contents->layout))
        cltape_polled_add(filling);
    cltape_buffer_release(&spans);
}

/* The host's writes must be in the trace before the command can overwrite them. */
static void start_filling(struct cltape_effect *effect)
{
    const struct cltape_pending *filling = cltape_pending_of(effect);
    if (filling->watch)
        cltape_watch_send_host_writes(filling->watch, &filling->contents.layout);
}

static void finish_filling(struct cltape_effect *effect, enum cltape_completion completion)
{
    if (cltape_completion_has_results(completion))
        send_output(cltape_pending_of(effect), completion);
    cltape_pending_destroy(cltape_pending_of(effect));
}

struct cltape_pending *cltape_host_data_fill(struct cltape_capture *capture,
                                             enum cltape_host_access access,
                                             const struct cltape_contents *contents,
                                             struct cltape_memory_watch *watch)
{
    if (watch)
        cltape_watch_send_host_writes(watch, &contents->layout);
    struct cltape_pending initial = {.effect = {.start = start_filling, .finish = finish_filling},
                                     .access = access,
                                     .contents = *contents,
                                     .watch = watch};
    if (access == CLTAPE_FILLS && !CLTAPE_ARG_NUMBER(&capture->call, blocking) &&
        !cltape_pending_near(&contents->layout, CLTAPE_CHANGES))
        initial.sample = cltape_polled_sample(&contents->layout);
    return cltape_pending_add(capture, &initial);
}
