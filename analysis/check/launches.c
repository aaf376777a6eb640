/* Chooses the launches that are worth a look: of each kernel the first, the last, and the first
 * with each set of sizes and plain values. */
#include "analysis/check/checker.h"
#include "model/graph/graph.h"
#include "model/state/memory_uses.h"

#include <xxhash.h>

enum {
    /* After so many, only a launch that is given other kinds of objects counts as distinct. */
    MOST_DISTINCT = 64
};

/* The launches of one kernel's code. */
struct kernel_launches {
    GHashTable *distinct; /* by their hashes */
    GHashTable *kinds;    /* the set of their hashes without sizes and values */
    struct cltape_checked_launch *last, *last_like; /* the first is NULL if it is a distinct one */
};

struct launch_reader {
    struct cltape_checker *checker;
    const struct cltape_state *state;
    GHashTable *samplers; /* their bits, by id */
    GHashTable *unset_events;
    GHashTable *wanted;  /* the only calls to add; or NULL to choose */
    GHashTable *kernels; /* kernel_launches, by a hash of the code and the name */
};

static void clear_argument(void *argument)
{
    g_clear_pointer(&((struct cltape_launch_argument *)argument)->bytes, g_bytes_unref);
}

void cltape_checked_launch_destroy(void *launch)
{
    g_array_unref(((struct cltape_checked_launch *)launch)->launch.arguments);
    g_free(launch);
}

static uint64_t sampler_bits(const struct cltape_call *call)
{
    uint64_t normalises = CLTAPE_ARG_NUMBER(call, normalized_coords),
             addressing = CLTAPE_ARG_NUMBER(call, addressing_mode),
             filter = CLTAPE_ARG_NUMBER(call, filter_mode);
    if (CLTAPE_HAS(call->function, properties)) {
        const struct cltape_value *properties = CLTAPE_ARG(call, properties),
                                  *given =
                                      cltape_value_lookup(properties, CL_SAMPLER_NORMALIZED_COORDS);
        normalises = !given->type || given->number;
        addressing = cltape_value_lookup(properties, CL_SAMPLER_ADDRESSING_MODE)->number;
        filter = cltape_value_lookup(properties, CL_SAMPLER_FILTER_MODE)->number;
    }
    addressing = (addressing ? addressing : CL_ADDRESS_CLAMP) - CL_ADDRESS_NONE;
    return (normalises ? CLTAPE_SAMPLER_NORMALISES : 0) |
           (2 * addressing & CLTAPE_SAMPLER_ADDRESSING) |
           (filter == CL_FILTER_LINEAR ? CLTAPE_SAMPLER_FILTERS : 0);
}

/* Whether two objects may share bytes. An image counts as all of its buffer. */
static bool may_overlap(const struct launch_reader *reader, const struct cltape_memory *first,
                        const struct cltape_memory *second)
{
    const struct cltape_memory_table *table = reader->state->objects.descriptions;
    bool are_apart = first->parent && first->parent == second->parent && !first->element_size &&
                     !second->element_size &&
                     (first->offset >= second->offset + second->size ||
                      second->offset >= first->offset + first->size);
    return !are_apart && cltape_memory_table_storage(table, first->id) ==
                             cltape_memory_table_storage(table, second->id);
}

static void describe_object(const struct launch_reader *reader,
                            struct cltape_checked_launch *checked,
                            const struct cltape_kernel_argument *given, guint index)
{
    const struct cltape_object_tracker *objects = &reader->state->objects;
    struct cltape_launch_argument *argument = cltape_launch_argument(&checked->launch, index);
    argument->memory = cltape_memory_description(objects, given->object);
    argument->number = given->value.type == CLTAPE_VALUE_ADDRESS
                           ? given->value.number - argument->memory.address
                           : 0;
    argument->is_untouched =
        cltape_number_for(reader->checker->untouched,
                          cltape_memory_table_storage(objects->descriptions, given->object)) >=
        checked->launch.call;
    if (checked->facts) {
        const struct cltape_parameter_facts *facts =
            &g_array_index(checked->facts->parameters, struct cltape_parameter_facts, index);
        argument->is_read = facts->is_read;
        argument->is_written = facts->is_written;
    }
    if (!argument->memory.id || argument->memory.type == CL_MEM_OBJECT_PIPE)
        checked->obstacle =
            "it is given a pipe, a queue or memory that the trace does not describe";
    for (guint i = index + 1; i-- > 0;) {
        const struct cltape_memory *other = &cltape_launch_argument(&checked->launch, i)->memory;
        if (other->id == argument->memory.id)
            argument->first = i;
        else if (other->id && may_overlap(reader, other, &argument->memory))
            checked->obstacle = "two of its arguments are different objects with the same memory";
    }
}

