/* Each way of moving pixels into and out of an image. In between, a kernel inverts the first memory
 * object into the second. Rows in host memory are padded. */
#include "tests/samples/support/sample.h"

#include <stdint.h>
#include <string.h>

enum {
    WIDTH = 8,
    HEIGHT = 8,
    ROW = WIDTH * 4,
    SIZE = ROW * HEIGHT,
    HOST_PITCH = ROW + 16,
};

static const char source[] =
    "kernel void invert(read_only image2d_t in, write_only image2d_t out)\n"
    "{\n"
    "    int2 at = (int2)(get_global_id(0) % 8, get_global_id(0) / 8);\n"
    "    write_imageui(out, at, (uint4)(255) - read_imageui(in, at));\n"
    "}\n";

static const size_t origin[3] = {0, 0, 0};
static const size_t whole[3] = {WIDTH, HEIGHT, 1};

static struct session session;
static cl_mem input, output;
static uint8_t pixels[HEIGHT][HOST_PITCH]; /* what the input should hold */

static cl_mem create_image(void *contents)
{
    const cl_image_format format = {CL_RGBA, CL_UNSIGNED_INT8};
    const cl_image_desc shape = {.image_type = CL_MEM_OBJECT_IMAGE2D,
                                 .image_width = WIDTH,
                                 .image_height = HEIGHT,
                                 .image_row_pitch = HOST_PITCH};
    cl_int status;
    cl_mem image =
        clCreateImage(session.context, CL_MEM_COPY_HOST_PTR, &format, &shape, contents, &status);
    CHECK(status);
    return image;
}

static void begin(void)
{
    session = open_session();
    fill_random(pixels, sizeof(pixels), 1);
    input = create_image(pixels);
    output = create_image(pixels);
}

static void invert(void)
{
    cl_kernel kernel = build_kernel(&session, source, "invert");
    SET_ARG(kernel, 0, input);
    SET_ARG(kernel, 1, output);
    launch(session.queue, kernel, (size_t)WIDTH * HEIGHT);
    CHECK(clFinish(session.queue));
    CHECK(clReleaseKernel(kernel));
}

static void end(void)
{
    CHECK(clFinish(session.queue));
    CHECK(clReleaseMemObject(input));
    CHECK(clReleaseMemObject(output));
    close_session(&session);
}

static void check_inverted(const uint8_t *result, size_t pitch)
{
    for (size_t y = 0; y < HEIGHT; y++)
        for (size_t x = 0; x < ROW; x++)
            REQUIRE(result[y * pitch + x] == 255 - pixels[y][x]);
}

static void read_and_check(cl_mem image)
{
    uint8_t result[HEIGHT * HOST_PITCH];
    fill_random(result, sizeof(result), 2);
    CHECK(clEnqueueReadImage(session.queue, image, CL_TRUE, origin, whole, HOST_PITCH, 0, result, 0,
                             NULL, NULL));
    check_inverted(result, HOST_PITCH);
}

static void invert_and_read(void)
{
    invert();
    read_and_check(output);
    end();
}

static uint8_t *map(cl_mem image, cl_map_flags flags, size_t *pitch)
{
    cl_int status;
    uint8_t *mapped = clEnqueueMapImage(session.queue, image, CL_TRUE, flags, origin, whole, pitch,
                                        NULL, 0, NULL, NULL, &status);
    CHECK(status);
    return mapped;
}

static void create(void)
{
    begin();
    invert_and_read();
}

static void write_whole(void)
{
    begin();
    fill_random(pixels, sizeof(pixels), 3);
    CHECK(clEnqueueWriteImage(session.queue, input, CL_TRUE, origin, whole, HOST_PITCH, 0, pixels,
                              0, NULL, NULL));
    invert_and_read();
}

static void fill(void)
{
    const cl_uint colour[4] = {10, 20, 30, 40};
    begin();
    for (size_t y = 0; y < HEIGHT; y++)
        for (size_t x = 0; x < ROW; x++)
            pixels[y][x] = (uint8_t)colour[x % COUNT(colour)];
    CHECK(clEnqueueFillImage(session.queue, input, colour, origin, whole, 0, NULL, NULL));
    invert_and_read();
}

static void map_write(void)
{
    size_t pitch;
    begin();
    fill_random(pixels, sizeof(pixels), 4);
    uint8_t *mapped = map(input, CL_MAP_WRITE, &pitch);
    for (size_t y = 0; y < HEIGHT; y++)
        memcpy(mapped + y * pitch, pixels[y], ROW);
    CHECK(clEnqueueUnmapMemObject(session.queue, input, mapped, 0, NULL, NULL));
    invert_and_read();
}

static void from_buffer(void)
{
    uint8_t packed[HEIGHT][ROW];
    begin();
    fill_random(packed, SIZE, 5);
    for (size_t y = 0; y < HEIGHT; y++)
        memcpy(pixels[y], packed[y], ROW);
    cl_mem buffer = create_buffer(&session, CL_MEM_COPY_HOST_PTR, SIZE, packed);
    CHECK(
        clEnqueueCopyBufferToImage(session.queue, buffer, input, 0, origin, whole, 0, NULL, NULL));
    CHECK(clFinish(session.queue));
    CHECK(clReleaseMemObject(buffer));
    invert_and_read();
}

static void map_read(void)
{
    size_t pitch;
    begin();
    invert();
    uint8_t *mapped = map(output, CL_MAP_READ, &pitch);
    check_inverted(mapped, pitch);
    CHECK(clEnqueueUnmapMemObject(session.queue, output, mapped, 0, NULL, NULL));
    end();
}

static void copy(void)
{
    begin();
    invert();
    CHECK(clEnqueueCopyImage(session.queue, output, input, origin, origin, whole, 0, NULL, NULL));
    read_and_check(input);
    end();
}

static void to_buffer(void)
{
    uint8_t packed[SIZE];
    begin();
    invert();
    cl_mem buffer = create_buffer(&session, CL_MEM_READ_WRITE, SIZE, NULL);
    CHECK(
        clEnqueueCopyImageToBuffer(session.queue, output, buffer, origin, whole, 0, 0, NULL, NULL));
    read_buffer(session.queue, buffer, SIZE, packed);
    check_inverted(packed, ROW);
    CHECK(clReleaseMemObject(buffer));
    end();
}

SAMPLE_MAIN(SCENARIO(create), SCENARIO(write_whole), SCENARIO(fill), SCENARIO(map_write),
            SCENARIO(from_buffer), SCENARIO(map_read), SCENARIO(copy), SCENARIO(to_buffer))
