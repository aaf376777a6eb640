#include "model/composing/excerpt.h"

static bool is_cut_note(const struct cltape_record *record)
{
    return record->type == CLTAPE_RECORD_NOTE &&
           CLTAPE_FIELD(record, NOTE_KIND)->number == CLTAPE_NOTE_CUT;
}

/* Each section numbers its calls from 1. */
static void *key_of(const struct cltape_call *call, bool is_in_sequel)
{
    return cltape_pointer(2 * call->number + is_in_sequel);
}

struct excerpt_planner {
    struct cltape_excerpt *excerpt;
    struct cltape_state state;
    bool is_in_sequel;
    struct cltape_value contents; /* for the object of the next call in an opening */
    bool has_contents;
    cltape_id counted; /* the last object that was only retained, released or freed */
    bool does_more;
};

/* In an opening, an INPUT or a doubt belongs to the object of the call that returns next. */
static void see_opening(struct excerpt_planner *planner, const struct cltape_record *record)
{
    struct cltape_excerpt *excerpt = planner->excerpt;
    const struct cltape_call *call = record->call;
    if ((record->type == CLTAPE_RECORD_INPUT && cltape_content_size(record)) ||
        (record->type == CLTAPE_RECORD_NOTE && call &&
         CLTAPE_FIELD(record, NOTE_KIND)->number == CLTAPE_NOTE_DOUBT)) {
        planner->contents = cltape_value_copy(&excerpt->arena, CLTAPE_FIELD(record, CONTENT_DATA));
        planner->has_contents = true;
    }
    if (record->type != CLTAPE_RECORD_LEAVE || !planner->has_contents)
        return;
    const struct cltape_value *object = call->result.type             ? &call->result
                                        : CLTAPE_ARG_ID(call, event)  ? CLTAPE_ARG(call, event)
                                        : CLTAPE_ARG_ID(call, memobj) ? CLTAPE_ARG(call, memobj)
                                                                      : CLTAPE_ARG(call, ptr);
    cltape_id id = object->type == CLTAPE_VALUE_HANDLE
                       ? object->number
                       : cltape_memory_behind(&planner->state.objects, call, object);
    g_hash_table_insert(excerpt->snapshot, cltape_pointer(id),
                        g_memdup2(&planner->contents, sizeof planner->contents));
    planner->has_contents = false;
}

static cltape_id counted_by(const struct cltape_call *call)
{
    enum cltape_operation operation = call->function->operation;
    return operation == CLTAPE_OP_RETAIN || operation == CLTAPE_OP_RELEASE
               ? cltape_value_id(&call->args[0])
               : 0;
}

static void see_call(struct excerpt_planner *planner, const struct cltape_call *call)
{
    struct cltape_excerpt *excerpt = planner->excerpt;
    cltape_id freed =
        call->function->operation == CLTAPE_OP_FREE && !cltape_function_enqueues(call->function)
            ? cltape_memory_behind(&planner->state.objects, call, CLTAPE_ARG(call, ptr))
            : 0;
    if (cltape_opening_omits(excerpt->opening, freed))
        g_hash_table_insert(excerpt->frees, key_of(call, planner->is_in_sequel),
                            cltape_pointer(freed));
    if (cltape_call_succeeded(call) && (freed || counted_by(call))) {
        planner->counted = freed ? freed : counted_by(call);
        return;
    }
    planner->does_more = true;
    cltape_opening_need_for(excerpt->opening, &planner->state, call);
}

static void see_excerpt(struct excerpt_planner *planner, const struct cltape_record *record)
{
    if (record->type == CLTAPE_RECORD_LEAVE)
        see_call(planner, record->call);
    else if (record->type == CLTAPE_RECORD_BINARY)
        cltape_opening_need(planner->excerpt->opening,
                            cltape_value_id(CLTAPE_FIELD(record, BINARY_ORIGIN)));
}

static bool read_source(struct excerpt_planner *planner, const char *path, uint64_t *begin,
                        uint64_t end, struct cltape_error *error)
{
    struct cltape_excerpt *excerpt = planner->excerpt;
    struct cltape_reader *reader = cltape_reader_open(path, error);
    enum cltape_read_result result = reader ? CLTAPE_READ_RECORD : CLTAPE_READ_FAILED;
    struct cltape_record record;
    for (uint64_t position = 1;
         reader && position <= end &&
         (result = cltape_reader_next(reader, &record, error)) == CLTAPE_READ_RECORD;
         position++) {
        bool is_before = position < *begin, finds_begin = *begin == CLTAPE_AFTER_OPENING;
        if (finds_begin && is_cut_note(&record))
            *begin = position + 1;
        if (is_before && planner->is_in_sequel)
            continue;
        cltape_state_follow(&planner->state, &record);
        if (!is_before) {
            see_excerpt(planner, &record);
            continue;
        }
        cltape_opening_follow(excerpt->opening, &planner->state, &record);
        if (finds_begin)
            see_opening(planner, &record);
        if (position + 1 == *begin)
            cltape_opening_cut(excerpt->opening, &planner->state);
    }
    cltape_reader_close(reader);
    return result != CLTAPE_READ_FAILED;
}

