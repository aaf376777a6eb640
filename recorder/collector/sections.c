#include "recorder/collector/sections.h"

#include "format/trace/file_kind.h"
#include "recorder/collector/output.h"

#include <errno.h>
#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

enum {
    PAUSED_BUDGET = 1 << 20,
    FULL_EIGHTHS = 7, /* a section counts as full a little early, so that the layer seldom asks */
};

#define WHY_PUT_OFF \
    "a thread stayed in a call, or a command that cannot be repeated waited for a user event"

struct section {
    bool is_paused;
    bool is_overdue;  /* the checkpoint at its end was put off */
    char reason[128]; /* for its NOTE; empty if it begins with the process */
    uint64_t opening_size;
};

struct cltape_sections {
    const struct cltape_record_request *request;
    struct cltape_channel *channel;
    struct cltape_trace_writer **writer;
    char path[CLTAPE_PATH_SIZE], earlier_path[CLTAPE_PATH_SIZE], draft_path[CLTAPE_PATH_SIZE];
    struct section current, earlier;
    bool has_earlier, awaits_checkpoint, has_failed;
    struct cltape_error failure;

    /* These are for the next section, from the beginning of its checkpoint to the end. */
    struct cltape_trace_writer *draft;
    uint64_t launches;
    struct cltape_buffer snapshot; /* of cltape_value: each object, and then its contents */
    struct cltape_buffer delayed;  /* of cltape_encoded_record, from callbacks */
    struct cltape_arena arena;
};

static atomic_bool is_started;

void cltape_sections_start_all(void)
{
    is_started = true;
}

static bool name_files(struct cltape_sections *sections, const char *output)
{
    char *real = cltape_trace_file_resolve(output);
    const size_t size = CLTAPE_PATH_SIZE;
    bool is_named = real && (size_t)snprintf(sections->path, size, "%s", real) < size &&
                    (size_t)snprintf(sections->earlier_path, size, "%s.earlier", real) < size &&
                    (size_t)snprintf(sections->draft_path, size, "%s.draft", real) < size;
    free(real);
    return is_named;
}

static bool may_replace(const struct cltape_sections *sections, struct cltape_error *error)
{
    return cltape_file_kind_may_replace(CLTAPE_FILE_TRACE, sections->earlier_path, error) &&
           cltape_file_kind_may_replace(CLTAPE_FILE_TRACE, sections->draft_path, error);
}

bool cltape_sections_check_output(const char *output, struct cltape_error *error)
{
    static struct cltape_sections sections;
    if (cltape_trace_file_is_stream(output))
        return CLTAPE_FAIL(
            error,
            "--last, --start-after and --paused rewrite the trace, which %s does not "
            "allow; name an ordinary file with -o",
            output);
    return !name_files(&sections, output) || may_replace(&sections, error);
}

/* A paused section lacks its contents, so it must never get a verdict. */
static void mark_paused(struct cltape_trace_writer *writer)
{
    struct cltape_value fields[] = {cltape_number(CLTAPE_NOTE_GAP),
                                    cltape_text("the recording was still paused")};
    cltape_trace_writer_add(
        writer, &(struct cltape_record){.type = CLTAPE_RECORD_NOTE,
                                        .fields = cltape_list_of(fields, CLTAPE_COUNT_OF(fields))});
}

struct cltape_sections *cltape_sections_create(const struct cltape_record_request *request,
                                               const char *path,
                                               struct cltape_trace_writer **writer,
                                               struct cltape_channel *channel)
{
    struct cltape_sections *sections = calloc(1, sizeof *sections);
    if (!sections || !name_files(sections, path)) {
        free(sections);
        return NULL;
    }
    sections->request = request;
    sections->channel = channel;
    sections->writer = writer;
    sections->current.is_paused = (request->is_paused && !is_started) || request->start_after;
    channel->options |= CLTAPE_FLIGHT | (sections->current.is_paused ? CLTAPE_PAUSED : 0U);
    channel->start_after = request->start_after ? request->start_after : UINT64_MAX;
    return sections;
}

