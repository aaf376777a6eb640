#include "recorder/capture/memory/host_ptr.h"

#include "recorder/capture/memory/baseline.h"

#include <stdlib.h>

/* The budget counts bytes that are compared or remembered. What was spent is refunded as time
 * passes and as the program does work of its own. The budget is smaller until the program has been
 * seen to write without a map. */
static const uint64_t full_budget = UINT64_C(4) << 30;
static const uint64_t budget_without_writes_seen = UINT64_C(1) << 30;

enum {
    BYTES_PER_NS = 1,
    BYTES_PER_BYTE_SENT = 4,
    BYTES_PER_WORK_ITEM = 64,
    LARGEST_BATCH = 4 << 20, /* so that scattered changes do not make too large a record */
    BUSY = CLTAPE_CHANGES | CLTAPE_STORES,
    SAMPLE_HEAD = 64 << 10, /* an object's sample is its start, and blocks spread over the rest */
    SAMPLE_BLOCKS = 16,
    LARGEST_UNSAMPLED = 256 << 10,
};

struct cltape_host_ptr {
    struct cltape_range range;
    size_t users; /* the object and its sub-buffers */
    cltape_id object;
    struct cltape_baseline baseline;
    bool is_watched;             /* it is in the tree, and has a baseline */
    bool is_unreliable;          /* a command may have written it unseen */
    bool is_written_by_commands; /* among those that are unfinished */
    bool is_sampled;             /* only its sample is compared and kept up to date */
    bool is_stale;               /* the rest of the baseline lacks what commands wrote */
    bool is_used_since_search;   /* for contested words */
    struct cltape_buffer contested;
};

static struct cltape_ranges watched;
static struct {
    uint64_t spent, time_ns;
} budget;
static bool has_seen_write;

static struct cltape_host_ptr *host_ptr_at(struct cltape_range *range)
{
    return CLTAPE_CONTAINER_OF(range, struct cltape_host_ptr, range);
}

static struct cltape_layout layout_of(const struct cltape_host_ptr *memory)
{
    return cltape_layout_linear(memory->range.begin, memory->range.end - memory->range.begin);
}

bool cltape_host_ptrs_may_exist(void)
{
    return watched.root || cltape_sender_is_paused();
}

static void refund(uint64_t bytes)
{
    budget.spent -= cltape_min(bytes, budget.spent);
}

/* These two go around work that counts against the budget, whose own time refunds nothing. */
static void begin_work(void)
{
    refund((cltape_os_now_ns() - budget.time_ns) * BYTES_PER_NS);
}

static void end_work(uint64_t bytes)
{
    budget.spent += bytes;
    budget.time_ns = cltape_os_now_ns();
}

static void stop_watching(struct cltape_host_ptr *memory)
{
    if (memory->is_watched) {
        cltape_ranges_remove(&watched, &memory->range);
        cltape_baseline_release(&memory->baseline);
        cltape_buffer_release(&memory->contested);
    }
    memory->is_watched = false;
}

static void note_unwatched(void)
{
    cltape_emit_note(CLTAPE_NOTE_DOUBT,
                     "watching CL_MEM_USE_HOST_PTR memory cost too much, so writes there without a "
                     "map may be missing; --watch-host-ptr records them at any cost");
}

static void start_watching(struct cltape_host_ptr *memory)
{
    memory->is_watched =
        cltape_baseline_init(&memory->baseline, memory->range.begin, memory->range.end);
    if (memory->is_watched)
        cltape_ranges_insert(&watched, &memory->range);
    else
        note_unwatched();
}

void cltape_host_ptr_watch(struct cltape_captured_object *mem, const struct cltape_layout *layout)
{
    struct cltape_layout all =
        cltape_layout_linear(layout->start, cltape_layout_end(layout) - layout->start);
    struct cltape_host_ptr *memory =
        cltape_can_read_layout(&all) ? cltape_alloc_or_give_up(sizeof *memory) : NULL;
    if (!memory)
        return;
    *memory =
        (struct cltape_host_ptr){.range = {.begin = all.start, .end = cltape_layout_end(&all)},
                                 .users = 1,
                                 .object = mem->id};
    if (!cltape_sender_is_paused())
        start_watching(memory);
    refund(all.row_size * BYTES_PER_BYTE_SENT);
    mem->mem.host_ptr = memory;
    mem->mem.host_layout = *layout;
}

