/* Calls that are an error in older versions of OpenCL, and valid in newer ones. A driver is right
 * to follow its own version. */
#include "replayer/adapt/steps.h"

#include "replayer/plan/abilities.h"

static bool sets_empty_local_argument(const struct cltape_call *call)
{
    return call->function->id == CLTAPE_ID_clSetKernelArg && !CLTAPE_ARG_NUMBER(call, arg_size) &&
           CLTAPE_ARG(call, arg_value)->type == CLTAPE_VALUE_NULL;
}

static bool launches_nothing(const struct cltape_call *call)
{
    return CLTAPE_HAS(call->function, global_work_size) &&
           !cltape_sizes_product(CLTAPE_ARG(call, global_work_size));
}

static bool has_global_offset(const struct cltape_call *call)
{
    return cltape_value_length(CLTAPE_ARG(call, global_work_offset));
}

static bool limits_host_access(const struct cltape_call *call)
{
    return call->function->operation == CLTAPE_OP_CREATE_MEM &&
           CLTAPE_ARG_NUMBER(call, flags) &
               (CL_MEM_HOST_WRITE_ONLY | CL_MEM_HOST_READ_ONLY | CL_MEM_HOST_NO_ACCESS);
}

static bool invalidates_region(const struct cltape_call *call)
{
    return CLTAPE_ARG_NUMBER(call, map_flags) & CL_MAP_WRITE_INVALIDATE_REGION;
}

static const struct relaxation {
    const char *what;
    unsigned major, minor; /* the first version that allows it */
    cl_int error;          /* that earlier ones give */
    bool (*is_in)(const struct cltape_call *call);
} relaxations[] = {
    {"a global offset", 1, 1, CL_INVALID_GLOBAL_OFFSET, has_global_offset},
    {"a CL_MEM_HOST_ flag", 1, 2, CL_INVALID_VALUE, limits_host_access},
    {"CL_MAP_WRITE_INVALIDATE_REGION", 1, 2, CL_INVALID_VALUE, invalidates_region},
    {"a launch of no work-items", 2, 1, CL_INVALID_GLOBAL_WORK_SIZE, launches_nothing},
    {"a local argument of size 0", 3, 1, CL_INVALID_ARG_SIZE, sets_empty_local_argument},
};

char *cltape_versions_explain(const struct cltape_invocation *invocation, bool was_refused_here)
{
    const struct cltape_pairing *here = invocation->pairing;
    if (here->is_identical || !here->device_info)
        return NULL;
    struct cltape_pairing recorded = cltape_pairing_as_recorded(here);
    const struct cltape_pairing *refusing = was_refused_here ? here : &recorded,
                                *accepting = was_refused_here ? &recorded : here;
    cl_int status = was_refused_here ? invocation->status : invocation->recorded_result.status;
    for (size_t i = 0; i < G_N_ELEMENTS(relaxations); i++) {
        const struct relaxation *rule = &relaxations[i];
        cl_version since = CL_MAKE_VERSION(rule->major, rule->minor, 0);
        /* Another vendor may allow early what a later version does. */
        if (status == rule->error && rule->is_in(invocation->call) &&
            cltape_lacks_version(refusing, since) &&
            (!cltape_lacks_version(accepting, since) || !cltape_is_same_vendor(here)))
            return g_strdup_printf("%s is valid only from OpenCL %u.%u on, and %s device is older",
                                   rule->what, rule->major, rule->minor,
                                   was_refused_here ? "this" : "the recorded");
    }
    return NULL;
}
