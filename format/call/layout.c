#include "format/call/layout.h"

#include <string.h>

/* This is far above any address or size in use, and low enough that adding a few cannot
 * overflow. */
#define TOO_LARGE (UINT64_C(1) << 60)

/* Results stop at TOO_LARGE, so that absurd arguments make an invalid layout. */
static uint64_t times(uint64_t a, uint64_t b)
{
    uint64_t product;
    return __builtin_mul_overflow(a, b, &product) ? TOO_LARGE : cltape_min(product, TOO_LARGE);
}

static uint64_t plus(uint64_t a, uint64_t b)
{
    return cltape_min(cltape_min(a, TOO_LARGE) + cltape_min(b, TOO_LARGE), TOO_LARGE);
}

static uint64_t slice_extent(const struct cltape_layout *layout)
{
    return plus(times(layout->rows - 1, layout->row_pitch), layout->row_size);
}

uint64_t cltape_layout_end(const struct cltape_layout *layout)
{
    uint64_t last_slice = plus(layout->start, times(layout->slices - 1, layout->slice_pitch));
    return plus(last_slice, slice_extent(layout));
}

bool cltape_layout_is_valid(const struct cltape_layout *layout)
{
    return layout->row_size && layout->rows && layout->slices &&
           (layout->rows == 1 || layout->row_pitch >= layout->row_size) &&
           (layout->slices == 1 || layout->slice_pitch >= slice_extent(layout)) &&
           cltape_layout_end(layout) < TOO_LARGE;
}

uint64_t cltape_layout_locate(const struct cltape_layout *layout, uint64_t packed, uint64_t *run)
{
    uint64_t size = cltape_layout_size(layout);
    if (cltape_layout_end(layout) - layout->start == size) {
        *run = size - packed;
        return layout->start + packed;
    }
    uint64_t row = packed / layout->row_size, column = packed % layout->row_size;
    *run = layout->row_size - column;
    return layout->start + row / layout->rows * layout->slice_pitch +
           row % layout->rows * layout->row_pitch + column;
}

static uint64_t channel_count(uint64_t channel_order)
{
    // clang-format off
    switch (channel_order) {
    case CL_R: case CL_A: case CL_INTENSITY: case CL_LUMINANCE: case CL_DEPTH:
        return 1;
    case CL_RG: case CL_RA: case CL_Rx:
        return 2;
    case CL_RGB: case CL_RGx: case CL_sRGB:
        return 3;
    case CL_RGBA: case CL_BGRA: case CL_ARGB: case CL_ABGR: case CL_RGBx: case CL_sRGBA:
    case CL_sBGRA: case CL_sRGBx:
        return 4;
    default:
        return 0;
    }
    // clang-format on
}

uint64_t cltape_image_element_size(uint64_t channel_order, uint64_t channel_type)
{
    // clang-format off
    switch (channel_type) {
    case CL_UNORM_SHORT_565: case CL_UNORM_SHORT_555:
        return 2;
    case CL_UNORM_INT_101010: case CL_UNORM_INT_101010_2: case CL_UNORM_INT24:
        return 4;
    case CL_SNORM_INT8: case CL_UNORM_INT8: case CL_SIGNED_INT8: case CL_UNSIGNED_INT8:
        return channel_count(channel_order);
    case CL_SNORM_INT16: case CL_UNORM_INT16: case CL_SIGNED_INT16: case CL_UNSIGNED_INT16:
    case CL_HALF_FLOAT:
        return 2 * channel_count(channel_order);
    case CL_SIGNED_INT32: case CL_UNSIGNED_INT32: case CL_FLOAT:
        return 4 * channel_count(channel_order);
    default:
        return 0;
    }
    // clang-format on
}

void cltape_memory_set_extent(struct cltape_memory *image, uint64_t width, uint64_t height,
                              uint64_t depth, uint64_t layers)
{
    bool is_array_1d = image->type == CL_MEM_OBJECT_IMAGE1D_ARRAY;
    bool is_array_2d = image->type == CL_MEM_OBJECT_IMAGE2D_ARRAY;
    bool is_3d = image->type == CL_MEM_OBJECT_IMAGE3D;
    bool has_height = is_3d || is_array_2d || image->type == CL_MEM_OBJECT_IMAGE2D;
    image->extent[0] = cltape_max(width, 1);
    image->extent[1] = cltape_max(has_height ? height : is_array_1d ? layers : 1, 1);
    image->extent[2] = cltape_max(is_3d ? depth : is_array_2d ? layers : 1, 1);
    image->size = times(times(image->element_size, image->extent[0]),
                        times(image->extent[1], image->extent[2]));
}

