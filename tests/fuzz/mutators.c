#include "tests/fuzz/fuzz.h"

#include "tests/forge/forge.h"

enum {
    MOST_CHANGES = 4,
    GROWTH = 64,
    NEARBY = 12, /* records */
};

struct mutation {
    struct forgery *trace;
    GRand *random;
};

static size_t below(GRand *random, size_t limit)
{
    return g_rand_int(random) % MAX(limit, 1);
}

static uint64_t changed_number(GRand *random, uint64_t number)
{
    uint64_t power = UINT64_C(1) << below(random, 64), step = 1 + below(random, 2);
    const uint64_t choices[] = {
        0,
        below(random, 8),
        number + step,
        number - step,
        number + 32 * step,
        number - 32 * step,
        number * 2,
        number / 2,
        number ^ power,
        power,
        power - 1,
        0 - below(random, 128),
        number ^ UINT64_C(1) << below(random, 12),
    };
    return choices[below(random, G_N_ELEMENTS(choices))];
}

/* These are long, and little follows from a change to one. */
static bool is_dull(enum cltape_record_type type)
{
    return type <= CLTAPE_RECORD_PROCESS || type == CLTAPE_RECORD_PLATFORM;
}

static size_t pick_record(const struct mutation *mutation)
{
    size_t index = 0;
    for (int tries = 0; tries < 4; tries++) {
        index = below(mutation->random, mutation->trace->records->len);
        if (!is_dull(forgery_record(mutation->trace, index)->type))
            break;
    }
    return index;
}

static struct cltape_value *pick_value(const struct mutation *mutation, size_t record)
{
    struct cltape_value *value = &forgery_record(mutation->trace, record)->fields;
    if (forgery_record(mutation->trace, record)->type == CLTAPE_RECORD_ENTER &&
        cltape_value_length(value) > 1)
        value = &value->items[1 + below(mutation->random, value->count - 1)]; /* not its function */
    while (cltape_value_length(value) && below(mutation->random, 12))
        value = &value->items[below(mutation->random, value->count)];
    return value;
}

static void change_bytes(const struct mutation *mutation, struct cltape_value *value)
{
    uint8_t *copy = cltape_arena_alloc(&mutation->trace->arena, value->count + GROWTH, 1);
    memcpy(copy, value->bytes, value->count);
    *value = cltape_bytes(copy, LLVMFuzzerMutate(copy, value->count, value->count + GROWTH));
}

static void resize_list(const struct mutation *mutation, struct cltape_value *list)
{
    struct cltape_arena *arena = &mutation->trace->arena;
    struct cltape_value other = cltape_list(arena, below(mutation->random, list->count + 3));
    for (size_t i = 0; i < other.count && list->count; i++)
        other.items[i] = cltape_value_copy(arena, &list->items[i % list->count]);
    *list = other;
}

static void change_value(const struct mutation *mutation)
{
    struct cltape_value *value = pick_value(mutation, pick_record(mutation));
    if (value->type == CLTAPE_VALUE_BYTES)
        change_bytes(mutation, value);
    else if (value->type == CLTAPE_VALUE_LIST)
        resize_list(mutation, value);
    else if (value->type == CLTAPE_VALUE_DATA && value->count)
        ((uint64_t *)value->chunks)[below(mutation->random, value->count)] ^=
            below(mutation->random, 8);
    else if (value->type <= CLTAPE_VALUE_OPAQUE)
        value->type ^= CLTAPE_VALUE_OPAQUE;
    else
        value->number = changed_number(mutation->random, value->number);
}

static void blank_value(const struct mutation *mutation)
{
    *pick_value(mutation, pick_record(mutation)) =
        below(mutation->random, 2) ? cltape_null : CLTAPE_OPAQUE;
}

/* Mostly one of the same type, since few places take any other. */
static void borrow_value(const struct mutation *mutation)
{
    struct cltape_value *to = pick_value(mutation, pick_record(mutation)), *from = to;
    for (int tries = 0; tries < 16 && (from == to || from->type != to->type); tries++)
        from = pick_value(mutation, pick_record(mutation));
    *to = cltape_value_copy(&mutation->trace->arena, from);
}

static void replace_in(struct cltape_value *value, struct cltape_value old, uint64_t number)
{
    for (size_t i = 0; i < cltape_value_length(value); i++)
        replace_in(&value->items[i], old, number);
    if (value->type == old.type && value->number == old.number)
        value->number = number;
}

/* A size or a handle stays consistent among the records that repeat it. */
static void replace_throughout(const struct mutation *mutation)
{
    size_t first = pick_record(mutation), count = mutation->trace->records->len;
    struct cltape_value old = *pick_value(mutation, first);
    uint64_t number = changed_number(mutation->random, old.number);
    size_t end = cltape_min(
        count, first + (below(mutation->random, 2) ? count : below(mutation->random, NEARBY)));
    for (size_t i = first; i < end && old.type < CLTAPE_VALUE_BYTES && old.number > 3; i++)
        replace_in(&forgery_record(mutation->trace, i)->fields, old, number);
}

