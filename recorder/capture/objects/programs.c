#include "recorder/capture/objects/programs.h"

#include "format/base/hash.h"
#include "recorder/capture/objects/identities.h"
#include "recorder/includes/includes.h"

#include <stdlib.h>
#include <string.h>

/* Drivers add these to every build's options. */
static const char *const option_variables[] = {
    "POCL_EXTRA_BUILD_FLAGS", "AMD_OCL_BUILD_OPTIONS",      "AMD_OCL_BUILD_OPTIONS_APPEND",
    "OCLGRIND_BUILD_OPTIONS", "CLOVER_EXTRA_BUILD_OPTIONS", "CLOVER_EXTRA_COMPILE_OPTIONS",
};

static const char *driver_options(struct cltape_arena *arena)
{
    struct cltape_buffer options = {0};
    for (size_t i = 0; i < CLTAPE_COUNT_OF(option_variables); i++) {
        const char *value = getenv(option_variables[i]);
        cltape_buffer_append(&options, value, value ? strlen(value) : 0);
        cltape_buffer_append(&options, " ", 1);
    }
    const char *copy = cltape_arena_copy(arena, options.data, options.size);
    cltape_buffer_release(&options);
    return copy ? copy : "";
}

static void list_headers(struct cltape_capture *capture, struct cltape_build_inputs *inputs)
{
    size_t count = cltape_value_length(CLTAPE_ARG(&capture->call, input_headers));
    struct cltape_embedded_header *headers =
        cltape_arena_alloc(&capture->arena, count, sizeof *headers);
    for (size_t i = 0; headers && i < count; i++) {
        const struct cltape_captured_object *header =
            cltape_capture_listed(capture, CLTAPE_ARG_input_headers, i, CLTAPE_PROGRAM);
        bool has_text = header && header->program.source;
        headers[i] = (struct cltape_embedded_header){
            .name = cltape_value_text(CLTAPE_ARG_ITEM(&capture->call, header_include_names, i)),
            .text = has_text ? header->program.source : "",
            .size = has_text ? header->program.source_size : 0,
        };
    }
    inputs->headers = headers;
    inputs->header_count = headers ? count : 0;
}

static struct cltape_value pack_anchors(struct cltape_arena *arena,
                                        const struct cltape_anchors *anchors)
{
    return cltape_numbers_pack(arena, anchors->offsets, anchors->count);
}

static struct cltape_value pack_files(struct cltape_arena *arena,
                                      const struct cltape_includes *includes)
{
    struct cltape_value files = cltape_list(arena, includes->file_count);
    for (size_t i = 0; i < files.count; i++) {
        const struct cltape_included_file *file = &includes->files[i];
        struct cltape_value *fields =
            (files.items[i] = cltape_list(arena, CLTAPE_FILE_SAME_AS + 1)).items;
        if (!fields)
            break;
        fields[CLTAPE_FILE_PATH] = cltape_text(file->path);
        fields[CLTAPE_FILE_TEXT] = cltape_bytes(file->text, file->size);
        fields[CLTAPE_FILE_ANCHORS] = pack_anchors(arena, &file->anchors);
        fields[CLTAPE_FILE_SAME_AS] = cltape_number(file->same_as);
    }
    return files;
}

static struct cltape_value pack_headers(struct cltape_capture *capture,
                                        const struct cltape_includes *includes, size_t count)
{
    struct cltape_value headers = cltape_list(&capture->arena, count);
    for (size_t i = 0; i < headers.count; i++) {
        struct cltape_value *fields = (headers.items[i] = cltape_list(&capture->arena, 2)).items;
        if (!fields)
            break;
        fields[CLTAPE_HEADER_PROGRAM] = *CLTAPE_ARG_ITEM(&capture->call, input_headers, i);
        fields[CLTAPE_HEADER_ANCHORS] = pack_anchors(&capture->arena, &includes->header_anchors[i]);
    }
    return headers;
}

static bool touches_disk(const struct cltape_includes *includes, size_t header_count)
{
    size_t count =
        includes->file_count + includes->source_anchors.count + includes->option_anchors.count;
    for (size_t i = 0; i < header_count; i++)
        count += includes->header_anchors[i].count;
    return count;
}

static void emit_includes(struct cltape_capture *capture,
                          const struct cltape_captured_object *program,
                          const struct cltape_build_inputs *inputs,
                          const struct cltape_includes *includes)
{
    struct cltape_arena *arena = &capture->arena;
    struct cltape_value fields[] = {
        cltape_number(cltape_capture_ticket(capture)),
        cltape_handle(program->id),
        cltape_text(inputs->directory),
        pack_files(arena, includes),
        pack_anchors(arena, &includes->source_anchors),
        pack_anchors(arena, &includes->option_anchors),
        pack_headers(capture, includes, inputs->header_count),
    };
    if (!arena->failed)
        cltape_emit_record(capture->thread, CLTAPE_RECORD_INCLUDES, fields,
                           CLTAPE_COUNT_OF(fields));
}

