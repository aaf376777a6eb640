#include "recorder/collector/recording.h"

#include "format/trace/reader.h"
#include "recorder/collector/output.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>

enum {
    IDLE_POLL_MS = 20,
    /* A killed collector loses at most this interval, one poll and the blocks that it was
     * compressing: under 200 ms in all. */
    FLUSH_INTERVAL_NS = 60 * 1000 * 1000,
    BUSY_BYTES = 128 * 1024,
    MOST_WARNINGS = 20,
};

static struct cltape_record_report make_report(const struct cltape_recording *recording,
                                               enum cltape_report_kind kind, const char *text)
{
    struct cltape_record_report report = {.kind = kind};
    snprintf(report.path, sizeof report.path, "%s", recording->path ? recording->path : "");
    snprintf(report.text, sizeof report.text, "%s", text);
    return report;
}

static void warn(struct cltape_recording *recording, enum cltape_report_kind kind, const char *text)
{
    const struct cltape_record_report *warnings =
        CLTAPE_ITEMS(&recording->warnings, struct cltape_record_report);
    size_t count = CLTAPE_ITEM_COUNT(&recording->warnings, struct cltape_record_report);
    for (size_t i = 0; i < count; i++)
        if (warnings[i].kind == kind &&
            (kind == CLTAPE_REPORT_TIED || strcmp(warnings[i].text, text) == 0))
            return;
    struct cltape_record_report warning = make_report(recording, kind, text);
    if (count < MOST_WARNINGS || kind != CLTAPE_REPORT_GAP)
        cltape_buffer_append(&recording->warnings, &warning, sizeof warning);
}

static void warn_of_note(struct cltape_recording *recording, const struct cltape_record *note)
{
    uint64_t kind = CLTAPE_FIELD(note, NOTE_KIND)->number;
    bool is_doubt = kind == CLTAPE_NOTE_DOUBT || kind == CLTAPE_NOTE_SOURCE_CHANGED;
    if (kind != CLTAPE_NOTE_CHANGE && kind != CLTAPE_NOTE_CUT)
        warn(recording,
             kind == CLTAPE_NOTE_TIED ? CLTAPE_REPORT_TIED
             : is_doubt               ? CLTAPE_REPORT_DOUBT
                                      : CLTAPE_REPORT_GAP,
             cltape_value_text(CLTAPE_FIELD(note, NOTE_TEXT)));
}

static void read_note(struct cltape_recording *recording, struct cltape_cursor fields)
{
    struct cltape_arena arena = {0};
    struct cltape_record note;
    if (cltape_value_decode(&fields, &arena, &note.fields))
        warn_of_note(recording, &note);
    cltape_arena_release(&arena);
}

/* Only at the end of a flight recording is it known which notes are left. */
static void read_notes_back(struct cltape_recording *recording)
{
    struct cltape_error ignored;
    struct cltape_reader *reader = cltape_reader_open(recording->path, &ignored);
    if (!reader)
        return;
    cltape_reader_skim(reader, UINT64_MAX);
    for (struct cltape_record record;
         cltape_reader_next(reader, &record, &ignored) == CLTAPE_READ_RECORD;)
        if (record.type == CLTAPE_RECORD_NOTE)
            warn_of_note(recording, &record);
    cltape_reader_close(reader);
}

static void take_chunk(void *context, const uint8_t *bytes, size_t size)
{
    struct cltape_recording *recording = context;
    if (recording->sections)
        cltape_sections_add_chunk(recording->sections, bytes, size);
    else
        cltape_trace_writer_add_chunk(recording->writer, bytes, size);
}

static void take_record(void *context, struct cltape_encoded_record *entry)
{
    struct cltape_recording *recording = context;
    recording->start_ns = recording->start_ns ? recording->start_ns : entry->time_ns;
    if (entry->type == CLTAPE_RECORD_NOTE && !recording->sections)
        read_note(recording, entry->fields);
    entry->time_ns = cltape_max(entry->time_ns, recording->start_ns) - recording->start_ns;
    if (recording->sections)
        cltape_sections_add_record(recording->sections, entry);
    else
        cltape_trace_writer_add_encoded(recording->writer, entry);
}

static void warn_of_errno(struct cltape_recording *recording, const char *consequence, int number)
{
    char text[256];
    snprintf(text, sizeof text, "%s: %s; %s", consequence, strerror(number),
             number == EMFILE   ? "raise ulimit -n"
             : number == ENOMEM ? "free some memory, or raise the limit on it"
                                : "free some space, or name another file with -o");
    warn(recording, CLTAPE_REPORT_PROBLEM, text);
}

