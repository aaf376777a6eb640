/* The observers that log each output as this device gives it. One also finds the results that the
 * program never read, so that a blessing can keep them and a replay can check their kernels.
 *
 * An object is *unread* if a kernel wrote it and nothing used it afterwards. Such an object may
 * also be scratch memory, whose contents rightly differ between drivers. These rules tell them
 * apart:
 *
 *   - An object stops being unread once the host, a copy or a kernel reads any of it.
 *   - A kernel that may write an object is taken to read it too, if another kernel wrote it before
 *     and the launch has another result that is used.
 *   - A program may look at CL_MEM_USE_HOST_PTR memory without any call, so such an object stays
 *     unread until the host has read all of it.
 *
 * An object is read just before its last release, or at the end. Its bytes are logged as CONTENTS,
 * and the position of the record that they come before as UNREAD. */
#include "replayer/engine/checks/spans.h"
#include "replayer/engine/operations/effects.h"
#include "replayer/engine/operations/kernels.h"
#include "replayer/observers/observers.h"
#include "replayer/result/measurement.h"

/* What a command wrote into an object. */
struct result {
    cltape_id object;
    uint64_t begin, end; /* in its storage */
    uint64_t call;
    const char *kernel; /* interned; NULL for a copy */
    bool is_host_memory;
    bool had_other_writer; /* another kernel had written it before */
    uint64_t position;     /* at which its contents were logged */
};

static struct {
    GHashTable *pending;    /* the owner of a storage to a GSList of its unused results */
    GHashTable *used_calls; /* of which some result was used */
    GArray *logged;         /* results */
} tracker;

static void unread_begin(G_GNUC_UNUSED struct cltape_engine *engine)
{
    tracker.pending = g_hash_table_new(NULL, NULL);
    tracker.used_calls = g_hash_table_new(NULL, NULL);
    tracker.logged = g_array_new(false, false, sizeof(struct result));
}

static void *key_of(struct cltape_memory_ref ref)
{
    const struct cltape_storage *storage = cltape_memory_ref_place(ref).storage;
    return cltape_pointer(storage ? storage->owner : 0);
}

static struct result describe(struct cltape_memory_ref ref)
{
    struct cltape_place place = cltape_memory_ref_place(ref);
    const struct cltape_object *root = ref.mem;
    while (root && root->mem.parent)
        root = root->mem.parent;
    return (struct result){
        cltape_memory_ref_id(ref), place.base, place.base + place.layout.row_size,
        .is_host_memory = root && root->mem.description.flags & CL_MEM_USE_HOST_PTR};
}

static void forget(struct cltape_memory_ref ref, struct result *result)
{
    GSList *list = g_hash_table_lookup(tracker.pending, key_of(ref));
    g_hash_table_insert(tracker.pending, key_of(ref), g_slist_remove(list, result));
    g_free(result);
}

/* Notes that something reads the object. Returns true if that gets any result. */
static bool note_read(struct cltape_memory_ref ref, bool is_all_seen_by_host)
{
    struct result read = describe(ref);
    bool gets_result = false;
    for (GSList *link = g_hash_table_lookup(tracker.pending, key_of(ref)); link;) {
        struct result *result = link->data;
        link = link->next;
        if (result->end <= read.begin || read.end <= result->begin)
            continue;
        gets_result = true;
        g_hash_table_add(tracker.used_calls, cltape_pointer(result->call));
        if (!result->is_host_memory ||
            (is_all_seen_by_host && read.begin <= result->begin && result->end <= read.end))
            forget(ref, result);
    }
    return gets_result;
}

static struct result *find(struct cltape_memory_ref ref)
{
    for (GSList *link = g_hash_table_lookup(tracker.pending, key_of(ref)); link; link = link->next)
        if (((struct result *)link->data)->object == cltape_memory_ref_id(ref))
            return link->data;
    return NULL;
}

static void note_result(struct cltape_memory_ref ref, uint64_t call, const char *kernel)
{
    struct result *earlier = find(ref), result = describe(ref);
    result.call = call;
    result.kernel = kernel;
    result.had_other_writer = earlier && (earlier->had_other_writer || earlier->kernel != kernel);
    if (earlier && earlier->kernel != kernel)
        g_hash_table_add(tracker.used_calls, cltape_pointer(earlier->call));
    if (earlier)
        *earlier = result;
    else
        g_hash_table_insert(tracker.pending, key_of(ref),
                            g_slist_prepend(g_hash_table_lookup(tracker.pending, key_of(ref)),
                                            g_memdup2(&result, sizeof result)));
}

