#include "analysis/export/single_launch.h"

#include "analysis/export/expressions.h"
#include "analysis/export/syntax.h"
#include "format/call/sketch.h"
#include "model/programs/unsafe_options.h"

#include <inttypes.h>
#include <math.h>

static const char rounding_code[] =
    "/* Another driver may be off by 4 ULP, and `left` elements by a distance or a share. */\n"
    "static int is_rounded(double expected, double actual, int digits, double distance, double "
    "share,\n"
    "                      size_t *left)\n"
    "{\n"
    "    double error = fabs(expected - actual), ulp = expected ? ldexp(1, ilogb(expected) - "
    "digits) : 0;\n"
    "    int is_flushed = (!expected || !actual) && error < (digits > 23 ? 0x1p-1022 : 0x1p-126);\n"
    "    if (!isfinite(error) || (digits && (error <= 4 * ulp || is_flushed)))\n"
    "        return isfinite(error) || (isnan(expected) && isnan(actual));\n"
    "    return error <= fmax(distance, share * fabs(expected)) && *left && (*left)--;\n"
    "}\n\n";

/* By the letters of masks.h. */
static const struct type {
    const char *letters, *name, *format;
    int digits; /* of a real number's fraction */
} types[] = {
    {"b", "cl_uchar", "%u", 0},
    {"c", "cl_char", "%d", 0},
    {"C", "cl_uchar", "%u", 0},
    {"s-", "cl_short", "%d", 0},
    {"S-", "cl_ushort", "%u", 0},
    {"i---", "cl_int", "%d", 0},
    {"I---", "cl_uint", "%u", 0},
    {"l-------", "long long", "%lld", 0},
    {"L-------", "unsigned long long", "%llu", 0},
    {"f---", "float", "%.9g", 23},
    {"d-------", "double", "%.17g", 52},
};

struct launch_writer {
    struct cltape_listing *listing;
    bool is_exact, fits, rounds;
    unsigned counts[CLTAPE_OP_COUNT];
    const char *input; /* the interned expression for the open call's data, or NULL */
    uint64_t input_size;
    cltape_id read_buffer; /* of the read whose output is awaited, or 0 */
    uint64_t read_offset;
};

static uint8_t *copy_data(struct launch_writer *writer, const struct cltape_record *record)
{
    struct cltape_listing *listing = writer->listing;
    struct cltape_layout layout = cltape_record_layout(record);
    size_t size = cltape_content_size(record);
    writer->fits &= size && size == cltape_layout_size(&layout) &&
                    !(CLTAPE_FIELD(record, CONTENT_FLAGS)->number &
                      ~(uint64_t)(CLTAPE_CONTENT_UNREAD | CLTAPE_CONTENT_FOREIGN));
    uint8_t *bytes = writer->fits ? g_try_malloc(size) : NULL;
    writer->fits = bytes;
    listing->has_failed |=
        bytes && !cltape_reader_copy(listing->walk->reader, CLTAPE_FIELD(record, CONTENT_DATA), 0,
                                     bytes, size, listing->error);
    return bytes;
}

static const char *express_data(struct cltape_listing *listing, cltape_id buffer,
                                const char *suffix, const uint8_t *bytes, size_t size)
{
    const char *name =
        cltape_format(listing, "data/%s%s", cltape_listing_variable(listing, buffer), suffix);
    return cltape_format(listing, "read_file(%s)",
                         cltape_listing_file(listing, name, ".bin", bytes, size));
}

static void take_input(struct launch_writer *writer, const struct cltape_record *record)
{
    struct cltape_listing *listing = writer->listing;
    cltape_id object = cltape_value_id(CLTAPE_FIELD(record, CONTENT_OBJECT));
    void *ticket = cltape_pointer(CLTAPE_FIELD(record, CONTENT_TICKET)->number);
    g_autofree uint8_t *bytes = copy_data(writer, record);
    writer->fits &= !writer->input;
    writer->input_size = cltape_content_size(record);
    object = object ? object : (uintptr_t)g_hash_table_lookup(listing->created_mems, ticket);
    if (writer->fits)
        writer->input =
            g_intern_string(express_data(listing, object, "", bytes, writer->input_size));
}