/* From an ENTER to its LEAVE, or else one record. */
static size_t length_from(const struct forgery *trace, size_t first)
{
    size_t last = first;
    while (forgery_record(trace, first)->type == CLTAPE_RECORD_ENTER &&
           last + 1 < trace->records->len &&
           forgery_record(trace, last)->type != CLTAPE_RECORD_LEAVE)
        last++;
    return last - first + 1;
}

/* Copies, moves or removes a call or a record. */
static void rearrange(const struct mutation *mutation)
{
    GArray *records = mutation->trace->records;
    size_t first = pick_record(mutation), length = length_from(mutation->trace, first);
    g_autofree struct cltape_record *taken =
        g_memdup2(forgery_record(mutation->trace, first), length * sizeof *taken);
    size_t deed = below(mutation->random, 3);
    if (deed && length < records->len)
        g_array_remove_range(records, (guint)first, (guint)length);
    size_t place = below(mutation->random, 2) ? first + below(mutation->random, NEARBY)
                                              : pick_record(mutation);
    for (size_t i = 0; i < length; i++)
        taken[i].fields = cltape_value_copy(&mutation->trace->arena, &taken[i].fields);
    if (deed < 2)
        g_array_insert_vals(records, (guint)MIN(place, records->len), taken, (guint)length);
}

static void change_head(const struct mutation *mutation)
{
    size_t index = pick_record(mutation), deed = below(mutation->random, 4);
    struct cltape_record *record = forgery_record(mutation->trace, index);
    uint64_t thread = changed_number(mutation->random, record->thread);
    for (size_t i = deed == 0 ? length_from(mutation->trace, index) : 0; i-- > 0;)
        record[i].thread = thread;
    if (deed == 1)
        record->time_ns = changed_number(mutation->random, record->time_ns);
    if (deed == 2)
        record->type =
            (enum cltape_record_type)(1 + below(mutation->random, CLTAPE_RECORD_TYPE_COUNT - 1));
    if (deed == 3) {
        g_array_set_size(mutation->trace->records, (guint)index + 1);
        mutation->trace->is_complete = below(mutation->random, 2);
    }
}

static size_t deliver(uint8_t *bytes, size_t size, size_t room, const void *result, size_t length)
{
    if (!length || length > room)
        return size;
    memcpy(bytes, result, length);
    return length;
}

size_t fuzz_mutate_records(uint8_t *bytes, size_t size, size_t room, unsigned seed)
{
    static void (*const changes[])(const struct mutation *) = {
        change_value, change_value,       change_value,       borrow_value,
        borrow_value, replace_throughout, replace_throughout, blank_value,
        rearrange,    rearrange,          rearrange,          change_head};
    const char *path = fuzz_file(bytes, size);
    g_autoptr(forgery) trace = forgery_load(path);
    g_autoptr(GRand) random = g_rand_new_with_seed(seed);
    if (!trace->records->len)
        return LLVMFuzzerMutate(bytes, size, room);
    for (size_t left = 1 + below(random, 1 + below(random, MOST_CHANGES)); left; left--)
        changes[below(random, G_N_ELEMENTS(changes))](&(struct mutation){trace, random});
    forgery_save(trace, path);
    g_autofree char *result = NULL;
    size_t length = 0;
    g_file_get_contents(path, &result, &length, NULL);
    return deliver(bytes, size, room, result, length);
}

static void change_block(GRand *random, struct cltape_block *block, struct cltape_buffer *raw)
{
    uint64_t *totals = (uint64_t *)&block->synopsis;
    size_t total = below(random, sizeof block->synopsis / sizeof *totals), deed = below(random, 16);
    if (deed == 0)
        block->count = (uint32_t)changed_number(random, block->count);
    else if (deed == 1)
        block->filter = (uint16_t)below(random, 64);
    else if (deed == 2)
        block->type = (uint16_t)below(random, 4);
    else if (deed == 3)
        totals[total] = changed_number(random, totals[total]);
    else if (cltape_buffer_reserve(raw, GROWTH))
        raw->size = LLVMFuzzerMutate(raw->data, raw->size, raw->size + (deed == 4 ? GROWTH : 0));
}

size_t fuzz_mutate_block(uint8_t *bytes, size_t size, size_t room, unsigned seed)
{
    g_autoptr(GRand) random = g_rand_new_with_seed(seed);
    g_autoptr(GByteArray) file = g_byte_array_new();
    struct cltape_error ignored;
    struct cltape_container container;
    struct cltape_buffer raw = {0};
    cltape_container_init(&container, fuzz_file(bytes, size), NULL, &ignored);
    struct cltape_buffer *blocks = &container.chunk_blocks;
    cltape_buffer_append(blocks, container.record_blocks.data, container.record_blocks.size);
    size_t chosen = below(random, CLTAPE_BLOCK_COUNT(blocks));
    for (size_t i = 0; i < CLTAPE_BLOCK_COUNT(blocks); i++) {
        struct cltape_block block = CLTAPE_BLOCKS(blocks)[i];
        if (!cltape_container_load(&container, &block, &raw, &ignored))
            continue;
        block.filter = 0;
        block.raw_size = 0;
        if (i == chosen)
            change_block(random, &block, &raw);
        forge_block(file, block, raw.data, raw.size);
    }
    cltape_buffer_release(&raw);
    cltape_container_release(&container);
    return deliver(bytes, size, room, file->data, file->len);
}
