#include "analysis/pages/code.h"

#include "analysis/pages/markup.h"
#include "analysis/results/sql.h"

#include <inttypes.h>

enum {
    MOST_FAILURES = 30,
    MOST_FILES = 8,
    LONGEST_TEXT = 400 * 1000,
};

static const char *text_or_blank(sqlite3_stmt *row, int column)
{
    return cltape_sql_text(row, column) ? cltape_sql_text(row, column) : "";
}

/* A loop may fail a million times in one way, so each way is listed once. */
void cltape_page_put_failures(GString *page, struct cltape_index *index, struct cltape_focus *focus,
                              struct cltape_error *cause)
{
    enum {
        CALL,
        FUNCTION,
        KERNEL,
        ERROR,
        CAUSE,
        COUNT
    };
    g_autoptr(sqlite3_stmt) ways =
        cltape_sql_prepare(cause, index->database,
                           "SELECT min(call), function, kernel, coalesce(error, 'never returned'), "
                           "cause, count(*) FROM errors "
                           "WHERE kind <> 'probe' GROUP BY function, kernel, error ORDER BY 1");
    unsigned listed = 0;
    for (; cltape_sql_step(cause, ways) && listed < MOST_FAILURES; listed++) {
        if (!listed)
            g_string_append(page, "<h2>Calls that failed when it was recorded</h2>\n");
        if (!focus->call) {
            g_free(focus->kernel);
            *focus = (struct cltape_focus){(uint64_t)sqlite3_column_int64(ways, CALL),
                                           g_strdup(text_or_blank(ways, KERNEL))};
        }
        cltape_markup(page, "<h3>Call %s %s %s: %s", text_or_blank(ways, CALL),
                      text_or_blank(ways, FUNCTION), text_or_blank(ways, KERNEL),
                      text_or_blank(ways, ERROR));
        if (sqlite3_column_int64(ways, COUNT) > 1)
            cltape_markup(page, " <small>and %lld more alike</small>",
                          sqlite3_column_int64(ways, COUNT) - 1);
        cltape_markup(page, "</h3>\n<pre>%.4000s</pre>\n", text_or_blank(ways, CAUSE));
    }
    if (listed == MOST_FAILURES)
        g_string_append(page, "<p><code>cltape errors</code> lists them all.\n");
}

/* The one that the call builds, or else that of the kernel's last launch before it. Where a binary
 * came from a source, it is that source's. */
static char *find_program(struct cltape_index *index, const struct cltape_focus *focus,
                          struct cltape_error *cause)
{
    g_autoptr(sqlite3_stmt) find =
        cltape_sql_prepare(cause, index->database,
                           "SELECT coalesce(binary_of, id) FROM programs WHERE id = coalesce("
                           "(SELECT program FROM builds WHERE call = ?1),"
                           "(SELECT program FROM kernels WHERE id = (SELECT kernel_id FROM "
                           "launches WHERE kernel = ?2 AND call <= ?1 ORDER BY call DESC LIMIT 1)),"
                           "(SELECT program FROM kernels WHERE name = ?2))");
    CLTAPE_BIND(find, cltape_cell_number(focus->call), cltape_cell_text(focus->kernel));
    return cltape_sql_step(cause, find) ? g_strdup(cltape_sql_text(find, 0)) : NULL;
}

static void put_log(GString *page, const char *title, const char *log)
{
    if (log && log[strspn(log, " \t\r\n")])
        cltape_markup(page, "<h3>%s</h3>\n<pre>%.400000s</pre>\n", title, log);
    else
        cltape_markup(page, "<p>%s: empty\n", title);
}