bool cltape_recording_init(struct cltape_recording *recording, struct cltape_os_greeting greeting,
                           const struct cltape_record_request *request, bool is_first)
{
    *recording = (struct cltape_recording){
        .receiver = {.segment = &recording->segment,
                     .context = recording,
                     .take_chunk = take_chunk,
                     .take_record = take_record},
    };
    unsigned *halvings = &recording->receiver.halvings;
    while (*halvings < CLTAPE_MOST_HALVINGS && cltape_channel_size(*halvings) > greeting.size)
        ++*halvings;
    greeting.size = cltape_channel_size(*halvings);
    if (!cltape_os_segment_attach(&recording->segment, greeting))
        return false;
    struct cltape_channel *channel = recording->receiver.channel = recording->segment.memory;
    FILE *file = cltape_output_open(request->output, is_first, &recording->path);
    struct cltape_packing packing = {.cores = cltape_os_core_count(),
                                     .size_limit =
                                         cltape_request_is_flight(request) ? 0 : request->max_size};
    recording->writer = file ? cltape_trace_writer_create(file, &packing) : NULL;
    if (!recording->writer)
        warn_of_errno(recording, "could not be created", errno);
    else if (request->syncs)
        cltape_trace_file_sync_name(recording->path);
    recording->syncs = request->syncs;
    channel->stopped = !recording->writer;
    cltape_clock_init(&recording->receiver.clock);
    channel->options = (recording->receiver.clock.has_counter ? CLTAPE_COUNT_CYCLES : 0U) |
                       (request->from_source ? CLTAPE_FROM_SOURCE : 0U) |
                       (request->watch_host_ptr ? CLTAPE_WATCH_HOST_PTR : 0U) |
                       (request->syncs ? CLTAPE_SYNC : 0U) |
                       (request->hashes_outputs ? CLTAPE_HASH_OUTPUTS : 0U);
    if (request->profile) {
        channel->options |= CLTAPE_PORTABLE | CLTAPE_FROM_SOURCE;
        channel->profile = *request->profile;
        /* Each process gets its own, so that none loads what another has cached. */
        channel->profile.cache_tag = (uint32_t)cltape_os_now_ns();
    }
    if (request->deep) {
        channel->options |= CLTAPE_DEEP;
        channel->named_kernels = *request->deep;
    }
    recording->deep = request->deep;
    if (recording->writer && cltape_request_is_flight(request))
        recording->sections =
            cltape_sections_create(request, recording->path, &recording->writer, channel);
    channel->accepted = true;
    cltape_os_wake(&recording->segment, &channel->accepted);
    return true;
}

/* `syncs_wanted` was read before the last drain, which therefore took all records that those
 * requests wait for. */
static void flush(struct cltape_recording *recording, unsigned syncs_wanted)
{
    struct cltape_channel *channel = recording->receiver.channel;
    (recording->syncs ? cltape_trace_writer_sync : cltape_trace_writer_flush)(recording->writer);
    if (atomic_exchange(&channel->syncs_done, syncs_wanted) != syncs_wanted)
        cltape_os_wake(&recording->segment, &channel->syncs_done);
}

void cltape_recording_run(struct cltape_recording *recording)
{
    struct cltape_receiver *receiver = &recording->receiver;
    uint64_t flushed_ns = cltape_os_now_ns();
    while (!receiver->channel->stopped && recording->writer) {
        bool has_ended = !cltape_os_segment_is_shared(&recording->segment),
             is_abandoned = recording->is_abandoned;
        unsigned syncs_wanted = receiver->channel->syncs_wanted;
        uint64_t drained = cltape_receiver_drain(receiver);
        if (has_ended)
            break;
        bool is_asked = syncs_wanted != receiver->channel->syncs_done;
        bool goes_on = !recording->sections || cltape_sections_steer(recording->sections, is_asked);
        if (is_asked || cltape_os_now_ns() - flushed_ns >= FLUSH_INTERVAL_NS) {
            flushed_ns = cltape_os_now_ns();
            flush(recording, syncs_wanted);
        }
        if (!goes_on || is_abandoned || receiver->is_broken ||
            cltape_trace_writer_has_stopped(recording->writer))
            receiver->channel->stopped = true;
        else if (drained < BUSY_BYTES && !recording->ending)
            cltape_receiver_sleep(receiver, IDLE_POLL_MS);
    }
}

