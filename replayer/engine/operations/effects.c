#include "replayer/engine/operations/effects.h"

#include "replayer/engine/operations/fills.h"
#include "replayer/engine/operations/kernels.h"
#include "replayer/engine/operations/operations.h"
#include "replayer/engine/operations/queues.h"

/* How long a blocking call may take to enqueue its command, before it begins to wait. */
static const uint64_t enqueue_ns = 200000;

/* It is a launch if it has a kernel, and otherwise a copy. A fill copies from untracked bytes. */
struct effect {
    struct cltape_place to, from;
    const char *kernel;
    const GArray *uses;
    const struct cltape_writer *converter; /* of a fill that converts its colour */
};

struct blocked_copy {
    struct cltape_place to;
    struct cltape_view *from;
};

/* A blocked copy carries whatever was written to its source by the time that it runs. */
static void redo_copy(G_GNUC_UNUSED struct cltape_engine *engine, void *data, bool is_last)
{
    struct blocked_copy *copy = data;
    cltape_place_copy(&copy->to, copy->from, 0, true);
    if (is_last) {
        cltape_view_destroy(copy->from);
        g_free(copy);
    }
}

void cltape_effects_copy(struct cltape_engine *engine, const struct cltape_invocation *invocation,
                         const struct cltape_place *to, const struct cltape_place *from)
{
    uint64_t in_order_queue = cltape_queue_in_order_id(invocation->queue);
    struct blocked_copy copy = {*to, cltape_view_create(from, in_order_queue)};
    if (copy.from->has_unwritten && to->storage != &engine->addresses.host)
        cltape_fills_note_use(engine, from, NULL);
    cltape_place_copy(to, copy.from, in_order_queue, false);
    cltape_uses_note_race(engine, invocation->call, to, invocation->queue);
    if (cltape_events_are_blocking(engine) && copy.from->has_unwritten) {
        cltape_view_watch(copy.from);
        cltape_events_defer(engine, redo_copy, g_memdup2(&copy, sizeof copy));
    } else {
        cltape_view_destroy(copy.from);
    }
}

/* Of two calls that were under way at once, the trace cannot tell which was enqueued first. */
static void note_use(struct cltape_engine *engine, const struct cltape_invocation *invocation,
                     const struct cltape_place *place, bool writes)
{
    const struct cltape_call *call = invocation->call;
    if (!place->storage || place->storage == &engine->addresses.host)
        return;
    struct cltape_last_use *last = &place->storage->last_use;
    struct cltape_last_use use = {
        .thread = call->thread,
        .in_order_queue = cltape_queue_in_order_id(invocation->queue),
        .until_ns = CLTAPE_ARG_NUMBER(call, blocking) ? call->start_ns + enqueue_ns : call->end_ns,
        .begin = place->base + place->layout.start,
        .end = place->base + cltape_layout_end(&place->layout),
        .writes = writes,
    };
    if (use.thread != last->thread && use.in_order_queue &&
        use.in_order_queue == last->in_order_queue && call->start_ns < last->until_ns &&
        (writes || last->writes) && use.begin < last->end && last->begin < use.end)
        cltape_engine_make_inconclusive(
            engine, "two threads enqueued commands on the same memory at once, in "
                    "an order that no trace can hold");
    *last = use;
}

static void apply(struct cltape_engine *engine, const struct cltape_invocation *invocation,
                  const struct effect *effect)
{
    uint64_t in_order_queue = cltape_queue_in_order_id(invocation->queue);
    if (!effect->kernel) {
        note_use(engine, invocation, &effect->from, false);
        note_use(engine, invocation, &effect->to, true);
        cltape_effects_copy(engine, invocation, &effect->to, &effect->from);
        if (effect->converter)
            cltape_place_write(&effect->to, effect->converter, in_order_queue);
        return;
    }
    engine->findings->launches++;
    cltape_queues_note_launch(engine, invocation, effect->kernel);
    const struct cltape_use *uses = (const void *)effect->uses->data;
    for (guint i = 0; i < effect->uses->len; i++) {
        if (!cltape_use_has_memory(&uses[i]))
            continue;
        struct cltape_place place = cltape_memory_ref_place(uses[i].ref);
        cltape_fills_note_use(engine, &place, effect->kernel);
        note_use(engine, invocation, &place, uses[i].writer);
    }
    cltape_uses_write(engine, invocation, effect->uses);
}

