/* Mistakes in setting a kernel's arguments. */
#include "analysis/causes/mistakes.h"

#include "format/call/scalars.h"

#include <string.h>

static const char *argument_text(const struct cltape_cause *c)
{
    return cltape_cause_argument(c, CLTAPE_TAKEN(c, KERNEL, kernel),
                                 CLTAPE_ARG_NUMBER(c->call, arg_index));
}

static bool sets_argument(const struct cltape_cause *c)
{
    return c->call->function->id == CLTAPE_ID_clSetKernelArg && CLTAPE_TAKEN(c, KERNEL, kernel);
}

/* A cl_kernel_arg_address_qualifier, or 0 if the driver gave none. */
static uint64_t address_space(const struct cltape_cause *c)
{
    return cltape_info_number(cltape_state_parameter_of(c->state, c->call),
                              CL_KERNEL_ARG_ADDRESS_QUALIFIER);
}

static const char *type_name(const struct cltape_cause *c)
{
    return cltape_info_text(cltape_state_parameter_of(c->state, c->call), CL_KERNEL_ARG_TYPE_NAME);
}

/* The type of object that the parameter takes, if that is known. */
static enum cltape_object_type object_wanted(const struct cltape_cause *c)
{
    uint64_t space = address_space(c);
    if (strcmp(type_name(c), "sampler_t") == 0)
        return CLTAPE_SAMPLER;
    return space == CL_KERNEL_ARG_ADDRESS_GLOBAL || space == CL_KERNEL_ARG_ADDRESS_CONSTANT
               ? CLTAPE_MEM
               : CLTAPE_NO_OBJECT;
}

static bool bad_index(const struct cltape_cause *c)
{
    const struct cltape_recorded_object *kernel = CLTAPE_TAKEN(c, KERNEL, kernel);
    uint64_t index = CLTAPE_ARG_NUMBER(c->call, arg_index);
    if (!kernel || index < kernel->kernel.parameters.count)
        return false;
    size_t count = kernel->kernel.parameters.count;
    return cltape_blame(c, "there is no argument %" PRIu64 ": the kernel takes %zu%s", index, count,
                        count ? ", numbered from 0" : "");
}

static bool bad_size(const struct cltape_cause *c)
{
    if (!sets_argument(c))
        return false;
    uint64_t size = CLTAPE_ARG_NUMBER(c->call, arg_size), wanted = 0;
    struct cltape_scalar_type scalar;
    if (address_space(c) == CL_KERNEL_ARG_ADDRESS_LOCAL)
        return !size && cltape_blame(c, "%s is given 0 bytes of local memory", argument_text(c));
    if (object_wanted(c))
        wanted = sizeof(cl_mem);
    else if (cltape_scalar_type_find(type_name(c), &scalar))
        wanted = scalar.width * scalar.lanes;
    if (wanted && wanted != size)
        return cltape_blame(c, "%s takes %" PRIu64 " bytes, but arg_size is %" PRIu64,
                            argument_text(c), wanted, size);
    return cltape_blame(c, "the driver did not accept %" PRIu64 " bytes for %s", size,
                        argument_text(c));
}

static bool misplaced_null(const struct cltape_cause *c)
{
    if (!sets_argument(c))
        return false;
    uint64_t space = address_space(c);
    if (!CLTAPE_IS_NULL(c, arg_value))
        return space == CL_KERNEL_ARG_ADDRESS_LOCAL &&
               cltape_blame(c, "%s is local memory, so arg_value must be NULL", argument_text(c));
    bool needs_value =
        space == CL_KERNEL_ARG_ADDRESS_PRIVATE || g_str_has_prefix(type_name(c), "image");
    return needs_value &&
           cltape_blame(c, "%s needs a value, but arg_value is NULL", argument_text(c));
}

static bool bad_object(const struct cltape_cause *c)
{
    if (!sets_argument(c))
        return false;
    const struct cltape_value *value = CLTAPE_ARG(c->call, arg_value);
    cltape_id id = cltape_kernel_arg_object(value);
    enum cltape_object_type wanted = object_wanted(c);
    uint64_t released_by = cltape_cause_released_by(c, id);
    if (released_by)
        return cltape_blame(c, "%s is given %s, which was released by call %" PRIu64,
                            argument_text(c), cltape_cause_label(c, id), released_by);
    if (!wanted || (value->type == CLTAPE_VALUE_BYTES && value->count != sizeof(cl_mem)))
        return false;
    if (value->type == CLTAPE_VALUE_BYTES && cltape_answer_number(value))
        return cltape_blame(c, "%s is given no %s that the program was seen to get",
                            argument_text(c), cltape_object_type_name(wanted));
    bool wants_image = g_str_has_prefix(type_name(c), "image");
    if (value->type == CLTAPE_VALUE_BYTES)
        return (wants_image || wanted == CLTAPE_SAMPLER) &&
               cltape_blame(c, "%s is given a NULL handle", argument_text(c));
    const struct cltape_recorded_object *mem = cltape_cause_find(c, CLTAPE_MEM, id);
    if (mem && wanted == CLTAPE_MEM && mem->memory.id) {
        bool is_image = cltape_memory_is_image(&mem->memory);
        bool is_wrong = is_image ? g_str_has_suffix(type_name(c), "*") : wants_image;
        return is_wrong && cltape_blame(c, "%s is given %s, which is %s image", argument_text(c),
                                        cltape_cause_label(c, id), is_image ? "an" : "no");
    }
    return id && cltape_id_type(id) != wanted &&
           cltape_blame(c, "%s is given %s", argument_text(c), cltape_cause_label(c, id));
}

static bool wrong_image_access(const struct cltape_cause *c)
{
    const struct cltape_recorded_object *image =
        cltape_cause_find(c, CLTAPE_MEM, cltape_kernel_arg_object(CLTAPE_ARG(c->call, arg_value)));
    if (!sets_argument(c) || !image)
        return false;
    uint64_t access = cltape_info_number(cltape_state_parameter_of(c->state, c->call),
                                         CL_KERNEL_ARG_ACCESS_QUALIFIER);
    uint64_t against = access == CL_KERNEL_ARG_ACCESS_READ_ONLY    ? CL_MEM_WRITE_ONLY
                       : access == CL_KERNEL_ARG_ACCESS_WRITE_ONLY ? CL_MEM_READ_ONLY
                                                                   : 0;
    return image->memory.flags & against &&
           cltape_blame(c, "%s is given %s, which is %s", argument_text(c),
                        cltape_cause_label(c, image->id),
                        cltape_cause_flags(c, CLTAPE_GROUP_MEM_FLAGS, against));
}

static bool refused_value(const struct cltape_cause *c)
{
    return sets_argument(c) &&
           cltape_blame(c, "the driver did not accept %s for %s",
                        CLTAPE_IS_NULL(c, arg_value) ? "a NULL arg_value" : "this arg_value",
                        argument_text(c));
}

const struct cltape_mistake cltape_kernel_mistakes[] = {
    {bad_index, {CL_INVALID_ARG_INDEX}},
    {bad_size, {CL_INVALID_ARG_SIZE}},
    {misplaced_null, {CL_INVALID_ARG_VALUE}},
    {bad_object, {CL_INVALID_MEM_OBJECT, CL_INVALID_SAMPLER, CL_INVALID_ARG_VALUE}},
    {wrong_image_access, {CL_INVALID_ARG_VALUE}},
    {refused_value, {CL_INVALID_ARG_VALUE}},
    {0},
};