void cltape_host_ptr_inherit(struct cltape_captured_object *mem,
                             const struct cltape_captured_object *parent)
{
    const struct cltape_memory *memory = &mem->mem.memory;
    if (!parent->mem.host_ptr)
        return;
    mem->mem.host_ptr = parent->mem.host_ptr;
    mem->mem.host_ptr->users++;
    mem->mem.host_layout =
        memory->type == CL_MEM_OBJECT_BUFFER
            ? cltape_layout_linear(parent->mem.host_layout.start + memory->offset, memory->size)
            : parent->mem.host_layout;
}

void cltape_host_ptr_unwatch(struct cltape_captured_object *mem)
{
    struct cltape_host_ptr *memory = mem->mem.host_ptr;
    mem->mem.host_ptr = NULL;
    if (memory && --memory->users == 0) {
        stop_watching(memory);
        free(memory);
    }
}

void cltape_host_ptrs_watch_anew(void)
{
    CLTAPE_FOR_EACH_OBJECT (mem, MEM) {
        if (mem->mem.host_ptr)
            stop_watching(mem->mem.host_ptr);
    }
    CLTAPE_FOR_EACH_OBJECT (mem, MEM) {
        struct cltape_host_ptr *memory = mem->mem.host_ptr;
        if (!memory || memory->is_watched)
            continue;
        *memory = (struct cltape_host_ptr){memory->range, memory->users, .object = memory->object};
        struct cltape_layout all = layout_of(memory);
        memory->is_written_by_commands = memory->is_used_since_search =
            cltape_pending_near(&all, CLTAPE_STORES);
        if (cltape_can_read_layout(&all))
            start_watching(memory);
    }
}

/* A visitor is called for each run of addresses that lies both in the spans and in the memory. */
typedef void visitor(struct cltape_host_ptr *memory, uint64_t begin, uint64_t end,
                     struct cltape_buffer *changes);

static void visit_runs(struct cltape_host_ptr *memory, const struct cltape_layout *layout,
                       const struct cltape_buffer *spans, visitor *visit,
                       struct cltape_buffer *changes)
{
    for (struct cltape_runs run = {.layout = layout, .spans = spans};
         cltape_runs_next(&run, LARGEST_BATCH);) {
        uint64_t begin = cltape_max(run.address, memory->range.begin);
        uint64_t end = cltape_min(run.address + run.size, memory->range.end);
        if (begin < end)
            visit(memory, begin, end, changes);
    }
}

/* The program may have freed the rest of the memory, even the rest of a block. */
static bool may_read(const struct cltape_host_ptr *memory, const struct cltape_layout *layout)
{
    uint64_t margin = memory->baseline.copy ? 0 : CLTAPE_BASELINE_BLOCK;
    uint64_t begin =
                 cltape_max(layout->start - cltape_min(margin, layout->start), memory->range.begin),
             end = cltape_min(cltape_layout_end(layout) + margin, memory->range.end);
    return cltape_can_read(begin, end - begin);
}

static void visit_sample(struct cltape_host_ptr *memory, uint64_t begin, uint64_t end,
                         visitor *visit, struct cltape_buffer *changes)
{
    const uint64_t block = CLTAPE_BASELINE_BLOCK, start = memory->range.begin;
    uint64_t stride = (memory->range.end - start) / block / SAMPLE_BLOCKS * block;
    for (uint64_t at = start, size = SAMPLE_HEAD; at < end; size = block) {
        uint64_t from = cltape_max(at, begin), to = cltape_min(at + size, end);
        if (from < to && cltape_can_read(at, cltape_min(size, memory->range.end - at)))
            visit(memory, from, to, changes);
        at += size - block + stride;
    }
}

/* Visits the spans of a layout, or only their sample, and charges the budget. */
static void visit_watched(struct cltape_host_ptr *memory, const struct cltape_layout *layout,
                          const struct cltape_buffer *spans, visitor *visit,
                          struct cltape_buffer *changes)
{
    uint64_t size = cltape_spans_size(spans);
    begin_work();
    if (!memory->is_sampled || (!memory->is_stale && size <= LARGEST_UNSAMPLED)) {
        if (size && may_read(memory, layout))
            visit_runs(memory, layout, spans, visit, changes);
        end_work(size);
        return;
    }
    for (struct cltape_runs run = {.layout = layout, .spans = spans};
         cltape_runs_next(&run, UINT64_MAX);)
        visit_sample(memory, run.address, cltape_min(run.address + run.size, memory->range.end),
                     visit, changes);
    end_work(0);
}

