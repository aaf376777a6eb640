#include "model/state/unordered.h"

#include "format/call/info.h"
#include "model/state/memory_uses.h"
#include "model/state/order.h"

/* These bound the work for each command. Beyond them, races go unnoticed. */
enum {
    REMEMBERED_USES = 128, /* of each storage */
    MOST_NUMBERS = 16,
};

/* What can tell a launch which part of a buffer to work on. */
struct launch_place {
    const char *kernel; /* interned; NULL for a transfer */
    uint64_t offset[3], size[3];
    uint64_t numbers[MOST_NUMBERS]; /* its first arguments that are as large as an int or a long */
};

struct ordered_use {
    uint64_t call;
    struct cltape_memory_use bytes;
    struct launch_place place;
    struct cltape_order_stamp stamp;
};

struct race_finder {
    const struct cltape_state *state;
    struct cltape_use_lister *lister;
    GHashTable *histories; /* by storage: an array of its latest uses */
    GHashTable *found;
};

static bool covers(const struct cltape_layout *whole, const struct cltape_layout *part)
{
    return whole->start <= part->start &&
           cltape_layout_end(part) <= whole->start + cltape_layout_size(whole) &&
           cltape_layout_end(whole) == whole->start + cltape_layout_size(whole);
}

/* Whether two numbers would keep two launches apart, if they were where each begins. */
static bool keep_apart(uint64_t first, uint64_t second, const struct ordered_use *uses[2],
                       size_t axis)
{
    const struct launch_place *lower = &uses[second < first]->place;
    return lower->size[axis] && MAX(first, second) - MIN(first, second) >= lower->size[axis];
}

/* Programs divide a buffer among launches by global offsets, or by offsets among the arguments. */
static bool may_work_apart(const struct ordered_use *first, const struct ordered_use *second)
{
    const struct ordered_use *uses[] = {first, second};
    const struct launch_place *a = &first->place, *b = &second->place;
    for (size_t axis = 0; axis < G_N_ELEMENTS(a->offset); axis++) {
        if (keep_apart(a->offset[axis], b->offset[axis], uses, axis))
            return true;
        for (size_t i = 0; a->kernel == b->kernel && i < MOST_NUMBERS; i++)
            if (MAX(a->numbers[i], b->numbers[i]) < first->bytes.layout.row_size &&
                keep_apart(a->numbers[i], b->numbers[i], uses, axis))
                return true;
    }
    return false;
}

static bool share_bytes(const struct ordered_use *first, const struct ordered_use *second)
{
    if (!first->place.kernel && !second->place.kernel)
        return cltape_layouts_overlap(&first->bytes.layout, &second->bytes.layout);
    return (!first->place.kernel || covers(&second->bytes.layout, &first->bytes.layout)) &&
           (!second->place.kernel || covers(&first->bytes.layout, &second->bytes.layout)) &&
           !(first->place.kernel && second->place.kernel && may_work_apart(first, second));
}

static void note_race(struct race_finder *finder, const struct ordered_use *use,
                      const struct ordered_use *other)
{
    if (other->bytes.writes && !g_hash_table_contains(finder->found, cltape_pointer(use->call)))
        g_hash_table_insert(finder->found, cltape_pointer(use->call), cltape_pointer(other->call));
}

static GArray *history_of(struct race_finder *finder, cltape_id storage)
{
    if (!g_hash_table_contains(finder->histories, cltape_pointer(storage)))
        g_hash_table_insert(finder->histories, cltape_pointer(storage),
                            g_array_new(false, false, sizeof(struct ordered_use)));
    return g_hash_table_lookup(finder->histories, cltape_pointer(storage));
}