static void describe_image(const struct cltape_call *call, struct cltape_memory *image)
{
    image->channel_order = CLTAPE_ARG_ITEM(call, image_format, 0)->number;
    image->channel_type = CLTAPE_ARG_ITEM(call, image_format, 1)->number;
    image->element_size = cltape_image_element_size(image->channel_order, image->channel_type);
    if (!CLTAPE_HAS(call->function, image_desc)) {
        bool is_3d = CLTAPE_HAS(call->function, image_depth);
        image->type = is_3d ? CL_MEM_OBJECT_IMAGE3D : CL_MEM_OBJECT_IMAGE2D;
        cltape_memory_set_extent(image, CLTAPE_ARG_NUMBER(call, image_width),
                                 CLTAPE_ARG_NUMBER(call, image_height),
                                 CLTAPE_ARG_NUMBER(call, image_depth), 1);
        return;
    }
    uint64_t desc[CLTAPE_DESC_FIELD_COUNT];
    cltape_numbers_unpack(CLTAPE_ARG(call, image_desc), desc, CLTAPE_DESC_FIELD_COUNT);
    image->type = desc[CLTAPE_DESC_TYPE];
    image->parent = desc[CLTAPE_DESC_MEM_OBJECT];
    cltape_memory_set_extent(image, desc[CLTAPE_DESC_WIDTH], desc[CLTAPE_DESC_HEIGHT],
                             desc[CLTAPE_DESC_DEPTH], desc[CLTAPE_DESC_ARRAY_SIZE]);
}

struct cltape_memory cltape_memory_requested(const struct cltape_call *call)
{
    struct cltape_memory memory = {
        .type = CL_MEM_OBJECT_BUFFER,
        .flags = CLTAPE_ARG_NUMBER(call, flags),
        .size = CLTAPE_ARG_NUMBER(call, size),
        .extent = {1, 1, 1},
    };
    if (memory.flags & CL_MEM_USE_HOST_PTR)
        memory.address = CLTAPE_ARG_NUMBER(call, host_ptr);
    if (CLTAPE_HAS(call->function, image_format)) {
        describe_image(call, &memory);
    } else if (CLTAPE_HAS(call->function, buffer_create_info)) {
        memory.parent = CLTAPE_ARG_ID(call, buffer);
        memory.offset = CLTAPE_ARG_ITEM(call, buffer_create_info, 0)->number;
        memory.size = CLTAPE_ARG_ITEM(call, buffer_create_info, 1)->number;
    } else if (CLTAPE_HAS(call->function, pipe_packet_size)) {
        memory.type = CL_MEM_OBJECT_PIPE;
        memory.size = times(CLTAPE_ARG_NUMBER(call, pipe_packet_size),
                            CLTAPE_ARG_NUMBER(call, pipe_max_packets));
    }
    return memory;
}

/* A box of elements within rows and slices. A pitch of 0 means that they are packed. */
struct pixel_box {
    uint64_t element_size;
    uint64_t origin[3], region[3];
    uint64_t row_pitch, slice_pitch;
};

static struct cltape_layout layout_of_box(uint64_t base, const struct pixel_box *box)
{
    struct cltape_layout layout = {
        .row_size = times(box->region[0], box->element_size),
        .rows = box->region[1],
        .slices = box->region[2],
    };
    layout.row_pitch = box->row_pitch ? box->row_pitch : layout.row_size;
    layout.slice_pitch = box->slice_pitch ? box->slice_pitch : times(layout.rows, layout.row_pitch);
    layout.start = plus(
        plus(base, times(box->origin[0], box->element_size)),
        plus(times(box->origin[1], layout.row_pitch), times(box->origin[2], layout.slice_pitch)));
    return layout;
}

static bool is_image(const struct cltape_memory *memory)
{
    return memory->type != CL_MEM_OBJECT_BUFFER && memory->type != CL_MEM_OBJECT_PIPE &&
           memory->type != 0;
}

