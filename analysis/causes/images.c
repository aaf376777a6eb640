/* Mistakes in making images and samplers. */
#include "analysis/causes/mistakes.h"

#include "analysis/text/identity.h"

struct axis {
    const char *name;
    enum cltape_image_desc_field field;
    enum cltape_parameter_name parameter; /* of the functions that take no description */
    cl_device_info limit;
};

// clang-format off
#define WIDTH(limit) {"width", CLTAPE_DESC_WIDTH, CLTAPE_ARG_image_width, CL_DEVICE_##limit}
#define HEIGHT(limit) {"height", CLTAPE_DESC_HEIGHT, CLTAPE_ARG_image_height, CL_DEVICE_##limit}
#define DEPTH {"depth", CLTAPE_DESC_DEPTH, CLTAPE_ARG_image_depth, CL_DEVICE_IMAGE3D_MAX_DEPTH}
#define LAYERS {"array size", CLTAPE_DESC_ARRAY_SIZE, CLTAPE_ARG_none, CL_DEVICE_IMAGE_MAX_ARRAY_SIZE}
// clang-format on

static const struct {
    cl_mem_object_type type;
    struct axis axes[3];
} image_types[] = {
    {CL_MEM_OBJECT_IMAGE1D, {WIDTH(IMAGE2D_MAX_WIDTH)}},
    {CL_MEM_OBJECT_IMAGE1D_BUFFER, {WIDTH(IMAGE_MAX_BUFFER_SIZE)}},
    {CL_MEM_OBJECT_IMAGE1D_ARRAY, {WIDTH(IMAGE2D_MAX_WIDTH), LAYERS}},
    {CL_MEM_OBJECT_IMAGE2D, {WIDTH(IMAGE2D_MAX_WIDTH), HEIGHT(IMAGE2D_MAX_HEIGHT)}},
    {CL_MEM_OBJECT_IMAGE2D_ARRAY, {WIDTH(IMAGE2D_MAX_WIDTH), HEIGHT(IMAGE2D_MAX_HEIGHT), LAYERS}},
    {CL_MEM_OBJECT_IMAGE3D, {WIDTH(IMAGE3D_MAX_WIDTH), HEIGHT(IMAGE3D_MAX_HEIGHT), DEPTH}},
};

static uint64_t requested(const struct cltape_cause *c, enum cltape_image_desc_field field,
                          enum cltape_parameter_name parameter)
{
    return CLTAPE_HAS(c->call->function, image_desc)
               ? CLTAPE_ARG_ITEM(c->call, image_desc, field)->number
               : cltape_call_arg(c->call, parameter)->number;
}

static bool makes_image(const struct cltape_cause *c)
{
    return CLTAPE_HAS(c->call->function, image_format);
}

static bool axis_is_wrong(const struct cltape_cause *c, const struct axis *axis)
{
    uint64_t size = requested(c, axis->field, axis->parameter), least, limit;
    if (!size)
        return cltape_blame(c, "the image's %s is 0", axis->name);
    return cltape_cause_limits(c, axis->limit, &least, &limit) && size > limit &&
           cltape_blame(c, "the image's %s %" PRIu64 " is above this device's limit of %" PRIu64,
                        axis->name, size, limit);
}

static bool bad_size(const struct cltape_cause *c)
{
    uint64_t type = makes_image(c) ? cltape_memory_requested(c->call).type : 0;
    for (size_t i = 0; i < G_N_ELEMENTS(image_types); i++)
        for (size_t axis = 0; image_types[i].type == type && axis < 3; axis++)
            if (image_types[i].axes[axis].name && axis_is_wrong(c, &image_types[i].axes[axis]))
                return true;
    return false;
}

static bool bad_pitch(const struct cltape_cause *c)
{
    uint64_t pitch = requested(c, CLTAPE_DESC_ROW_PITCH, CLTAPE_ARG_image_row_pitch);
    if (!makes_image(c) || !pitch)
        return false;
    struct cltape_memory image = cltape_memory_requested(c->call);
    if (CLTAPE_IS_NULL(c, host_ptr) && !image.parent)
        return cltape_blame(c, "the row pitch is %" PRIu64 ", but must be 0 without a host_ptr",
                            pitch);
    if (!image.element_size)
        return false;
    if (pitch / image.element_size < image.extent[0])
        return cltape_blame(c,
                            "the row pitch %" PRIu64 " is less than a row of %" PRIu64
                            " pixels of %" PRIu64 " bytes",
                            pitch, image.extent[0], image.element_size);
    return pitch % image.element_size &&
           cltape_blame(
               c, "the row pitch %" PRIu64 " is not a multiple of a pixel's %" PRIu64 " bytes",
               pitch, image.element_size);
}