static bool fail_with_errno(struct cltape_sections *sections, const char *path, int number)
{
    return CLTAPE_FAIL(&sections->failure, "cannot write %s: %s", path, strerror(number));
}

/* --max-size limits the final trace. */
static struct cltape_trace_writer *begin_draft(struct cltape_sections *sections, bool is_final)
{
    if (!may_replace(sections, &sections->failure))
        return NULL;
    cltape_trace_file_remove(sections->draft_path);
    FILE *file = cltape_trace_file_create(sections->draft_path);
    struct cltape_packing packing = {.cores = cltape_os_core_count(),
                                     .size_limit = is_final ? sections->request->max_size : 0};
    struct cltape_trace_writer *writer = file ? cltape_trace_writer_create(file, &packing) : NULL;
    if (!writer)
        fail_with_errno(sections, sections->draft_path, errno);
    return writer;
}

/* The earlier section goes first, so that the disk never holds three. */
static void begin_checkpoint(struct cltape_sections *sections, const struct cltape_value *fields)
{
    cltape_trace_writer_settle(*sections->writer);
    if (sections->has_earlier)
        cltape_trace_file_remove(sections->earlier_path);
    sections->has_earlier = false;
    sections->current.is_overdue = atomic_exchange(&sections->channel->was_put_off, false);
    sections->launches = cltape_value_item(fields, 0)->number;
    sections->draft = begin_draft(sections, false);
    sections->has_failed = !sections->draft;
}

static struct section describe_draft(const struct cltape_sections *sections, bool has_snapshot)
{
    const struct cltape_record_request *request = sections->request;
    struct section section = {.is_paused = !has_snapshot};
    snprintf(section.reason, sizeof section.reason,
             "it was cut on request, with %s, and begins after launch %" PRIu64 " of the run",
             !sections->current.is_paused ? "--last"
             : request->is_paused         ? "--paused"
                                          : "--start-after",
             sections->launches);
    return section;
}

static bool write_opening(struct cltape_sections *sections, struct section *section)
{
    struct cltape_value snapshot =
        cltape_list_of(CLTAPE_ITEMS(&sections->snapshot, struct cltape_value),
                       CLTAPE_ITEM_COUNT(&sections->snapshot, struct cltape_value));
    if (sections->snapshot.failed || sections->delayed.failed || sections->arena.failed)
        return fail_with_errno(sections, sections->draft_path, ENOMEM);
    if (!sections->request->open_section(sections->path, &snapshot, section->reason,
                                         sections->draft, &sections->failure))
        return false;
    if (section->is_paused)
        mark_paused(sections->draft);
    section->opening_size = cltape_trace_writer_settle(sections->draft);
    if (sections->request->syncs)
        cltape_trace_writer_sync(sections->draft);
    return !cltape_trace_writer_has_stopped(sections->draft);
}

static bool rename_section(struct cltape_sections *sections, const char *from, const char *to)
{
    int problem = cltape_trace_file_rename(from, to);
    return !problem || fail_with_errno(sections, to, problem);
}

static void forget_checkpoint(struct cltape_sections *sections)
{
    int problem = sections->draft ? cltape_trace_writer_close(sections->draft, false).failure : 0;
    if (problem)
        fail_with_errno(sections, sections->draft_path, problem);
    if (sections->draft)
        cltape_trace_file_remove(sections->draft_path);
    sections->draft = NULL;
    sections->awaits_checkpoint = false;
    cltape_buffer_release(&sections->snapshot);
    cltape_buffer_release(&sections->delayed);
    cltape_arena_release(&sections->arena);
}

