#include "analysis/reports/dump.h"

#include "analysis/text/text.h"

/* A line needs its call's result, so later calls wait in a window until that call has returned.
 * Once a call outlasts the window, a second walk reads ahead for it, which keeps memory bounded
 * even when one thread blocks for good. */
enum {
    WINDOW = 1 << 14
};

struct cltape_dump {
    char *path;
    struct cltape_call_range range; /* of the calls that are still to come */
    enum cltape_notation notation;
    struct cltape_walk *walk, *lookahead;
    bool failed;
    char *window[WINDOW];   /* by call number, modulo its length */
    GHashTable *long_calls; /* lines of calls that outlast the window, by number */
    char *line;
};

bool cltape_call_range_parse(const char *text, struct cltape_call_range *range,
                             struct cltape_error *error)
{
    g_auto(GStrv) ends = g_strsplit(text, "-", 2);
    guint64 first = 0, last = UINT64_MAX;
    bool is_valid = ends[0] && g_ascii_string_to_unsigned(ends[0], 10, 1, last, &first, NULL);
    if (is_valid && !ends[1])
        last = first;
    else if (is_valid && *ends[1])
        is_valid = g_ascii_string_to_unsigned(ends[1], 10, first, last, &last, NULL);
    *range = (struct cltape_call_range){first, last};
    return is_valid || CLTAPE_FAIL(error,
                                   "'%s' is not a range of calls; give A-B, A or A-, where calls "
                                   "count from 1 and B is not below A",
                                   text);
}

static void put_plain(GString *out, const struct cltape_state *state,
                      const struct cltape_call *call)
{
    const char *kernel = cltape_state_kernel_of(state, call);
    cltape_put_unsigned(out, call->number);
    cltape_put(out, " t");
    cltape_put_unsigned(out, call->thread);
    cltape_put(out, " ");
    cltape_put_escaped(out, call->function->name, strlen(call->function->name));
    if (kernel) {
        cltape_put(out, "[");
        cltape_put_escaped(out, kernel, strlen(kernel));
        cltape_put(out, "]");
    }
    cltape_put(out, "(");
    cltape_put_arguments(out, CLTAPE_NOTATION_PLAIN, state, call);
    cltape_put(out, call->returned ? ") = " : ") never returned");
    bool has_result = cltape_put_result(out, call);
    if (call->returned && (!has_result || call->status != CL_SUCCESS)) {
        cltape_put(out, has_result ? ", " : "");
        cltape_put(out, cltape_status_label(call->status).text);
    }
}

static void put_json(GString *out, const struct cltape_state *state, const struct cltape_call *call)
{
    g_string_append_printf(out, "{\"id\":%" G_GUINT64_FORMAT ",\"thread\":%" G_GUINT64_FORMAT,
                           call->number, call->thread);
    cltape_put(out, ",\"function\":");
    cltape_put_quoted(out, call->function->name);
    cltape_put(out, ",\"kernel\":");
    cltape_put_quoted(out, cltape_state_kernel_of(state, call));
    cltape_put(out, ",\"error\":");
    cltape_put_quoted(out, call->status ? cltape_status_label(call->status).text : NULL);
    g_autoptr(GString) result = g_string_new(NULL);
    cltape_put(out, ",\"return_value\":");
    cltape_put_quoted(out, cltape_put_result(result, call) ? result->str : NULL);
    cltape_put(out, ",\"start_ns\":");
    cltape_put_unsigned(out, call->start_ns);
    if (call->returned)
        g_string_append_printf(
            out, ",\"duration_ns\":%" G_GUINT64_FORMAT ",\"returned\":true,\"result\":%d",
            call->end_ns - call->start_ns, call->status);
    else
        cltape_put(out, ",\"duration_ns\":null,\"returned\":false,\"result\":null");
    cltape_put(out, ",\"args\":{");
    cltape_put_arguments(out, CLTAPE_NOTATION_JSON, state, call);
    cltape_put(out, "}}");
}