/* Without noise, the kit tells the NaN that a driver chooses from one that is somebody's data. */
static bool has_nan(const struct type *type, const uint8_t *bytes, size_t size)
{
    enum cltape_element element = *type->letters == 'f' ? CLTAPE_FLOAT : CLTAPE_DOUBLE;
    for (size_t at = 0; type->digits && at < size; at += strlen(type->letters))
        if (isnan(cltape_element_value(element, bytes + at)))
            return true;
    return false;
}

/* Returns the condition under which an element that differs passes, or NULL. */
static const char *express_excuse(struct launch_writer *writer, const struct type *type,
                                  const struct cltape_noise *noise)
{
    struct cltape_listing *listing = writer->listing;
    if (writer->is_exact || *type->letters == 'b' || (!noise && !type->digits))
        return NULL;
    if (!noise)
        return "expected[i] == actual[i]";
    char distance[G_ASCII_DTOSTR_BUF_SIZE], share[G_ASCII_DTOSTR_BUF_SIZE];
    writer->rounds = true;
    writer->fits &= type->digits || strlen(type->letters) < sizeof(double);
    g_ascii_formatd(distance, sizeof distance, "%.3g",
                    type->digits ? MIN(noise->distance, 1e308) : (double)noise->steps);
    g_ascii_formatd(share, sizeof share, "%.3g", type->digits ? noise->share : 0);
    return cltape_format(listing, "is_rounded(expected[i], actual[i], %d, %s, %s, &left)",
                         type->digits, distance, share);
}

static void put_comparison(struct launch_writer *writer, const struct type *type, cltape_id buffer,
                           uint64_t offset, const uint8_t *bytes, size_t size)
{
    struct cltape_listing *listing = writer->listing;
    GHashTable *noises = listing->masks->noise;
    const struct cltape_noise *noise =
        noises ? g_hash_table_lookup(noises, cltape_pointer(listing->walk->state.position)) : NULL;
    const char *excuse = express_excuse(writer, type, noise),
               *name = cltape_listing_variable(listing, buffer);
    size_t width = strlen(type->letters);
    writer->fits &= size % width == 0 && (noise || writer->is_exact || !has_nan(type, bytes, size));
    g_string_append_printf(
        listing->out,
        "    {\n        %s *expected = %s, *actual = memset(malloc(%zu), 0xa5, %zu);\n"
        "        CHECK(clEnqueueReadBuffer(queue, %s, CL_TRUE, %" PRIu64
        ", %zu, actual, 0, NULL, NULL));\n"
        "        for (size_t i = 0%s; i < %zu; i++)\n"
        "            if (memcmp(expected + i, actual + i, %zu) && %swrong++ < 8)\n"
        "                printf(\"%s, byte %%zu: expected %s, got %s\\n\", %zu * i, expected[i], "
        "actual[i]);\n"
        "    }\n",
        type->name, express_data(listing, buffer, ".expected", bytes, size), size, size, name,
        offset, size,
        noise && excuse ? cltape_format(listing, ", left = %" PRIu64, noise->elements) : "",
        size / width, width,
        excuse ? cltape_format(listing, "(!strcmp(title, reference) ||\n                !(%s)) && ",
                               excuse)
               : "",
        name, type->format, type->format, width);
    listing->outputs++;
}