static void describe_arguments(const struct launch_reader *reader,
                               struct cltape_checked_launch *checked,
                               const struct cltape_recorded_object *kernel)
{
    size_t count = checked->facts ? checked->facts->parameters->len : kernel->kernel.argument_count;
    if (count > MIN(kernel->kernel.argument_count, CLTAPE_MOST_ARGUMENTS)) {
        checked->obstacle = "the trace lacks some of its arguments, or it has too many";
        return;
    }
    g_array_set_size(checked->launch.arguments, (guint)count);
    for (guint i = 0; i < count; i++) {
        const struct cltape_kernel_argument *given = &kernel->kernel.arguments[i];
        struct cltape_launch_argument *argument = cltape_launch_argument(&checked->launch, i);
        argument->is_sampler = cltape_id_type(given->object) == CLTAPE_SAMPLER;
        argument->number = argument->is_sampler ? cltape_number_for(reader->samplers, given->object)
                           : given->size        ? given->size
                                                : sizeof(cl_mem);
        if (given->value.type == CLTAPE_VALUE_BYTES) {
            argument->bytes = g_bytes_new(given->value.bytes, given->value.count);
            argument->number = given->value.count;
        } else if (given->value.type && !argument->is_sampler) {
            describe_object(reader, checked, given, i);
        }
    }
}

static void describe_range(struct cltape_checked_launch *checked, const struct cltape_call *call)
{
    struct cltape_launch *launch = &checked->launch;
    bool is_task = !CLTAPE_HAS(call->function, work_dim);
    launch->work_dim = CLAMP(CLTAPE_ARG_NUMBER(call, work_dim), 1, 3);
    checked->has_local_size = is_task || CLTAPE_ARG(call, local_work_size)->type;
    for (size_t axis = 0; axis < 3; axis++) {
        launch->global_offset[axis] = CLTAPE_ARG_ITEM(call, global_work_offset, axis)->number;
        launch->global_size[axis] = MAX(CLTAPE_ARG_ITEM(call, global_work_size, axis)->number, 1);
        launch->local_size[axis] = MAX(CLTAPE_ARG_ITEM(call, local_work_size, axis)->number, 1);
    }
    if (!checked->has_local_size)
        cltape_launch_choose_local_size(launch);
}

static struct cltape_checked_launch *describe(const struct launch_reader *reader,
                                              const struct cltape_call *call,
                                              const struct cltape_recorded_object *kernel)
{
    const struct cltape_program_table *programs = &reader->checker->session->prescan->program_table;
    const struct cltape_recorded_object *device = cltape_state_device_of(reader->state, call);
    struct cltape_checked_launch *checked = g_new(struct cltape_checked_launch, 1);
    *checked = (struct cltape_checked_launch){
        .launch = {call->number, cltape_state_kernel_name(reader->state, kernel->id),
                   .arguments = g_array_new(false, true, sizeof(struct cltape_launch_argument))},
        .function = g_intern_string(call->function->name),
        .repeats = 1,
        .facts = cltape_kernel_facts_of(reader->state, programs, call),
        .code = cltape_code_table_find(reader->checker->code, kernel->owner,
                                       device ? device->id : 0, kernel->created_by),
        .notes = &cltape_null,
        .is_due =
            !reader->checker->focus || reader->wanted || call->number == reader->checker->focus,
    };
    g_array_set_clear_func(checked->launch.arguments, clear_argument);
    describe_range(checked, call);
    describe_arguments(reader, checked, kernel);
    const struct cltape_recorded_program *program =
        cltape_program_table_find(programs, kernel->owner);
    if (!checked->facts || !checked->code)
        checked->obstacle =
            program && program->why_no_facts ? program->why_no_facts : "its code is not known";
    else if (checked->facts->indirect.is_read || checked->facts->indirect.is_written)
        checked->obstacle =
            "it uses variables at program scope, or pointers that it finds in memory";
    return checked;
}

static uint64_t mix(uint64_t hash, const void *bytes, size_t size)
{
    return XXH3_64bits_withSeed(bytes, size, hash);
}

