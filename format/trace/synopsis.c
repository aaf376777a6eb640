#include "format/trace/synopsis.h"

#include "format/base/hash.h"
#include "format/trace/check.h"

/* The result lives until the next record. Malformed bytes give a NULL value. */
static struct cltape_value decode(struct cltape_synopsis_builder *builder,
                                  struct cltape_cursor encoded)
{
    struct cltape_value value;
    return cltape_value_decode(&encoded, &builder->scratch, &value) ? value : cltape_null;
}

static bool is_always_notable(const struct cltape_function *function)
{
    return function->operation == CLTAPE_OP_CREATE_PROGRAM ||
           function->operation == CLTAPE_OP_BUILD || function->operation == CLTAPE_OP_CREATE_QUEUE;
}

static void enter(struct cltape_synopsis_builder *builder,
                  const struct cltape_encoded_record *entry, size_t offset)
{
    struct cltape_totals *totals = &builder->synopsis.totals;
    totals->calls++;
    totals->threads = cltape_max(totals->threads, entry->thread);
    uint64_t number = cltape_encoded_first_number(entry->fields);
    const struct cltape_function *function =
        number < CLTAPE_MOST_FUNCTIONS ? builder->functions[number] : NULL;
    struct cltape_unfinished_call *call =
        (void *)cltape_buffer_reserve(&builder->calls, sizeof *call);
    if (!function || !call)
        return;
    builder->synopsis.is_notable |= is_always_notable(function);
    builder->calls.size += sizeof *call;
    *call = (struct cltape_unfinished_call){
        .function = function,
        .thread = entry->thread,
        .number = totals->calls,
        .start_ns = totals->time_ns,
        .offset = offset,
        .size = cltape_cursor_left(&entry->fields),
    };
}

static struct cltape_call rebuild(struct cltape_synopsis_builder *builder,
                                  const struct cltape_unfinished_call *open, const uint8_t *block,
                                  const struct cltape_encoded_record *leave)
{
    const uint8_t *enter = block + open->offset;
    struct cltape_value inputs = decode(builder, (struct cltape_cursor){enter, enter + open->size});
    struct cltape_value outputs = decode(builder, leave->fields);
    struct cltape_call call = {
        .function = open->function,
        .flags = cltape_value_item(&inputs, CLTAPE_ENTER_FLAGS)->number,
        .status =
            (int32_t)cltape_unzigzag(cltape_value_item(&outputs, CLTAPE_LEAVE_STATUS)->number),
    };
    for (size_t i = 0, output = CLTAPE_LEAVE_OUTPUTS; i < call.function->parameter_count; i++)
        call.args[i] = cltape_parameter_is_output(&call.function->parameters[i])
                           ? *cltape_value_item(&outputs, output++)
                           : *cltape_value_item(&inputs, CLTAPE_ENTER_ARGS + i);
    return call;
}

static void count_rare_call(struct cltape_synopsis_builder *builder, const struct cltape_call *call)
{
    struct cltape_totals *totals = &builder->synopsis.totals;
    if (call->status != CL_SUCCESS) {
        *(cltape_call_is_probe(call) ? &totals->probes : &totals->failed) += 1;
        return;
    }
    uint64_t flags = CLTAPE_ARG_NUMBER(call, flags);
    builder->synopsis.is_notable |= (flags & ~builder->allocation_flags) != 0;
    builder->allocation_flags |= flags;
}

static void count_call(struct cltape_synopsis_builder *builder,
                       const struct cltape_unfinished_call *open, const uint8_t *block,
                       const struct cltape_encoded_record *leave)
{
    const struct cltape_function *function = open->function;
    bool has_succeeded = cltape_encoded_first_number(leave->fields) == 0;
    builder->synopsis.is_notable |= is_always_notable(function);
    if (has_succeeded) {
        builder->synopsis.totals.launches += function->operation == CLTAPE_OP_LAUNCH;
        builder->synopsis.is_notable |= !builder->has_succeeded[function->id];
        builder->has_succeeded[function->id] = true;
    }
    if (!has_succeeded || function->id == CLTAPE_ID_clSVMAlloc) {
        cltape_arena_reset(&builder->scratch);
        struct cltape_call call = rebuild(builder, open, block, leave);
        count_rare_call(builder, &call);
    }
}

