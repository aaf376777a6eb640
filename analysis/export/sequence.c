#include "analysis/export/listing.h"

#include "analysis/export/builds.h"
#include "analysis/export/memory.h"
#include "analysis/export/statements.h"
#include "replayer/targets/worker.h"

struct open_call {
    const struct cltape_call *call;
    GString *slot; /* where it starts, if another call has come between; or NULL */
};

struct sequence {
    struct cltape_listing *listing;
    GArray *open_calls;
    GArray *queues;
};

static void learn(struct sequence *sequence, const struct cltape_record *record)
{
    struct cltape_listing *listing = sequence->listing;
    cltape_names_learn(&listing->names, &listing->walk->state, record);
    cltape_builds_learn(listing);
    if (record->type == CLTAPE_RECORD_LEAVE &&
        record->call->function->operation == CLTAPE_OP_CREATE_MEM)
        g_hash_table_insert(listing->created_mems, cltape_pointer(record->call->ticket),
                            cltape_pointer(record->call->result.number));
}

/* A call's results are known only at its end, so its statement is filled in then. */
static void start_open_calls(struct sequence *sequence, bool for_callback)
{
    struct cltape_listing *listing = sequence->listing;
    for (guint i = 0; i < sequence->open_calls->len; i++) {
        struct open_call *open = &g_array_index(sequence->open_calls, struct open_call, i);
        if (open->slot ||
            !cltape_call_can_start_early(
                open->call, cltape_prescan_result(listing->prescan, open->call->number),
                for_callback))
            continue;
        open->slot = cltape_listing_paragraph(listing);
        if (open->call->function->operation == CLTAPE_OP_SET_USER_EVENT)
            g_hash_table_remove(listing->unset_user_events,
                                cltape_pointer(CLTAPE_ARG_ID(open->call, event)));
    }
    cltape_listing_paragraph(listing);
}

static void enter(struct sequence *sequence, const struct cltape_call *call)
{
    if (sequence->open_calls->len)
        start_open_calls(sequence, false);
    struct open_call open = {call, NULL};
    g_array_append_val(sequence->open_calls, open);
}

static void leave(struct sequence *sequence, const struct cltape_call *call)
{
    struct cltape_listing *listing = sequence->listing;
    GString *slot = NULL;
    for (guint i = sequence->open_calls->len; i-- > 0;) {
        if (g_array_index(sequence->open_calls, struct open_call, i).call != call)
            continue;
        slot = g_array_index(sequence->open_calls, struct open_call, i).slot;
        g_array_remove_index(sequence->open_calls, i);
    }
    start_open_calls(sequence, false);
    GString *end = listing->out;
    listing->out = slot ? slot : end;
    cltape_statements_write(listing, call, slot ? end : NULL);
    listing->out = end;
    if (call->function->operation == CLTAPE_OP_CREATE_QUEUE && cltape_call_succeeded(call) &&
        !(cltape_queue_properties_of(call) & CL_QUEUE_ON_DEVICE))
        g_array_append_val(sequence->queues, call->result.number);
}

static void finish_queues(struct sequence *sequence)
{
    struct cltape_listing *listing = sequence->listing;
    for (guint i = sequence->queues->len;
         i-- > 0 && !g_hash_table_size(listing->unset_user_events);) {
        cltape_id queue = g_array_index(sequence->queues, cltape_id, i);
        if (cltape_released_by(&listing->walk->state.objects, queue))
            g_array_remove_index(sequence->queues, i);
        else
            cltape_emit(listing, "ANYHOW(clFinish(%s));", cltape_listing_variable(listing, queue));
    }
}

static void call_back(struct sequence *sequence, const struct cltape_record *record)
{
    cltape_id object = cltape_value_id(CLTAPE_FIELD(record, CALLBACK_OBJECT));
    bool is_context_error = CLTAPE_FIELD(record, CALLBACK_ERROR_TEXT)->type != CLTAPE_VALUE_NULL;
    if (is_context_error)
        return;
    start_open_calls(sequence, true);
    if (cltape_id_type(object) == CLTAPE_EVENT)
        cltape_statements_await(sequence->listing, object,
                                (cl_int)CLTAPE_FIELD(record, CALLBACK_STATUS)->number);
    else if (cltape_id_type(object) != CLTAPE_PROGRAM)
        finish_queues(sequence);
}

