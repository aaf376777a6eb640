#include "recorder/capture/memory/polled.h"

#include "format/base/hash.h"
#include "recorder/capture/memory/host_ptr.h"

#include <stdlib.h>
#include <string.h>

enum {
    MOST_TRANSFERS = 256,
    UNRELATED_WAITS = 4, /* after these, only a wait for the transfer itself is looked at */
    SAMPLE_PARTS = 4,
    SAMPLE_PART_SIZE = 256,
    PIECE_SIZE = 64 << 10,
};

static struct polled_transfer {
    struct cltape_contents contents;
    cltape_id queue, event; /* the polled event may be a later command's */
    uint64_t hash;          /* of the bytes at the poll */
    bool is_sampled;        /* the bytes seemed the same as before the read */
    unsigned waits;
    const struct cltape_capture *wait; /* the wait in progress, or NULL */
} transfers[MOST_TRANSFERS];           /* the oldest first */
static size_t transfer_count;

static uint64_t add_to_hash(uint64_t hash, const void *bytes, size_t size)
{
    const uint64_t both[] = {hash, cltape_hash(bytes, size).low};
    return cltape_hash(both, sizeof both).low | 1;
}

uint64_t cltape_polled_sample(const struct cltape_layout *layout)
{
    uint64_t hash = 0, size = cltape_layout_size(layout);
    uint64_t step = cltape_max(size / SAMPLE_PARTS, SAMPLE_PART_SIZE);
    for (uint64_t packed = (step - SAMPLE_PART_SIZE) / 2, run; packed < size; packed += step) {
        uint64_t address = cltape_layout_locate(layout, packed, &run);
        run = cltape_min(run, SAMPLE_PART_SIZE);
        if (!cltape_can_read(address, run))
            return 0;
        hash = add_to_hash(hash, cltape_pointer(address), run);
    }
    return hash;
}

/* Returns a hash of the memory, or 0 if it is gone. `copy` gets the packed bytes, unless it is
 * NULL. */
static uint64_t hash_all(const struct cltape_layout *layout, uint8_t *copy)
{
    static uint8_t piece[PIECE_SIZE];
    uint64_t hash = 0;
    for (uint64_t packed = 0, run; packed < cltape_layout_size(layout); packed += run) {
        uint64_t address = cltape_layout_locate(layout, packed, &run);
        uint8_t *to = copy ? copy + packed : piece;
        run = cltape_min(run, PIECE_SIZE);
        if (!cltape_contents_copy_safely(to, address, run))
            return 0;
        hash = add_to_hash(hash, to, run);
    }
    return hash;
}

static void remove_at(size_t index)
{
    transfer_count--;
    memmove(&transfers[index], &transfers[index + 1], (transfer_count - index) * sizeof *transfers);
}

void cltape_polled_add(const struct cltape_pending *filling)
{
    const struct cltape_layout *layout = &filling->contents.layout;
    if (filling->sample && filling->sample != cltape_polled_sample(layout))
        return;
    if (transfer_count == MOST_TRANSFERS)
        remove_at(0);
    transfers[transfer_count++] = (struct polled_transfer){.contents = filling->contents,
                                                           .queue = filling->queue,
                                                           .hash = hash_all(layout, NULL),
                                                           .is_sampled = filling->sample};
}

void cltape_polled_note_event(cltape_id event)
{
    for (size_t i = transfer_count; i-- > 0 && !transfers[i].event;)
        transfers[i].event = event;
}

void cltape_polled_drop(const struct cltape_layout *layout)
{
    for (size_t i = transfer_count; i-- > 0;) {
        const struct cltape_layout *other = &transfers[i].contents.layout;
        if (other->start < cltape_layout_end(layout) && layout->start < cltape_layout_end(other))
            remove_at(i);
    }
}

static bool names_event(const struct cltape_capture *wait, const struct polled_transfer *transfer)
{
    const struct cltape_value *events = CLTAPE_ARG(&wait->call, event_list);
    for (size_t i = 0; i < cltape_value_length(events); i++)
        if (cltape_value_id(&events->items[i]) == transfer->event)
            return true;
    return false;
}

static bool waits_for(const struct cltape_capture *wait, const struct polled_transfer *transfer)
{
    const struct cltape_captured_object *queue = wait->queue;
    return names_event(wait, transfer) ||
           (queue && queue->id == transfer->queue &&
            (wait->call.function->operation == CLTAPE_OP_FINISH || !queue->queue.is_out_of_order));
}

/* Whether the memory was a variable of a function that has returned. The wait's own stack frames
 * will overwrite it. */
static bool is_on_dead_stack(const struct cltape_capture *wait,
                             const struct polled_transfer *transfer)
{
    uint64_t start = transfer->contents.layout.start;
    return start >= wait->thread->stack_low && start < (uintptr_t)(wait + 1) &&
           start < wait->thread->stack_high;
}

void cltape_polled_before_wait(struct cltape_capture *capture)
{
    for (size_t i = transfer_count; i-- > 0;) {
        struct polled_transfer *transfer = &transfers[i];
        if (transfer->wait || (transfer->waits >= UNRELATED_WAITS && !waits_for(capture, transfer)))
            continue;
        if (is_on_dead_stack(capture, transfer) ||
            hash_all(&transfer->contents.layout, NULL) != transfer->hash) {
            remove_at(i);
            continue;
        }
        transfer->wait = capture;
        capture->may_deliver_polled = true;
    }
}

/* Whether a change during the wait is surely the driver's. A program that waits for the event that
 * it polled does not trust the poll. Any other may have handed the memory to another thread. */
static bool is_surely_delivery(const struct polled_transfer *transfer)
{
    return names_event(transfer->wait, transfer) ||
           (transfer->is_sampled && !transfer->waits && cltape_thread_count() == 1);
}

static void send_again(const struct polled_transfer *transfer)
{
    struct cltape_contents contents = transfer->contents;
    uint64_t size = cltape_layout_size(&contents.layout);
    uint8_t *copy = malloc(size);
    if (copy && hash_all(&contents.layout, copy)) {
        struct cltape_layout source = cltape_layout_linear((uintptr_t)copy, size);
        struct cltape_buffer all = {0};
        cltape_spans_add(&all, 0, size);
        contents.flags |= CLTAPE_CONTENT_SETTLES;
        contents.flags |= is_surely_delivery(transfer) ? 0U : CLTAPE_CONTENT_UNCONFIRMED;
        cltape_contents_send_copy(CLTAPE_RECORD_OUTPUT, &contents, &all, &source);
        cltape_host_ptr_accept(&contents.layout, &all);
        cltape_buffer_release(&all);
    }
    free(copy);
}

void cltape_polled_after_wait(struct cltape_capture *capture)
{
    if (!capture->may_deliver_polled)
        return;
    cltape_state_lock();
    for (size_t i = transfer_count; i-- > 0;) {
        struct polled_transfer *transfer = &transfers[i];
        if (transfer->wait != capture)
            continue;
        bool has_changed = hash_all(&transfer->contents.layout, NULL) != transfer->hash;
        if (has_changed)
            send_again(transfer);
        transfer->wait = NULL;
        transfer->waits++;
        if (has_changed || waits_for(capture, transfer))
            remove_at(i);
    }
    cltape_state_unlock();
}

void cltape_polled_forget(void)
{
    transfer_count = 0;
}
