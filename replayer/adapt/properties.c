/* The properties and flags of new contexts, queues and memory. */
#include "replayer/adapt/steps.h"

#include "replayer/plan/abilities.h"

#include <inttypes.h>

/* These properties mean the same on any device that has them. The rest are the recorded vendor's
 * own. */
static const struct {
    uint64_t name;
    const char *extension;
} portable_properties[] = {
    {CL_CONTEXT_PLATFORM, NULL},
    {CL_QUEUE_PROPERTIES, NULL},
    {CL_QUEUE_SIZE, NULL},
    {CL_CONTEXT_MEMORY_INITIALIZE_KHR, "cl_khr_initialize_memory"},
    {CL_CONTEXT_TERMINATE_KHR, "cl_khr_terminate_context"},
    {CL_QUEUE_PRIORITY_KHR, "cl_khr_priority_hints"},
    {CL_QUEUE_THROTTLE_KHR, "cl_khr_throttle_hints"},
};

static const uint64_t core_mem_flags = CL_MEM_READ_WRITE | CL_MEM_WRITE_ONLY | CL_MEM_READ_ONLY |
                                       CL_MEM_USE_HOST_PTR | CL_MEM_ALLOC_HOST_PTR |
                                       CL_MEM_COPY_HOST_PTR | CL_MEM_HOST_WRITE_ONLY |
                                       CL_MEM_HOST_READ_ONLY | CL_MEM_HOST_NO_ACCESS;

static const uint64_t core_queue_flags =
    CL_QUEUE_OUT_OF_ORDER_EXEC_MODE_ENABLE | CL_QUEUE_PROFILING_ENABLE;

static bool is_unknown(const struct cltape_pairing *pairing, uint64_t name, bool keeps_vendors)
{
    for (size_t i = 0; i < G_N_ELEMENTS(portable_properties); i++)
        if (portable_properties[i].name == name)
            return portable_properties[i].extension &&
                   cltape_lacks_extension(pairing, portable_properties[i].extension);
    return !keeps_vendors;
}

static struct cltape_label label(enum cltape_group group, uint64_t value)
{
    struct cltape_label label;
    const char *name = cltape_constant_name(group, value);
    if (name)
        g_strlcpy(label.text, name, sizeof label.text);
    else
        g_snprintf(label.text, sizeof label.text, "0x%" PRIx64, value);
    return label;
}

/* These two return whether they have dropped anything. */

static bool drop_properties(struct cltape_request *request, bool keeps_vendors)
{
    uint64_t *kept = cltape_request_properties(request);
    if (!kept)
        return false;
    const uint64_t *pair = kept;
    for (; *pair; pair += 2) {
        if (is_unknown(cltape_request_pairing(request), *pair, keeps_vendors) &&
            cltape_engine_adapt(cltape_host_engine(request->host), "property %s is dropped",
                                label(CLTAPE_GROUP_CONSTANT, *pair).text))
            continue;
        *kept++ = pair[0];
        *kept++ = pair[1];
    }
    *kept = 0;
    return kept != pair;
}

static bool drop_flags(struct cltape_request *request, bool keeps_vendors)
{
    uint64_t *flags = cltape_request_flags(request);
    if (!flags)
        return false;
    const struct cltape_pairing *pairing = cltape_request_pairing(request);
    bool is_queue = request->function->operation == CLTAPE_OP_CREATE_QUEUE;
    enum cltape_group group = is_queue ? CLTAPE_GROUP_QUEUE_FLAGS : CLTAPE_GROUP_MEM_FLAGS;
    uint64_t given = *flags,
             unknown = keeps_vendors ? 0 : given & ~(is_queue ? core_queue_flags : core_mem_flags);
    if (is_queue)
        unknown |= cltape_lacking_bits(pairing, CL_DEVICE_QUEUE_ON_HOST_PROPERTIES,
                                       given & core_queue_flags);
    for (uint64_t flag; (flag = unknown & -unknown); unknown &= ~flag)
        if (cltape_engine_adapt(cltape_host_engine(request->host), "flag %s is dropped",
                                label(group, flag).text)) {
            *flags &= ~flag;
            request->makes_imitation = true;
        }
    return *flags != given;
}

static bool drop(struct cltape_request *request, bool keeps_vendors)
{
    bool has_dropped = drop_properties(request, keeps_vendors);
    return drop_flags(request, keeps_vendors) || has_dropped;
}

void cltape_properties_drop_unknown(struct cltape_request *request)
{
    const struct cltape_pairing *pairing = cltape_request_pairing(request);
    drop(request, pairing->is_identical || cltape_is_same_vendor(pairing));
}

bool cltape_properties_drop_refused(struct cltape_request *request)
{
    bool is_refused = request->status == CL_INVALID_VALUE ||
                      request->status == CL_INVALID_PROPERTY ||
                      request->status == CL_INVALID_QUEUE_PROPERTIES;
    return is_refused && cltape_function_takes_properties(request->function) &&
           !cltape_request_pairing(request)->is_identical && drop(request, false);
}
