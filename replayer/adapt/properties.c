#include "replayer/adapt/properties.h"

#include "replayer/plan/abilities.h"

#include <inttypes.h>

/* Those that mean the same on any device that has them. The rest are the recorded device's own. */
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

static bool has_list(const struct cltape_request *request)
{
    int position = CLTAPE_POSITION(request->function, properties);
    return position >= 0 && request->function->parameters[position].kind == CLTAPE_KIND_PROPERTIES;
}

static uint64_t *find_value(const struct cltape_request *request, uint64_t name)
{
    for (uint64_t *pair = has_list(request) ? CLTAPE_POINTER(request, properties) : NULL;
         pair && *pair; pair += 2)
        if (*pair == name)
            return pair + 1;
    return NULL;
}

uint64_t cltape_property_or(const struct cltape_request *request, uint64_t name, uint64_t otherwise)
{
    const uint64_t *value = find_value(request, name);
    return value ? *value : otherwise;
}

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

static void drop_unknown(struct cltape_request *request)
{
    uint64_t *kept = has_list(request) ? CLTAPE_POINTER(request, properties) : NULL;
    if (!kept)
        return;
    for (const uint64_t *pair = kept; *pair; pair += 2) {
        if (is_unknown(request->pairing, *pair) &&
            cltape_engine_adapt(request->engine, "property %s is dropped",
                                label(CLTAPE_GROUP_CONSTANT, *pair).text))
            continue;
        *kept++ = pair[0];
        *kept++ = pair[1];
    }
    *kept = 0;
}

static void drop_flags(struct cltape_request *request, uint64_t *flags, enum cltape_group group,
                       uint64_t unknown)
{
    for (uint64_t flag; (flag = unknown & -unknown); unknown &= ~flag)
        if (cltape_engine_adapt(request->engine, "flag %s is dropped", label(group, flag).text))
            *flags &= ~flag;
}

static void clear_flags(struct cltape_request *request, uint64_t *flags, enum cltape_group group,
                        enum cltape_key key)
{
    CLTAPE_FOR_EACH_RULE (rule, &request->pairing->quirks, UINT64_C(1) << key)
        for (const struct cltape_setting *setting = NULL;
             (setting = cltape_rule_next(rule, key, setting));)
            for (uint64_t due; (due = *flags & setting->number); *flags &= ~(due & -due))
                cltape_log_rule_action(request->engine, rule, "flag %s is cleared",
                                       label(group, due & -due).text);
}

static void amend_queue(struct cltape_request *request)
{
    uint64_t *flags = has_list(request) ? find_value(request, CL_QUEUE_PROPERTIES)
                                        : &CLTAPE_WORD(request, properties);
    if (!flags || *flags & CL_QUEUE_ON_DEVICE)
        return;
    uint64_t recorded = *flags;
    drop_flags(request, flags, CLTAPE_GROUP_QUEUE_FLAGS,
               cltape_lacking_bits(request->pairing, CL_DEVICE_QUEUE_ON_HOST_PROPERTIES, *flags));
    clear_flags(request, flags, CLTAPE_GROUP_QUEUE_FLAGS, CLTAPE_KEY_clear_queue_flags);
    request->makes_imitation |= *flags != recorded;
}

static void amend_mem(struct cltape_request *request)
{
    uint64_t *flags = &CLTAPE_WORD(request, flags), recorded = *flags;
    if (!request->pairing->is_identical)
        drop_flags(request, flags, CLTAPE_GROUP_MEM_FLAGS, *flags & ~core_mem_flags);
    clear_flags(request, flags, CLTAPE_GROUP_MEM_FLAGS, CLTAPE_KEY_clear_mem_flags);
    if (recorded & ~*flags & CL_MEM_USE_HOST_PTR)
        *flags |= CL_MEM_COPY_HOST_PTR;
    request->makes_imitation |= *flags != recorded;
}

void cltape_properties_amend(struct cltape_request *request)
{
    drop_unknown(request);
    if (request->function->operation == CLTAPE_OP_CREATE_QUEUE)
        amend_queue(request);
    if (request->function->operation == CLTAPE_OP_CREATE_MEM)
        amend_mem(request);
}
