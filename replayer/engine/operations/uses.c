#include "replayer/engine/operations/uses.h"

#include "model/programs/code.h"
#include "replayer/engine/operations/kernels.h"
#include "replayer/engine/operations/queues.h"
#include "replayer/plan/macros.h"

#include <inttypes.h>

static const uint64_t indirect_bit = UINT64_C(1) << CLTAPE_LAST_PARAMETER_BIT;

struct kernel_call {
    const struct cltape_engine *engine;
    const struct cltape_call *call;
    const struct cltape_object *kernel;
    const struct cltape_kernel_facts *facts; /* or NULL */
};

static const struct cltape_writer *with_cause(const struct cltape_writer *writer,
                                              enum cltape_freedom freedom, const char *format, ...)
    CLTAPE_PRINTF(3, 4);

static const struct cltape_writer *with_cause(const struct cltape_writer *writer,
                                              enum cltape_freedom freedom, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    g_autofree char *cause = g_strdup_vprintf(format, arguments);
    va_end(arguments);
    return cltape_writer_with_freedoms(writer, freedom, g_intern_string(cause));
}

/* On the device that gave the expected bytes, only atomics and pipes could excuse a difference. */
static const struct cltape_writer *without_facts(const struct kernel_call *launch,
                                                 const struct cltape_writer *writer)
{
    struct cltape_recorded_program *program = launch->kernel->kernel.program;
    if (cltape_code_may_reorder(program))
        writer = cltape_writer_with_freedoms(writer, CLTAPE_FREE_ORDER, NULL);
    else if (!launch->engine->is_other_device)
        return writer;
    return with_cause(writer, CLTAPE_FREE_UNINSPECTED, "nothing is known about kernel %s: %s",
                      writer->kernel,
                      program && program->why_no_facts ? program->why_no_facts
                                                       : "its program does not define it");
}

/* One driver chooses other groups if it has other compute units. */
bool cltape_may_group_otherwise(const struct cltape_engine *engine,
                                const struct cltape_pairing *pairing)
{
    const cl_device_info units = CL_DEVICE_MAX_COMPUTE_UNITS;
    return engine->is_other_device ||
           (pairing && pairing->reference_info &&
            cltape_info_number(pairing->reference_info, units) !=
                cltape_info_number(&pairing->device->device_info, units));
}

static bool may_group_otherwise(const struct kernel_call *launch)
{
    return CLTAPE_HAS(launch->call->function, local_work_size) &&
           !CLTAPE_ARG(launch->call, local_work_size)->type &&
           cltape_may_group_otherwise(launch->engine, launch->kernel->pairing);
}

/* Adds those of the kernel's freedoms that this launch on this device has. */
static const struct cltape_writer *with_own_freedoms(const struct kernel_call *launch,
                                                     const struct cltape_writer *writer,
                                                     unsigned own)
{
    const char *name = writer->kernel;
    bool is_other_device = launch->engine->is_other_device;
    const struct cltape_program_facts *program = launch->kernel->kernel.program->facts;
    if (own & CLTAPE_FREE_GROUP_SIZE && !may_group_otherwise(launch))
        own &= ~(unsigned)CLTAPE_FREE_GROUP_SIZE;
    writer = cltape_writer_with_freedoms(writer, own & CLTAPE_MEASURABLE, NULL);
    if (own & CLTAPE_FREE_SUB_GROUP_SIZE && is_other_device)
        writer = with_cause(writer, CLTAPE_FREE_SUB_GROUP_SIZE,
                            "the result of kernel %s depends on the size of its sub-groups, which "
                            "the driver chooses",
                            name);
    if (own & CLTAPE_FREE_ADDRESS)
        writer = with_cause(writer, CLTAPE_FREE_ADDRESS,
                            "kernel %s stores the address of a variable, which the driver chooses",
                            name);
    const char *macro = is_other_device && launch->kernel->pairing
                            ? cltape_macro_that_differs(launch->facts, launch->kernel->pairing)
                            : NULL;
    if (macro)
        writer = with_cause(writer, CLTAPE_FREE_MACRO,
                            "the code of kernel %s depends on the macro %s, which the two devices "
                            "may define differently",
                            name, macro);
    unsigned needs_variation = CLTAPE_FREE_ORDER | (is_other_device ? CLTAPE_FREE_ROUNDING : 0);
    if (own & needs_variation && program->why_not_varied)
        writer = with_cause(writer, CLTAPE_FREE_UNVARIED,
                            "how far rounding and order move the result of kernel %s cannot be "
                            "measured: %s",
                            name, program->why_not_varied);
    return writer;
}

