/* Contexts and sub-devices, on the target's devices. */
#include "replayer/engine/operations/operations.h"

/* Their values are addresses and names in another API, which mean nothing in this process. */
static const uint64_t foreign_properties[] = {
    CL_GL_CONTEXT_KHR,
    CL_EGL_DISPLAY_KHR,
    CL_GLX_DISPLAY_KHR,
    CL_WGL_HDC_KHR,
    CL_CGL_SHAREGROUP_KHR,
    0x2025,
    0x2026,
    0x2027, /* DX9 adapters */
    0x4014,
    0x401D, /* Direct3D 10 and 11 devices */
    0x4097, /* a VA-API display */
    0x40B0, /* Arm's printf callback */
};

void cltape_contexts_describe(struct cltape_engine *engine, const struct cltape_record *record)
{
    cltape_id id = cltape_value_id(CLTAPE_FIELD(record, CONTEXT_ID));
    const struct cltape_value *devices = CLTAPE_FIELD(record, CONTEXT_DEVICES);
    if (cltape_id_type(id) != CLTAPE_CONTEXT)
        return;
    GArray *ids = g_array_new(false, false, sizeof(cltape_id));
    for (size_t i = 0; i < cltape_value_length(devices); i++)
        g_array_append_val(ids, devices->items[i].number);
    cltape_object_declare(engine, id)->context.devices = ids;
}

static bool is_foreign(uint64_t property)
{
    for (size_t i = 0; i < G_N_ELEMENTS(foreign_properties); i++)
        if (foreign_properties[i] == property)
            return true;
    return false;
}

/* It gives false if the call has none. */
static bool drop_foreign_properties(struct cltape_invocation *invocation)
{
    size_t count = cltape_value_length(CLTAPE_ARG(invocation->call, properties)), kept = 0, at = 0;
    uint64_t *properties = cltape_pointer(CLTAPE_WORD(invocation, properties));
    for (; at + 1 < count; at += 2) {
        if (!is_foreign(properties[at])) {
            properties[kept++] = properties[at];
            properties[kept++] = properties[at + 1];
        }
    }
    if (kept == at)
        return false;
    properties[kept] = 0;
    return true;
}

/* Asking by type could find other devices here, or another platform. */
static void create_on_recorded_devices(struct cltape_engine *engine,
                                       struct cltape_invocation *invocation, const GArray *ids)
{
    g_autoptr(GPtrArray) devices = g_ptr_array_new();
    for (guint i = 0; i < ids->len; i++) {
        const struct cltape_object *device =
            cltape_object_lookup(engine, g_array_index(ids, cltape_id, i), CLTAPE_DEVICE);
        if (device && !g_ptr_array_find(devices, device->handle, NULL)) {
            g_ptr_array_add(devices, device->handle);
            invocation->pairing = device->pairing;
        }
    }
    cltape_invocation_substitute(
        engine, invocation, CLTAPE_ID_clCreateContext,
        (uint64_t[]){CLTAPE_WORD(invocation, properties), devices->len, (uintptr_t)devices->pdata,
                     CLTAPE_WORD(invocation, pfn_notify), CLTAPE_WORD(invocation, user_data), 0});
}

void cltape_contexts_create(struct cltape_engine *engine, struct cltape_invocation *invocation)
{
    const struct cltape_call *call = invocation->call;
    if (drop_foreign_properties(invocation) && invocation->recorded_result.status != CL_SUCCESS) {
        cltape_invocation_skip(engine, invocation, "it failed to share with another API");
        return;
    }
    cltape_arguments_merge_devices(invocation);
    invocation->is_status_free = call->status == CL_DEVICE_NOT_FOUND;

    const struct cltape_object *context = CLTAPE_RESULT(engine, call, CONTEXT);
    bool names_platform =
        cltape_value_id(cltape_value_lookup(CLTAPE_ARG(call, properties), CL_CONTEXT_PLATFORM));
    bool finds_the_same =
        names_platform && invocation->pairing->is_identical && engine->plan->pairing_count == 1;
    if (CLTAPE_HAS(call->function, device_type) && !finds_the_same && context &&
        context->context.devices)
        create_on_recorded_devices(engine, invocation, context->context.devices);
    else
        cltape_invocation_call(engine, invocation);
}

static bool divides_alike(const struct cltape_invocation *invocation)
{
    const struct cltape_pairing *pairing = invocation->pairing;
    return pairing->is_identical && !invocation->uses_other_kind &&
           cltape_info_number(pairing->device_info, CL_DEVICE_MAX_COMPUTE_UNITS) ==
               cltape_info_number(&pairing->abilities, CL_DEVICE_MAX_COMPUTE_UNITS);
}

static void bind_parts_to_whole(struct cltape_engine *engine, struct cltape_invocation *invocation)
{
    const struct cltape_value *parts = CLTAPE_ARG(invocation->call, out_devices);
    for (size_t i = 0; i < cltape_value_length(parts); i++) {
        struct cltape_object *part =
            cltape_object_bind(engine, &parts->items[i], CLTAPE_DEVICE,
                               CLTAPE_POINTER(invocation, in_device), invocation->pairing);
        if (part)
            part->is_imitation = part->is_permanent = true;
    }
    engine->objects.has_merged_devices = true;
    cltape_engine_note_result(engine, invocation->call->number, CLTAPE_NOT_MADE, CL_SUCCESS);
    cltape_invocation_skip(engine, invocation, NULL);
}

/* Where a device does not divide as the recorded one did, the whole of it serves as each part. */
void cltape_contexts_create_sub_devices(struct cltape_engine *engine,
                                        struct cltape_invocation *invocation)
{
    cltape_invocation_call(engine, invocation);
    if (invocation->recorded_result.status != CL_SUCCESS || divides_alike(invocation))
        return;
    invocation->makes_imitation = true;
    size_t count = cltape_value_length(CLTAPE_ARG(invocation->call, out_devices));
    const cl_device_id *parts = CLTAPE_POINTER(invocation, out_devices);
    if (invocation->status == CL_SUCCESS && count && !parts[count - 1])
        invocation->status = CL_DEVICE_PARTITION_FAILED;
    if (invocation->status != CL_SUCCESS &&
        cltape_engine_adapt(engine, "the whole device stands in for its sub-devices"))
        bind_parts_to_whole(engine, invocation);
}