static void note(struct cltape_listing *listing, const struct cltape_record *record)
{
    const char *text = cltape_value_text(CLTAPE_FIELD(record, NOTE_TEXT));
    if (CLTAPE_FIELD(record, NOTE_KIND)->number == CLTAPE_NOTE_GAP)
        cltape_listing_refuse(listing, text);
    if (CLTAPE_FIELD(record, NOTE_KIND)->number == CLTAPE_NOTE_DOUBT)
        cltape_listing_warn(listing,
                            cltape_format(listing, "it may fail on a good driver: %s", text));
}

/* Bytes that were taken at a poll may be replaced by those of a later wait. */
static bool is_final(const struct cltape_listing *listing, const struct cltape_record *output)
{
    uint64_t second = cltape_lifetimes_second_output(&listing->prescan->lifetimes, output);
    return !second || (CLTAPE_FIELD(output, CONTENT_FLAGS)->number & CLTAPE_CONTENT_SETTLES &&
                       !(second & CLTAPE_CONTENT_UNCONFIRMED));
}

static void expect(struct sequence *sequence, const struct cltape_record *output)
{
    if (CLTAPE_FIELD(output, CONTENT_FLAGS)->number & CLTAPE_CONTENT_UNREAD) {
        finish_queues(sequence);
        cltape_memory_expect_unread(sequence->listing, output);
    } else if (is_final(sequence->listing, output)) {
        cltape_memory_expect(sequence->listing, output);
    }
}

static void write_record(struct sequence *sequence, const struct cltape_record *record)
{
    struct cltape_listing *listing = sequence->listing;
    if (record->type == CLTAPE_RECORD_ENTER)
        enter(sequence, record->call);
    else if (record->type == CLTAPE_RECORD_LEAVE)
        leave(sequence, record->call);
    else if (record->type == CLTAPE_RECORD_CALLBACK)
        call_back(sequence, record);
    else if (record->type == CLTAPE_RECORD_INPUT)
        cltape_memory_load(listing, record);
    else if (record->type == CLTAPE_RECORD_OUTPUT)
        expect(sequence, record);
    else if (record->type == CLTAPE_RECORD_NOTE)
        note(listing, record);
}

static void pass(struct sequence *sequence,
                 void (*take)(struct sequence *, const struct cltape_record *))
{
    struct cltape_listing *listing = sequence->listing;
    listing->walk = listing->has_failed ? NULL
                                        : cltape_walk_open(listing->prescan->path, CLTAPE_TRACK_ALL,
                                                           listing->error);
    listing->has_failed = !listing->walk;
    while (!listing->has_failed && cltape_walk_next(listing->walk, listing->error)) {
        take(sequence, &listing->walk->record);
        g_ptr_array_set_size(listing->texts, 0);
        listing->has_failed |= cltape_workers_interruption() != 0;
    }
    if (listing->walk) {
        finish_queues(sequence);
        listing->has_failed |= listing->walk->failed;
    }
    g_clear_pointer(&listing->walk, cltape_walk_close);
}

bool cltape_sequence_write(struct cltape_listing *listing)
{
    g_autoptr(GArray) open_calls = g_array_new(false, false, sizeof(struct open_call));
    g_autoptr(GArray) queues = g_array_new(false, false, sizeof(cltape_id));
    struct sequence sequence = {listing, open_calls, queues};
    listing->memory = cltape_exported_memory_create();
    listing->builds = cltape_exported_builds_create();
    pass(&sequence, learn);
    pass(&sequence, write_record);
    g_clear_pointer(&listing->memory, cltape_exported_memory_destroy);
    g_clear_pointer(&listing->builds, cltape_exported_builds_destroy);
    return !listing->has_failed;
}
