/* Images of every type and format, each of BYTES bytes. */
#include "tests/samples/support/rig.h"

#include <string.h>

enum {
    PIXEL_SIZE = 4,
    PADDING = 64,
};

struct shape {
    cl_mem_object_type type;
    size_t region[3];
};

static const struct shape shapes[] = {
    {CL_MEM_OBJECT_IMAGE2D, {16, 16, 1}},      {CL_MEM_OBJECT_IMAGE1D, {256, 1, 1}},
    {CL_MEM_OBJECT_IMAGE1D_ARRAY, {64, 4, 1}}, {CL_MEM_OBJECT_IMAGE2D_ARRAY, {16, 4, 4}},
    {CL_MEM_OBJECT_IMAGE3D, {16, 8, 2}},
};
static const cl_image_format rgba = {CL_RGBA, CL_UNSIGNED_INT8};
static const size_t origin[3];

static cl_image_desc describe(const struct shape *shape)
{
    cl_image_desc description = {.image_type = shape->type, .image_width = shape->region[0]};
    if (shape->type == CL_MEM_OBJECT_IMAGE1D_ARRAY)
        description.image_array_size = shape->region[1];
    else
        description.image_height = shape->region[1];
    if (shape->type == CL_MEM_OBJECT_IMAGE2D_ARRAY)
        description.image_array_size = shape->region[2];
    else
        description.image_depth = shape->region[2];
    return description;
}

static cl_mem create_image(const struct rig *rig, cl_mem_flags flags, const cl_image_format *format,
                           cl_image_desc description, void *host)
{
    cl_int status;
    cl_mem image = clCreateImage(rig->session.context, flags, format, &description, host, &status);
    CHECK(status);
    return image;
}

static void increment_image(const struct rig *rig, cl_mem image, const size_t region[3])
{
    CHECK(clEnqueueCopyImageToBuffer(rig->queue, image, rig->buffer, origin, region, 0, 0, NULL,
                                     NULL));
    increment(rig, rig->buffer);
    CHECK(clEnqueueCopyBufferToImage(rig->queue, rig->buffer, image, 0, origin, region, 0, NULL,
                                     NULL));
}

static void expect_image(const struct rig *rig, cl_mem image, const size_t region[3], unsigned seed)
{
    uint8_t *bytes = make_bytes(0);
    CHECK(
        clEnqueueReadImage(rig->queue, image, CL_TRUE, origin, region, 0, 0, bytes, 0, NULL, NULL));
    consume_bytes(bytes, seed, 1);
}

static size_t count_rows(const struct shape *shape)
{
    return shape->region[1] * shape->region[2];
}

static void copy_rows(const struct shape *shape, uint8_t *to, size_t to_pitch, const uint8_t *from,
                      size_t from_pitch)
{
    for (size_t row = 0; row < count_rows(shape); row++)
        memcpy(to + row * to_pitch, from + row * from_pitch, shape->region[0] * PIXEL_SIZE);
}

/* For rows that are all `row_pitch` apart. The layers of a 1D array count as slices. */
static size_t slice_pitch(const struct shape *shape, size_t row_pitch)
{
    if (shape->type == CL_MEM_OBJECT_IMAGE1D_ARRAY)
        return row_pitch;
    return shape->region[2] > 1 ? row_pitch * shape->region[1] : 0;
}

static void for_each_shape(void (*exercise)(const struct rig *, const struct shape *))
{
    struct rig rig = open_rig();
    for (size_t i = 0; i < COUNT(shapes); i++)
        exercise(&rig, &shapes[i]);
    close_rig(&rig);
}

static void transfer_with_holes(const struct rig *rig, const struct shape *shape)
{
    const size_t width = shape->region[0] * PIXEL_SIZE, pitch = sparse_pitch();
    cl_mem image = create_image(rig, 0, &rgba, describe(shape), NULL);
    uint8_t *packed = make_bytes(OTHER_SEED), *rows = make_sparse_rows(count_rows(shape));
    copy_rows(shape, rows, pitch, packed, width);
    CHECK(clEnqueueWriteImage(rig->queue, image, CL_FALSE, origin, shape->region, pitch,
                              slice_pitch(shape, pitch), rows, 0, NULL, NULL));
    increment_image(rig, image, shape->region);
    CHECK(clEnqueueReadImage(rig->queue, image, CL_TRUE, origin, shape->region, pitch,
                             slice_pitch(shape, pitch), rows, 0, NULL, NULL));
    copy_rows(shape, packed, width, rows, pitch);
    drop_sparse_rows(rows, count_rows(shape));
    consume_bytes(packed, OTHER_SEED, 1);
    CHECK(clReleaseMemObject(image));
}

