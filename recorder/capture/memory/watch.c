#include "recorder/capture/memory/watch.h"

#include <stdlib.h>
#include <string.h>

/* Changes are found in aligned grains, which keeps pointers whole for replay to relocate. */
enum {
    GRAIN = 64,
    LARGEST_BATCH = 64 << 20, /* so that scattered changes do not make too large a record */
};

struct cltape_memory_watch {
    size_t references;
    struct cltape_contents whole;
    uint8_t *copy; /* as the trace has it; NULL before the first use */
    bool has_ended;
    uint64_t last_ticket;
};

static size_t watch_count;

bool cltape_watches_exist(void)
{
    return watch_count;
}

struct cltape_memory_watch *cltape_watch_create(cltape_id object, uint64_t address, uint64_t size)
{
    struct cltape_memory_watch *watch = cltape_alloc_or_give_up(sizeof *watch);
    if (!watch)
        return NULL;
    watch->whole =
        (struct cltape_contents){.object = object, .layout = cltape_layout_linear(address, size)};
    watch_count++;
    return cltape_watch_retain(watch);
}

struct cltape_memory_watch *cltape_watch_retain(struct cltape_memory_watch *watch)
{
    if (watch)
        watch->references++;
    return watch;
}

void cltape_watch_drop_copy(struct cltape_memory_watch *watch)
{
    free(watch->copy);
    watch->copy = NULL;
}

void cltape_watch_end(struct cltape_memory_watch *watch)
{
    if (!watch || watch->has_ended)
        return;
    cltape_watch_drop_copy(watch);
    watch->has_ended = true;
    watch_count--;
}

void cltape_watch_release(struct cltape_memory_watch *watch)
{
    if (watch && --watch->references == 0) {
        cltape_watch_end(watch);
        free(watch);
    }
}

void cltape_watch_accept(struct cltape_memory_watch *watch, const struct cltape_layout *layout,
                         const struct cltape_buffer *spans)
{
    for (struct cltape_runs run = {.layout = layout, .spans = spans};
         watch->copy && cltape_runs_next(&run, UINT64_MAX);)
        memcpy(watch->copy + (run.address - watch->whole.layout.start), cltape_pointer(run.address),
               run.size);
}

/* The record is made from the copy, since the memory itself may be changing. */
static void send_changes(struct cltape_memory_watch *watch, enum cltape_record_type type,
                         const struct cltape_buffer *changes)
{
    struct cltape_arena arena = {0};
    struct cltape_layout copy =
        cltape_layout_linear((uintptr_t)watch->copy, watch->whole.layout.row_size);
    bool is_contested = type == CLTAPE_RECORD_CONTESTED;
    struct cltape_value before =
        is_contested ? cltape_contents_gather(&arena, &copy, changes) : cltape_null;
    cltape_watch_accept(watch, &watch->whole.layout, changes);
    cltape_contents_emit(type, &watch->whole, changes,
                         cltape_contents_gather(&arena, &copy, changes),
                         is_contested ? &before : NULL);
    cltape_arena_finish(&arena);
}

/* `part` must be linear. Bytes that transfers are filling are left to those transfers' OUTPUT. */
static void compare_batch(struct cltape_memory_watch *watch, const struct cltape_layout *part,
                          enum cltape_record_type type)
{
    struct cltape_buffer stable = cltape_pending_stable_spans(part, CLTAPE_FILLS, NULL);
    struct cltape_buffer changes = {.failed = stable.failed};
    for (struct cltape_runs run = {.layout = part, .spans = &stable};
         cltape_runs_next(&run, UINT64_MAX);)
        cltape_spans_add_changes(&changes, watch->copy, watch->whole.layout.start, run.address,
                                 run.address + run.size, GRAIN);
    if (changes.size || changes.failed)
        send_changes(watch, type, &changes);
    cltape_buffer_release(&changes);
    cltape_buffer_release(&stable);
}