/* `facts` may be NULL. */
static const struct cltape_writer *find_writer(const struct kernel_call *launch,
                                               const struct cltape_parameter_facts *facts,
                                               const char *shape, uint64_t start)
{
    const struct cltape_writer *writer =
        cltape_writer_get(cltape_kernel_name(launch->kernel), shape, start);
    if (!launch->engine->plan->prescan->is_inspected)
        return writer;
    char **ignored = launch->engine->options->ignored_kernels;
    if (ignored && g_strv_contains((const char *const *)ignored, writer->kernel))
        return cltape_writer_with_freedoms(writer, CLTAPE_FREE_IGNORED, NULL);
    return facts ? with_own_freedoms(launch, writer, facts->freedoms)
                 : without_facts(launch, writer);
}

static const char *find_shape(const struct cltape_kernel_arg *parameter,
                              const struct cltape_parameter_facts *facts)
{
    const struct cltape_object *mem = parameter->argument.mem;
    if (mem && mem->mem.description.element_size)
        return cltape_shape_of(cltape_element_of_channel(mem->mem.description.channel_type));
    if (facts && facts->is_written)
        return facts->shape;
    return parameter->declared_shape ? parameter->declared_shape : cltape_shape_of(CLTAPE_UNTYPED);
}

static void add_parameter(GArray *uses, const struct kernel_call *launch, size_t index)
{
    const struct cltape_kernel_arg *parameter = cltape_parameter_at(launch->kernel, index);
    struct cltape_use use = {.ref = parameter->argument,
                             .parameter = UINT64_C(1) << MIN(index, CLTAPE_LAST_PARAMETER_BIT)};
    if (!use.ref.mem && !use.ref.allocation)
        return;
    const struct cltape_parameter_facts *facts =
        launch->facts
            ? &g_array_index(launch->facts->parameters, struct cltape_parameter_facts, index)
            : NULL;
    if (cltape_parameter_writes(parameter) ||
        (facts && facts->is_written && parameter->is_read_only)) {
        uint64_t start = use.ref.mem ? use.ref.mem->mem.whole.base
                                     : parameter->word - (uintptr_t)use.ref.allocation->area.base;
        use.writer = find_writer(launch, facts, find_shape(parameter, facts), start);
        use.sources = facts ? facts->sources : UINT64_MAX;
        use.copied = facts ? facts->copied : 0;
        use.seems_unwritten = facts && !facts->is_written;
    }
    g_array_append_val(uses, use);
}

/* Variables at program scope are memory too, for which `allocation` is NULL. */
static void add_indirect(GArray *uses, const struct kernel_call *launch,
                         struct cltape_allocation *allocation)
{
    const struct cltape_parameter_facts *facts = launch->facts ? &launch->facts->indirect : NULL;
    struct cltape_use use = {{.allocation = allocation},
                             find_writer(launch, facts, cltape_shape_of(CLTAPE_UNTYPED), 0),
                             indirect_bit,
                             facts ? facts->sources : UINT64_MAX,
                             .seems_unwritten = facts && !facts->is_written};
    g_array_append_val(uses, use);
}

/* The parameters come last, so that their types are the ones that stay. */
const GArray *cltape_kernel_uses(struct cltape_engine *engine, const struct cltape_call *call,
                                 const struct cltape_object *kernel)
{
    static GArray *uses;
    uses = uses ? g_array_set_size(uses, 0) : g_array_new(false, false, sizeof(struct cltape_use));
    const struct cltape_addresses *addresses = &engine->addresses;
    struct kernel_call launch = {engine, call, kernel, cltape_kernel_facts(kernel)};
    if (kernel->kernel.follows_pointers)
        for (struct cltape_allocation *any = NULL; (any = cltape_addresses_next(addresses, any));)
            add_indirect(uses, &launch, any);
    else
        for (const GSList *link = addresses->escaped; link; link = link->next)
            add_indirect(uses, &launch, link->data);
    if (launch.facts && launch.facts->indirect.is_written)
        add_indirect(uses, &launch, NULL);

    for (size_t i = 0; cltape_parameter_at(kernel, i); i++)
        add_parameter(uses, &launch, i);
    return uses;
}

/* It has the freedoms of all that kernels have put into variables at program scope. A worker plays
 * one trace. */
static const struct cltape_writer *variables_writer = CLTAPE_HOST_WRITER;

static const struct cltape_writer *joined(const struct cltape_writer *writer,
                                          const struct cltape_writer *other)
{
    return other && other->freedoms
               ? cltape_writer_with_freedoms(writer, other->freedoms, other->cause)
               : writer;
}

