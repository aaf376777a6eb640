#include "cli/cli.h"

#include "analysis/index/query.h"
#include "analysis/results/results.h"
#include "analysis/text/text.h"

#include <math.h>

enum {
    WIDEST_COLUMN = 60 /* a longer value is shown whole, and pushes the rest of its row aside */
};

static const GOptionEntry options[] = {
    CLTAPE_JSON_OPTION,
    {0},
};

static json_t *datum_json(const struct cltape_datum *datum)
{
    if (datum->type == CLTAPE_DATUM_INTEGER)
        return json_integer(datum->integer);
    if (datum->type == CLTAPE_DATUM_REAL && isfinite(datum->real))
        return json_real(datum->real);
    return cltape_json_text(datum->text);
}

static void print_json_row(const struct cltape_query *query, const struct cltape_datum *row,
                           bool is_first)
{
    json_t *object = json_object();
    for (guint i = 0; i < query->columns->len; i++)
        json_object_set_new(object, query->columns->pdata[i], datum_json(&row[i]));
    fputs(is_first ? "\n" : ",\n", stdout);
    json_dumpf(object, stdout, JSON_ENSURE_ASCII);
    json_decref(object);
}

static const char *shown(const struct cltape_datum *datum)
{
    return datum->text ? datum->text : "NULL";
}

/* A lone column keeps its line breaks, so that a source or a log reads as it was written. */
static void print_row(const struct cltape_datum *row, const long *widths, guint count)
{
    g_autoptr(GString) line = g_string_new(NULL);
    for (guint i = 0; i < count; i++) {
        int padding = (int)MAX(widths[i] - g_utf8_strlen(shown(&row[i]), -1), 0);
        g_string_append_printf(line, "%s%*s", shown(&row[i]), i + 1 < count ? padding + 2 : 0, "");
    }
    if (count > 1)
        g_string_replace(line, "\n", "\\n", 0);
    cltape_print("%s\n", line->str);
}

/* Prints the heading and returns the columns' widths, which it takes from the first page. */
static long *print_heading(const struct cltape_query *query)
{
    guint count = query->columns->len;
    long *widths = g_new0(long, count);
    g_autofree struct cltape_datum *names = g_new0(struct cltape_datum, count);
    for (guint i = 0; i < count; i++) {
        names[i].text = query->columns->pdata[i];
        widths[i] = g_utf8_strlen(names[i].text, -1);
        for (size_t row = 0; row < cltape_query_row_count(query); row++) {
            long width = g_utf8_strlen(shown(&cltape_query_row(query, row)[i]), -1);
            widths[i] = MAX(widths[i], MIN(width, WIDEST_COLUMN));
        }
    }
    print_row(names, widths, count);
    return widths;
}

static bool print_rows(struct cltape_query *query, struct cltape_error *error)
{
    g_autofree long *widths = cltape_wants_json ? NULL : print_heading(query);
    bool is_first = true;
    fputs(cltape_wants_json ? "[" : "", stdout);
    while (query->page->len && !ferror(stdout)) {
        for (size_t row = 0; row < cltape_query_row_count(query); row++, is_first = false) {
            if (widths)
                print_row(cltape_query_row(query, row), widths, query->columns->len);
            else
                print_json_row(query, cltape_query_row(query, row), is_first);
        }
        if (!cltape_query_turn_page(query, error))
            return false;
    }
    if (cltape_wants_json)
        puts(is_first ? "]" : "\n]");
    return true;
}

static int run(char **operands)
{
    struct cltape_error error;
    g_autoptr(cltape_index) index = cltape_results_or_index_open(operands[0], &error);
    g_autoptr(cltape_query) query = index ? cltape_query_start(index, operands[1], &error) : NULL;
    if (!query || !print_rows(query, &error))
        return cltape_refuse(&error);
    if (!index->is_complete)
        cltape_say("warning: " CLTAPE_CUT_SHORT, operands[0]);
    return CLTAPE_EXIT_OK;
}

const struct cltape_command cltape_query_command = {
    .name = "query",
    .operands = "TRACE|RESULTS SQL",
    .summary = "Run SQL over a trace's index, or over the results of replays.",
    .examples =
        "  cltape query app.cltape 'SELECT function, count(*) FROM calls GROUP BY 1'\n"
        "  cltape query app.cltape 'SELECT direction, sum(bytes) FROM transfers GROUP BY 1'\n"
        "  cltape query app.cltape 'SELECT sql FROM sqlite_schema'\n",
    .operand_count = 2,
    .options = options,
    .run = run,
};