static void unread_after(struct cltape_engine *engine, struct cltape_invocation *invocation)
{
    const struct cltape_call *call = invocation->call;
    const struct cltape_object *kernel = CLTAPE_OBJECT(engine, call, kernel, KERNEL);
    bool writes_results = kernel || CLTAPE_HAS(call->function, command_buffer);
    if (!writes_results && call->function->operation != CLTAPE_OP_COPY &&
        call->function->operation != CLTAPE_OP_MEMCPY)
        return;
    g_autoptr(GArray) reach = cltape_reached_by(engine, call);
    const struct cltape_reached *reached = (const void *)reach->data;
    for (guint i = 0; i < reach->len; i++)
        if (!reached[i].is_written)
            writes_results |= note_read(reached[i].ref, false);
    for (guint i = 0; writes_results && i < reach->len; i++)
        if (reached[i].is_written)
            note_result(reached[i].ref, call->number, kernel ? cltape_kernel_name(kernel) : NULL);
}

static void unread_seen(const struct cltape_spans *output)
{
    struct cltape_memory_ref ref = cltape_memory_ref_find(output->engine, output->window.object);
    if (ref.mem || ref.allocation)
        note_read(ref, cltape_content_size(output->record) ==
                           cltape_memory_ref_place(ref).layout.row_size);
}

/* An object that is mapped for writing has no defined contents on the device. */
static void log_contents(struct cltape_engine *engine, struct cltape_memory_ref ref,
                         struct result result)
{
    if (cltape_memory_ref_place(ref).storage->writable_mappings ||
        !cltape_observer_await_all(engine))
        return;
    g_autoptr(GBytes) contents = cltape_spans_read_object(engine, ref);
    if (!contents)
        return;
    cltape_engine_log(engine, CLTAPE_LOG_CONTENTS, result.object, g_bytes_get_data(contents, NULL),
                      g_bytes_get_size(contents));
    g_array_append_val(tracker.logged, result);
}

static void before_end_of(struct cltape_engine *engine, struct cltape_memory_ref ref)
{
    struct result *result = ref.mem || ref.allocation ? find(ref) : NULL;
    if (!result)
        return;
    result->position = engine->position;
    log_contents(engine, ref, *result);
    forget(ref, result);
}

static void before_free(struct cltape_engine *engine, const struct cltape_value *pointer)
{
    before_end_of(engine, (struct cltape_memory_ref){.allocation = cltape_addresses_allocation(
                                                         &engine->addresses, pointer->number)});
}

static void unread_before(struct cltape_engine *engine, struct cltape_invocation *invocation)
{
    const struct cltape_call *call = invocation->call;
    const struct cltape_object *mem = CLTAPE_OBJECT(engine, call, memobj, MEM);
    if (call->function->operation == CLTAPE_OP_RELEASE && mem && mem->references == 1)
        before_end_of(engine, (struct cltape_memory_ref){.mem = mem});
    if (call->function->operation != CLTAPE_OP_FREE)
        return;
    const struct cltape_value *pointers = CLTAPE_ARG(call, svm_pointers);
    before_free(engine, CLTAPE_ARG(call, ptr));
    for (size_t i = 0; i < cltape_value_length(pointers); i++)
        before_free(engine, &pointers->items[i]);
}

static void log_live_objects(struct cltape_engine *engine)
{
    GHashTableIter storages;
    g_hash_table_iter_init(&storages, tracker.pending);
    for (void *list; g_hash_table_iter_next(&storages, NULL, &list);) {
        for (const GSList *link = list; link; link = link->next) {
            struct result *result = link->data;
            struct cltape_memory_ref ref = cltape_memory_ref_find(engine, result->object);
            result->position = CLTAPE_AT_END;
            if (ref.mem || ref.allocation)
                log_contents(engine, ref, *result);
        }
    }
}

/* Scratch memory is often released before the result that it served is read, so only now can it be
 * told apart. */