/* Whatever fails, the section that has just ended stays at the output's path. */
static void end_checkpoint(struct cltape_sections *sections, const struct cltape_value *fields)
{
    struct section section = describe_draft(sections, cltape_value_item(fields, 0)->number);
    bool has_moved = write_opening(sections, &section) &&
                     rename_section(sections, sections->path, sections->earlier_path);
    sections->has_failed =
        !has_moved || !rename_section(sections, sections->draft_path, sections->path);
    if (sections->has_failed && has_moved)
        cltape_trace_file_rename(sections->earlier_path, sections->path);
    if (!sections->has_failed) {
        cltape_trace_writer_close(*sections->writer, true);
        *sections->writer = sections->draft;
        sections->draft = NULL;
        sections->earlier = sections->current;
        sections->current = section;
        sections->has_earlier = !sections->earlier.is_paused;
        if (!sections->has_earlier)
            cltape_trace_file_remove(sections->earlier_path);
        if (sections->request->syncs)
            cltape_trace_file_sync_name(sections->path);
        for (size_t i = 0; i < CLTAPE_ITEM_COUNT(&sections->delayed, struct cltape_encoded_record);
             i++)
            cltape_trace_writer_add_encoded(
                *sections->writer,
                &CLTAPE_ITEMS(&sections->delayed, struct cltape_encoded_record)[i]);
    }
    forget_checkpoint(sections);
}

void cltape_sections_add_chunk(struct cltape_sections *sections, const uint8_t *bytes, size_t size)
{
    if (!sections->has_failed)
        cltape_trace_writer_add_chunk(sections->draft ? sections->draft : *sections->writer, bytes,
                                      size);
}

static void delay(struct cltape_sections *sections, struct cltape_encoded_record entry)
{
    size_t size = cltape_cursor_left(&entry.fields);
    entry.fields.at = (uint8_t *)cltape_arena_copy(&sections->arena, entry.fields.at, size);
    entry.fields.end = entry.fields.at ? entry.fields.at + size : NULL;
    cltape_buffer_append(&sections->delayed, &entry, sizeof entry);
}

void cltape_sections_add_record(struct cltape_sections *sections,
                                const struct cltape_encoded_record *entry)
{
    unsigned type = entry->type;
    struct cltape_cursor encoded = entry->fields;
    struct cltape_value fields;
    if (sections->has_failed)
        return;
    if (type < CLTAPE_CHECKPOINT_BEGIN && sections->draft) {
        delay(sections, *entry);
    } else if (type < CLTAPE_CHECKPOINT_BEGIN) {
        cltape_trace_writer_add_encoded(*sections->writer, entry);
        if (type == CLTAPE_RECORD_PROCESS && sections->current.is_paused)
            mark_paused(*sections->writer);
    } else if (!cltape_value_decode(&encoded, &sections->arena, &fields) ||
               !sections->draft != (type == CLTAPE_CHECKPOINT_BEGIN)) {
        sections->has_failed = !fail_with_errno(sections, sections->draft_path, EINVAL);
    } else if (type == CLTAPE_CHECKPOINT_STATE) {
        cltape_buffer_append(&sections->snapshot, cltape_value_item(&fields, 0), sizeof fields);
        cltape_buffer_append(&sections->snapshot, cltape_value_item(&fields, 1), sizeof fields);
    } else {
        (type == CLTAPE_CHECKPOINT_BEGIN ? begin_checkpoint : end_checkpoint)(sections, &fields);
    }
}

/* Returns how much may follow a section's opening. Two sections then take the wanted size and one
 * snapshot. A large snapshot leaves some room all the same, or checkpoints would never end. */
static uint64_t budget_of(const struct cltape_sections *sections)
{
    uint64_t size = sections->request->last_size, opening = sections->current.opening_size;
    if (sections->current.is_paused)
        return cltape_max(opening, PAUSED_BUDGET);
    return size ? (size - cltape_min(opening, size / 2)) / 2 : INT64_MAX;
}