static void take_output(struct launch_writer *writer, const struct cltape_record *record)
{
    struct cltape_listing *listing = writer->listing;
    bool is_unread = CLTAPE_FIELD(record, CONTENT_FLAGS)->number & CLTAPE_CONTENT_UNREAD;
    cltape_id buffer =
        is_unread ? cltape_value_id(CLTAPE_FIELD(record, CONTENT_OBJECT)) : writer->read_buffer;
    size_t size = cltape_content_size(record);
    g_autofree uint8_t *bytes = copy_data(writer, record);
    g_autofree char *letters =
        cltape_masks_types(listing->masks, listing->walk->state.position, size);
    const struct type *type = types;
    while (type < types + G_N_ELEMENTS(types) && !g_str_equal(type->letters, letters))
        type++;
    uint64_t flags = cltape_memory_description(&listing->walk->state.objects, buffer).flags;
    writer->fits &= buffer && type < types + G_N_ELEMENTS(types) &&
                    !(flags & (CL_MEM_HOST_NO_ACCESS | CL_MEM_HOST_WRITE_ONLY));
    if (writer->fits)
        put_comparison(writer, type, buffer, is_unread ? 0 : writer->read_offset, bytes, size);
    writer->read_buffer = 0;
}

static void put_program(struct launch_writer *writer, const struct cltape_call *call)
{
    struct cltape_listing *listing = writer->listing;
    cltape_id program = cltape_value_id(&call->result);
    g_autoptr(GString) source = cltape_call_source(call, true);
    const char *stem = cltape_listing_stem(listing, program);
    writer->fits &= strlen(source->str) == source->len;
    cltape_emit(
        listing, "const char *source = read_file(%s);",
        cltape_listing_file(listing, *stem ? stem : "program", ".cl", source->str, source->len));
    cltape_emit(
        listing,
        "cl_program program = clCreateProgramWithSource(context, 1, &source, NULL, &status);");
    cltape_emit(listing, "CHECK(status);");
}

static void put_build(struct launch_writer *writer, const struct cltape_call *call)
{
    struct cltape_listing *listing = writer->listing;
    g_autoptr(GString) options = g_string_new(cltape_value_text(CLTAPE_ARG(call, options)));
    g_autofree char *unsafe = cltape_unsafe_options_remove(options);
    writer->fits &= !unsafe;
    cltape_emit(listing, "if ((status = clBuildProgram(program, 1, &device, %s, NULL, NULL)))",
                cltape_hold(listing, cltape_c_string(options->str)));
    g_string_append(
        listing->out,
        "        clGetProgramBuildInfo(program, device, CL_PROGRAM_BUILD_LOG, sizeof text, text, "
        "NULL);\n"
        "    if (strstr(text, \" requires cl_\"))\n"
        "        END(2, \"%s\\nCANNOT RUN: this device lacks an extension\\n\", text);\n"
        "    CHECK(status);\n");
}

/* Returns the call's data, which must be as large as it says. */
static const char *take_data(struct launch_writer *writer, const struct cltape_call *call)
{
    writer->fits &= writer->input && writer->input_size == CLTAPE_ARG_NUMBER(call, size);
    return g_steal_pointer(&writer->input);
}

static void put_buffer(struct launch_writer *writer, struct cltape_statement *statement)
{
    struct cltape_listing *listing = writer->listing;
    const struct cltape_call *call = &statement->call;
    bool has_data = CLTAPE_ARG(call, host_ptr)->type;
    writer->fits &= (has_data || !listing->masks->fills) &&
                    !(CLTAPE_ARG_NUMBER(call, flags) & CL_MEM_USE_HOST_PTR);
    CLTAPE_PASS(statement, host_ptr, has_data ? take_data(writer, call) : "NULL");
    CLTAPE_PASS(statement, errcode_ret, "&status");
    if (!writer->fits)
        return;
    cltape_emit(listing, "cl_mem %s = %s;", cltape_listing_variable(listing, call->result.number),
                cltape_express_call(listing, statement));
    cltape_emit(listing, "CHECK(status);");
}

static void put_checked(struct launch_writer *writer, struct cltape_statement *statement)
{
    struct cltape_listing *listing = writer->listing;
    if (writer->fits)
        cltape_emit(listing, "CHECK(%s);%s", cltape_express_call(listing, statement),
                    statement->comment
                        ? cltape_format(listing, " /* %s */",
                                        cltape_hold(listing, cltape_c_comment(statement->comment)))
                        : "");
}