static void put_build(GString *page, struct cltape_index *index, const char *program, uint64_t call,
                      struct cltape_error *cause)
{
    g_autoptr(sqlite3_stmt) build = cltape_sql_prepare(
        cause, index->database,
        "SELECT options, log FROM builds WHERE program = ?1 ORDER BY call > ?2, call DESC");
    CLTAPE_BIND(build, cltape_cell_text(program), cltape_cell_number(call));
    if (!cltape_sql_step(cause, build))
        return;
    if (*text_or_blank(build, 0))
        cltape_markup(page, "<p>Build options: <code>%.4000s</code>\n", text_or_blank(build, 0));
    put_log(page, "Build log when recorded", cltape_sql_text(build, 1));
}

static void put_source(GString *page, const char *title, const char *source, const char *kernel,
                       bool is_open)
{
    g_autofree char *shown = g_strndup(source, LONGEST_TEXT),
                    *name = g_regex_escape_string(kernel, -1);
    g_autofree char *pattern = g_strconcat("\\b", name, "\\s*\\(", NULL);
    g_autoptr(GRegex) declaration = *kernel ? g_regex_new(pattern, G_REGEX_RAW, 0, NULL) : NULL;
    g_auto(GStrv) lines = g_strsplit(g_strchomp(shown), "\n", 0);
    cltape_markup(page, "<details%s><summary>%s</summary><pre>", is_open ? " open" : "", title);
    for (char **line = lines; *line; line++) {
        if (declaration && g_regex_match(declaration, *line, 0, NULL))
            cltape_markup(page, "<i></i><mark>%s</mark>\n", g_strchomp(*line));
        else
            cltape_markup(page, "<i></i>%s\n", g_strchomp(*line));
    }
    cltape_markup(
        page, "</pre>%s</details>\n",
        strlen(source) > LONGEST_TEXT ? "The rest is left out; cltape query gives all of it." : "");
}

/* A linked program has no source of its own, so its parts are found by the kernel's name. */
static void put_sources(GString *page, struct cltape_index *index, const char *program,
                        const char *kernel, struct cltape_error *cause)
{
    g_autoptr(sqlite3_stmt) files = cltape_sql_prepare(
        cause, index->database,
        "WITH owner AS (SELECT id, source FROM programs WHERE source NOT NULL AND (id = ?1 OR"
        "  (?2 <> '' AND (SELECT source FROM programs WHERE id = ?1) IS NULL AND (instr(source, "
        "?2) OR"
        "   id IN (SELECT program FROM included_files WHERE instr(source, ?2))))) LIMIT 2) "
        "SELECT 'Source of ' || id, source, 2 FROM owner UNION "
        "SELECT path, source, ?2 <> '' AND instr(source, ?2) FROM included_files WHERE program IN "
        "(SELECT id FROM owner) "
        "ORDER BY 3 DESC LIMIT ?3");
    CLTAPE_BIND(files, cltape_cell_text(program), cltape_cell_text(kernel),
                cltape_cell_number(MOST_FILES));
    unsigned count = 0;
    for (; cltape_sql_step(cause, files); count++)
        put_source(page, text_or_blank(files, 0), text_or_blank(files, 1), kernel,
                   sqlite3_column_int(files, 2));
    if (!count)
        g_string_append(page, "<p>The trace holds no source for it. <code>cltape record "
                              "--from-source</code> gets that of a cached binary.\n");
    if (count == MOST_FILES)
        g_string_append(page, "<p>Further included files are in the table "
                              "<code>included_files</code> of <code>cltape query</code>.\n");
}

void cltape_page_put_code(GString *page, struct cltape_index *index,
                          const struct cltape_focus *focus, const char *log,
                          struct cltape_error *cause)
{
    g_autofree char *program = focus->call ? find_program(index, focus, cause) : NULL;
    if (!program && !log)
        return;
    cltape_markup(page, "<h2>%s %s</h2>\n", *focus->kernel ? "Kernel" : "Program",
                  *focus->kernel ? focus->kernel
                  : program      ? program
                                 : "");
    if (log)
        put_log(page, "Build log here", log);
    put_build(page, index, program, focus->call, cause);
    put_sources(page, index, program, focus->kernel, cause);
}
