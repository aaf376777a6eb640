/* The properties and flags of new contexts, queues and memory. */
#include "replayer/adapt/steps.h"

#include "replayer/plan/abilities.h"

#include <inttypes.h>

/* These properties mean the same on any device that has them. The rest are the recorded device's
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

static bool is_unknown(const struct cltape_pairing *pairing, uint64_t name)
{
    for (size_t i = 0; i < G_N_ELEMENTS(portable_properties); i++)
        if (portable_properties[i].name == name)
            return portable_properties[i].extension &&
                   cltape_lacks_extension(pairing, portable_properties[i].extension);
    return !pairing->is_identical;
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

static void drop_properties(struct cltape_request *request)
{
    uint64_t *kept = cltape_request_properties(request);
    if (!kept)
        return;
    for (const uint64_t *pair = kept; *pair; pair += 2) {
        if (is_unknown(cltape_request_pairing(request), *pair) &&
            cltape_engine_adapt(cltape_host_engine(request->host), "property %s is dropped",
                                label(CLTAPE_GROUP_CONSTANT, *pair).text))
            continue;
        *kept++ = pair[0];
        *kept++ = pair[1];
    }
    *kept = 0;
}

static void drop_flags(struct cltape_request *request, uint64_t *flags)
{
    const struct cltape_pairing *pairing = cltape_request_pairing(request);
    bool is_queue = request->function->operation == CLTAPE_OP_CREATE_QUEUE;
    enum cltape_group group = is_queue ? CLTAPE_GROUP_QUEUE_FLAGS : CLTAPE_GROUP_MEM_FLAGS;
    uint64_t unknown = 0;
    if (is_queue)
        unknown = cltape_lacking_bits(pairing, CL_DEVICE_QUEUE_ON_HOST_PROPERTIES, *flags);
    else if (!pairing->is_identical)
        unknown = *flags & ~core_mem_flags;
    for (uint64_t flag; (flag = unknown & -unknown); unknown &= ~flag)
        if (cltape_engine_adapt(cltape_host_engine(request->host), "flag %s is dropped",
                                label(group, flag).text)) {
            *flags &= ~flag;
            request->makes_imitation = true;
        }
}

void cltape_properties_drop_unknown(struct cltape_request *request)
{
    drop_properties(request);
    uint64_t *flags = cltape_request_flags(request);
    if (flags)
        drop_flags(request, flags);
}