static void put_call(struct launch_writer *writer, struct cltape_statement *statement)
{
    struct cltape_listing *listing = writer->listing;
    const struct cltape_call *call = &statement->call;
    switch (call->function->id) {
    case CLTAPE_ID_clCreateContext:
    case CLTAPE_ID_clCreateContextFromType:
        cltape_emit(listing,
                    "cl_context context = clCreateContext(NULL, 1, &device, NULL, NULL, &status);");
        cltape_emit(listing, "CHECK(status);");
        break;
    case CLTAPE_ID_clCreateCommandQueue:
    case CLTAPE_ID_clCreateCommandQueueWithProperties:
        writer->fits &= !(cltape_queue_properties_of(call) & ~(uint64_t)CL_QUEUE_PROFILING_ENABLE);
        cltape_emit(listing,
                    "cl_command_queue queue = clCreateCommandQueue(context, device, %s, &status);",
                    cltape_queue_properties_of(call) ? "CL_QUEUE_PROFILING_ENABLE" : "0");
        cltape_emit(listing, "CHECK(status);");
        break;
    case CLTAPE_ID_clCreateProgramWithSource:
        put_program(writer, call);
        break;
    case CLTAPE_ID_clBuildProgram:
        put_build(writer, call);
        break;
    case CLTAPE_ID_clCreateKernel:
        cltape_emit(listing, "cl_kernel kernel = clCreateKernel(program, %s, &status);",
                    cltape_hold(listing,
                                cltape_c_string(cltape_value_text(CLTAPE_ARG(call, kernel_name)))));
        cltape_emit(listing, "CHECK(status);");
        break;
    case CLTAPE_ID_clCreateBuffer:
        put_buffer(writer, statement);
        break;
    case CLTAPE_ID_clSetKernelArg:
        cltape_express_kernel_argument(listing, statement);
        put_checked(writer, statement);
        break;
    case CLTAPE_ID_clEnqueueWriteBuffer:
        CLTAPE_PASS(statement, ptr, take_data(writer, call));
        put_checked(writer, statement);
        break;
    case CLTAPE_ID_clEnqueueNDRangeKernel:
    case CLTAPE_ID_clFinish:
        put_checked(writer, statement);
        break;
    case CLTAPE_ID_clEnqueueReadBuffer:
        break;
    default:
        writer->fits &= call->function->operation == CLTAPE_OP_ENUMERATE;
    }
}

static void take_call(struct launch_writer *writer, const struct cltape_call *call)
{
    struct cltape_statement statement = {.call = *call};
    writer->counts[call->function->operation]++;
    writer->fits &= cltape_call_succeeded(call) && !CLTAPE_ARG_NUMBER(call, num_events);
    CLTAPE_PASS(&statement, context, "context");
    CLTAPE_PASS(&statement, command_queue, "queue");
    CLTAPE_PASS(&statement, kernel, "kernel");
    CLTAPE_PASS(&statement, event, "NULL");
    if (writer->fits)
        put_call(writer, &statement);
}

static void take_record(struct launch_writer *writer, const struct cltape_record *record)
{
    const struct cltape_call *call = record->call;
    if (record->type == CLTAPE_RECORD_ENTER &&
        call->function->id == CLTAPE_ID_clEnqueueReadBuffer) {
        writer->fits &= !writer->read_buffer && CLTAPE_ARG_NUMBER(call, blocking);
        writer->read_buffer = CLTAPE_ARG_ID(call, memobj);
        writer->read_offset = CLTAPE_ARG_NUMBER(call, offset);
    } else if (record->type == CLTAPE_RECORD_LEAVE) {
        take_call(writer, call);
    } else if (record->type == CLTAPE_RECORD_INPUT) {
        take_input(writer, record);
    } else if (record->type == CLTAPE_RECORD_OUTPUT) {
        take_output(writer, record);
    } else if (record->type == CLTAPE_RECORD_NOTE) {
        uint64_t kind = CLTAPE_FIELD(record, NOTE_KIND)->number;
        writer->fits &= kind != CLTAPE_NOTE_GAP && kind != CLTAPE_NOTE_DOUBT &&
                        kind != CLTAPE_NOTE_SOURCE_CHANGED;
    } else if (record->type == CLTAPE_RECORD_DEEP && !cltape_record_is_deep(record)) {
        cltape_listing_describe_fault(writer->listing, record);
    }
}