static void check_command(void *context, const struct cltape_ordered_command *command, void *data)
{
    struct race_finder *finder = context;
    g_autoptr(GArray) uses = data;
    for (guint i = 0; i < uses->len; i++) {
        struct ordered_use *use = &g_array_index(uses, struct ordered_use, i);
        use->stamp = cltape_command_stamp(command);
        GArray *history = history_of(finder, use->bytes.storage);
        for (guint at = 0; at < history->len; at++) {
            const struct ordered_use *earlier = &g_array_index(history, struct ordered_use, at);
            if (earlier->call != use->call && (use->bytes.writes || earlier->bytes.writes) &&
                !cltape_command_follows(command, earlier->stamp) && share_bytes(use, earlier)) {
                note_race(finder, use, earlier);
                note_race(finder, earlier, use);
            }
        }
        if (history->len == REMEMBERED_USES)
            g_array_remove_range(history, 0, REMEMBERED_USES / 2);
        g_array_append_val(history, *use);
    }
}

static struct launch_place place_of(const struct cltape_state *state,
                                    const struct cltape_call *call,
                                    const struct cltape_recorded_object *kernel)
{
    struct launch_place place = {.kernel = cltape_state_kernel_name(state, kernel->id),
                                 .size = {1}};
    for (size_t axis = 0; axis < MIN(CLTAPE_ARG_NUMBER(call, work_dim), G_N_ELEMENTS(place.size));
         axis++) {
        place.offset[axis] = CLTAPE_ARG_ITEM(call, global_work_offset, axis)->number;
        place.size[axis] = CLTAPE_ARG_ITEM(call, global_work_size, axis)->number;
    }
    for (size_t i = 0, count = 0; i < kernel->kernel.argument_count && count < MOST_NUMBERS; i++) {
        const struct cltape_value *value = &kernel->kernel.arguments[i].value;
        if (value->type == CLTAPE_VALUE_BYTES &&
            (value->count == sizeof(cl_int) || value->count == sizeof(cl_long)))
            place.numbers[count++] = cltape_answer_number(value);
    }
    return place;
}

/* Returns the uses of the command that a record enqueues, or NULL. */
static GArray *list_uses(struct race_finder *finder, const struct cltape_record *record)
{
    const GArray *listed = cltape_memory_uses_list(finder->lister, record);
    if (!listed)
        return NULL;
    const struct cltape_call *call = record->call;
    const struct cltape_recorded_object *kernel =
        CLTAPE_FIND(finder->state, KERNEL, CLTAPE_ARG_ID(call, kernel));
    struct ordered_use use = {.call = call->number};
    if (kernel && listed->len)
        use.place = place_of(finder->state, call, kernel);
    GArray *uses = g_array_new(false, false, sizeof use);
    for (guint i = 0; i < listed->len; i++) {
        use.bytes = g_array_index(listed, struct cltape_memory_use, i);
        if (use.bytes.reads || use.bytes.writes)
            g_array_append_val(uses, use);
    }
    return uses;
}

static void forget_released(struct race_finder *finder)
{
    const GPtrArray *released = finder->state->objects.released;
    for (guint i = 0; i < released->len; i++)
        g_hash_table_remove(
            finder->histories,
            cltape_pointer(((const struct cltape_recorded_object *)released->pdata[i])->id));
}

GHashTable *cltape_unordered_find(const char *trace,
                                  const struct cltape_program_table *program_table,
                                  struct cltape_error *error)
{
    g_autoptr(cltape_walk) walk = cltape_walk_open(trace, CLTAPE_TRACK_ARGUMENTS, error);
    if (!walk)
        return NULL;
    g_autoptr(GHashTable) histories =
        g_hash_table_new_full(NULL, NULL, NULL, (GDestroyNotify)g_array_unref);
    g_autoptr(cltape_use_lister) lister = cltape_use_lister_create(&walk->state, program_table);
    g_autoptr(GHashTable) found = g_hash_table_new(NULL, NULL);
    struct race_finder finder = {&walk->state, lister, histories, found};
    struct cltape_command_order *order =
        cltape_command_order_create(check_command, &finder, (GDestroyNotify)g_array_unref);
    while (cltape_walk_next(walk, error)) {
        cltape_command_order_follow(order, &walk->state, &walk->record,
                                    list_uses(&finder, &walk->record));
        forget_released(&finder);
    }
    cltape_command_order_destroy(order);
    return walk->failed ? NULL : g_steal_pointer(&found);
}
