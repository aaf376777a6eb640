#include "model/state/unordered.h"

#include "format/call/info.h"
#include "model/programs/facts.h"
#include "model/state/order.h"

/* These bound the work for each command. Beyond them, races go unnoticed. */
enum {
    REMEMBERED_USES = 128, /* of each storage */
    MOST_ROWS = 1 << 14,
    MOST_NUMBERS = 16,
};

/* What can tell a launch which part of a buffer to work on. */
struct launch_place {
    const char *kernel; /* interned; NULL for a transfer */
    uint64_t offset[3], size[3];
    uint64_t numbers[MOST_NUMBERS]; /* its first arguments that are as large as an int or a long */
};

/* One command's use of some bytes. */
struct memory_use {
    uint64_t call;
    cltape_id storage; /* the buffer, image or allocation that owns them */
    struct cltape_layout layout;
    bool reads, writes;
    struct launch_place place;
    struct cltape_order_stamp stamp;
};

struct race_finder {
    const struct cltape_state *state;
    const struct cltape_program_table *program_table;
    GHashTable *histories; /* by storage: an array of its latest uses */
    GHashTable *unmaps;    /* by a mapping's ticket: what its unmap writes */
    GHashTable *found;
};

static bool overlap(const struct cltape_layout *first, const struct cltape_layout *second)
{
    if (first->start >= cltape_layout_end(second) || second->start >= cltape_layout_end(first))
        return false;
    uint64_t packed[2] = {0}, run[2];
    for (size_t rows = 0; rows < MOST_ROWS && packed[0] < cltape_layout_size(first) &&
                          packed[1] < cltape_layout_size(second);
         rows++) {
        uint64_t begin[] = {cltape_layout_locate(first, packed[0], &run[0]),
                            cltape_layout_locate(second, packed[1], &run[1])};
        size_t earlier = begin[1] < begin[0];
        if (begin[earlier] + run[earlier] > begin[!earlier])
            return true;
        packed[earlier] += run[earlier];
    }
    return false;
}

static bool covers(const struct cltape_layout *whole, const struct cltape_layout *part)
{
    return whole->start <= part->start &&
           cltape_layout_end(part) <= whole->start + cltape_layout_size(whole) &&
           cltape_layout_end(whole) == whole->start + cltape_layout_size(whole);
}

/* Whether two numbers would keep two launches apart, if they were where each begins. */
static bool keep_apart(uint64_t first, uint64_t second, const struct memory_use *uses[2],
                       size_t axis)
{
    const struct launch_place *lower = &uses[second < first]->place;
    return lower->size[axis] && MAX(first, second) - MIN(first, second) >= lower->size[axis];
}

/* Programs divide a buffer among launches by global offsets, or by offsets among the arguments. */
static bool may_work_apart(const struct memory_use *first, const struct memory_use *second)
{
    const struct memory_use *uses[] = {first, second};
    const struct launch_place *a = &first->place, *b = &second->place;
    for (size_t axis = 0; axis < G_N_ELEMENTS(a->offset); axis++) {
        if (keep_apart(a->offset[axis], b->offset[axis], uses, axis))
            return true;
        for (size_t i = 0; a->kernel == b->kernel && i < MOST_NUMBERS; i++)
            if (MAX(a->numbers[i], b->numbers[i]) < first->layout.row_size &&
                keep_apart(a->numbers[i], b->numbers[i], uses, axis))
                return true;
    }
    return false;
}

static bool share_bytes(const struct memory_use *first, const struct memory_use *second)
{
    if (!first->place.kernel && !second->place.kernel)
        return overlap(&first->layout, &second->layout);
    return (!first->place.kernel || covers(&second->layout, &first->layout)) &&
           (!second->place.kernel || covers(&first->layout, &second->layout)) &&
           !(first->place.kernel && second->place.kernel && may_work_apart(first, second));
}

static void note_race(struct race_finder *finder, const struct memory_use *use,
                      const struct memory_use *other)
{
    if (other->writes && !g_hash_table_contains(finder->found, cltape_pointer(use->call)))
        g_hash_table_insert(finder->found, cltape_pointer(use->call), cltape_pointer(other->call));
}

static GArray *history_of(struct race_finder *finder, cltape_id storage)
{
    if (!g_hash_table_contains(finder->histories, cltape_pointer(storage)))
        g_hash_table_insert(finder->histories, cltape_pointer(storage),
                            g_array_new(false, false, sizeof(struct memory_use)));
    return g_hash_table_lookup(finder->histories, cltape_pointer(storage));
}