/* The layer may be far ahead of the file. So it gets an allowance of bytes that would fit even if
 * they did not compress, and asks when that is used up. */
bool cltape_sections_steer(struct cltape_sections *sections, bool is_asked)
{
    struct cltape_channel *channel = sections->channel;
    struct cltape_trace_writer *writer = *sections->writer;
    if (is_started && channel->start_after)
        channel->start_after = 0;
    if (sections->draft || sections->has_failed)
        return !sections->has_failed;
    uint64_t size =
                 is_asked ? cltape_trace_writer_settle(writer) : cltape_trace_writer_size(writer),
             used = size - sections->current.opening_size, budget = budget_of(sections);
    if (used >= budget / 8 * FULL_EIGHTHS && !sections->awaits_checkpoint)
        channel->wants_checkpoint = sections->awaits_checkpoint = true;
    if (is_asked)
        channel->chunk_allowance = channel->ring_states[CLTAPE_CHUNK_RING].tail +
                                   (budget - cltape_min(used, budget / 8 * FULL_EIGHTHS));
    uint64_t limit = sections->request->max_size;
    return !limit || sections->current.is_paused || size < limit;
}

static bool join(struct cltape_sections *sections, bool complete, struct cltape_written *written)
{
    const struct section *first = sections->has_earlier ? &sections->earlier : &sections->current;
    struct cltape_trace_writer *writer = begin_draft(sections, true);
    if (!writer)
        return false;
    bool is_joined = sections->request->join_sections(
        sections->has_earlier ? sections->earlier_path : sections->path,
        sections->has_earlier ? sections->path : NULL, *first->reason ? first->reason : NULL,
        writer, &sections->failure);
    cltape_trace_writer_sync(writer);
    struct cltape_written joined = cltape_trace_writer_close(writer, complete);
    is_joined =
        is_joined &&
        (!joined.failure || fail_with_errno(sections, sections->draft_path, joined.failure)) &&
        rename_section(sections, sections->draft_path, sections->path);
    if (!is_joined || sections->has_earlier)
        cltape_trace_file_remove(is_joined ? sections->earlier_path : sections->draft_path);
    joined.failure = written->failure;
    *written = is_joined ? joined : *written;
    return is_joined;
}

static void explain_pause(const struct cltape_sections *sections, struct cltape_error *warning)
{
    const struct cltape_record_request *request = sections->request;
    cltape_error_set(
        warning, "was not written: %s",
        sections->has_failed             ? sections->failure.message
        : sections->channel->was_put_off ? "the recording could not start, since " WHY_PUT_OFF
                                           "; record the whole run instead"
        : request->start_after
            ? "the program made no call after as many launches as --start-after skips; give it a "
              "lower number"
            : "the program made no call after the recording was started, if it ever was");
}

bool cltape_sections_finish(struct cltape_sections *sections, bool complete,
                            struct cltape_written *written, struct cltape_error *warning)
{
    bool has_trace = !sections->current.is_paused;
    const struct section *first = sections->has_earlier ? &sections->earlier : &sections->current;
    bool is_overdue = first->is_overdue || sections->channel->was_put_off;
    *warning = (struct cltape_error){0};
    forget_checkpoint(sections);
    if (!has_trace) {
        cltape_trace_file_remove(sections->path);
        explain_pause(sections, warning);
    } else if (sections->has_failed) {
        cltape_error_set(warning, "is cut short: %s", sections->failure.message);
    } else if (*sections->current.reason && !join(sections, complete, written)) {
        cltape_error_set(warning, "has only the last section%s, which replays alone: %s",
                         sections->has_earlier ? ", with the one before it beside it" : "",
                         sections->failure.message);
    } else if (is_overdue && sections->request->last_size &&
               written->size > first->opening_size + sections->request->last_size) {
        cltape_error_set(
            warning, "is larger than --last asks: it could not be cut in time, since " WHY_PUT_OFF);
    }
    free(sections);
    return has_trace;
}