static void every_type_transferred(void)
{
    for_each_shape(transfer_with_holes);
}

static void map_twice(const struct rig *rig, const struct shape *shape)
{
    const size_t width = shape->region[0] * PIXEL_SIZE;
    cl_mem image = create_image(rig, 0, &rgba, describe(shape), NULL);
    uint8_t *packed = make_bytes(OTHER_SEED);
    size_t pitch, slices;
    cl_int status;
    uint8_t *rows =
        clEnqueueMapImage(rig->queue, image, CL_TRUE, CL_MAP_WRITE_INVALIDATE_REGION, origin,
                          shape->region, &pitch, &slices, 0, NULL, NULL, &status);
    CHECK(status);
    copy_rows(shape, rows, pitch, packed, width);
    CHECK(clEnqueueUnmapMemObject(rig->queue, image, rows, 0, NULL, NULL));

    increment_image(rig, image, shape->region);
    rows = clEnqueueMapImage(rig->queue, image, CL_TRUE, CL_MAP_READ, origin, shape->region, &pitch,
                             &slices, 0, NULL, NULL, &status);
    CHECK(status);
    copy_rows(shape, packed, width, rows, pitch);
    CHECK(clEnqueueUnmapMemObject(rig->queue, image, rows, 0, NULL, NULL));
    consume_bytes(packed, OTHER_SEED, 1);
    CHECK(clReleaseMemObject(image));
}

static void every_type_mapped(void)
{
    for_each_shape(map_twice);
}

static void create_from_padded_rows(const struct rig *rig, const struct shape *shape)
{
    static const cl_mem_flags ways[] = {CL_MEM_COPY_HOST_PTR, CL_MEM_USE_HOST_PTR};
    const size_t width = shape->region[0] * PIXEL_SIZE;
    cl_image_desc description = describe(shape);
    description.image_row_pitch = width + PADDING;
    description.image_slice_pitch = slice_pitch(shape, width + PADDING);

    for (size_t i = 0; i < COUNT(ways); i++) {
        uint8_t *packed = make_bytes(OTHER_SEED), *rows = make_sparse_rows(1);
        copy_rows(shape, rows, description.image_row_pitch, packed, width);
        cl_mem image = create_image(rig, ways[i], &rgba, description, rows);
        increment_image(rig, image, shape->region);
        expect_image(rig, image, shape->region, OTHER_SEED);
        CHECK(clReleaseMemObject(image));
        drop_sparse_rows(rows, 1);
        drop_bytes(packed);
    }
}

static void every_type_from_host_memory(void)
{
    for_each_shape(create_from_padded_rows);
}

static size_t pixel_size(const struct rig *rig, const cl_image_format *format)
{
    size_t size;
    cl_mem probe = create_image(rig, 0, format, describe(&shapes[0]), NULL);
    CHECK(clGetImageInfo(probe, CL_IMAGE_ELEMENT_SIZE, sizeof(size), &size, NULL));
    CHECK(clReleaseMemObject(probe));
    return size;
}

static void every_format(void)
{
    struct rig rig = open_rig();
    cl_image_format formats[256];
    cl_uint count;
    CHECK(clGetSupportedImageFormats(rig.session.context, CL_MEM_READ_WRITE, CL_MEM_OBJECT_IMAGE2D,
                                     COUNT(formats), formats, &count));
    REQUIRE(count > 0 && count <= COUNT(formats));
    for (cl_uint i = 0; i < count; i++) {
        struct shape shape = {CL_MEM_OBJECT_IMAGE2D,
                              {BYTES / 4 / pixel_size(&rig, &formats[i]), 4, 1}};
        uint8_t *bytes = make_bytes(i);
        cl_mem image =
            create_image(&rig, CL_MEM_COPY_HOST_PTR, &formats[i], describe(&shape), bytes);
        drop_bytes(bytes);
        increment_image(&rig, image, shape.region);
        expect_image(&rig, image, shape.region, i);
        CHECK(clReleaseMemObject(image));
    }
    close_rig(&rig);
}