/* Hashes what kinds of objects a launch is given, and `with_values` all else but their contents. A
 * launch that a user event may hold back cannot stand for others, since it gets no snapshot. */
static void *hash_launch(const struct launch_reader *reader, const struct cltape_launch *launch,
                         bool with_values)
{
    uint64_t hash = g_hash_table_size(reader->unset_events) != 0;
    for (guint i = 0; i < launch->arguments->len; i++) {
        const struct cltape_launch_argument *argument = cltape_launch_argument(launch, i);
        const struct cltape_memory *memory = &argument->memory;
        const uint64_t kind[] = {argument->is_sampler ? argument->number : 0,
                                 argument->first,
                                 argument->is_untouched,
                                 memory->type,
                                 memory->flags,
                                 memory->channel_order,
                                 memory->channel_type},
                       sizes[] = {argument->number, memory->size, memory->extent[0],
                                  memory->extent[1]};
        hash = mix(hash, kind, sizeof kind);
        hash = with_values ? mix(hash, sizes, sizeof sizes) : hash;
        if (with_values && argument->bytes)
            hash = mix(hash, g_bytes_get_data(argument->bytes, NULL), argument->number);
    }
    const uint64_t *ranges[] = {launch->global_offset, launch->global_size, launch->local_size};
    for (size_t i = 0; with_values && i < G_N_ELEMENTS(ranges); i++)
        hash = mix(hash, ranges[i], sizeof launch->global_size);
    return cltape_pointer(hash);
}

static struct kernel_launches *launches_of(const struct launch_reader *reader,
                                           const struct cltape_checked_launch *checked)
{
    const void *identity[] = {checked->code, checked->launch.kernel};
    void *key = cltape_pointer(mix(0, identity, sizeof identity));
    struct kernel_launches *launches = g_hash_table_lookup(reader->kernels, key);
    if (!launches) {
        g_hash_table_insert(reader->kernels, key, launches = g_new0(struct kernel_launches, 1));
        launches->distinct = g_hash_table_new(NULL, NULL);
        launches->kinds = g_hash_table_new(NULL, NULL);
    }
    return launches;
}

/* Takes over the launch. */
static void consider(const struct launch_reader *reader, struct cltape_checked_launch *checked)
{
    struct kernel_launches *launches = launches_of(reader, checked);
    void *hash = reader->checker->seeks_to_clear ? cltape_pointer(checked->launch.call)
                                                 : hash_launch(reader, &checked->launch, true);
    guint count = g_hash_table_size(launches->distinct);
    bool is_new_kind =
        g_hash_table_add(launches->kinds, hash_launch(reader, &checked->launch, false));
    g_clear_pointer(&launches->last, cltape_checked_launch_destroy);
    launches->last_like = g_hash_table_lookup(launches->distinct, hash);
    if (launches->last_like)
        launches->last_like->repeats++;
    if (launches->last_like || (count >= MOST_DISTINCT && !is_new_kind)) {
        launches->last = checked;
        return;
    }
    checked->rank = count ? count + 1 : 0;
    launches->last_like = checked;
    g_hash_table_insert(launches->distinct, hash, checked);
    g_ptr_array_add(reader->checker->launches, checked);
}

/* The last launch often has the smallest sizes, or the data that all the others have led to. */
static void add_last(G_GNUC_UNUSED void *key, void *value, void *launches_of_check)
{
    struct kernel_launches *launches = value;
    if (launches->last) {
        launches->last->rank = 1;
        g_ptr_array_add(launches_of_check, launches->last);
    }
    if (launches->last && launches->last_like)
        launches->last_like->repeats--;
    else if (launches->last_like)
        launches->last_like->rank = MIN(launches->last_like->rank, 1);
    g_hash_table_unref(launches->distinct);
    g_hash_table_unref(launches->kinds);
}