/* Sends an INCLUDES record with the files that the build includes. */
static void record_included_files(struct cltape_capture *capture,
                                  const struct cltape_captured_object *program)
{
    char *directory = cltape_os_working_directory();
    struct cltape_build_inputs inputs = {
        .source = program->program.source,
        .source_size = program->program.source_size,
        .options = cltape_value_text(CLTAPE_ARG(&capture->call, options)),
        .driver_options = driver_options(&capture->arena),
        .directory = directory ? directory : "/",
        .has_windows_paths = CLTAPE_OS_HAS_WINDOWS_PATHS,
    };
    list_headers(capture, &inputs);
    struct cltape_includes *includes = cltape_includes_create(&inputs);
    if (!includes) {
        cltape_sender_give_up(CLTAPE_OUT_OF_MEMORY);
    } else {
        if (touches_disk(includes, inputs.header_count))
            emit_includes(capture, program, &inputs, includes);
        if (!includes->complete)
            cltape_emit_note(CLTAPE_NOTE_DOUBT, "%s may include a file that could not be captured",
                             cltape_object_label(program->id).text);
        cltape_includes_destroy(includes);
    }
    free(directory);
}

/* A binary that the application fetched from one of its own programs that had sources. */
struct made_binary {
    struct cltape_hash hash;
    cltape_id program;
};

static struct cltape_buffer made_binaries;

void cltape_programs_forget(void)
{
    made_binaries = (struct cltape_buffer){0};
}

static cltape_id find_origin(const struct cltape_value *binary)
{
    if (binary->type != CLTAPE_VALUE_BYTES)
        return 0;
    struct cltape_hash hash = cltape_hash(binary->bytes, binary->count);
    cltape_id origin = 0;
    cltape_state_lock();
    const struct made_binary *made = CLTAPE_ITEMS(&made_binaries, struct made_binary);
    for (size_t i = 0; i < CLTAPE_ITEM_COUNT(&made_binaries, struct made_binary) && !origin; i++)
        origin = cltape_hash_equals(made[i].hash, hash) ? made[i].program : 0;
    cltape_state_unlock();
    return origin;
}

void cltape_programs_after_query(struct cltape_capture *capture)
{
    const struct cltape_call *call = &capture->call;
    if (call->function->id != CLTAPE_ID_clGetProgramInfo || call->status != CL_SUCCESS ||
        CLTAPE_ARG_NUMBER(call, param_name) != CL_PROGRAM_BINARIES ||
        !CLTAPE_WORD(capture, param_value))
        return;
    const struct cltape_captured_object *object = CLTAPE_OBJECT(capture, PROGRAM, program);
    if (!object || object->program.is_tied)
        return;
    struct cltape_value sizes =
        CLTAPE_ASK(capture, Program, object->handle, CL_PROGRAM_BINARY_SIZES);
    unsigned char **binaries = CLTAPE_RAW(capture, param_value);
    size_t count = cltape_min(sizes.count, CLTAPE_WORD(capture, param_value_size)) / sizeof(size_t);
    for (size_t i = 0; i < count; i++) {
        uint64_t size = cltape_load(sizes.bytes + i * sizeof(size_t), sizeof(size_t));
        if (!binaries[i] || !size || !cltape_can_read((uintptr_t)binaries[i], size))
            continue;
        struct made_binary made = {cltape_hash(binaries[i], size), object->id};
        cltape_state_lock();
        cltape_buffer_append(&made_binaries, &made, sizeof made);
        cltape_state_unlock();
        CLTAPE_EMIT(FETCHED, cltape_handle(object->id), cltape_number(made.hash.low));
    }
}

void cltape_programs_before_create(struct cltape_capture *capture)
{
    const struct cltape_value *binaries = CLTAPE_ARG(&capture->call, binaries);
    if (!cltape_sender_has_option(CLTAPE_FROM_SOURCE))
        return;
    for (size_t i = 0; i < cltape_value_length(binaries); i++)
        if (binaries->items[i].type == CLTAPE_VALUE_BYTES && binaries->items[i].count &&
            !find_origin(&binaries->items[i]))
            capture->call.flags |= CLTAPE_CALL_REFUSED;
    if (capture->call.flags & CLTAPE_CALL_REFUSED || !CLTAPE_HAS(capture->call.function, binaries))
        cltape_sender_note_awaits_source(capture->call.flags & CLTAPE_CALL_REFUSED);
}

