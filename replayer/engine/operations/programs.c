/* Making programs from sources and binaries. */
#include "replayer/engine/operations/operations.h"

#include "model/programs/facts.h"
#include "replayer/engine/operations/builds.h"
#include "replayer/engine/operations/includes.h"
#include "replayer/plan/replacements.h"

enum {
    DEEPEST_ORIGIN = 4 /* a binary of a link of a binary of a source */
};

/* Keeps a BINARY record, which names the program that a binary was fetched from. */
void cltape_programs_note_origin(struct cltape_engine *engine, const struct cltape_record *record)
{
    cltape_id id = cltape_value_id(CLTAPE_FIELD(record, BINARY_PROGRAM));
    if (cltape_id_type(id) != CLTAPE_PROGRAM)
        return;
    struct cltape_object *program = cltape_object_declare(engine, id);
    if (!program->program.origins)
        program->program.origins = g_ptr_array_new();
    g_ptr_array_add(program->program.origins,
                    CLTAPE_OBJECT_IN(engine, CLTAPE_FIELD(record, BINARY_ORIGIN), PROGRAM));
}

static void keep_binary(struct cltape_object *program, void *device, GBytes *binary)
{
    if (!program->program.binaries)
        program->program.binaries =
            g_hash_table_new_full(NULL, NULL, NULL, (GDestroyNotify)g_bytes_unref);
    GBytes *earlier = g_hash_table_lookup(program->program.binaries, device);
    program->program.has_several_binaries |= earlier && !g_bytes_equal(earlier, binary);
    g_hash_table_insert(program->program.binaries, device, g_bytes_ref(binary));
}

cl_int cltape_programs_fetch_binaries(const struct cltape_engine *engine,
                                      struct cltape_object *program)
{
    struct cltape_arena arena = {0};
    g_autoptr(GPtrArray) binaries = g_ptr_array_new_with_free_func((GDestroyNotify)g_bytes_unref);
    cltape_entry_point get = engine->driver.slots[CLTAPE_ID_clGetProgramInfo];
    struct cltape_value sizes =
        cltape_info_ask(&arena, get, program->handle, CL_PROGRAM_BINARY_SIZES);
    struct cltape_value devices = cltape_info_ask(&arena, get, program->handle, CL_PROGRAM_DEVICES);
    size_t count = MIN(sizes.count, devices.count) / sizeof(uint64_t);
    void **buffers = cltape_arena_zeroed(&arena, count + 1, sizeof *buffers);
    for (size_t i = 0; i < count; i++) {
        uint64_t size = cltape_load(sizes.bytes + i * sizeof size, sizeof size);
        buffers[i] = g_malloc0(size + 1);
        g_ptr_array_add(binaries, g_bytes_new_take(buffers[i], size));
    }
    cl_int status = engine->cl->clGetProgramInfo(program->handle, CL_PROGRAM_BINARIES,
                                                 count * sizeof *buffers, buffers, NULL);
    for (size_t i = 0; status == CL_SUCCESS && i < count; i++)
        keep_binary(program,
                    cltape_pointer(cltape_load(devices.bytes + i * sizeof(void *), sizeof(void *))),
                    binaries->pdata[i]);
    cltape_arena_release(&arena);
    return status;
}

static const struct cltape_object *origin_of(const struct cltape_object *program, size_t index)
{
    const GPtrArray *origins = program->program.origins;
    return origins && index < origins->len ? origins->pdata[index] : NULL;
}

/* Gives this driver's binary for the device, built from the source that the recorded one was made
 * from. */