static void update(struct cltape_host_ptr *memory, uint64_t begin, uint64_t end,
                   struct cltape_buffer *unused)
{
    (void)unused;
    cltape_baseline_update(&memory->baseline, begin, end);
}

/* Updates every baseline that has these bytes, since objects may overlap. The bytes must be
 * readable. */
static void update_baselines(const struct cltape_layout *layout, const struct cltape_buffer *spans)
{
    CLTAPE_FOR_EACH_OVERLAP (range, &watched, layout->start, cltape_layout_end(layout)) {
        struct cltape_host_ptr *memory = host_ptr_at(range);
        if (spans->size && (memory->baseline.copy || may_read(memory, layout)))
            visit_runs(memory, layout, spans, update, NULL);
    }
}

void cltape_host_ptr_accept(const struct cltape_layout *layout, const struct cltape_buffer *spans)
{
    if (cltape_ranges_next(&watched, layout->start, cltape_layout_end(layout), NULL)) {
        refund(cltape_spans_size(spans) * BYTES_PER_BYTE_SENT);
        update_baselines(layout, spans);
    }
}

/* The baseline is updated first, so that a write which races with this shows as a change next
 * time. */
static void send_changes(struct cltape_host_ptr *memory, struct cltape_buffer *changes)
{
    struct cltape_contents all = {.object = memory->object, .layout = layout_of(memory)};
    has_seen_write = true;
    update_baselines(&all.layout, changes);
    cltape_contents_send(CLTAPE_RECORD_INPUT, &all, changes);
    changes->size = 0;
}

static void find_changes(struct cltape_host_ptr *memory, uint64_t begin, uint64_t end,
                         struct cltape_buffer *changes)
{
    cltape_baseline_compare(&memory->baseline, begin, end, changes);
}

static void find_and_send_changes(struct cltape_host_ptr *memory, uint64_t begin, uint64_t end,
                                  struct cltape_buffer *changes)
{
    find_changes(memory, begin, end, changes);
    if (changes->size >= LARGEST_BATCH)
        send_changes(memory, changes);
}

/* Either the host or a command made these changes. They get only a note, since an INPUT could hide
 * a driver's fault. */
static void note_ambiguous_changes(struct cltape_host_ptr *memory,
                                   const struct cltape_layout *layout,
                                   const struct cltape_buffer *spans)
{
    struct cltape_buffer changes = {0};
    visit_watched(memory, layout, spans, find_changes, &changes);
    if (changes.size) {
        cltape_emit_note(CLTAPE_NOTE_DOUBT,
                         "the program seems to have written to "
                         "CL_MEM_USE_HOST_PTR memory while a command was using it");
        struct cltape_layout all = layout_of(memory);
        update_baselines(&all, &changes);
    }
    cltape_buffer_release(&changes);
}

static void send_host_writes_in(struct cltape_host_ptr *memory, const struct cltape_layout *layout,
                                const struct cltape_buffer *stable)
{
    if (memory->is_unreliable) {
        note_ambiguous_changes(memory, layout, stable);
        return;
    }
    struct cltape_buffer changes = {.failed = stable->failed};
    visit_watched(memory, layout, stable, find_and_send_changes, &changes);
    if (changes.size || changes.failed)
        send_changes(memory, &changes);
    cltape_buffer_release(&changes);
}

/* Goes back to comparing all of the memory. A change outside the sample is the host's, unless
 * commands have written there too. */
static void stop_sampling(struct cltape_host_ptr *memory)
{
    struct cltape_layout all = layout_of(memory);
    if (cltape_pending_near(&all, BUSY))
        return;
    struct cltape_buffer whole = {0}, changes = {0};
    cltape_spans_add(&whole, 0, all.row_size);
    send_host_writes_in(memory, &all, &whole);
    memory->is_sampled = false;
    visit_watched(memory, &all, &whole, memory->is_stale ? update : find_changes, &changes);
    memory->is_stale = false;
    memory->is_sampled = changes.size;
    has_seen_write |= memory->is_sampled;
    cltape_buffer_release(&changes);
    cltape_buffer_release(&whole);
}