static char *render(const struct cltape_dump *dump, struct cltape_walk *walk,
                    struct cltape_error *error)
{
    if (!cltape_walk_recall_kernel(walk, error))
        return NULL;
    GString *line = g_string_sized_new(256);
    bool is_json = dump->notation == CLTAPE_NOTATION_JSON;
    (is_json ? put_json : put_plain)(line, &walk->state, walk->record.call);
    return g_string_free(line, false);
}

/* Returns the number of the call that the latest record ends, if it is still to be printed, or
 * 0. */
static uint64_t wanted_call(const struct cltape_dump *dump, const struct cltape_walk *walk)
{
    uint64_t number = walk->record.type == CLTAPE_RECORD_LEAVE ? walk->record.call->number : 0;
    return number >= dump->range.first && number <= dump->range.last ? number : 0;
}

static bool outlasts_window(const struct cltape_walk *walk, uint64_t number)
{
    return walk->state.calls >= number && walk->state.calls - number >= WINDOW;
}

static struct cltape_walk *walk_towards(const char *path, uint64_t call, struct cltape_error *error)
{
    struct cltape_walk *walk = cltape_walk_open(path, CLTAPE_TRACK_ARGUMENTS, error);
    if (walk)
        cltape_walk_skim(walk, call);
    return walk;
}

static char *look_ahead_for(struct cltape_dump *dump, uint64_t number, struct cltape_error *error)
{
    if (!dump->lookahead)
        dump->lookahead = walk_towards(dump->path, number, error);
    while (dump->lookahead && !g_hash_table_contains(dump->long_calls, cltape_pointer(number)) &&
           cltape_walk_next(dump->lookahead, error)) {
        uint64_t ended = wanted_call(dump, dump->lookahead);
        if (ended && outlasts_window(dump->lookahead, ended))
            g_hash_table_insert(dump->long_calls, cltape_pointer(ended),
                                render(dump, dump->lookahead, error));
    }
    void *line = NULL;
    g_hash_table_steal_extended(dump->long_calls, cltape_pointer(number), NULL, &line);
    dump->failed = !dump->lookahead || dump->lookahead->failed;
    return line;
}

static char *take_line(struct cltape_dump *dump, uint64_t number, struct cltape_error *error)
{
    while (!dump->window[number % WINDOW]) {
        if (outlasts_window(dump->walk, number))
            return look_ahead_for(dump, number, error);
        if (!cltape_walk_next(dump->walk, error)) {
            dump->failed = dump->walk->failed;
            return NULL;
        }
        uint64_t ended = wanted_call(dump, dump->walk);
        if (ended)
            dump->window[ended % WINDOW] = render(dump, dump->walk, error);
    }
    return g_steal_pointer(&dump->window[number % WINDOW]);
}

struct cltape_dump *cltape_dump_open(const char *path, struct cltape_call_range range,
                                     enum cltape_notation notation, struct cltape_error *error)
{
    struct cltape_walk *walk = walk_towards(path, range.first, error);
    if (!walk)
        return NULL;
    struct cltape_dump *dump = g_new0(struct cltape_dump, 1);
    dump->path = g_strdup(path);
    dump->range = range;
    dump->notation = notation;
    dump->walk = walk;
    dump->long_calls = g_hash_table_new_full(NULL, NULL, NULL, g_free);
    return dump;
}

const char *cltape_dump_next(struct cltape_dump *dump, struct cltape_error *error)
{
    g_clear_pointer(&dump->line, g_free);
    if (dump->range.first <= dump->range.last)
        dump->line = take_line(dump, dump->range.first, error);
    if (dump->line)
        dump->range.first++;
    return dump->line;
}

bool cltape_dump_is_complete(const struct cltape_dump *dump)
{
    return !dump->walk->state.is_cut_short;
}

bool cltape_dump_close(struct cltape_dump *dump)
{
    bool failed = dump->failed;
    for (size_t i = 0; i < WINDOW; i++)
        g_free(dump->window[i]);
    g_hash_table_unref(dump->long_calls);
    cltape_walk_close(dump->lookahead);
    cltape_walk_close(dump->walk);
    g_free(dump->line);
    g_free(dump->path);
    g_free(dump);
    return !failed;
}
