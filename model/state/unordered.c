#include "model/state/unordered.h"

#include "format/call/info.h"
#include "model/state/order.h"

#include <xxhash.h>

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
    uint64_t identity; /* equal for launches that reach the same bytes; 0 if none surely does */
};

struct ordered_use {
    uint64_t call;
    const struct cltape_function *function;
    struct cltape_memory_use bytes;
    struct launch_place place;
    struct cltape_order_stamp stamp;
};

struct race_finder {
    const struct cltape_state *state;
    const struct cltape_program_table *program_table;
    struct cltape_use_lister *lister;
    GHashTable *histories; /* by storage: an array of its latest uses */
    cltape_race_visitor *visitor;
    void *context;
};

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

static enum cltape_overlap find_overlap(const struct ordered_use *first,
                                        const struct ordered_use *second)
{
    const struct launch_place *a = &first->place, *b = &second->place;
    bool is_covered =
        (a->kernel || b->kernel) &&
        (!a->kernel || cltape_layout_covers(&second->bytes.layout, &first->bytes.layout)) &&
        (!b->kernel || cltape_layout_covers(&first->bytes.layout, &second->bytes.layout));
    if (!is_covered && !cltape_layouts_overlap(&first->bytes.layout, &second->bytes.layout))
        return CLTAPE_OVERLAP_NONE;
    if (!a->kernel && !b->kernel)
        return CLTAPE_OVERLAP_SURE;
    if (!is_covered || (a->kernel && b->kernel && may_work_apart(first, second)))
        return CLTAPE_OVERLAP_POSSIBLE;
    return !a->kernel || !b->kernel || (a->identity && a->identity == b->identity)
               ? CLTAPE_OVERLAP_SURE
               : CLTAPE_OVERLAP_LIKELY;
}

static struct cltape_racer racer_of(const struct ordered_use *use)
{
    return (struct cltape_racer){use->call, use->function->name, use->place.kernel, use->bytes};
}

static void compare_uses(const struct race_finder *finder, const struct ordered_use *first,
                         const struct ordered_use *second)
{
    enum cltape_overlap overlap = find_overlap(first, second);
    bool is_later = first->call > second->call;
    struct cltape_racer later = racer_of(is_later ? first : second),
                        earlier = racer_of(is_later ? second : first);
    if (overlap && earlier.bytes.writes)
        finder->visitor(finder->context, &(struct cltape_race){later, earlier, overlap});
    if (overlap && later.bytes.writes)
        finder->visitor(finder->context, &(struct cltape_race){earlier, later, overlap});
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
                !cltape_command_follows(command, earlier->stamp))
                compare_uses(finder, use, earlier);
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

static uint64_t mix(uint64_t hash, const void *bytes, size_t size)
{
    return XXH3_64bits_withSeed(bytes, size, hash);
}

/* Any argument may say where a launch works. So may an atomic, as in a queue of jobs. */
static uint64_t identify(const struct launch_place *place, const struct cltape_call *call,
                         const struct cltape_recorded_object *kernel,
                         const struct cltape_kernel_facts *facts)
{
    uint64_t hash = mix(kernel->owner, (const void *)&place->kernel, sizeof place->kernel);
    for (size_t axis = 0; axis < G_N_ELEMENTS(place->size); axis++) {
        const uint64_t range[] = {place->offset[axis], place->size[axis],
                                  CLTAPE_ARG_ITEM(call, local_work_size, axis)->number};
        hash = mix(hash, range, sizeof range);
    }
    for (size_t i = 0; i < MIN(kernel->kernel.argument_count, facts->parameters->len); i++) {
        const struct cltape_value *value = &kernel->kernel.arguments[i].value;
        if (g_array_index(facts->parameters, struct cltape_parameter_facts, i).freedoms &
            CLTAPE_FREE_ORDER)
            return 0;
        hash = value->type == CLTAPE_VALUE_BYTES ? mix(hash, value->bytes, value->count)
                                                 : mix(hash, &value->number, sizeof value->number);
    }
    return hash;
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
    struct ordered_use use = {call->number, .function = call->function};
    if (kernel && listed->len) {
        use.place = place_of(finder->state, call, kernel);
        use.place.identity =
            identify(&use.place, call, kernel,
                     cltape_kernel_facts_of(finder->state, finder->program_table, call));
    }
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

bool cltape_unordered_visit(const char *trace, const struct cltape_program_table *program_table,
                            cltape_race_visitor *visitor, void *context, struct cltape_error *error)
{
    g_autoptr(cltape_walk) walk = cltape_walk_open(trace, CLTAPE_TRACK_ARGUMENTS, error);
    if (!walk)
        return false;
    g_autoptr(GHashTable) histories =
        g_hash_table_new_full(NULL, NULL, NULL, (GDestroyNotify)g_array_unref);
    g_autoptr(cltape_use_lister) lister = cltape_use_lister_create(&walk->state, program_table);
    struct race_finder finder = {&walk->state, program_table, lister, histories, visitor, context};
    struct cltape_command_order *order =
        cltape_command_order_create(check_command, &finder, (GDestroyNotify)g_array_unref);
    while (cltape_walk_next(walk, error)) {
        cltape_command_order_follow(order, &walk->state, &walk->record,
                                    list_uses(&finder, &walk->record));
        forget_released(&finder);
    }
    cltape_command_order_destroy(order);
    return !walk->failed;
}

static void keep_likely(void *found, const struct cltape_race *race)
{
    if (race->overlap >= CLTAPE_OVERLAP_LIKELY &&
        !g_hash_table_contains(found, cltape_pointer(race->own.call)))
        g_hash_table_insert(found, cltape_pointer(race->own.call),
                            cltape_pointer(race->rival.call));
}

GHashTable *cltape_unordered_find(const char *trace,
                                  const struct cltape_program_table *program_table,
                                  struct cltape_error *error)
{
    g_autoptr(GHashTable) found = g_hash_table_new(NULL, NULL);
    return cltape_unordered_visit(trace, program_table, keep_likely, found, error)
               ? g_steal_pointer(&found)
               : NULL;
}