static void view_buffer(const struct shape *shape)
{
    struct rig rig = open_rig();
    need(shape->type != CL_MEM_OBJECT_IMAGE2D ||
         extension_version(rig.session.device, "cl_khr_image2d_from_buffer"));
    cl_image_desc description = describe(shape);
    description.buffer = rig.buffer;
    cl_mem image = create_image(&rig, 0, &rgba, description, NULL);
    uint8_t *bytes = make_bytes(OTHER_SEED);
    CHECK(clEnqueueWriteImage(rig.queue, image, CL_TRUE, origin, shape->region, 0, 0, bytes, 0,
                              NULL, NULL));
    drop_bytes(bytes);
    increment(&rig, rig.buffer);
    expect_image(&rig, image, shape->region, OTHER_SEED);
    CHECK(clReleaseMemObject(image));
    close_rig(&rig);
}

static void line_from_buffer(void)
{
    view_buffer(&(struct shape){CL_MEM_OBJECT_IMAGE1D_BUFFER, {256, 1, 1}});
}

static void plane_from_buffer(void)
{
    view_buffer(&(struct shape){CL_MEM_OBJECT_IMAGE2D, {64, 4, 1}});
}

/* Every coordinate lies outside the image, so the result depends on the sampler's settings. */
static void samplers(void)
{
    static const char source[] =
        "kernel void increment(global uchar4 *out, read_only image2d_t in, sampler_t wrapping)\n"
        "{\n"
        "    int i = get_global_id(0);\n"
        "    float2 place = ((float2)(i % 16, i / 16) + 0.5f) / 16 + 1;\n"
        "    out[i] = convert_uchar4(read_imageui(in, wrapping, place) + 1);\n"
        "}\n";
    static const cl_sampler_properties wrapping[] = {
        CL_SAMPLER_NORMALIZED_COORDS, CL_TRUE, CL_SAMPLER_ADDRESSING_MODE, CL_ADDRESS_REPEAT, 0};
    struct session session = open_session();
    struct rig rig = open_rig_with(session, build_kernel(&session, source, "increment"));
    cl_sampler both[] = {
        clCreateSampler(session.context, CL_TRUE, CL_ADDRESS_REPEAT, CL_FILTER_NEAREST, NULL),
        clCreateSamplerWithProperties(session.context, wrapping, NULL),
    };
    for (unsigned i = 0; i < COUNT(both); i++) {
        uint8_t *bytes = make_bytes(OTHER_SEED + i);
        cl_mem image = create_image(&rig, CL_MEM_COPY_HOST_PTR, &rgba, describe(&shapes[0]), bytes);
        drop_bytes(bytes);
        SET_ARG(rig.increment, 0, rig.buffer);
        SET_ARG(rig.increment, 1, image);
        SET_ARG(rig.increment, 2, both[i]);
        launch(rig.queue, rig.increment, BYTES / PIXEL_SIZE);
        expect_buffer(&rig, rig.buffer, OTHER_SEED + i, 1);
        CHECK(clReleaseSampler(both[i]));
        CHECK(clReleaseMemObject(image));
    }
    close_rig(&rig);
}

static void older_and_newer_creators(void)
{
    const struct shape *flat = &shapes[0], *deep = &shapes[COUNT(shapes) - 1];
    const struct shape *shape_of[] = {flat, deep, flat};
    const cl_image_desc description = describe(flat);
    const cl_mem_flags flags = CL_MEM_COPY_HOST_PTR;
    struct rig rig = open_rig();
    cl_context context = rig.session.context;
    uint8_t *bytes = make_bytes(OTHER_SEED);
    cl_mem images[] = {
        clCreateImage2D(context, flags, &rgba, flat->region[0], flat->region[1], 0, bytes, NULL),
        clCreateImage3D(context, flags, &rgba, deep->region[0], deep->region[1], deep->region[2], 0,
                        0, bytes, NULL),
        clCreateImageWithProperties(context, NULL, flags, &rgba, &description, bytes, NULL),
    };
    drop_bytes(bytes);
    for (size_t i = 0; i < COUNT(images); i++) {
        increment_image(&rig, images[i], shape_of[i]->region);
        expect_image(&rig, images[i], shape_of[i]->region, OTHER_SEED);
        CHECK(clReleaseMemObject(images[i]));
    }
    close_rig(&rig);
}

SAMPLE_MAIN(SCENARIO(every_type_transferred), SCENARIO(every_type_mapped),
            SCENARIO(every_type_from_host_memory), SCENARIO(every_format),
            SCENARIO(line_from_buffer), SCENARIO(plane_from_buffer), SCENARIO(samplers),
            SCENARIO(older_and_newer_creators))
