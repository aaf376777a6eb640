/* Runs the kernel `compute` of a varied source once for each variation, and prints its results:
 *
 *     varied_kernel SCENARIO FILE WORDS VARIATION,VARIATION...
 *
 * The kernel has 256 work-items, in groups of 16 and with an offset of 256. It writes WORDS words.
 */
#include "tests/samples/support/sample.h"

#include <stdio.h>
#include <stdlib.h>

enum {
    ITEMS = 256,
    GROUP = 16,
    CHANNELS = 4,
};

static cl_kernel build_file(const struct session *session)
{
    static char source[1 << 18];
    FILE *file = fopen(scenario_argument(0), "re");
    REQUIRE(file && fread(source, 1, sizeof(source) - 1, file));
    fclose(file);
    return build_kernel(session, source, "compute");
}

/* The words of `written` follow those of the buffer, unless it is NULL. */
static void run_variations(const struct session *session, cl_kernel kernel, cl_uint index,
                           cl_mem written)
{
    const size_t items = ITEMS, group = GROUP, words = strtoul(scenario_argument(1), NULL, 10);
    cl_uint *results = calloc(words + ITEMS, sizeof *results);
    cl_mem buffer = create_buffer(session, 0, words * sizeof *results, NULL);
    SET_ARG(kernel, 0, buffer);
    for (char *next = (char *)scenario_argument(2); *next; next += *next == ',') {
        cl_uint variation = (cl_uint)strtoul(next, &next, 10);
        SET_ARG(kernel, index, variation);
        CHECK(clEnqueueNDRangeKernel(session->queue, kernel, 1, &items, &items, &group, 0, NULL,
                                     NULL));
        read_buffer(session->queue, buffer, words * sizeof *results, results);
        if (written)
            CHECK(clEnqueueReadImage(session->queue, written, CL_TRUE, (size_t[]){0, 0, 0},
                                     (size_t[]){ITEMS, 1, 1}, 0, 0, results + words, 0, NULL,
                                     NULL));
        for (size_t i = 0; i < words + (written ? ITEMS : 0); i++)
            printf("%u\n", results[i]);
    }
    free(results);
    CHECK(clReleaseMemObject(buffer));
    CHECK(clReleaseKernel(kernel));
}

static void buffer(void)
{
    struct session session = open_session();
    run_variations(&session, build_file(&session), 1, NULL);
    close_session(&session);
}

static cl_mem create_row(const struct session *session, cl_channel_type type, void *pixels)
{
    cl_int status;
    cl_mem image = clCreateImage(
        session->context, CL_MEM_COPY_HOST_PTR, &(cl_image_format){CL_RGBA, type},
        &(cl_image_desc){
            .image_type = CL_MEM_OBJECT_IMAGE2D, .image_width = ITEMS, .image_height = 1},
        pixels, &status);
    CHECK(status);
    return image;
}

/* The kernel also takes three images, in which pixel `i` has the value i / 255: one of bytes and
 * one of floats to read, and one of bytes to write. */
static void images(void)
{
    static cl_uchar bytes[ITEMS * CHANNELS];
    static cl_float floats[ITEMS * CHANNELS];
    for (size_t i = 0; i < COUNT(bytes); i++) {
        bytes[i] = (cl_uchar)(i / CHANNELS);
        floats[i] = (float)bytes[i] / 255;
    }
    struct session session = open_session();
    cl_kernel kernel = build_file(&session);
    cl_mem rows[] = {create_row(&session, CL_UNORM_INT8, bytes),
                     create_row(&session, CL_FLOAT, floats),
                     create_row(&session, CL_UNORM_INT8, bytes)};
    for (cl_uint i = 0; i < COUNT(rows); i++)
        SET_ARG(kernel, i + 1, rows[i]);
    run_variations(&session, kernel, COUNT(rows) + 1, rows[2]);
    for (size_t i = 0; i < COUNT(rows); i++)
        CHECK(clReleaseMemObject(rows[i]));
    close_session(&session);
}

SAMPLE_MAIN(SCENARIO(buffer), SCENARIO(images))
