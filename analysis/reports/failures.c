#include "analysis/reports/failures.h"

#include "analysis/index/query.h"

enum {
    CALL,
    KIND,
    FUNCTION,
    CAUSE,
    KERNEL,
    ERROR,
    RUN,
    TRACE,
    DEVICE
};

static const char *keep(struct cltape_failures *failures, const char *text)
{
    return text ? g_string_chunk_insert_const(failures->texts, text) : NULL;
}

static void add(struct cltape_failures *failures, const struct cltape_datum *row)
{
    struct cltape_failure failure = {
        .call = (uint64_t)row[CALL].integer,
        .function = keep(failures, row[FUNCTION].text),
        .cause = keep(failures, row[CAUSE].text ? row[CAUSE].text : ""),
        .kernel = keep(failures, row[KERNEL].text),
        .error = keep(failures, row[ERROR].text),
        .run = (uint64_t)row[RUN].integer,
        .trace = keep(failures, row[TRACE].text),
        .device = keep(failures, row[DEVICE].text),
    };
    for (enum cltape_failure_kind kind = 0; kind < CLTAPE_FAILURE_KIND_COUNT; kind++)
        if (g_strcmp0(row[KIND].text, cltape_failure_kinds[kind]) == 0)
            failure.kind = kind;
    g_array_append_val(failures->list, failure);
}

static bool read_list(struct cltape_failures *failures, struct cltape_index *index, const char *sql,
                      struct cltape_error *error)
{
    g_autoptr(cltape_query) query = cltape_query_start(index, sql, error);
    while (query && query->page->len) {
        for (size_t row = 0; row < cltape_query_row_count(query); row++)
            add(failures, cltape_query_row(query, row));
        if (!cltape_query_turn_page(query, error))
            return false;
    }
    return query != NULL;
}

static bool count(struct cltape_index *index, const char *rows, uint64_t *number,
                  struct cltape_error *error)
{
    g_autofree char *sql = g_strconcat("SELECT count(*) FROM ", rows, NULL);
    g_autoptr(cltape_query) query = cltape_query_start(index, sql, error);
    if (query)
        *number = (uint64_t)cltape_query_row(query, 0)->integer;
    return query != NULL;
}

struct cltape_failures *cltape_failures_read(struct cltape_index *index, bool with_probes,
                                             struct cltape_error *error)
{
    g_autoptr(cltape_failures) failures = g_new(struct cltape_failures, 1);
    *failures = (struct cltape_failures){
        .list = g_array_new(false, false, sizeof(struct cltape_failure)),
        .is_complete = index->is_complete,
        .texts = g_string_chunk_new(4096),
    };
    g_autofree char *sql = g_strdup_printf(
        "SELECT call, kind, function, cause, kernel, error, %s FROM errors %s ORDER BY run, call",
        index->has_runs ? "run, trace, device" : "0 AS run, NULL, NULL",
        with_probes ? "" : "WHERE kind <> 'probe'");
    bool is_read =
        (with_probes ||
         count(index, "errors WHERE kind = 'probe'", &failures->probes_left_out, error)) &&
        (!index->has_runs || count(index, "cases WHERE run IS NULL AND outcome <> 'skip'",
                                   &failures->cases_without_run, error)) &&
        read_list(failures, index, sql, error);
    return is_read ? g_steal_pointer(&failures) : NULL;
}

void cltape_failures_destroy(struct cltape_failures *failures)
{
    g_array_unref(failures->list);
    g_string_chunk_free(failures->texts);
    g_free(failures);
}