static void unread_end(struct cltape_engine *engine)
{
    const struct cltape_prescan *prescan = engine->plan->prescan;
    /* A program that was killed may have left a kernel that never ends. */
    if (!prescan->was_killed && prescan->facts.complete)
        log_live_objects(engine);
    for (guint i = 0; i < tracker.logged->len; i++) {
        const struct result *result = &g_array_index(tracker.logged, struct result, i);
        if (result->is_host_memory || !result->had_other_writer ||
            !g_hash_table_contains(tracker.used_calls, cltape_pointer(result->call)))
            cltape_engine_log(engine, CLTAPE_LOG_UNREAD, result->object, &result->position,
                              sizeof result->position);
    }
}

static GBytes *log_output(const struct cltape_spans *start)
{
    struct cltape_engine *engine = start->engine;
    GBytes *bytes = cltape_spans_gather(*start);
    if (bytes)
        cltape_engine_log(engine, CLTAPE_LOG_OUTPUT, engine->position,
                          g_bytes_get_data(bytes, NULL), g_bytes_get_size(bytes));
    return bytes;
}

/* Uninitialised bytes of a mapping go back as they are logged, as they will in a replay of the
 * blessed trace. */
static bool transcribe(const struct cltape_spans *start, G_GNUC_UNUSED struct cltape_site site)
{
    /* An earlier blessing's unread objects are found anew. */
    if (cltape_spans_have_flag(start, CLTAPE_CONTENT_UNREAD))
        return false;
    if (start->engine->task->observer == CLTAPE_OBSERVE_TRANSCRIPT_AND_UNREAD)
        unread_seen(start);
    g_autoptr(GBytes) bytes = log_output(start);
    struct cltape_spans walk = *start;
    walk.reference = bytes ? g_bytes_get_data(bytes, NULL) : NULL;
    if (bytes && !walk.window.is_read_only && cltape_spans_have_flag(&walk, CLTAPE_CONTENT_MAPPED))
        cltape_spans_put_all(walk, true);
    return false;
}

static void note_types(const struct cltape_spans *walk, const struct cltape_piece *piece,
                       uint8_t *types)
{
    if (!piece->writer) {
        memset(types, CLTAPE_PADDING, piece->size);
        return;
    }
    uint8_t unwritten[CLTAPE_PIECE_SIZE];
    bool has_mask = cltape_spans_load_unwritten(walk, unwritten, piece->size);
    unsigned freedoms = piece->writer->freedoms;
    unsigned marks =
        (freedoms & (CLTAPE_FREE_ROUNDING | CLTAPE_FREE_UNINSPECTED) ? CLTAPE_MARK_ROUNDING : 0) |
        (freedoms & CLTAPE_FREE_ORDER ? CLTAPE_MARK_ORDER : 0);
    for (struct cltape_field field = {0}; cltape_piece_next_field(piece, &field);)
        types[field.index] = (uint8_t)(field.element | marks);
    for (size_t i = 0; has_mask && i < piece->size; i++)
        types[i] = unwritten[i] ? CLTAPE_PADDING : types[i];
}

static bool transcribe_with_types(const struct cltape_spans *start,
                                  G_GNUC_UNUSED struct cltape_site site)
{
    g_autoptr(GBytes) bytes = log_output(start);
    if (!bytes)
        return false;
    g_autofree uint8_t *types = g_malloc0(g_bytes_get_size(bytes) + 1);
    struct cltape_spans walk = *start;
    for (struct cltape_piece piece = {0}; cltape_spans_next(&walk, &piece);)
        note_types(&walk, &piece, types + walk.data_offset);
    cltape_engine_log(walk.engine, CLTAPE_LOG_TYPES, walk.engine->position, types,
                      g_bytes_get_size(bytes));
    return true;
}

const struct cltape_observer cltape_transcript_observer = {.output = transcribe};

const struct cltape_observer cltape_transcript_and_unread_observer = {
    .begin = unread_begin,
    .before = unread_before,
    .after = unread_after,
    .output = transcribe,
    .end = unread_end,
};

/* The freedoms are wanted for any device, and not only for this one. */
static void types_begin(struct cltape_engine *engine)
{
    engine->is_other_device = true;
}

const struct cltape_observer cltape_types_observer = {.begin = types_begin,
                                                      .output = transcribe_with_types};