static GBytes *own_binary(struct cltape_engine *engine, const struct cltape_object *program,
                          size_t index, const struct cltape_value *device_id)
{
    const struct cltape_object *origin = origin_of(program, index);
    const struct cltape_object *device = CLTAPE_OBJECT_IN(engine, device_id, DEVICE);
    const struct cltape_rebuilt_binary *rebuilt =
        device && !origin ? cltape_rebuilt_binary_find(device->pairing, program->id) : NULL;
    if (rebuilt && rebuilt->is_guess)
        cltape_engine_make_inconclusive(
            engine,
            "a program of --programs-from has the kernels of a binary, but need not be its source");
    if (rebuilt)
        return rebuilt->binary;
    if (!origin || !origin->program.binaries || !device)
        return NULL;
    if (origin->program.has_several_binaries)
        cltape_engine_make_inconclusive(
            engine, "a binary was remade from a program that had several builds");
    return g_hash_table_lookup(origin->program.binaries, device->handle);
}

/* Replaces the recorded binaries with this driver's. It gives false if one is missing. */
static bool pass_own_binaries(struct cltape_engine *engine, struct cltape_invocation *invocation,
                              struct cltape_object *program)
{
    const struct cltape_value *devices = CLTAPE_ARG(invocation->call, device_list);
    size_t count = cltape_value_length(devices);
    const void **binaries = cltape_arena_zeroed(&invocation->arena, count + 1, sizeof *binaries);
    size_t *lengths = cltape_arena_zeroed(&invocation->arena, count + 1, sizeof *lengths);
    for (size_t i = 0; i < count; i++) {
        GBytes *binary = own_binary(engine, program, i, &devices->items[i]);
        if (!binary)
            return false;
        binaries[i] = g_bytes_get_data(binary, &lengths[i]);
    }
    if (!cltape_arguments_translate(engine, invocation))
        return false;
    CLTAPE_WORD(invocation, binaries) = (uintptr_t)binaries;
    CLTAPE_WORD(invocation, lengths) = (uintptr_t)lengths;
    cltape_arguments_merge_devices(invocation);
    program->is_imitation = true;
    cltape_remarks_count(&engine->findings->adaptations, engine->site,
                         origin_of(program, 0)
                             ? "a binary is rebuilt from its source"
                             : "a binary is rebuilt from its source in --programs-from",
                         1);
    return true;
}

static bool is_altered(const struct cltape_engine *engine,
                       const struct cltape_recorded_program *program, int depth)
{
    const struct cltape_object *object = cltape_object_lookup(engine, program->id, CLTAPE_PROGRAM);
    bool is = object && object->program.is_altered;
    for (guint i = 0; !is && depth < DEEPEST_ORIGIN && i < program->inputs->len; i++)
        is = is_altered(engine, program->inputs->pdata[i], depth + 1);
    return is;
}

static bool prefers_own_binaries(const struct cltape_engine *engine,
                                 const struct cltape_pairing *pairing, cltape_id id)
{
    const struct cltape_recorded_program *program =
        cltape_program_table_find(&engine->plan->prescan->program_table, id);
    return (!pairing->is_identical && !engine->options->is_strict) ||
           cltape_rebuilt_binary_find(pairing, id) || engine->plan->prescan->changes.options ||
           (program && is_altered(engine, program, 0));
}

static void create_from_binary(struct cltape_engine *engine, struct cltape_invocation *invocation,
                               struct cltape_object *program)
{
    const struct cltape_pairing *pairing = invocation->pairing;
    if (prefers_own_binaries(engine, pairing, program->id) &&
        pass_own_binaries(engine, invocation, program)) {
        cltape_invocation_call(engine, invocation);
        return;
    }
    /* Drivers do not expect each other's binaries, and may crash on them. */
    invocation->status = CL_INVALID_BINARY;
    if (cltape_is_same_vendor(pairing))
        cltape_invocation_call(engine, invocation);
    if (invocation->status == CL_INVALID_BINARY && !engine->options->is_strict &&
        pass_own_binaries(engine, invocation, program))
        cltape_invocation_call(engine, invocation);
}