static void see_launch(const struct launch_reader *reader, const struct cltape_call *call)
{
    struct cltape_checker *checker = reader->checker;
    const struct cltape_recorded_object *kernel =
        CLTAPE_FIND(reader->state, KERNEL, CLTAPE_ARG_ID(call, kernel));
    const char *name = kernel ? cltape_state_kernel_name(reader->state, kernel->id) : NULL;
    bool is_empty = CLTAPE_HAS(call->function, work_dim) &&
                    !cltape_sizes_product(CLTAPE_ARG(call, global_work_size));
    if (!name || is_empty ||
        (reader->wanted ? !g_hash_table_contains(reader->wanted, cltape_pointer(call->number))
                        : !cltape_checker_is_about(checker, call->number)))
        return;
    bool is_counted = !reader->wanted && (!checker->focus || call->number == checker->focus);
    if (is_counted)
        cltape_check_coverage(checker->check, name)->launches++;
    if (!cltape_function_enqueues(call->function)) {
        if (is_counted)
            cltape_check_add_unchecked(checker->check, name, call->number,
                                       "it is launched by a command buffer");
    } else if (reader->wanted || call->number == checker->focus) {
        g_ptr_array_add(checker->launches, describe(reader, call, kernel));
    } else {
        consider(reader, describe(reader, call, kernel));
    }
}

static int compare_launches(const void *first, const void *second)
{
    const struct cltape_checked_launch *a = *(void *const *)first, *b = *(void *const *)second;
    if (a->rank != b->rank)
        return a->rank < b->rank ? -1 : 1;
    return (a->launch.call > b->launch.call) - (a->launch.call < b->launch.call);
}

static bool read_launches(struct cltape_checker *checker, GHashTable *wanted)
{
    struct cltape_error *error = &checker->session->error;
    g_autoptr(cltape_walk) walk =
        cltape_walk_open(checker->session->prescan->path,
                         CLTAPE_TRACK_ARGUMENTS | CLTAPE_TRACK_RELEASED_MEMORY, error);
    if (!walk)
        return false;
    g_autoptr(GHashTable) samplers = g_hash_table_new(NULL, NULL);
    g_autoptr(GHashTable) kernels = g_hash_table_new_full(NULL, NULL, NULL, g_free);
    g_autoptr(GHashTable) unset_events = g_hash_table_new(NULL, NULL);
    struct launch_reader reader = {checker, &walk->state, samplers, unset_events, wanted, kernels};
    while (cltape_walk_next(walk, error)) {
        const struct cltape_call *call = walk->record.call;
        if (walk->record.type != CLTAPE_RECORD_LEAVE || call->status != CL_SUCCESS)
            continue;
        cltape_unset_user_events_follow(unset_events, call);
        if (cltape_id_type(cltape_value_id(&call->result)) == CLTAPE_SAMPLER)
            cltape_number_set(samplers, call->result.number, sampler_bits(call));
        else if (call->function->operation == CLTAPE_OP_LAUNCH)
            see_launch(&reader, call);
    }
    g_hash_table_foreach(kernels, add_last, checker->launches);
    g_ptr_array_sort(checker->launches, compare_launches);
    return !walk->failed;
}

bool cltape_launches_choose(struct cltape_checker *checker)
{
    return read_launches(checker, NULL);
}

struct cltape_checked_launch *cltape_launches_find(const struct cltape_checker *checker,
                                                   uint64_t call)
{
    for (guint i = 0; i < checker->launches->len; i++)
        if (((const struct cltape_checked_launch *)checker->launches->pdata[i])->launch.call ==
            call)
            return checker->launches->pdata[i];
    return NULL;
}

bool cltape_launches_add(struct cltape_checker *checker, const uint64_t *calls, size_t count)
{
    g_autoptr(GHashTable) wanted = g_hash_table_new(NULL, NULL);
    for (size_t i = 0; i < count; i++)
        if (!cltape_launches_find(checker, calls[i]))
            g_hash_table_add(wanted, cltape_pointer(calls[i]));
    return !g_hash_table_size(wanted) ||
           (read_launches(checker, wanted) && cltape_launches_compile(checker));
}

bool cltape_launches_compile(struct cltape_checker *checker)
{
    for (guint i = 0; i < checker->launches->len; i++) {
        struct cltape_checked_launch *checked = checker->launches->pdata[i];
        if (checked->code && checked->facts)
            checked->code->is_wanted = true;
    }
    if (!cltape_code_table_compile(checker->code, checker->session))
        return false;
    for (guint i = 0; i < checker->launches->len; i++) {
        struct cltape_checked_launch *checked = checker->launches->pdata[i];
        if (!checked->code || !checked->facts)
            continue;
        checked->notes = cltape_code_notes(checked->code, checked->launch.kernel);
        const char *failure = checked->code->job->why_no_facts;
        if (!checked->notes->type)
            checked->obstacle = failure ? failure : "the inspector gave no code for it";
    }
    return true;
}
