#include "tests/generator/kernels.h"

#include "tests/generator/memory.h"
#include "tests/generator/random.h"
#include "tests/generator/steps.h"

#include <string.h>

static const char *source =
    "kernel void stir(global const uchar *in, global uchar *out, uint salt)\n"
    "{\n"
    "    size_t i = get_global_id(0);\n"
    "    out[i] = out[i] * 3 + in[i] + salt;\n"
    "}\n"
    "kernel void seal(global uchar *out)\n"
    "{\n"
    "    out[get_global_id(0)] += 1;\n"
    "}\n";
static const size_t group_size = 16;

static cl_program program;
static cl_kernel stir;

void kernels_init(void)
{
    program = build_program(&session, source, NULL);
    stir = create_kernel(program, "stir");
}

void kernels_release(void)
{
    CHECK(clReleaseKernel(stir));
    CHECK(clReleaseProgram(program));
}

/* Returns the model of what the kernel sees, which is at least half of the memory. */
static uint8_t *set_argument(cl_uint index, struct memory *memory)
{
    if (memory->kind == BUFFER) {
        struct window window = memory_window(memory);
        CHECK(clSetKernelArg(stir, index, sizeof(cl_mem), &window.object));
        return window.model;
    }
    size_t offset = random_one_in(2) ? 0 : random_below(MEMORY_SIZE / 2);
    CHECK(clSetKernelArgSVMPointer(stir, index, memory->pointer + offset));
    return memory->model + offset;
}

void step_launch(void)
{
    struct memory *input = memory_pick(BUFFER | SVM, NULL);
    struct memory *output = memory_pick(BUFFER | SVM, input);
    const uint8_t *in = set_argument(0, input);
    uint8_t *out = set_argument(1, output);
    cl_uint salt = (cl_uint)random_below(UINT32_MAX);
    size_t size = group_size * random_between(1, MEMORY_SIZE / 2 / group_size);
    CHECK(clSetKernelArg(stir, 2, sizeof(salt), &salt));

    struct draft draft;
    draft_init(&draft, &input->usage, &output->usage);
    CHECK(clEnqueueNDRangeKernel(QUEUE_OF(draft), stir, 1, NULL, &size, &group_size,
                                 EVENTS_OF(draft)));
    draft_commit(&draft);
    for (size_t i = 0; i < size; i++)
        out[i] = (uint8_t)(out[i] * 3U + in[i] + salt);
}

void step_recreate_kernel(void)
{
    user_events_complete_all();
    CHECK(clReleaseKernel(stir));
    stir = create_kernel(program, "stir");
}

void kernels_seal(void)
{
    static const size_t size = MEMORY_SIZE;
    struct memory *buffer = memory_pick(BUFFER, NULL);
    struct memory *host = memory_pick(HOST, NULL);
    cl_kernel seal = create_kernel(program, "seal");
    CHECK(clSetKernelArg(seal, 0, sizeof(cl_mem), &buffer->object));

    struct draft draft;
    draft_init(&draft, NULL, &buffer->usage);
    CHECK(clEnqueueNDRangeKernel(QUEUE_OF(draft), seal, 1, NULL, &size, &group_size,
                                 EVENTS_OF(draft)));
    draft_commit(&draft);
    for (size_t i = 0; i < size; i++)
        buffer->model[i]++;

    draft_init(&draft, &buffer->usage, &host->usage);
    CHECK(clEnqueueReadBuffer(QUEUE_OF(draft), buffer->object, CL_FALSE, 0, size, host->pointer,
                              EVENTS_OF(draft)));
    draft_commit(&draft);
    memcpy(host->model, buffer->model, size);
    memory_verify(host);

    user_events_complete_all();
    CHECK(clReleaseKernel(seal));
}