static struct pixel_box host_box(const struct cltape_call *call, const struct cltape_memory *memory)
{
    struct pixel_box box = {
        .element_size = is_image(memory) ? memory->element_size : 1,
        .region = {CLTAPE_ARG_NUMBER(call, size), 1, 1},
        .row_pitch = CLTAPE_ARG_NUMBER(call, row_pitch),
        .slice_pitch = CLTAPE_ARG_NUMBER(call, slice_pitch),
    };
    if (CLTAPE_HAS(call->function, image_format))
        memcpy(box.region, memory->extent, sizeof box.region);
    if (CLTAPE_HAS(call->function, image_desc)) {
        box.row_pitch = CLTAPE_ARG_ITEM(call, image_desc, CLTAPE_DESC_ROW_PITCH)->number;
        box.slice_pitch = CLTAPE_ARG_ITEM(call, image_desc, CLTAPE_DESC_SLICE_PITCH)->number;
    }
    if (CLTAPE_HAS(call->function, region)) {
        cltape_numbers_unpack(CLTAPE_ARG(call, region), box.region, 3);
        cltape_numbers_unpack(CLTAPE_ARG(call, host_origin), box.origin, 3);
    }
    /* The layers of a 1D array are counted like rows, but lie a slice pitch apart. */
    if (memory->type == CL_MEM_OBJECT_IMAGE1D_ARRAY && box.slice_pitch)
        box.row_pitch = box.slice_pitch;
    return box;
}

bool cltape_call_host_layout(const struct cltape_call *call, const struct cltape_memory *memory,
                             struct cltape_layout *layout)
{
    uint64_t base =
        CLTAPE_HAS(call->function, ptr) ? CLTAPE_ARG_NUMBER(call, ptr) : call->result.number;
    struct pixel_box box = host_box(call, memory);
    *layout = layout_of_box(base, &box);
    return base && cltape_layout_is_valid(layout);
}

static const struct side_names {
    enum cltape_parameter_name offset, origin, row_pitch, slice_pitch;
} side_names[] = {
    [CLTAPE_SIDE_ONLY] = {CLTAPE_ARG_offset, CLTAPE_ARG_origin, CLTAPE_ARG_buffer_row_pitch,
                          CLTAPE_ARG_buffer_slice_pitch},
    [CLTAPE_SIDE_SOURCE] = {CLTAPE_ARG_src_offset, CLTAPE_ARG_src_origin, CLTAPE_ARG_src_row_pitch,
                            CLTAPE_ARG_src_slice_pitch},
    [CLTAPE_SIDE_DESTINATION] = {CLTAPE_ARG_dst_offset, CLTAPE_ARG_dst_origin,
                                 CLTAPE_ARG_dst_row_pitch, CLTAPE_ARG_dst_slice_pitch},
};

static bool is_inside_image(const struct pixel_box *box, const struct cltape_memory *image)
{
    for (size_t axis = 0; axis < 3; axis++)
        if (plus(box->origin[axis], box->region[axis]) > image->extent[axis])
            return false;
    return true;
}

bool cltape_call_object_layout(const struct cltape_call *call, enum cltape_side side,
                               const struct cltape_memory *memory,
                               const struct cltape_memory *other, struct cltape_layout *layout)
{
    const struct side_names *names = &side_names[side];
    struct pixel_box box = {
        .element_size = 1,
        .region = {CLTAPE_ARG_NUMBER(call, size), 1, 1},
        .row_pitch = cltape_call_arg(call, names->row_pitch)->number,
        .slice_pitch = cltape_call_arg(call, names->slice_pitch)->number,
    };
    if (CLTAPE_HAS(call->function, region)) {
        cltape_numbers_unpack(CLTAPE_ARG(call, region), box.region, 3);
        cltape_numbers_unpack(cltape_call_arg(call, names->origin), box.origin, 3);
    }
    if (is_image(memory)) {
        box.element_size = memory->element_size;
        box.row_pitch = times(memory->extent[0], memory->element_size);
        box.slice_pitch = times(memory->extent[1], box.row_pitch);
    } else if (other && is_image(other)) {
        box.element_size = other->element_size;
    }
    *layout = layout_of_box(cltape_call_arg(call, names->offset)->number, &box);
    return cltape_layout_is_valid(layout) && cltape_layout_end(layout) <= memory->size &&
           (!is_image(memory) || is_inside_image(&box, memory));
}

struct cltape_value cltape_numbers_pack(struct cltape_arena *arena, const void *numbers,
                                        size_t count)
{
    struct cltape_value list = cltape_list(arena, count);
    for (size_t i = 0; i < list.count; i++) {
        list.items[i] = cltape_number(0);
        memcpy(&list.items[i].number, (const char *)numbers + i * sizeof(uint64_t),
               sizeof(uint64_t));
    }
    return list;
}

void cltape_numbers_unpack(const struct cltape_value *list, void *numbers, size_t count)
{
    for (size_t i = 0; i < count; i++)
        memcpy((char *)numbers + i * sizeof(uint64_t), &cltape_value_item(list, i)->number,
               sizeof(uint64_t));
}