static bool bad_description(const struct cltape_cause *c)
{
    if (CLTAPE_IS_NULL(c, image_desc))
        return cltape_blame(c, "image_desc is NULL");
    if (!cltape_value_length(CLTAPE_ARG(c->call, image_desc)))
        return false;
    struct cltape_memory image = cltape_memory_requested(c->call);
    if (!cltape_memory_is_image(&image))
        return cltape_blame(c, "%s is no image type", cltape_cause_constant(c, image.type));
    const struct cltape_recorded_object *parent = cltape_cause_find(c, CLTAPE_MEM, image.parent);
    return parent && image.size > parent->memory.size &&
           cltape_blame(c, "the image needs %" PRIu64 " bytes, but %s has %" PRIu64, image.size,
                        cltape_cause_label(c, parent->id), parent->memory.size);
}

static const char *format_text(const struct cltape_cause *c, const struct cltape_memory *image)
{
    return cltape_cause_format(c, "%s, %s", cltape_cause_constant(c, image->channel_order),
                               cltape_cause_constant(c, image->channel_type));
}

static bool bad_format(const struct cltape_cause *c)
{
    if (CLTAPE_IS_NULL(c, image_format))
        return cltape_blame(c, "image_format is NULL");
    if (!cltape_value_length(CLTAPE_ARG(c->call, image_format)))
        return false;
    struct cltape_memory image = cltape_memory_requested(c->call);
    if (c->call->status == CL_INVALID_OPERATION) /* PoCL's answer to any image that it lacks */
        return cltape_blame(c, "the driver did not accept this %s of format %s with flags %s",
                            cltape_memory_type_name(&image), format_text(c, &image),
                            cltape_cause_flags(c, CLTAPE_GROUP_MEM_FLAGS, image.flags));
    if (c->call->status == CL_INVALID_IMAGE_FORMAT_DESCRIPTOR)
        return cltape_blame(c, "the driver did not accept the format %s", format_text(c, &image));
    return cltape_blame(c, "this device has no %s of format %s with flags %s",
                        cltape_memory_type_name(&image), format_text(c, &image),
                        cltape_cause_flags(c, CLTAPE_GROUP_MEM_FLAGS, image.flags));
}

static bool different_formats(const struct cltape_cause *c)
{
    const struct cltape_recorded_object *from = CLTAPE_TAKEN(c, MEM, src),
                                        *to = CLTAPE_TAKEN(c, MEM, dst);
    if (!from || !to ||
        (from->memory.channel_order == to->memory.channel_order &&
         from->memory.channel_type == to->memory.channel_type))
        return false;
    return cltape_blame(c, "%s has the format %s, but %s has %s", cltape_cause_label(c, from->id),
                        format_text(c, &from->memory), cltape_cause_label(c, to->id),
                        format_text(c, &to->memory));
}

static bool no_images(const struct cltape_cause *c)
{
    uint64_t least, any;
    return (makes_image(c) || c->call->function->result.detail == CLTAPE_SAMPLER) &&
           cltape_cause_limits(c, CL_DEVICE_IMAGE_SUPPORT, &least, &any) && !any &&
           cltape_blame(c, "this device does not support images");
}

static bool bad_sampler(const struct cltape_cause *c)
{
    if (!CLTAPE_HAS(c->call->function, addressing_mode))
        return false;
    uint64_t addressing = CLTAPE_ARG_NUMBER(c->call, addressing_mode);
    uint64_t filter = CLTAPE_ARG_NUMBER(c->call, filter_mode);
    if (addressing < CL_ADDRESS_NONE || addressing > CL_ADDRESS_MIRRORED_REPEAT)
        return cltape_blame(c, "%s is no addressing mode", cltape_cause_constant(c, addressing));
    if (filter != CL_FILTER_NEAREST && filter != CL_FILTER_LINEAR)
        return cltape_blame(c, "%s is no filter mode", cltape_cause_constant(c, filter));
    return addressing >= CL_ADDRESS_REPEAT && !CLTAPE_ARG_NUMBER(c->call, normalized_coords) &&
           cltape_blame(c, "%s needs normalised coordinates", cltape_cause_constant(c, addressing));
}

const struct cltape_mistake cltape_image_mistakes[] = {
    {no_images, {CL_INVALID_OPERATION}},
    {bad_description, {CL_INVALID_IMAGE_DESCRIPTOR, CL_INVALID_VALUE}},
    {bad_size, {CL_INVALID_IMAGE_SIZE, CL_INVALID_IMAGE_DESCRIPTOR, CL_INVALID_OPERATION}},
    {bad_pitch, {CL_INVALID_IMAGE_SIZE, CL_INVALID_IMAGE_DESCRIPTOR}},
    {bad_format,
     {CL_INVALID_IMAGE_FORMAT_DESCRIPTOR, CL_IMAGE_FORMAT_NOT_SUPPORTED, CL_INVALID_OPERATION}},
    {different_formats, {CL_IMAGE_FORMAT_MISMATCH}},
    {bad_sampler, {CL_INVALID_VALUE}},
    {0},
};
