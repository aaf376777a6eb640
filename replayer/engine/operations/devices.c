#include "replayer/engine/operations/devices.h"

static bool divides_alike(const struct cltape_invocation *invocation)
{
    const struct cltape_pairing *pairing = invocation->pairing;
    return pairing->is_identical && !invocation->uses_other_kind &&
           cltape_info_number(pairing->device_info, CL_DEVICE_MAX_COMPUTE_UNITS) ==
               cltape_info_number(&pairing->abilities, CL_DEVICE_MAX_COMPUTE_UNITS);
}

static void stand_in_for_parts(struct cltape_engine *engine, struct cltape_invocation *invocation)
{
    const struct cltape_value *parts = CLTAPE_ARG(invocation->call, out_devices);
    for (size_t i = 0; i < cltape_value_length(parts); i++) {
        struct cltape_object *part =
            cltape_object_bind(engine, &parts->items[i], CLTAPE_DEVICE,
                               CLTAPE_POINTER(invocation, in_device), invocation->pairing);
        if (part)
            part->is_imitation = part->is_permanent = true;
    }
    engine->has_merged_devices = true;
    cltape_engine_note_result(engine, invocation->call->number, CLTAPE_NOT_MADE, CL_SUCCESS);
    cltape_invocation_skip(engine, invocation, NULL);
}

void cltape_contexts_create_sub_devices(struct cltape_engine *engine,
                                        struct cltape_invocation *invocation)
{
    if (!cltape_invocation_prepare(engine, invocation))
        return;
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
        stand_in_for_parts(engine, invocation);
}