static void compare(struct cltape_memory_watch *watch, const struct cltape_layout *part,
                    enum cltape_record_type type)
{
    for (uint64_t at = part->start, end = cltape_layout_end(part), size; at < end; at += size) {
        size = cltape_min(LARGEST_BATCH - at % GRAIN, end - at);
        struct cltape_layout batch = cltape_layout_linear(at, size);
        compare_batch(watch, &batch, type);
    }
}

/* The first INPUT includes what was never written, so that a replay starts from the same bytes. */
static void send_whole(struct cltape_memory_watch *watch)
{
    struct cltape_buffer all = {0};
    cltape_spans_add(&all, 0, watch->whole.layout.row_size);
    watch->copy = cltape_alloc_or_give_up(watch->whole.layout.row_size);
    if (watch->copy)
        send_changes(watch, CLTAPE_RECORD_INPUT, &all);
    cltape_buffer_release(&all);
}

void cltape_watch_send_host_writes(struct cltape_memory_watch *watch,
                                   const struct cltape_layout *layout)
{
    if (watch->has_ended)
        return;
    struct cltape_layout part =
        cltape_layout_linear(layout->start, cltape_layout_end(layout) - layout->start);
    if (!watch->copy)
        send_whole(watch);
    else if (!cltape_pending_runs_near(&part, CLTAPE_MAY_FILL))
        compare(watch, &part, CLTAPE_RECORD_INPUT);
    else
        compare(watch, &part, CLTAPE_RECORD_CONTESTED);
}

void cltape_watch_check_contest(struct cltape_memory_watch *watch)
{
    if (watch->copy && cltape_pending_runs_near(&watch->whole.layout, CLTAPE_MAY_FILL))
        compare(watch, &watch->whole.layout, CLTAPE_RECORD_CONTESTED);
}

static void start_use(struct cltape_effect *effect)
{
    struct cltape_pending *use = cltape_pending_of(effect);
    cltape_watch_send_host_writes(use->watch, &use->contents.layout);
}

static void take_results(const struct cltape_pending *use, enum cltape_completion completion)
{
    struct cltape_memory_watch *watch = use->watch;
    const struct cltape_layout *layout = &use->contents.layout;
    struct cltape_buffer spans =
        cltape_pending_stable_spans(layout, CLTAPE_FILLS | CLTAPE_MAY_FILL, NULL);
    if (spans.size) {
        /* While one thread waits, the others may write. */
        if (completion != CLTAPE_SEEN_WAITING || cltape_thread_count() > 1)
            compare(watch, layout, CLTAPE_RECORD_CONTESTED);
        cltape_watch_accept(watch, layout, &spans);
        struct cltape_layout copy = cltape_layout_linear((uintptr_t)watch->copy, layout->row_size);
        cltape_contents_send_copy(CLTAPE_RECORD_OUTPUT, &use->contents, &spans, &copy);
    }
    cltape_buffer_release(&spans);
}

static void finish_use(struct cltape_effect *effect, enum cltape_completion completion)
{
    struct cltape_pending *use = cltape_pending_of(effect);
    bool has_results = use->access == CLTAPE_MAY_FILL && use->is_listed &&
                       cltape_completion_has_results(completion);
    cltape_pending_unlist(use);
    if (has_results && use->watch->copy)
        take_results(use, completion);
    cltape_pending_destroy(use);
}

void cltape_watch_use(struct cltape_capture *capture, struct cltape_memory_watch *watch,
                      enum cltape_host_access access)
{
    if (!watch || watch->has_ended || watch->last_ticket == cltape_capture_ticket(capture))
        return;
    cltape_watch_send_host_writes(watch, &watch->whole.layout);
    struct cltape_pending use = {
        .effect = {.start = start_use, .finish = finish_use},
        .access = access,
        .contents = watch->whole,
        .watch = watch,
    };
    use.contents.ticket = capture->call.ticket;
    watch->last_ticket = access == CLTAPE_MAY_FILL ? use.contents.ticket : 0;
    cltape_pending_add(capture, &use);
}