static void learn(struct launch_writer *writer, const struct cltape_record *record)
{
    const uint64_t most_calls = 100;
    writer->fits &= writer->listing->prescan->calls <= most_calls;
    cltape_listing_learn(writer->listing, record);
}

static void pass(struct launch_writer *writer,
                 void (*take)(struct launch_writer *, const struct cltape_record *))
{
    struct cltape_listing *listing = writer->listing;
    g_autoptr(cltape_walk) walk = listing->walk =
        cltape_walk_open(listing->prescan->path, CLTAPE_TRACK_ALL, listing->error);
    while (walk && writer->fits && !listing->has_failed && cltape_walk_next(walk, listing->error))
        take(writer, &walk->record);
    listing->has_failed |= !walk || walk->failed;
    listing->walk = NULL;
}

static bool has_one_of_each(const struct launch_writer *writer)
{
    static const enum cltape_operation single[] = {CLTAPE_OP_CREATE_CONTEXT, CLTAPE_OP_CREATE_QUEUE,
                                                   CLTAPE_OP_CREATE_PROGRAM, CLTAPE_OP_BUILD,
                                                   CLTAPE_OP_CREATE_KERNEL,  CLTAPE_OP_LAUNCH};
    for (size_t i = 0; i < G_N_ELEMENTS(single); i++)
        if (writer->counts[single[i]] != 1)
            return false;
    return !writer->input && !writer->read_buffer;
}

static char *join(struct launch_writer *writer, const struct cltape_replay_options *options)
{
    struct cltape_listing *listing = writer->listing;
    const struct cltape_recorded_device *device = listing->device;
    const char *reference = cltape_format(
        listing, "%s (%s, driver %s)", cltape_info_text(&device->reference_info, CL_DEVICE_NAME),
        cltape_info_text(&device->reference_platform_info, CL_PLATFORM_NAME),
        cltape_info_text(&device->reference_info, CL_DRIVER_VERSION));
    double seconds =
        cltape_time_limit(options, CLTAPE_USUAL_SECONDS, listing->prescan->duration_ns);
    return g_strdup_printf(
        "%sint main(int argc, char **argv)\n{\n"
        "    const char *reference = %s; /* gave the results */\n"
        "    cl_device_id device = find_device(argc > 1 ? argv[1] : reference);\n"
        "    if (!device && (argc > 1 || !(device = find_device(\"\"))))\n"
        "        END(2, \"CANNOT RUN: there is no such OpenCL device\\n\");\n"
        "    printf(\"Running on %%s\\n\", title), fflush(stdout);\n"
        "    atexit(on_driver_exit), signal(SIGALRM, on_hang), alarm(%.0f);\n"
        "    cl_int status, wrong = 0;\n\n"
        "%s"
        "    CHECK(clFinish(queue));\n"
        "    END(wrong != 0, wrong ? \"FAILED: wrong elements: %%d\\n\" : \"PASSED: all is as "
        "expected\\n\", wrong);\n}\n",
        writer->rounds ? rounding_code : "", cltape_hold(listing, cltape_c_string(reference)),
        ceil(MIN(seconds, INT_MAX)), listing->out->str);
}

char *cltape_single_launch_write(struct cltape_listing *listing,
                                 const struct cltape_replay_options *options)
{
    const struct cltape_prescan *prescan = listing->prescan;
    struct launch_writer writer = {listing, options->tolerance.is_exact,
                                   .fits = listing->device && !options->tolerance.is_given &&
                                           !prescan->includes_hash && !listing->masks->may_print};
    pass(&writer, learn);
    pass(&writer, take_record);
    return writer.fits && !listing->has_failed && has_one_of_each(&writer) ? join(&writer, options)
                                                                           : NULL;
}
