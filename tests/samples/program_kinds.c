/* Every way from text or bytes to a kernel. */
#include "tests/samples/support/rig.h"

#include <semaphore.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define BINARY_FILE "kernel.bin"

static void use_program(struct session session, cl_program program)
{
    cl_kernel kernel;
    CHECK(clCreateKernelsInProgram(program, 1, &kernel, NULL));
    CHECK(clReleaseProgram(program));
    struct rig rig = open_rig_with(session, kernel);
    use_and_close_rig(&rig);
}

/* The first piece has a length and no terminator, and ends at an unreadable page. */
static void source_in_pieces(void)
{
    enum {
        CUT = 20
    };
    struct session session = open_session();
    uint8_t *bytes = make_bytes(0);
    const char *pieces[] = {memcpy(bytes + BYTES - CUT, increment_source, CUT),
                            increment_source + CUT};
    const size_t lengths[] = {CUT, 0};
    cl_int status;
    cl_program program = clCreateProgramWithSource(session.context, 2, pieces, lengths, &status);
    CHECK(status);
    drop_bytes(bytes);
    CHECK(clBuildProgram(program, 0, NULL, NULL, NULL, NULL));
    use_program(session, program);
}

static void post(cl_program program, void *semaphore)
{
    (void)program;
    CHECK(sem_post(semaphore));
}

static void asynchronous_build(void)
{
    struct session session = open_session();
    cl_program program = create_program(&session, increment_source);
    sem_t built;
    CHECK(sem_init(&built, 0, 0));
    CHECK(clBuildProgram(program, 0, NULL, NULL, post, &built));
    CHECK(sem_wait(&built));
    use_program(session, program);
}

static void rebuilt_after_failure(void)
{
    struct session session = open_session();
    cl_program program = create_program(
        &session,
        "kernel void increment(global uchar *bytes) { bytes[get_global_id(0)] += STEP; }");
    EXPECT(CL_BUILD_PROGRAM_FAILURE, clBuildProgram(program, 0, NULL, NULL, NULL, NULL));
    CHECK(clBuildProgram(program, 0, NULL, "-DSTEP=1", NULL, NULL));
    use_program(session, program);
}

static cl_program link_parts(const struct session *session, const char *options, cl_uint count,
                             const cl_program *parts)
{
    cl_int status;
    cl_program linked =
        clLinkProgram(session->context, 0, NULL, options, count, parts, NULL, NULL, &status);
    CHECK(status);
    for (cl_uint i = 0; i < count; i++)
        CHECK(clReleaseProgram(parts[i]));
    return linked;
}

static void compile_and_link(void)
{
    struct session session = open_session();
    const char *header_name = "library/next.h";
    cl_program header = create_program(&session, "uchar next(uchar byte);\n");
    cl_program callee = create_program(&session, "uchar next(uchar byte) { return byte + 1; }\n");
    cl_program caller = create_program(&session, "#include \"library/next.h\"\n"
                                                 "kernel void increment(global uchar *bytes)\n"
                                                 "{\n"
                                                 "    size_t i = get_global_id(0);\n"
                                                 "    bytes[i] = next(bytes[i]);\n"
                                                 "}\n");
    CHECK(clCompileProgram(callee, 0, NULL, NULL, 0, NULL, NULL, NULL, NULL));
    CHECK(clCompileProgram(caller, 0, NULL, NULL, 1, &header, &header_name, NULL, NULL));
    CHECK(clReleaseProgram(header));
    const cl_program parts[] = {caller, link_parts(&session, "-create-library", 1, &callee)};
    use_program(session, link_parts(&session, NULL, COUNT(parts), parts));
}

struct blob {
    unsigned char *bytes;
    size_t size;
};

static struct blob get_binary(cl_program program)
{
    struct blob binary;
    CHECK(clGetProgramInfo(program, CL_PROGRAM_BINARY_SIZES, sizeof(binary.size), &binary.size,
                           NULL));
    binary.bytes = malloc(binary.size);
    REQUIRE(binary.bytes);
    CHECK(
        clGetProgramInfo(program, CL_PROGRAM_BINARIES, sizeof(binary.bytes), &binary.bytes, NULL));
    return binary;
}

