#include "recorder/capture/memory/sources.h"

#include "format/base/hash.h"
#include "recorder/capture/core/emit.h"

#include <stdlib.h>

enum {
    LARGEST_WHOLE = 64 << 10, /* of the sources that are hashed whole */
    PARTS = 16,
    PART_SIZE = 1 << 10,
};

struct followed_source {
    struct cltape_effect effect;
    struct cltape_contents contents;
    struct cltape_range range;
    uint64_t hash; /* 0 unless it is in the tree */
    bool has_changed;
};

static struct cltape_ranges followed;
static bool has_stopped;

/* Returns 0 if the memory is gone. The parts include the first bytes and the last. */
static uint64_t hash_parts(const struct cltape_layout *layout, bool may_be_gone)
{
    static uint8_t copy[LARGEST_WHOLE];
    uint64_t size = cltape_layout_size(layout), hash = 0;
    bool is_whole = size <= LARGEST_WHOLE && size == cltape_layout_end(layout) - layout->start;
    uint64_t part_size = is_whole ? size : cltape_min(size / PARTS + 1, PART_SIZE);
    for (uint64_t part = 0, run; part < (is_whole ? 1 : PARTS); part++) {
        uint64_t address =
            cltape_layout_locate(layout, (size - part_size) * part / (PARTS - 1), &run);
        run = cltape_min(run, part_size);
        if (may_be_gone && !cltape_contents_copy_safely(copy, address, run))
            return 0;
        hash = 31 * hash + cltape_hash(may_be_gone ? copy : cltape_pointer(address), run).low;
    }
    return hash | 1;
}

static void drop(struct followed_source *source)
{
    if (source->hash)
        cltape_ranges_remove(&followed, &source->range);
    source->hash = 0;
}

static void settle(struct followed_source *source)
{
    if (source->hash)
        source->has_changed = hash_parts(&source->contents.layout, true) != source->hash;
    drop(source);
}

static void start(struct cltape_effect *effect)
{
    struct followed_source *source = CLTAPE_CONTAINER_OF(effect, struct followed_source, effect);
    const struct cltape_layout *layout = &source->contents.layout;
    if (has_stopped || cltape_pending_near(layout, CLTAPE_CHANGES | CLTAPE_STORES) ||
        !cltape_can_read_layout(layout))
        return;
    source->hash = hash_parts(layout, false);
    source->range = (struct cltape_range){.begin = layout->start, .end = cltape_layout_end(layout)};
    cltape_ranges_insert(&followed, &source->range);
}

static void finish(struct cltape_effect *effect, enum cltape_completion completion)
{
    struct followed_source *source = CLTAPE_CONTAINER_OF(effect, struct followed_source, effect);
    if (cltape_completion_has_results(completion))
        settle(source);
    if (source->has_changed && cltape_completion_has_results(completion))
        CLTAPE_EMIT(NOTE, cltape_number(CLTAPE_NOTE_SOURCE_CHANGED),
                    cltape_text("the program changed or freed the source of a non-blocking write "
                                "without waiting for that; 'cltape check' names the call"),
                    cltape_number(source->contents.ticket));
    drop(source);
    free(source);
}

void cltape_sources_follow(const struct cltape_pending *taking)
{
    struct followed_source *source = cltape_alloc_or_give_up(sizeof *source);
    if (!source)
        return;
    *source = (struct followed_source){.effect = {.start = start, .finish = finish},
                                       .contents = taking->contents};
    cltape_order_attach(taking->effect.node, &source->effect);
    if (!cltape_order_is_held_back(taking->effect.node))
        start(&source->effect);
}

/* Intel returns from such a write early if it has a wait list, or a user event holds it back. Any
 * read before it may then deliver its bytes after the recorder has stopped expecting that. */
void cltape_sources_see_blocking_write(const struct cltape_capture *write)
{
    const struct cltape_layout all = cltape_layout_linear(0, INT64_MAX);
    bool may_return_early = cltape_value_length(CLTAPE_ARG(&write->call, event_list)) ||
                            cltape_order_is_held_back(write->after);
    if (may_return_early && write->after && cltape_pending_near(&all, CLTAPE_FILLS))
        cltape_sources_stop();
}

void cltape_sources_settle(const struct cltape_layout *layout)
{
    CLTAPE_FOR_EACH_OVERLAP (range, &followed, layout->start, cltape_layout_end(layout))
        settle(CLTAPE_CONTAINER_OF(range, struct followed_source, range));
}

static void drop_between(uint64_t begin, uint64_t end)
{
    CLTAPE_FOR_EACH_OVERLAP (range, &followed, begin, end)
        drop(CLTAPE_CONTAINER_OF(range, struct followed_source, range));
}

void cltape_sources_drop(const struct cltape_layout *layout)
{
    drop_between(layout->start, cltape_layout_end(layout));
}

void cltape_sources_drop_all(void)
{
    drop_between(0, UINT64_MAX);
}

void cltape_sources_stop(void)
{
    cltape_sources_drop_all();
    has_stopped = true;
}

void cltape_sources_forget(void)
{
    followed = (struct cltape_ranges){0};
}
