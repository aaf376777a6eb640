#include "replayer/operations/programs.h"

#include "replayer/engine/arguments.h"
#include "replayer/operations/includes.h"

#include <string.h>

void cltape_programs_note_origin(struct cltape_engine *engine, const struct cltape_record *record)
{
    cltape_id id = cltape_value_id(CLTAPE_FIELD(record, BINARY_PROGRAM));
    if (cltape_id_type(id) != CLTAPE_PROGRAM)
        return;
    struct cltape_object *program = cltape_object_declare(engine, id);
    if (!program->program.origins)
        program->program.origins = g_ptr_array_new();
    g_ptr_array_add(
        program->program.origins,
        cltape_object_lookup(engine, CLTAPE_FIELD(record, BINARY_ORIGIN), CLTAPE_PROGRAM));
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

void cltape_programs_fetch_binaries(struct cltape_engine *engine,
                                    struct cltape_invocation *invocation)
{
    struct cltape_object *program = CLTAPE_OBJECT(engine, invocation->call, program, PROGRAM);
    cltape_entry_point get = invocation->entry_point;
    void *handle = cltape_pointer(CLTAPE_WORD(invocation, program));
    struct cltape_arena *arena = &invocation->arena;
    struct cltape_value sizes = cltape_info_ask(arena, get, handle, CL_PROGRAM_BINARY_SIZES);
    struct cltape_value devices = cltape_info_ask(arena, get, handle, CL_PROGRAM_DEVICES);
    size_t count = MIN(sizes.count, devices.count) / sizeof(uint64_t);

    void **rooms = cltape_invocation_alloc(invocation, count + 1, sizeof *rooms);
    g_autoptr(GPtrArray) binaries = g_ptr_array_new_with_free_func((GDestroyNotify)g_bytes_unref);
    for (size_t i = 0; i < count; i++) {
        uint64_t size = cltape_load(sizes.bytes + i * sizeof size, sizeof size);
        rooms[i] = g_malloc0(size + 1);
        g_ptr_array_add(binaries, g_bytes_new_take(rooms[i], size));
    }
    CLTAPE_WORD(invocation, param_value) = (uintptr_t)rooms;
    CLTAPE_WORD(invocation, param_value_size) = count * sizeof *rooms;
    cltape_invocation_call(engine, invocation);
    for (size_t i = 0; program && invocation->status == CL_SUCCESS && i < count; i++) {
        uint64_t device = cltape_load(devices.bytes + i * sizeof device, sizeof device);
        keep_binary(program, cltape_pointer(device), binaries->pdata[i]);
    }
}

/* This driver's binary for the device, from the program that the recorded one was made from. */
static GBytes *own_binary(struct cltape_engine *engine, const struct cltape_object *program,
                          size_t index, const struct cltape_value *device_id)
{
    const GPtrArray *origins = program->program.origins;
    const struct cltape_object *origin =
        origins && index < origins->len ? origins->pdata[index] : NULL;
    const struct cltape_object *device = cltape_object_lookup(engine, device_id, CLTAPE_DEVICE);
    if (!origin || !origin->program.binaries || !device)
        return NULL;
    if (origin->program.has_several_binaries)
        cltape_engine_doubt(engine, "a binary was remade from a program that had several builds");
    return g_hash_table_lookup(origin->program.binaries, device->handle);
}

/* False if some binary has no origin. */
static bool pass_own_binaries(struct cltape_engine *engine, struct cltape_invocation *invocation,
                              struct cltape_object *program)
{
    const struct cltape_value *devices = CLTAPE_ARG(invocation->call, device_list);
    size_t count = cltape_value_length(devices);
    const void **binaries = cltape_invocation_alloc(invocation, count + 1, sizeof *binaries);
    size_t *lengths = cltape_invocation_alloc(invocation, count + 1, sizeof *lengths);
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
    program->is_stand_in = true;
    cltape_remarks_add(&engine->findings->adaptations,
                       "%s was rebuilt from its source, in place of the recorded binary",
                       cltape_object_label(program->id).text);
    return true;
}

static bool is_same_vendor(const struct cltape_pairing *pairing)
{
    return pairing->platform_info &&
           strcmp(cltape_info_text(pairing->platform_info, CL_PLATFORM_VENDOR),
                  cltape_info_text(&pairing->device->platform_info, CL_PLATFORM_VENDOR)) == 0;
}

static void create_from_binary(struct cltape_engine *engine, struct cltape_invocation *invocation,
                               struct cltape_object *program)
{
    const struct cltape_pairing *pairing = invocation->pairing;
    if (!pairing->is_identical && pass_own_binaries(engine, invocation, program)) {
        cltape_invocation_call(engine, invocation);
        return;
    }
    /* Drivers do not expect each other's binaries, and may crash on them. */
    invocation->status = CL_INVALID_BINARY;
    if (is_same_vendor(pairing))
        cltape_invocation_call(engine, invocation);
    if (invocation->status == CL_INVALID_BINARY && pass_own_binaries(engine, invocation, program))
        cltape_invocation_call(engine, invocation);
}

static void create_from_moved_source(struct cltape_engine *engine,
                                     struct cltape_invocation *invocation, const GArray *anchors)
{
    const struct cltape_value *strings = CLTAPE_ARG(invocation->call, strings);
    g_autoptr(GString) source = g_string_new(NULL);
    for (size_t i = 0; i < cltape_value_length(strings); i++)
        g_string_append_len(source, cltape_value_text(&strings->items[i]),
                            (gssize)strings->items[i].count);
    if (!cltape_includes_move(engine, source, anchors))
        return;
    CLTAPE_WORD(invocation, count) = 1;
    CLTAPE_WORD(invocation, strings) = (uintptr_t)&source->str;
    CLTAPE_WORD(invocation, lengths) = (uintptr_t)&source->len;
    cltape_invocation_call(engine, invocation);
}

void cltape_programs_create(struct cltape_engine *engine, struct cltape_invocation *invocation)
{
    const struct cltape_call *call = invocation->call;
    if (!cltape_invocation_prepare(engine, invocation))
        return;
    cltape_arguments_merge_devices(invocation);
    struct cltape_object *program = cltape_object_lookup(engine, &call->result, CLTAPE_PROGRAM);
    const GArray *anchors =
        cltape_outline_anchors(engine->setup->outline, cltape_value_id(&call->result));
    if (program && CLTAPE_HAS(call->function, binaries))
        create_from_binary(engine, invocation, program);
    else if (anchors && CLTAPE_HAS(call->function, strings))
        create_from_moved_source(engine, invocation, anchors);
    else
        cltape_invocation_call(engine, invocation);
}

static bool may_use_floats(const struct cltape_call *call)
{
    static const char *const signs[] = {"float", "double", "half", "imagef", "include"};
    const struct cltape_value *strings = CLTAPE_ARG(call, strings);
    for (size_t i = 0; i < cltape_value_length(strings); i++)
        for (size_t sign = 0; sign < G_N_ELEMENTS(signs); sign++)
            if (strstr(cltape_value_text(&strings->items[i]), signs[sign]))
                return true;
    return !CLTAPE_HAS(call->function, strings);
}

void cltape_programs_created(struct cltape_engine *engine, struct cltape_invocation *invocation)
{
    const struct cltape_call *call = invocation->call;
    struct cltape_object *program = cltape_object_lookup(engine, &call->result, CLTAPE_PROGRAM);
    if (program)
        program->program.is_from_binary = CLTAPE_HAS(call->function, binaries);
    engine->may_round |= !invocation->pairing->is_identical && may_use_floats(call);
}