/* Builds a program from the binary, and frees that. Returns NULL if the driver refuses it. */
static cl_program build_binary(const struct session *session, struct blob binary)
{
    const unsigned char *bytes = binary.bytes;
    cl_program program = clCreateProgramWithBinary(session->context, 1, &session->device,
                                                   &binary.size, &bytes, NULL, NULL);
    explicit_bzero(binary.bytes, binary.size);
    free(binary.bytes);
    if (program)
        CHECK(clBuildProgram(program, 0, NULL, NULL, NULL, NULL));
    return program;
}

static void binary_round_trip(void)
{
    struct session session = open_session();
    cl_program original = build_program(&session, increment_source, NULL);
    struct blob binary = get_binary(original);
    CHECK(clReleaseProgram(original));
    cl_program copy = build_binary(&session, binary);
    REQUIRE(copy);
    use_program(session, copy);
}

/* Loads a file and puts a zero after it. The bytes are NULL if there is no such file. */
static struct blob load(const char *path)
{
    struct blob blob = {0};
    FILE *file = fopen(path, "rb");
    if (!file)
        return blob;
    CHECK(fseek(file, 0, SEEK_END));
    blob.size = (size_t)ftell(file);
    CHECK(fseek(file, 0, SEEK_SET));
    blob.bytes = calloc(blob.size + 1, 1);
    REQUIRE(blob.bytes && fread(blob.bytes, 1, blob.size, file) == blob.size);
    CHECK(fclose(file));
    return blob;
}

static void save(const char *path, const void *bytes, size_t size)
{
    FILE *file = fopen(path, "wb");
    REQUIRE(file && fwrite(bytes, 1, size, file) == size);
    CHECK(fclose(file));
}

static cl_program load_cached(const struct session *session)
{
    struct blob binary = load(BINARY_FILE);
    return binary.bytes ? build_binary(session, binary) : NULL;
}

static void cached_binary(void)
{
    struct session session = open_session();
    cl_program program = load_cached(&session);
    if (!program) {
        program = build_program(&session, increment_source, NULL);
        struct blob binary = get_binary(program);
        save(BINARY_FILE, binary.bytes, binary.size);
        free(binary.bytes);
    }
    use_program(session, program);
}

static void cached_binary_or_nothing(void)
{
    struct session session = open_session();
    cl_program program = load_cached(&session);
    REQUIRE(program);
    use_program(session, program);
}

/* Arguments: a source file, and build options. */
static void from_file(void)
{
    struct session session = open_session();
    struct blob source = load(scenario_argument(0));
    REQUIRE(source.bytes);
    cl_program program = build_program(&session, (const char *)source.bytes, scenario_argument(1));
    free(source.bytes);
    use_program(session, program);
}

/* One name, two contents; and the file is gone before the program ends. */
static void generated_header(void)
{
    static const char *const headers[] = {"#define STEP 1\n", "#define STEP 2\n"};
    static const char source[] = "#include \"step.h\"\n"
                                 "kernel void increment(global uchar *bytes)\n"
                                 "{\n"
                                 "    bytes[get_global_id(0)] += STEP;\n"
                                 "}\n";
    for (unsigned i = 0; i < COUNT(headers); i++) {
        struct session session = open_session();
        save("step.h", headers[i], strlen(headers[i]));
        cl_program program = build_program(&session, source, "-I .");
        CHECK(remove("step.h"));
        struct rig rig = open_rig_with(session, create_kernel(program, "increment"));
        increment(&rig, rig.buffer);
        expect_buffer(&rig, rig.buffer, FIRST_SEED, i + 1);
        CHECK(clReleaseProgram(program));
        close_rig(&rig);
    }
}

static void asynchronous_compile_and_link(void)
{
    struct session session = open_session();
    cl_program part = create_program(&session, increment_source);
    sem_t done;
    cl_int status;
    CHECK(sem_init(&done, 0, 0));
    CHECK(clCompileProgram(part, 0, NULL, NULL, 0, NULL, NULL, post, &done));
    CHECK(sem_wait(&done));
    cl_program linked =
        clLinkProgram(session.context, 0, NULL, NULL, 1, &part, post, &done, &status);
    CHECK(status);
    CHECK(sem_wait(&done));
    CHECK(clReleaseProgram(part));
    use_program(session, linked);
}

SAMPLE_MAIN(SCENARIO(source_in_pieces), SCENARIO(asynchronous_build),
            SCENARIO(rebuilt_after_failure), SCENARIO(compile_and_link),
            SCENARIO(binary_round_trip), SCENARIO(cached_binary),
            SCENARIO(cached_binary_or_nothing), SCENARIO(from_file), SCENARIO(generated_header),
            SCENARIO(asynchronous_compile_and_link))