static void add_reached(GArray *list, struct cltape_reached reached)
{
    struct cltape_memory_ref ref = reached.ref;
    if ((!ref.mem && !ref.allocation) || !cltape_memory_ref_place(ref).storage)
        return;
    for (guint i = 0; i < list->len; i++) {
        struct cltape_reached *known = &g_array_index(list, struct cltape_reached, i);
        if (known->ref.mem == ref.mem && known->ref.allocation == ref.allocation) {
            known->is_written |= reached.is_written;
            return;
        }
    }
    g_array_append_val(list, reached);
}

static void add_argument(struct cltape_engine *engine, GArray *list,
                         const struct cltape_value *value, bool is_written)
{
    struct cltape_memory_ref ref = {.mem = CLTAPE_OBJECT_IN(engine, value, MEM)};
    if (value->type == CLTAPE_VALUE_ADDRESS)
        ref.allocation = cltape_addresses_allocation(&engine->addresses, value->number);
    add_reached(list, (struct cltape_reached){ref, is_written});
}

static void add_command(struct cltape_engine *engine, GArray *list, const struct cltape_call *call)
{
    struct cltape_operand operand;
    for (size_t i = 0; cltape_call_operand(call, i, &operand); i++)
        add_argument(engine, list, operand.value, operand.is_written);

    const struct cltape_object *kernel = CLTAPE_OBJECT(engine, call, kernel, KERNEL);
    const GArray *uses = kernel ? cltape_kernel_uses(engine, call, kernel) : NULL;
    for (guint i = 0; uses && i < uses->len; i++) {
        const struct cltape_use *use = &g_array_index(uses, struct cltape_use, i);
        add_reached(list, (struct cltape_reached){use->ref, use->writer});
    }
}

GArray *cltape_reached_by(struct cltape_engine *engine, const struct cltape_call *call)
{
    const struct cltape_object *buffer =
        CLTAPE_OBJECT(engine, call, command_buffer, COMMAND_BUFFER);
    if (buffer && buffer->command_buffer.reach && cltape_function_enqueues(call->function))
        return g_array_copy(buffer->command_buffer.reach);
    GArray *list = g_array_new(false, false, sizeof(struct cltape_reached));
    /* What another API put into a shared object is in records of its own. */
    enum cltape_operation operation = call->function->operation;
    if (cltape_function_enqueues(call->function) && operation != CLTAPE_OP_FREE &&
        operation != CLTAPE_OP_ACQUIRE_FOREIGN && operation != CLTAPE_OP_RELEASE_FOREIGN)
        add_command(engine, list, call);
    return list;
}

void cltape_reached_note_writes(struct cltape_engine *engine, const struct cltape_call *call)
{
    g_autoptr(GArray) reach = cltape_reached_by(engine, call);
    for (guint i = 0; i < reach->len; i++) {
        const struct cltape_reached *reached = &g_array_index(reach, struct cltape_reached, i);
        struct cltape_storage *storage = cltape_memory_ref_place(reached->ref).storage;
        if (reached->is_written && storage)
            storage->last_write = cltape_site_of(call);
    }
}

/* A command buffer may be run after the program has released all that it uses. */
static void keep(struct cltape_engine *engine, const struct cltape_call *call,
                 struct cltape_object *buffer, struct effect effect)
{
    if (!buffer->command_buffer.effects) {
        buffer->command_buffer.effects = g_array_new(false, false, sizeof effect);
        buffer->command_buffer.reach = g_array_new(false, false, sizeof(struct cltape_reached));
    }
    for (size_t i = 0; i < call->function->parameter_count; i++)
        cltape_object_pin(CLTAPE_OBJECT_IN(engine, &call->args[i], MEM));
    for (guint i = 0; effect.uses && i < effect.uses->len; i++)
        cltape_object_pin(g_array_index(effect.uses, struct cltape_use, i).ref.mem);
    effect.uses = effect.uses ? g_array_copy((GArray *)effect.uses) : NULL;
    g_array_append_val(buffer->command_buffer.effects, effect);
    add_command(engine, buffer->command_buffer.reach, call);
}

