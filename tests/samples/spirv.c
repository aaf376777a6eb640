/* A program in SPIR-V. Its kernel adds a specialisation constant to each byte. */
#include "tests/samples/support/rig.h"

#include <CL/cl_ext.h>
#include <string.h>

enum {
    STEP_SPEC_ID = 7,
    DEFAULT_STEP = 100,
};

/* clang-format off */
enum opcode {
    MEMORY_MODEL = 14, ENTRY_POINT = 15, CAPABILITY = 17, TYPE_VOID = 19, TYPE_INT = 21,
    TYPE_VECTOR = 23, TYPE_POINTER = 32, TYPE_FUNCTION = 33, SPEC_CONSTANT = 50, FUNCTION = 54,
    FUNCTION_PARAMETER = 55, FUNCTION_END = 56, VARIABLE = 59, LOAD = 61, STORE = 62,
    IN_BOUNDS_PTR_ACCESS_CHAIN = 70, DECORATE = 71, COMPOSITE_EXTRACT = 81, I_ADD = 128,
    LABEL = 248, RETURN = 253,
};

enum operand {
    ADDRESSES = 4, KERNEL = 6, INT64 = 11, INT8 = 39, /* capabilities, and the execution model */
    PHYSICAL64 = 2, OPENCL = 2,                       /* the memory model */
    INPUT = 1, CROSS_WORKGROUP = 5,                   /* storage classes */
    SPEC_ID = 1, BUILT_IN = 11, CONSTANT = 22,        /* decorations */
    GLOBAL_INVOCATION_ID = 28,
};

enum id {
    VOID = 1, UCHAR, ULONG, ULONG3, ULONG3_POINTER, UCHAR_POINTER, SIGNATURE, GLOBAL_ID, STEP,
    INCREMENT, ARGUMENT, BODY, IDS, INDEX, PLACE, BEFORE, AFTER, ID_BOUND,
};

#define HEAD(opcode, operands) (((operands) + 1) << 16 | (opcode))
#define OP(opcode, ...) HEAD(opcode, sizeof((int[]){__VA_ARGS__}) / sizeof(int)), __VA_ARGS__
#define LETTERS(a, b, c, d) ((a) | (b) << 8 | (c) << 16 | (d) << 24)

static const uint32_t module[] = {
    0x07230203, 0x00010000, 0, ID_BOUND, 0, /* SPIR-V 1.0 */
    OP(CAPABILITY, ADDRESSES), OP(CAPABILITY, KERNEL), OP(CAPABILITY, INT64), OP(CAPABILITY, INT8),
    OP(MEMORY_MODEL, PHYSICAL64, OPENCL),
    OP(ENTRY_POINT, KERNEL, INCREMENT,
       LETTERS('i', 'n', 'c', 'r'), LETTERS('e', 'm', 'e', 'n'), LETTERS('t', 0, 0, 0), GLOBAL_ID),
    OP(DECORATE, GLOBAL_ID, BUILT_IN, GLOBAL_INVOCATION_ID),
    OP(DECORATE, GLOBAL_ID, CONSTANT),
    OP(DECORATE, STEP, SPEC_ID, STEP_SPEC_ID),

    OP(TYPE_VOID, VOID),
    OP(TYPE_INT, UCHAR, 8, 0),
    OP(TYPE_INT, ULONG, 64, 0),
    OP(TYPE_VECTOR, ULONG3, ULONG, 3),
    OP(TYPE_POINTER, ULONG3_POINTER, INPUT, ULONG3),
    OP(TYPE_POINTER, UCHAR_POINTER, CROSS_WORKGROUP, UCHAR),
    OP(TYPE_FUNCTION, SIGNATURE, VOID, UCHAR_POINTER),
    OP(SPEC_CONSTANT, UCHAR, STEP, DEFAULT_STEP),
    OP(VARIABLE, ULONG3_POINTER, GLOBAL_ID, INPUT),

    OP(FUNCTION, VOID, INCREMENT, 0, SIGNATURE),
    OP(FUNCTION_PARAMETER, UCHAR_POINTER, ARGUMENT),
    OP(LABEL, BODY),
    OP(LOAD, ULONG3, IDS, GLOBAL_ID),
    OP(COMPOSITE_EXTRACT, ULONG, INDEX, IDS, 0),
    OP(IN_BOUNDS_PTR_ACCESS_CHAIN, UCHAR_POINTER, PLACE, ARGUMENT, INDEX),
    OP(LOAD, UCHAR, BEFORE, PLACE),
    OP(I_ADD, UCHAR, AFTER, BEFORE, STEP),
    OP(STORE, PLACE, AFTER),
    HEAD(RETURN, 0),
    HEAD(FUNCTION_END, 0),
};
/* clang-format on */

static struct session open_spirv_session(void)
{
    struct session session = open_session();
    need(extension_version(session.device, "cl_khr_il_program"));
    return session;
}

static cl_program load_module(const struct session *session, clCreateProgramWithILKHR_fn create)
{
    cl_int status;
    uint8_t *bytes = make_bytes(0);
    memcpy(bytes, module, sizeof(module));
    cl_program program = create(session->context, bytes, sizeof(module), &status);
    CHECK(status);
    drop_bytes(bytes);
    return program;
}

static void build_and_expect(struct session session, cl_program program, unsigned step)
{
    CHECK(clBuildProgram(program, 0, NULL, NULL, NULL, NULL));
    struct rig rig = open_rig_with(session, create_kernel(program, "increment"));
    increment(&rig, rig.buffer);
    expect_buffer(&rig, rig.buffer, FIRST_SEED, step);
    CHECK(clReleaseProgram(program));
    close_rig(&rig);
}

static void specialised(void)
{
    struct session session = open_spirv_session();
    cl_program program = load_module(&session, clCreateProgramWithIL);
    cl_uchar step = 3;
    CHECK(clSetProgramSpecializationConstant(program, STEP_SPEC_ID, sizeof(step), &step));
    explicit_bzero(&step, sizeof(step));
    build_and_expect(session, program, 3);
}

static void khr_form(void)
{
    struct session session = open_spirv_session();
    cl_program program = load_module(&session, LOOK_UP(session.platform, clCreateProgramWithILKHR));
    build_and_expect(session, program, DEFAULT_STEP);
}

SAMPLE_MAIN(SCENARIO(specialised), SCENARIO(khr_form))