void cltape_recording_set_ending(struct cltape_recording *recording, enum cltape_ending ending,
                                 unsigned code)
{
    recording->ending_code = code;
    recording->ending = ending;
    cltape_os_wake(&recording->segment, &recording->ending);
    cltape_receiver_wake(&recording->receiver);
}

static void write_ending(struct cltape_recording *recording)
{
    const struct cltape_channel *channel = recording->receiver.channel;
    if (!recording->ending && channel->exited)
        cltape_recording_set_ending(recording, CLTAPE_ENDED_EXIT,
                                    (unsigned)channel->exit_status & 0xff);
    struct cltape_value fields[] = {
        [CLTAPE_END_HOW] = cltape_number(recording->ending),
        [CLTAPE_END_CODE] = cltape_number(recording->ending_code),
    };
    struct cltape_record end = {
        .type = CLTAPE_RECORD_END,
        .time_ns = recording->start_ns ? cltape_os_now_ns() - recording->start_ns : 0,
        .fields = cltape_list_of(fields, CLTAPE_COUNT_OF(fields)),
    };
    cltape_trace_writer_add(recording->writer, &end);
}

static void warn_of_named_kernels(struct cltape_recording *recording)
{
    const char *name = recording->deep ? recording->deep->names : "";
    for (uint64_t bit = 1; *name; name += strlen(name) + 1, bit <<= 1) {
        char text[256];
        snprintf(text, sizeof text,
                 "has no launch of the kernel '%.128s' that --deep names; 'cltape info' lists its "
                 "kernels",
                 name);
        if (!(recording->receiver.channel->launched_kernels & bit))
            warn(recording, CLTAPE_REPORT_PROBLEM, text);
    }
}

/* Returns false if no trace is left. */
static bool close_trace(struct cltape_recording *recording, struct cltape_record_report *report)
{
    const struct cltape_channel *channel = recording->receiver.channel;
    warn_of_named_kernels(recording);
    if (channel->awaits_source)
        warn(recording, CLTAPE_REPORT_REFUSED, "");
    if (channel->overflowed)
        warn(recording, CLTAPE_REPORT_PROBLEM,
             channel->overflowed == CLTAPE_RECORD_TOO_LARGE
                 ? "is cut short: one call's sources or binaries exceed the 256 MiB that a trace "
                   "takes"
                 : "is cut short: there was no memory left for the recorder in the program");
    if (recording->receiver.is_broken)
        warn(recording, CLTAPE_REPORT_PROBLEM,
             "is cut short: the program overwrote the recorder's memory");
    if (recording->is_abandoned && channel->stopped)
        warn(recording, CLTAPE_REPORT_PROBLEM,
             "ends here, with all calls so far; the program runs on without being recorded");
    bool complete = !channel->overflowed && !channel->stopped && !recording->receiver.is_broken;
    if (complete)
        write_ending(recording);
    struct cltape_written written = cltape_trace_writer_close(recording->writer, complete);
    struct cltape_error warning = {0};
    bool has_trace = !recording->sections ||
                     cltape_sections_finish(recording->sections, complete, &written, &warning);
    if (recording->sections && has_trace)
        read_notes_back(recording);
    if (*warning.message)
        warn(recording, CLTAPE_REPORT_PROBLEM, warning.message);
    if (written.failure)
        warn_of_errno(recording, "is cut short", written.failure);
    else if (written.reached_limit)
        warn(recording, CLTAPE_REPORT_PROBLEM,
             "ends where it reached --max-size; the program ran on without being recorded");
    *report = make_report(recording, CLTAPE_REPORT_WRITTEN, "");
    report->file_size = written.size;
    report->calls = written.totals.calls;
    report->failed_calls = written.totals.failed;
    return has_trace;
}

void cltape_recording_finish(struct cltape_recording *recording,
                             void (*report)(void *context, const struct cltape_record_report *),
                             void *context)
{
    struct cltape_record_report written;
    if (recording->writer && close_trace(recording, &written))
        report(context, &written);
    for (size_t i = 0; i < CLTAPE_ITEM_COUNT(&recording->warnings, struct cltape_record_report);
         i++)
        report(context, &CLTAPE_ITEMS(&recording->warnings, struct cltape_record_report)[i]);
    cltape_buffer_release(&recording->warnings);
    cltape_receiver_release(&recording->receiver);
    cltape_os_segment_detach(&recording->segment);
    free(recording->path);
}
