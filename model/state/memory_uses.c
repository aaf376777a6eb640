#include "model/state/memory_uses.h"

#include "format/call/info.h"

enum {
    MOST_ROWS = 1 << 14
};

struct cltape_use_lister {
    const struct cltape_state *state;
    const struct cltape_program_table *program_table;
    GHashTable *unmaps; /* by a mapping's ticket: what its unmap writes */
    GArray *uses;
};

struct cltape_use_lister *cltape_use_lister_create(const struct cltape_state *state,
                                                   const struct cltape_program_table *program_table)
{
    struct cltape_use_lister lister = {state, program_table,
                                       g_hash_table_new_full(NULL, NULL, NULL, g_free),
                                       g_array_new(false, false, sizeof(struct cltape_memory_use))};
    return g_memdup2(&lister, sizeof lister);
}

void cltape_use_lister_destroy(struct cltape_use_lister *lister)
{
    g_hash_table_unref(lister->unmaps);
    g_array_unref(lister->uses);
    g_free(lister);
}

bool cltape_layouts_overlap(const struct cltape_layout *first, const struct cltape_layout *second)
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

bool cltape_layout_covers(const struct cltape_layout *whole, const struct cltape_layout *part)
{
    return whole->start <= part->start &&
           cltape_layout_end(part) <= whole->start + cltape_layout_size(whole) &&
           cltape_layout_end(whole) == whole->start + cltape_layout_size(whole);
}

/* The use's layout is within `memory`. */
static void add_use(GArray *uses, struct cltape_memory_use use, const struct cltape_memory *memory)
{
    bool is_sub_buffer = memory->parent && memory->type == CL_MEM_OBJECT_BUFFER;
    use.object = memory->id;
    use.storage = is_sub_buffer ? memory->parent : memory->id;
    use.layout.start += is_sub_buffer ? memory->offset : 0;
    /* Pipes are made for concurrent use. */
    if (use.storage && (use.reads || use.writes) && memory->type != CL_MEM_OBJECT_PIPE &&
        cltape_layout_is_valid(&use.layout))
        g_array_append_val(uses, use);
}

const struct cltape_kernel_facts *
cltape_kernel_facts_of(const struct cltape_state *state,
                       const struct cltape_program_table *program_table,
                       const struct cltape_call *call)
{
    const struct cltape_recorded_object *kernel =
        CLTAPE_FIND(state, KERNEL, CLTAPE_ARG_ID(call, kernel));
    const struct cltape_recorded_program *program =
        kernel ? cltape_program_table_find(program_table, kernel->owner) : NULL;
    const char *name = program ? cltape_state_kernel_name(state, kernel->id) : NULL;
    return name ? cltape_facts_find(program->facts, name) : NULL;
}

static void add_launch(struct cltape_use_lister *lister, const struct cltape_call *call)
{
    const struct cltape_state *state = lister->state;
    const struct cltape_recorded_object *kernel =
        CLTAPE_FIND(state, KERNEL, CLTAPE_ARG_ID(call, kernel));
    const struct cltape_kernel_facts *facts =
        cltape_kernel_facts_of(state, lister->program_table, call);
    if (!kernel || !facts)
        return;
    for (size_t i = 0; i < MIN(kernel->kernel.argument_count, facts->parameters->len); i++) {
        const struct cltape_kernel_argument *argument = &kernel->kernel.arguments[i];
        const struct cltape_parameter_facts *parameter =
            &g_array_index(facts->parameters, struct cltape_parameter_facts, i);
        struct cltape_memory memory = cltape_memory_description(&state->objects, argument->object);
        uint64_t start = argument->value.type == CLTAPE_VALUE_ADDRESS
                             ? argument->value.number - memory.address
                             : 0;
        struct cltape_memory_use use = {
            .layout = cltape_layout_linear(start, memory.size - start),
            .reads = parameter->is_read,
            .writes = parameter->is_written && !(memory.flags & CL_MEM_READ_ONLY) &&
                      !cltape_info_is_read_only(cltape_value_item(&kernel->kernel.parameters, i)),
        };
        add_use(lister->uses, use, &memory);
    }
}

static struct cltape_memory memory_of(const struct cltape_use_lister *lister,
                                      const struct cltape_call *call,
                                      const struct cltape_value *operand)
{
    const struct cltape_object_tracker *objects = &lister->state->objects;
    return cltape_memory_description(objects, cltape_memory_behind(objects, call, operand));
}

static bool find_layout(const struct cltape_use_lister *lister, const struct cltape_call *call,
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
        memory_of(lister, call, operand.is_written ? CLTAPE_ARG(call, src) : CLTAPE_ARG(call, dst));
    return cltape_call_object_layout(
        call, operand.is_written ? CLTAPE_SIDE_DESTINATION : CLTAPE_SIDE_SOURCE, memory, &other,
        layout);
}

static void add_transfer(struct cltape_use_lister *lister, const struct cltape_call *call)
{
    struct cltape_operand operand;
    for (size_t i = 0; cltape_call_operand(call, i, &operand); i++) {
        struct cltape_memory memory = memory_of(lister, call, operand.value);
        struct cltape_memory_use use = {.reads = !operand.is_written, .writes = operand.is_written};
        if (memory.id && find_layout(lister, call, operand, &memory, &use.layout))
            add_use(lister->uses, use, &memory);
    }
}

static void add_map(struct cltape_use_lister *lister, const struct cltape_call *call)
{
    uint64_t flags = CLTAPE_ARG_NUMBER(call, map_flags);
    add_transfer(lister, call);
    if (lister->uses->len && flags & (CL_MAP_WRITE | CL_MAP_WRITE_INVALIDATE_REGION))
        g_hash_table_insert(lister->unmaps, cltape_pointer(call->ticket),
                            g_memdup2(lister->uses->data, sizeof(struct cltape_memory_use)));
    for (guint i = 0; flags & CL_MAP_WRITE_INVALIDATE_REGION && i < lister->uses->len; i++)
        g_array_index(lister->uses, struct cltape_memory_use, i).reads = false;
}

static void add_unmap(struct cltape_use_lister *lister, const struct cltape_call *call)
{
    struct cltape_memory_use *use =
        g_hash_table_lookup(lister->unmaps, cltape_pointer(call->ticket));
    if (!use)
        return;
    use->writes = true;
    g_array_append_val(lister->uses, *use);
    g_hash_table_remove(lister->unmaps, cltape_pointer(call->ticket));
}

const GArray *cltape_memory_uses_list(struct cltape_use_lister *lister,
                                      const struct cltape_record *record)
{
    const struct cltape_call *call = record->call;
    if (record->type != CLTAPE_RECORD_LEAVE || !cltape_function_enqueues(call->function) ||
        !cltape_call_succeeded(call))
        return NULL;
    g_array_set_size(lister->uses, 0);
    enum cltape_operation operation = call->function->operation;
    if (operation == CLTAPE_OP_LAUNCH)
        add_launch(lister, call);
    else if (operation == CLTAPE_OP_MAP)
        add_map(lister, call);
    else if (operation == CLTAPE_OP_UNMAP)
        add_unmap(lister, call);
    else if (operation >= CLTAPE_OP_READ && operation <= CLTAPE_OP_FILL)
        add_transfer(lister, call);
    return lister->uses;
}