/* Returns the last kernel's writer in the memory, with the freedoms of all others there. */
static const struct cltape_writer *sum_up(struct cltape_memory_ref ref)
{
    const struct cltape_writer *sum = CLTAPE_HOST_WRITER;
    struct cltape_place place = cltape_memory_ref_place(ref);
    for (uint64_t at = 0, size = cltape_layout_size(&place.layout), run; at < size; at += run) {
        run = size - at;
        const struct cltape_writer *writer = cltape_place_writer(&place, at, &run);
        sum = writer && *writer->kernel ? joined(writer, sum) : joined(sum, writer);
    }
    return sum;
}

/* Programs move real numbers as integers or bytes, and a plain copy leaves them what they were. */
static const struct cltape_writer *typed_like(const struct cltape_use *use,
                                              const struct cltape_writer *writer,
                                              const struct cltape_writer *source)
{
    bool is_real =
        !source->shape[1] && cltape_elements[(size_t)*source->shape].type_class == CLTAPE_REAL;
    bool is_buffer = use->ref.mem && !use->ref.mem->mem.description.element_size;
    if (!is_buffer || !is_real || writer->shape[1] || writer->shape == source->shape)
        return writer;
    const struct cltape_writer *typed =
        cltape_writer_get(writer->kernel, source->shape, use->ref.mem->mem.whole.base);
    bool has_other_sources = use->copied & (use->copied - 1);
    return joined(cltape_writer_with_other_types(
                      typed, has_other_sources ? cltape_shape_elements(writer->shape) : 0),
                  writer);
}

/* A launch may leave any byte as it was, so the memory itself counts as a source. Another parameter
 * may be the same memory, and get there first. */
static const struct cltape_writer *inherit(const struct cltape_use *use, const GArray *uses,
                                           const struct cltape_writer *const *found)
{
    const struct cltape_use *all = (const void *)uses->data;
    const struct cltape_writer *writer = use->writer;
    if (use->sources & indirect_bit)
        writer = joined(writer, variables_writer);
    for (guint i = 0; i < uses->len; i++) {
        if (!(use->sources & all[i].parameter) && &all[i] != use)
            continue;
        if (use->copied & all[i].parameter)
            writer = typed_like(use, writer, found[i]);
        writer = joined(writer, found[i]);
        for (guint j = 0; all[i].ref.mem && j < uses->len; j++)
            if (j != i && all[j].ref.mem == all[i].ref.mem)
                writer = joined(writer, all[j].writer);
    }
    return writer;
}

static void write_use(const struct cltape_engine *engine,
                      const struct cltape_invocation *invocation, const struct cltape_use *use,
                      const struct cltape_writer *writer)
{
    if (!cltape_use_has_memory(use)) {
        variables_writer = joined(variables_writer, writer);
        return;
    }
    struct cltape_place place = cltape_memory_ref_place(use->ref);
    cltape_place_may_write(&place, writer, cltape_queue_in_order_id(invocation->queue),
                           use->seems_unwritten);
    if (!use->seems_unwritten)
        cltape_uses_note_race(engine, invocation->call, &place, invocation->queue);
}

void cltape_uses_write(struct cltape_engine *engine, const struct cltape_invocation *invocation,
                       const GArray *uses)
{
    const struct cltape_use *all = (const void *)uses->data;
    /* A lock-step gives both sides the same inputs, whatever their freedoms were. */
    bool inherits =
        engine->plan->prescan->is_inspected &&
        (engine->task->observer != CLTAPE_OBSERVE_LOCKSTEP || engine->task->lockstep.only_outputs);
    g_autofree const struct cltape_writer **found =
        inherits ? g_new(const struct cltape_writer *, uses->len) : NULL;
    for (guint i = 0; found && i < uses->len; i++)
        found[i] = cltape_use_has_memory(&all[i]) ? sum_up(all[i].ref) : variables_writer;
    for (guint i = 0; i < uses->len; i++)
        if (all[i].writer)
            write_use(engine, invocation, &all[i],
                      found ? inherit(&all[i], uses, found) : all[i].writer);
}

void cltape_uses_note_race(const struct cltape_engine *engine, const struct cltape_call *call,
                           const struct cltape_place *written, const struct cltape_object *queue)
{
    uint64_t other = cltape_prescan_unordered(engine->plan->prescan, call->number);
    /* A lock-step waits for each command. */
    if (!other ||
        (engine->task->observer == CLTAPE_OBSERVE_LOCKSTEP && !engine->task->lockstep.only_outputs))
        return;
    const struct cltape_writer *race =
        with_cause(CLTAPE_HOST_WRITER, CLTAPE_FREE_UNORDERED,
                   "the commands of calls %" PRIu64 " and %" PRIu64 " use the same memory, and the "
                   "program puts no event or wait between them",
                   MIN(other, call->number), MAX(other, call->number));
    cltape_place_add_freedoms(written, race, cltape_queue_in_order_id(queue));
}