static void apply_or_keep(struct cltape_engine *engine, const struct cltape_invocation *invocation,
                          const struct effect *effect)
{
    struct cltape_object *buffer =
        CLTAPE_OBJECT(engine, invocation->call, command_buffer, COMMAND_BUFFER);
    if (buffer)
        keep(engine, invocation->call, buffer, *effect);
    else
        apply(engine, invocation, effect);
}

static struct cltape_place host_side(struct cltape_engine *engine, const struct cltape_call *call,
                                     const struct cltape_object *mem, uint64_t address)
{
    struct cltape_layout layout;
    if (!cltape_address_reach(call, mem ? &mem->mem.description : NULL, address, &layout))
        return (struct cltape_place){0};
    return cltape_addresses_place(&engine->addresses, &layout);
}

static const struct cltape_writer *converter_of(const struct cltape_object *image)
{
    enum cltape_element element = cltape_element_of_channel(image->mem.description.channel_type);
    bool rounds =
        element == CLTAPE_HALF || cltape_elements[element].type_class == CLTAPE_NORMALISED;
    const struct cltape_writer *writer = cltape_writer_get(
        cltape_host_writer.kernel, cltape_shape_of(element), image->mem.whole.base);
    return rounds ? cltape_writer_with_freedoms(writer, CLTAPE_FREE_ROUNDING, NULL) : NULL;
}

/* Notes a read, a write, a copy or a fill that the driver has taken. */
void cltape_effects_accepted(struct cltape_engine *engine, struct cltape_invocation *invocation)
{
    const struct cltape_call *call = invocation->call;
    const struct cltape_object *mem = CLTAPE_OBJECT(engine, call, memobj, MEM);
    const struct cltape_object *source = CLTAPE_OBJECT(engine, call, src, MEM);
    const struct cltape_object *destination = CLTAPE_OBJECT(engine, call, dst, MEM);
    struct cltape_place in_mem = cltape_mem_place(call, CLTAPE_SIDE_ONLY, mem, NULL);
    struct cltape_place at_pointer = host_side(engine, call, mem, CLTAPE_ARG_NUMBER(call, ptr));
    struct effect effect = {.to = mem ? in_mem : at_pointer};
    switch (call->function->operation) {
    case CLTAPE_OP_READ:
        effect = (struct effect){.to = at_pointer, .from = in_mem};
        break;
    case CLTAPE_OP_WRITE:
        effect.from = at_pointer;
        break;
    case CLTAPE_OP_MEMCPY:
        effect.from = host_side(engine, call, NULL, CLTAPE_ARG_NUMBER(call, src_ptr));
        break;
    case CLTAPE_OP_COPY:
        effect.to = cltape_mem_place(call, CLTAPE_SIDE_DESTINATION, destination, source);
        effect.from = cltape_mem_place(call, CLTAPE_SIDE_SOURCE, source, destination);
        break;
    default:
        if (mem && CLTAPE_HAS(call->function, fill_color))
            effect.converter = converter_of(mem);
    }
    apply_or_keep(engine, invocation, &effect);
}

void cltape_effects_launch(struct cltape_engine *engine, struct cltape_invocation *invocation,
                           const char *kernel, const GArray *uses)
{
    apply_or_keep(engine, invocation, &(struct effect){.kernel = kernel, .uses = uses});
}

void cltape_effects_command_buffer_run(struct cltape_engine *engine,
                                       struct cltape_invocation *invocation)
{
    const struct cltape_object *buffer =
        CLTAPE_OBJECT(engine, invocation->call, command_buffer, COMMAND_BUFFER);
    const GArray *effects = buffer ? buffer->command_buffer.effects : NULL;
    for (guint i = 0; effects && i < effects->len; i++)
        apply(engine, invocation, &g_array_index(effects, struct effect, i));
}

struct cltape_place cltape_mem_place(const struct cltape_call *call, enum cltape_side side,
                                     const struct cltape_object *mem,
                                     const struct cltape_object *other)
{
    if (!mem)
        return (struct cltape_place){0};
    struct cltape_place place = mem->mem.whole;
    bool is_inside = cltape_call_object_layout(
        call, side, &mem->mem.description, other ? &other->mem.description : NULL, &place.layout);
    return is_inside ? place : (struct cltape_place){0};
}