static void keep_to_budget(struct cltape_host_ptr *memory)
{
    if (memory->range.end - memory->range.begin <= LARGEST_UNSAMPLED ||
        cltape_sender_has_option(CLTAPE_WATCH_HOST_PTR))
        return;
    begin_work();
    end_work(0);
    if (budget.spent >= (has_seen_write ? full_budget : budget_without_writes_seen))
        memory->is_sampled = true;
    else if (memory->is_sampled && !budget.spent && !has_seen_write)
        stop_sampling(memory);
}

/* Sends what the host has written where no command is writing. A sample is enough only for a
 * program that keeps to the rules. */
static void send_host_writes(const struct cltape_layout *layout)
{
    struct cltape_buffer stable = cltape_pending_stable_spans(layout, BUSY, NULL);
    CLTAPE_FOR_EACH_OVERLAP (range, &watched, layout->start, cltape_layout_end(layout)) {
        struct cltape_host_ptr *memory = host_ptr_at(range);
        if (!stable.size)
            break;
        keep_to_budget(memory);
        send_host_writes_in(memory, layout, &stable);
        if (memory->is_sampled && has_seen_write) {
            stop_watching(memory);
            note_unwatched();
        }
    }
    cltape_buffer_release(&stable);
}

static void find_contested(struct cltape_host_ptr *memory, uint64_t begin, uint64_t end,
                           struct cltape_buffer *contested)
{
    cltape_baseline_find_contested(contested, &memory->baseline, begin, end);
}

/* Looks only where commands are running, since the rest may be mapped. */
static void look_for_contested(struct cltape_host_ptr *memory)
{
    if (!memory->is_written_by_commands || !memory->baseline.copy)
        return;
    struct cltape_layout all = layout_of(memory);
    struct cltape_buffer stable = cltape_pending_stable_spans(&all, CLTAPE_STORES, NULL),
                         busy = {0};
    uint64_t at = 0;
    for (size_t i = 0; i < CLTAPE_SPAN_COUNT(&stable); i++) {
        cltape_spans_add(&busy, at, CLTAPE_SPANS(&stable)[i].offset - at);
        at = CLTAPE_SPANS(&stable)[i].offset + CLTAPE_SPANS(&stable)[i].size;
    }
    cltape_spans_add(&busy, at, all.row_size - at);
    memory->contested.size = 0;
    keep_to_budget(memory);
    visit_watched(memory, &all, &busy, find_contested, &memory->contested);
    memory->is_used_since_search = false;
    cltape_buffer_release(&busy);
    cltape_buffer_release(&stable);
}

void cltape_host_ptrs_before_waiting(void)
{
    for (const struct cltape_pending *use = cltape_pending_from(0, CLTAPE_STORES); use;) {
        uint64_t end = use->range.end;
        CLTAPE_FOR_EACH_OVERLAP (range, &watched, use->range.begin, use->range.end) {
            look_for_contested(host_ptr_at(range));
            end = cltape_max(end, range->end);
        }
        use = cltape_pending_from(end, CLTAPE_STORES);
    }
}

static void start_use(struct cltape_effect *effect)
{
    send_host_writes(&cltape_pending_of(effect)->contents.layout);
}

/* Once the last command on some memory is complete, the changes there are theirs. But if all were
 * kernels that may only read it, nobody knows whose they are. */
static void take_results(struct cltape_host_ptr *memory, const struct cltape_layout *layout)
{
    bool is_written = memory->is_written_by_commands;
    struct cltape_buffer stable =
        cltape_pending_stable_spans(layout, is_written ? CLTAPE_STORES : BUSY, NULL);
    memory->is_stale |= is_written && memory->is_sampled;
    if (is_written)
        visit_watched(memory, layout, &stable, update, NULL);
    else
        note_ambiguous_changes(memory, layout, &stable);
    cltape_buffer_release(&stable);
    struct cltape_layout all = layout_of(memory);
    memory->is_written_by_commands &= cltape_pending_near(&all, CLTAPE_STORES);
}

