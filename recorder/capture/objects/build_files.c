#include "recorder/capture/objects/build_files.h"

#include "recorder/capture/core/emit.h"
#include "recorder/channel/sender.h"
#include "recorder/includes/includes.h"
#include "recorder/os/os.h"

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
        cl_program handle = ((const cl_program *)CLTAPE_RAW(capture, input_headers))[i];
        const struct cltape_captured_object *header = cltape_object_of(CLTAPE_PROGRAM, handle);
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
            (files.items[i] = cltape_list(arena, CLTAPE_FILE_TWIN + 1)).items;
        if (!fields)
            break;
        fields[CLTAPE_FILE_PATH] = cltape_text(file->path);
        fields[CLTAPE_FILE_TEXT] = cltape_bytes(file->text, file->size);
        fields[CLTAPE_FILE_ANCHORS] = pack_anchors(arena, &file->anchors);
        fields[CLTAPE_FILE_TWIN] = cltape_number(file->same_as);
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
        cltape_emit_record(CLTAPE_RECORD_INCLUDES, fields, CLTAPE_COUNT_OF(fields));
}

void cltape_build_files_record(struct cltape_capture *capture,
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
        cltape_sender_give_up();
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