void cltape_programs_refuse(struct cltape_capture *capture)
{
    cl_int *statuses = CLTAPE_RAW(capture, binary_status);
    for (size_t i = 0; statuses && i < CLTAPE_WORD(capture, num_devices); i++)
        statuses[i] = CL_INVALID_BINARY;
    *(cl_int *)CLTAPE_RAW(capture, errcode_ret) = CL_INVALID_BINARY;
}

static void keep_source(struct cltape_captured_object *object, const struct cltape_value *strings)
{
    struct cltape_buffer source = {0};
    for (size_t i = 0; i < cltape_value_length(strings); i++)
        cltape_buffer_append(&source, strings->items[i].bytes, strings->items[i].count);
    if (source.failed)
        cltape_sender_give_up(CLTAPE_OUT_OF_MEMORY);
    object->program.source = (char *)source.data;
    object->program.source_size = source.size;
}

void cltape_programs_after_create(struct cltape_capture *capture)
{
    const struct cltape_call *call = &capture->call;
    struct cltape_captured_object *object = CLTAPE_RESULT_OBJECT(capture, PROGRAM);
    if (!object || call->status != CL_SUCCESS)
        return;
    keep_source(object, CLTAPE_ARG(call, strings));
    for (size_t i = 0; i < cltape_value_length(CLTAPE_ARG(call, binaries)); i++) {
        cltape_id origin = find_origin(CLTAPE_ARG_ITEM(call, binaries, i));
        object->program.is_tied |= !origin;
        CLTAPE_EMIT(BINARY, call->result, cltape_number(i), cltape_handle(origin));
    }
    if (object->program.is_tied)
        cltape_emit_note(CLTAPE_NOTE_TIED,
                         "%s was loaded from a binary whose source is not in the trace",
                         cltape_object_label(object->id).text);
}

void cltape_programs_before_build(struct cltape_capture *capture)
{
    const struct cltape_captured_object *object = CLTAPE_OBJECT(capture, PROGRAM, program);
    if (object && object->program.source)
        record_included_files(capture, object);
}

void cltape_programs_record_build(const union cltape_dispatch *driver, void *program, cltape_id id)
{
    struct cltape_arena arena = {0};
    struct cltape_value handles = cltape_info_ask(&arena, driver->slots[CLTAPE_ID_clGetProgramInfo],
                                                  program, CL_PROGRAM_DEVICES);
    struct cltape_value devices = cltape_devices_list(&arena, driver, &handles);
    for (size_t i = 0; i < devices.count; i++) {
        uint64_t device =
            cltape_load(handles.bytes + i * sizeof(cl_device_id), sizeof(cl_device_id));
        struct cltape_value answer =
            cltape_info_ask_of(&arena, CLTAPE_ID_clGetProgramBuildInfo, driver, program, device,
                               CL_PROGRAM_BUILD_STATUS);
        cl_build_status status = (cl_build_status)cltape_answer_number(&answer);
        if (answer.type != CLTAPE_VALUE_BYTES || status == CL_BUILD_NONE)
            continue;
        struct cltape_value log = cltape_info_ask_of(&arena, CLTAPE_ID_clGetProgramBuildInfo,
                                                     driver, program, device, CL_PROGRAM_BUILD_LOG);
        CLTAPE_EMIT(BUILD, cltape_handle(id), devices.items[i], cltape_number((uint64_t)status),
                    cltape_text(cltape_value_text(&log)));
    }
    cltape_arena_finish(&arena);
}

static bool has_tied_input(const struct cltape_capture *capture)
{
    for (size_t i = 0; i < cltape_value_length(CLTAPE_ARG(&capture->call, input_programs)); i++) {
        const struct cltape_captured_object *object =
            cltape_capture_listed(capture, CLTAPE_ARG_input_programs, i, CLTAPE_PROGRAM);
        if (object && object->program.is_tied)
            return true;
    }
    return false;
}

void cltape_programs_after_build(struct cltape_capture *capture)
{
    const struct cltape_call *call = &capture->call;
    struct cltape_captured_object *object = CLTAPE_HAS(call->function, program)
                                                ? CLTAPE_OBJECT(capture, PROGRAM, program)
                                                : CLTAPE_RESULT_OBJECT(capture, PROGRAM);
    if (!object)
        return;
    object->program.is_tied |= has_tied_input(capture);
    bool has_failed = call->status == CL_BUILD_PROGRAM_FAILURE ||
                      call->status == CL_COMPILE_PROGRAM_FAILURE ||
                      call->status == CL_LINK_PROGRAM_FAILURE;
    /* A callback records the outcome, but drivers need not call it after a failure. */
    bool is_over = capture->is_build_recorded
                       ? has_failed && !atomic_exchange(capture->is_build_recorded, true)
                       : has_failed || call->status == CL_SUCCESS;
    if (is_over)
        cltape_programs_record_build(capture->driver, object->handle, object->id);
}