static void finish_use(struct cltape_effect *effect, enum cltape_completion completion)
{
    struct cltape_pending *use = cltape_pending_of(effect);
    const struct cltape_layout *layout = &use->contents.layout;
    CLTAPE_FOR_EACH_OVERLAP (range, &watched, layout->start, cltape_layout_end(layout)) {
        struct cltape_host_ptr *memory = host_ptr_at(range);
        if (!cltape_completion_has_results(completion))
            continue;
        /* Contested words must come before the OUTPUT of any later command. A program that did not
         * block may have written until now, so the search is repeated. */
        if (completion != CLTAPE_SEEN_WAITING && memory->is_used_since_search)
            look_for_contested(memory);
        cltape_baseline_send_contested(&memory->contested, &memory->baseline, memory->object);
    }
    cltape_pending_unlist(use);
    CLTAPE_FOR_EACH_OVERLAP (range, &watched, layout->start, cltape_layout_end(layout)) {
        if (completion == CLTAPE_CANCELLED)
            host_ptr_at(range)->is_unreliable = true;
        else if (completion != CLTAPE_REFUSED)
            take_results(host_ptr_at(range), layout);
    }
    cltape_pending_destroy(use);
}

enum host_ptr_use {
    READS,
    SHOULD_ONLY_READ, /* a kernel can write even a read-only object where the device shares it */
    WRITES,
};

static void use(struct cltape_capture *capture, const struct cltape_layout *layout,
                enum host_ptr_use kind)
{
    send_host_writes(layout);
    CLTAPE_FOR_EACH_OVERLAP (range, &watched, layout->start, cltape_layout_end(layout)) {
        host_ptr_at(range)->is_written_by_commands |= kind == WRITES;
        host_ptr_at(range)->is_used_since_search = true;
    }
    if (kind != READS || cltape_order_is_held_back(capture->after))
        cltape_pending_add(capture, &(struct cltape_pending){
                                        .effect = {.start = start_use, .finish = finish_use},
                                        .access = CLTAPE_STORES,
                                        .contents.layout = *layout,
                                    });
}

/* A command that waits for a user event may run after a pause has ended. */
static bool is_watched(const struct cltape_capture *capture,
                       const struct cltape_captured_object *mem)
{
    return mem && mem->mem.host_ptr &&
           (mem->mem.host_ptr->is_watched ||
            (cltape_sender_is_paused() && cltape_order_is_held_back(capture->after)));
}

/* A transfer of an image counts as using all of its memory. */
void cltape_host_ptr_transfer(struct cltape_capture *capture,
                              const struct cltape_captured_object *mem, enum cltape_side side,
                              const struct cltape_captured_object *other, bool writes)
{
    if (!is_watched(capture, mem))
        return;
    struct cltape_layout layout = mem->mem.host_layout, part;
    if (mem->mem.memory.type == CL_MEM_OBJECT_BUFFER &&
        cltape_call_object_layout(&capture->call, side, &mem->mem.memory,
                                  other ? &other->mem.memory : NULL, &part)) {
        part.start += layout.start;
        layout = part;
        refund(cltape_layout_size(&part) * BYTES_PER_BYTE_SENT);
    }
    use(capture, &layout, writes ? WRITES : READS);
}

static uint64_t count_work_items(const struct cltape_call *call)
{
    const struct cltape_value *sizes = CLTAPE_ARG(call, global_work_size);
    uint64_t count = 1;
    for (size_t i = 0; i < cltape_value_length(sizes); i++)
        count = cltape_min(count * cltape_min(sizes->items[i].number, UINT32_MAX), UINT32_MAX);
    return count;
}

void cltape_host_ptr_use_in_kernel(struct cltape_capture *capture,
                                   const struct cltape_captured_object *mem, bool is_const)
{
    if (!is_watched(capture, mem))
        return;
    refund(count_work_items(&capture->call) * BYTES_PER_WORK_ITEM);
    use(capture, &mem->mem.host_layout,
        is_const || mem->mem.memory.flags & CL_MEM_READ_ONLY ? SHOULD_ONLY_READ : WRITES);
}

void cltape_host_ptr_use_all(struct cltape_capture *capture)
{
    CLTAPE_FOR_EACH_OVERLAP (range, &watched, 0, UINT64_MAX) {
        struct cltape_layout all = layout_of(host_ptr_at(range));
        use(capture, &all, WRITES);
    }
}

void cltape_host_ptr_forget(void)
{
    watched = (struct cltape_ranges){0};
}