static void create_from_moved_source(struct cltape_engine *engine,
                                     struct cltape_invocation *invocation, const GArray *anchors)
{
    g_autoptr(GString) source = cltape_call_source(invocation->call, true);
    if (!cltape_includes_move(engine, source, anchors))
        return;
    CLTAPE_WORD(invocation, count) = 1;
    CLTAPE_WORD(invocation, strings) = (uintptr_t)&source->str;
    CLTAPE_WORD(invocation, lengths) = (uintptr_t)&source->len;
    cltape_invocation_call(engine, invocation);
}

/* `description` is NULL if the report is not to mention it. */
static bool prepare_other_code(struct cltape_engine *engine, struct cltape_invocation *invocation,
                               const char *description)
{
    if (!cltape_arguments_translate(engine, invocation))
        return false;
    cltape_object_declare(engine, cltape_value_id(&invocation->call->result))->program.is_altered =
        true;
    if (description)
        cltape_remarks_count(&engine->findings->adaptations, engine->site, description, 1);
    invocation->makes_imitation = true;
    return true;
}

static void create_from_other_source(struct cltape_engine *engine,
                                     struct cltape_invocation *invocation, const char *source,
                                     const char *description)
{
    if (prepare_other_code(engine, invocation, description))
        cltape_invocation_substitute(
            engine, invocation, CLTAPE_ID_clCreateProgramWithSource,
            (uint64_t[]){CLTAPE_WORD(invocation, context), 1, (uintptr_t)&source, 0, 0});
}

/* Returns false if --sources leaves the program as it is. */
static bool create_from_tree(struct cltape_engine *engine, struct cltape_invocation *invocation)
{
    const struct cltape_source_changes *sources = engine->options->sources;
    const char *marked =
        sources ? g_hash_table_lookup(sources->programs,
                                      cltape_pointer(cltape_value_id(&invocation->call->result)))
                : NULL;
    g_autoptr(GString) source = marked ? cltape_includes_move_marked(engine, marked) : NULL;
    if (source)
        create_from_other_source(engine, invocation, source->str, NULL);
    return marked;
}

static void create_varied(struct cltape_engine *engine, struct cltape_invocation *invocation,
                          const struct cltape_program_facts *facts)
{
    GBytes *module = facts->varied_module;
    if (!module)
        create_from_other_source(engine, invocation, facts->varied_source, NULL);
    else if (prepare_other_code(engine, invocation, NULL))
        cltape_invocation_substitute(engine, invocation, CLTAPE_ID_clCreateProgramWithIL,
                                     (uint64_t[]){CLTAPE_WORD(invocation, context),
                                                  (uintptr_t)g_bytes_get_data(module, NULL),
                                                  g_bytes_get_size(module), 0});
}

void cltape_programs_create(struct cltape_engine *engine, struct cltape_invocation *invocation)
{
    const struct cltape_call *call = invocation->call;
    const struct cltape_recorded_program *varied =
        cltape_varied_origin(&engine->varied, cltape_program_of(engine, call));
    const struct cltape_replacement *replacement =
        cltape_replacement_find(engine->plan, cltape_value_id(&call->result));
    if (varied) {
        create_varied(engine, invocation, varied->facts);
        return;
    }
    if (replacement) {
        create_from_other_source(engine, invocation, replacement->source, replacement->description);
        return;
    }
    if (create_from_tree(engine, invocation) || !cltape_invocation_prepare(engine, invocation))
        return;
    cltape_arguments_merge_devices(invocation);
    struct cltape_object *program = CLTAPE_RESULT(engine, call, PROGRAM);
    const GArray *anchors =
        cltape_prescan_anchors(engine->plan->prescan, cltape_value_id(&call->result));
    if (program && CLTAPE_HAS(call->function, binaries))
        create_from_binary(engine, invocation, program);
    else if (anchors && CLTAPE_HAS(call->function, strings))
        create_from_moved_source(engine, invocation, anchors);
    else
        cltape_invocation_call(engine, invocation);
}