bool cltape_excerpt_plan(struct cltape_excerpt *excerpt, struct cltape_error *error)
{
    excerpt->opening = cltape_opening_create();
    excerpt->snapshot = g_hash_table_new_full(NULL, NULL, NULL, g_free);
    excerpt->frees = g_hash_table_new(NULL, NULL);
    struct excerpt_planner planner = {.excerpt = excerpt};
    cltape_state_init(&planner.state, CLTAPE_TRACK_TRANSFERS);
    bool is_read = read_source(&planner, excerpt->path, &excerpt->begin, excerpt->end, error);
    planner.is_in_sequel = true;
    if (is_read && excerpt->sequel)
        is_read = read_source(&planner, excerpt->sequel, &(uint64_t){CLTAPE_AFTER_OPENING},
                              UINT64_MAX, error);
    /* A trace needs some call. */
    if (!planner.does_more)
        cltape_opening_need(excerpt->opening, planner.counted);
    cltape_state_release(&planner.state);
    return is_read;
}

struct excerpt_writer {
    const struct cltape_excerpt *excerpt;
    struct cltape_composer *composer;
    bool keeps_results, is_in_sequel;
    GHashTable *tickets; /* of the calls that have been written */
};

static bool keeps_call(const struct excerpt_writer *writer, const struct cltape_call *call)
{
    const struct cltape_excerpt *excerpt = writer->excerpt;
    cltape_id freed =
        (uintptr_t)g_hash_table_lookup(excerpt->frees, key_of(call, writer->is_in_sequel));
    return !cltape_opening_omits(excerpt->opening, freed ? freed : counted_by(call));
}

static bool has_ticket(const struct excerpt_writer *writer, const struct cltape_value *ticket)
{
    return !ticket->number ||
           g_hash_table_contains(writer->tickets, cltape_pointer(ticket->number));
}

static bool has_object(const struct excerpt_writer *writer, const struct cltape_value *object)
{
    return !cltape_opening_omits(writer->excerpt->opening, cltape_value_id(object));
}

static bool keeps_contents(const struct excerpt_writer *writer, const struct cltape_record *record)
{
    bool precedes_call = record->type == CLTAPE_RECORD_INPUT ||
                         CLTAPE_FIELD(record, CONTENT_FLAGS)->number & CLTAPE_CONTENT_BEFORE_LAUNCH;
    return (writer->keeps_results || record->type == CLTAPE_RECORD_INPUT) &&
           has_object(writer, CLTAPE_FIELD(record, CONTENT_OBJECT)) &&
           (precedes_call || has_ticket(writer, CLTAPE_FIELD(record, CONTENT_TICKET)));
}

static bool keeps_record(const struct excerpt_writer *writer, const struct cltape_record *record)
{
    switch (record->type) {
    case CLTAPE_RECORD_CALLBACK:
        return has_object(writer, CLTAPE_FIELD(record, CALLBACK_OBJECT));
    case CLTAPE_RECORD_BUILD:
        return has_object(writer, CLTAPE_FIELD(record, BUILD_PROGRAM));
    case CLTAPE_RECORD_NOTE:
        return CLTAPE_FIELD(record, NOTE_KIND)->number == CLTAPE_NOTE_SOURCE_CHANGED
                   ? has_ticket(writer, CLTAPE_FIELD(record, NOTE_TICKET))
                   : !is_cut_note(record);
    case CLTAPE_RECORD_END:
        return writer->excerpt->end == UINT64_MAX;
    default:
        return !cltape_record_has_content(record->type) || keeps_contents(writer, record);
    }
}

static void write_record(struct excerpt_writer *writer, const struct cltape_record *record)
{
    const struct cltape_call *call = record->call;
    struct cltape_value fields = record->fields;
    if (record->type == CLTAPE_RECORD_ENTER && keeps_call(writer, call)) {
        g_hash_table_add(writer->tickets, cltape_pointer(call->ticket));
        cltape_composer_enter(writer->composer, call);
    } else if (record->type == CLTAPE_RECORD_LEAVE && call->returned && keeps_call(writer, call)) {
        cltape_composer_leave(writer->composer, call);
    } else if (record->type != CLTAPE_RECORD_ENTER && record->type != CLTAPE_RECORD_LEAVE &&
               keeps_record(writer, record)) {
        fields.count =
            record->type == CLTAPE_RECORD_REFERENCE ? CLTAPE_REFERENCE_FILL : fields.count;
        cltape_composer_add(writer->composer, record->type, fields);
    }
}

void cltape_excerpt_write(const struct cltape_excerpt *excerpt, bool keeps_results,
                          struct cltape_composer *composer)
{
    g_autoptr(GHashTable) tickets = g_hash_table_new(NULL, NULL);
    struct excerpt_writer writer = {excerpt, composer, keeps_results, false, tickets};
    cltape_opening_list_tickets(excerpt->opening, tickets);
    const struct cltape_record *record = &composer->record;
    while (cltape_composer_next(composer))
        if (composer->position >= excerpt->begin &&
            (composer->position <= excerpt->end || cltape_record_is_general(record)))
            write_record(&writer, record);
    if (!excerpt->sequel || composer->has_failed ||
        !cltape_composer_open(composer, excerpt->sequel))
        return;
    writer.is_in_sequel = true;
    while (cltape_composer_next(composer) && !is_cut_note(record))
        continue;
    while (cltape_composer_next(composer))
        write_record(&writer, record);
}

void cltape_excerpt_release(struct cltape_excerpt *excerpt)
{
    g_clear_pointer(&excerpt->opening, cltape_opening_destroy);
    g_clear_pointer(&excerpt->snapshot, g_hash_table_unref);
    g_clear_pointer(&excerpt->frees, g_hash_table_unref);
    cltape_arena_release(&excerpt->arena);
}