static void check_command(void *context, const struct cltape_ordered_command *command, void *data)
{
    struct race_finder *finder = context;
    g_autoptr(GArray) uses = data;
    for (guint i = 0; i < uses->len; i++) {
        struct memory_use *use = &g_array_index(uses, struct memory_use, i);
        use->stamp = cltape_command_stamp(command);
        GArray *history = history_of(finder, use->storage);
        for (guint at = 0; at < history->len; at++) {
            const struct memory_use *earlier = &g_array_index(history, struct memory_use, at);
            if (earlier->call != use->call && (use->writes || earlier->writes) &&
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

/* The use's layout is within `memory`. An image's pixels are not traced to its buffer. */
static void add_use(GArray *uses, struct memory_use use, const struct cltape_memory *memory)
{
    bool is_sub_buffer = memory->parent && memory->type == CL_MEM_OBJECT_BUFFER;
    use.storage = is_sub_buffer ? memory->parent : memory->id;
    use.layout.start += is_sub_buffer ? memory->offset : 0;
    /* Pipes are made for concurrent use. */
    if (use.storage && (use.reads || use.writes) && memory->type != CL_MEM_OBJECT_PIPE &&
        cltape_layout_is_valid(&use.layout))
        g_array_append_val(uses, use);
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

static void add_launch(const struct race_finder *finder, const struct cltape_call *call,
                       GArray *uses)
{
    const struct cltape_state *state = finder->state;
    const struct cltape_recorded_object *kernel =
        CLTAPE_FIND(state, KERNEL, CLTAPE_ARG_ID(call, kernel));
    const struct cltape_recorded_program *program =
        kernel ? cltape_program_table_find(finder->program_table, kernel->owner) : NULL;
    const char *name = program ? cltape_state_kernel_name(state, kernel->id) : NULL;
    const struct cltape_kernel_facts *facts = name ? cltape_facts_find(program->facts, name) : NULL;
    if (!facts)
        return;
    struct memory_use use = {.call = call->number, .place = place_of(state, call, kernel)};
    for (size_t i = 0; i < MIN(kernel->kernel.argument_count, facts->parameters->len); i++) {
        const struct cltape_kernel_argument *argument = &kernel->kernel.arguments[i];
        const struct cltape_parameter_facts *parameter =
            &g_array_index(facts->parameters, struct cltape_parameter_facts, i);
        struct cltape_memory memory = cltape_memory_description(&state->objects, argument->object);
        uint64_t start = argument->value.type == CLTAPE_VALUE_ADDRESS
                             ? argument->value.number - memory.address
                             : 0;
        use.layout = cltape_layout_linear(start, memory.size - start);
        use.reads = parameter->is_read;
        use.writes = parameter->is_written && !(memory.flags & CL_MEM_READ_ONLY) &&
                     !cltape_info_is_read_only(cltape_value_item(&kernel->kernel.parameters, i));
        add_use(uses, use, &memory);
    }
}

static struct cltape_memory memory_of(const struct race_finder *finder,
                                      const struct cltape_call *call,
                                      const struct cltape_value *operand)
{
    const struct cltape_object_tracker *objects = &finder->state->objects;
    return cltape_memory_description(objects, cltape_memory_behind(objects, call, operand));
}

static bool find_layout(const struct race_finder *finder, const struct cltape_call *call,
                        struct cltape_operand operand, const struct cltape_memory *memory,
                        struct cltape_layout *layout)
{
    if (operand.value->type == CLTAPE_VALUE_ADDRESS) {
        *layout = cltape_layout_linear(operand.value->number - memory->address,
                                       CLTAPE_ARG_NUMBER(call, size));
        return !CLTAPE_HAS(call->function, memobj);
    }
    if (call->function->operation != CLTAPE_OP_COPY)
        return cltape_call_object_layout(call, CLTAPE_SIDE_ONLY, memory, NULL, layout);
    struct cltape_memory other =
        memory_of(finder, call, operand.is_written ? CLTAPE_ARG(call, src) : CLTAPE_ARG(call, dst));
    return cltape_call_object_layout(
        call, operand.is_written ? CLTAPE_SIDE_DESTINATION : CLTAPE_SIDE_SOURCE, memory, &other,
        layout);
}

static void add_transfer(const struct race_finder *finder, const struct cltape_call *call,
                         GArray *uses)
{
    struct cltape_operand operand;
    for (size_t i = 0; cltape_call_operand(call, i, &operand); i++) {
        struct cltape_memory memory = memory_of(finder, call, operand.value);
        struct memory_use use = {
            .call = call->number, .reads = !operand.is_written, .writes = operand.is_written};
        if (memory.id && find_layout(finder, call, operand, &memory, &use.layout))
            add_use(uses, use, &memory);
    }
}

static void add_map(struct race_finder *finder, const struct cltape_call *call, GArray *uses)
{
    uint64_t flags = CLTAPE_ARG_NUMBER(call, map_flags);
    add_transfer(finder, call, uses);
    if (uses->len && flags & (CL_MAP_WRITE | CL_MAP_WRITE_INVALIDATE_REGION))
        g_hash_table_insert(finder->unmaps, cltape_pointer(call->ticket),
                            g_memdup2(uses->data, sizeof(struct memory_use)));
    if (flags & CL_MAP_WRITE_INVALIDATE_REGION)
        g_array_set_size(uses, 0);
}

static void add_unmap(struct race_finder *finder, const struct cltape_call *call, GArray *uses)
{
    struct memory_use *use = g_hash_table_lookup(finder->unmaps, cltape_pointer(call->ticket));
    if (!use)
        return;
    use->call = call->number;
    use->writes = true;
    g_array_append_val(uses, *use);
    g_hash_table_remove(finder->unmaps, cltape_pointer(call->ticket));
}

/* Returns the uses of the command that a record enqueues, or NULL. */
static GArray *list_uses(struct race_finder *finder, const struct cltape_record *record)
{
    const struct cltape_call *call = record->call;
    if (record->type != CLTAPE_RECORD_LEAVE || !cltape_function_enqueues(call->function) ||
        !cltape_call_succeeded(call))
        return NULL;
    GArray *uses = g_array_new(false, false, sizeof(struct memory_use));
    enum cltape_operation operation = call->function->operation;
    if (operation == CLTAPE_OP_LAUNCH)
        add_launch(finder, call, uses);
    else if (operation == CLTAPE_OP_MAP)
        add_map(finder, call, uses);
    else if (operation == CLTAPE_OP_UNMAP)
        add_unmap(finder, call, uses);
    else if (operation >= CLTAPE_OP_READ && operation <= CLTAPE_OP_FILL)
        add_transfer(finder, call, uses);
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
    g_autoptr(GHashTable) unmaps = g_hash_table_new_full(NULL, NULL, NULL, g_free);
    g_autoptr(GHashTable) found = g_hash_table_new(NULL, NULL);
    struct race_finder finder = {&walk->state, program_table, histories, unmaps, found};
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