static void leave(struct cltape_synopsis_builder *builder,
                  const struct cltape_encoded_record *entry, const uint8_t *block)
{
    struct cltape_unfinished_call *calls =
        CLTAPE_ITEMS(&builder->calls, struct cltape_unfinished_call);
    size_t count = CLTAPE_ITEM_COUNT(&builder->calls, struct cltape_unfinished_call), after = count;
    while (after && calls[after - 1].thread != entry->thread)
        after--;
    if (!after)
        return;
    count_call(builder, &calls[after - 1], block, entry);
    for (; after < count; after++)
        calls[after - 1] = calls[after];
    builder->calls.size -= sizeof *calls;
}

static void add_kernel(struct cltape_synopsis_builder *builder, const struct cltape_record *record)
{
    struct cltape_synopsis *synopsis = &builder->synopsis;
    cltape_id id = CLTAPE_FIELD(record, KERNEL_ID)->number;
    synopsis->lowest_kernel =
        synopsis->highest_kernel ? cltape_min(synopsis->lowest_kernel, id) : id;
    synopsis->highest_kernel = cltape_max(synopsis->highest_kernel, id);

    const char *name = cltape_value_text(CLTAPE_FIELD(record, KERNEL_NAME));
    struct cltape_hash hash = cltape_hash(name, strlen(name));
    uint64_t *first = &builder->kernel_names[hash.high % (CLTAPE_REMEMBERED_KERNELS / 2) * 2];
    if (*name && (first[0] == hash.low || first[1] == hash.low))
        return;
    first[1] = first[0];
    first[0] = hash.low;
    synopsis->is_notable = true;
}

static void add_signature(struct cltape_synopsis_builder *builder,
                          const struct cltape_record *record)
{
    uint64_t number = CLTAPE_FIELD(record, SIGNATURE_NUMBER)->number;
    if (number < CLTAPE_MOST_FUNCTIONS && cltape_check_fields(record->type, &record->fields))
        builder->functions[number] = cltape_signature_unpack(&builder->signatures, &record->fields);
    builder->synopsis.is_notable = true;
}

static void add_other(struct cltape_synopsis_builder *builder,
                      const struct cltape_encoded_record *entry)
{
    struct cltape_synopsis *synopsis = &builder->synopsis;
    cltape_arena_reset(&builder->scratch);
    struct cltape_record record = {.type = entry->type, .fields = decode(builder, entry->fields)};
    switch (record.type) {
    case CLTAPE_RECORD_SIGNATURE:
        add_signature(builder, &record);
        break;
    case CLTAPE_RECORD_KERNEL:
        add_kernel(builder, &record);
        break;
    case CLTAPE_RECORD_MEMORY:
        synopsis->totals.memory_objects++;
        break;
    case CLTAPE_RECORD_INPUT:
        synopsis->totals.input_bytes += cltape_content_size(&record);
        break;
    case CLTAPE_RECORD_OUTPUT:
        synopsis->totals.output_bytes += cltape_content_size(&record);
        break;
    case CLTAPE_RECORD_CALLBACK:
        synopsis->is_notable |=
            cltape_id_type(cltape_value_id(CLTAPE_FIELD(&record, CALLBACK_OBJECT))) ==
            CLTAPE_PROGRAM;
        break;
    case CLTAPE_RECORD_CONTESTED:
    case CLTAPE_RECORD_LIMITS:
        break;
    default:
        synopsis->is_notable = true;
    }
}

void cltape_synopsis_builder_add(struct cltape_synopsis_builder *builder,
                                 const struct cltape_encoded_record *entry, const uint8_t *block,
                                 size_t offset)
{
    builder->synopsis.totals.time_ns = cltape_max(builder->synopsis.totals.time_ns, entry->time_ns);
    if (entry->type == CLTAPE_RECORD_ENTER)
        enter(builder, entry, offset);
    else if (entry->type == CLTAPE_RECORD_LEAVE)
        leave(builder, entry, block);
    else
        add_other(builder, entry);
}

struct cltape_synopsis cltape_synopsis_builder_end_block(struct cltape_synopsis_builder *builder)
{
    struct cltape_synopsis synopsis = builder->synopsis;
    builder->synopsis = (struct cltape_synopsis){.totals = synopsis.totals};
    return synopsis;
}

void cltape_synopsis_builder_release(struct cltape_synopsis_builder *builder)
{
    cltape_buffer_release(&builder->calls);
    cltape_arena_release(&builder->scratch);
    cltape_arena_release(&builder->signatures);
}
