/* Shows the first errors of a build log, with the lines of source that they are about. */
#include "analysis/causes/causes.h"
#include "model/programs/build_log.h"
#include "model/programs/code.h"

#include <inttypes.h>
#include <string.h>

enum {
    MOST_ERRORS = 3,
    LONGEST_LINE = 320
};

static void put_line(GString *out, const char *indent, const char *line)
{
    g_autofree char *text = g_strstrip(g_utf8_make_valid(line, -1));
    g_autofree char *shown = g_utf8_substring(text, 0, MIN(g_utf8_strlen(text, -1), LONGEST_LINE));
    g_string_append_printf(out, "%s%s%s", indent, shown, strcmp(shown, text) ? "..." : "");
}

static bool is_named(const struct cltape_build *build, const struct cltape_source_file *source,
                     const char *file)
{
    if (source->is_header) { /* which drivers write into a folder of their own */
        g_autofree char *tail = g_strconcat("/", source->path, NULL);
        return strcmp(file, source->path) == 0 || g_str_has_suffix(file, tail);
    }
    g_autofree char *path = g_canonicalize_filename(file, build->directory);
    return strcmp(path, source->path) == 0;
}

static void put_error(GString *out, const struct cltape_build *build,
                      const struct cltape_build_error *error)
{
    g_autoptr(GPtrArray) lines = g_ptr_array_new_with_free_func(g_free);
    struct cltape_build_error placed = *error;
    for (unsigned i = 0; error->line && i < build->files->len; i++) {
        const struct cltape_source_file *source = build->files->pdata[i];
        bool is_that_file = is_named(build, source, error->file);
        if (is_that_file) {
            placed.file = (char *)source->path;
            placed.is_own_source = false;
        }
        cltape_source_find_lines(source->text, is_that_file, error->file, error->line, lines);
    }
    if (error->line && build->source)
        cltape_source_find_lines(build->source, placed.is_own_source, error->file, error->line,
                                 lines);

    g_autofree char *description = cltape_build_error_describe(&placed);
    put_line(out, "", description);
    const char *source_line = error->source_line ? error->source_line
                              : lines->len == 1  ? lines->pdata[0]
                                                 : "";
    if (source_line[strspn(source_line, " \t\r")])
        put_line(out, "\n    ", source_line);
}

void cltape_put_build_cause(GString *out, const struct cltape_build *build)
{
    const struct cltape_build_result *failure = cltape_build_failure(build);
    g_autoptr(GPtrArray) errors = cltape_build_log_errors(failure ? failure->log : "");
    for (guint i = 0; i < MIN(errors->len, MOST_ERRORS); i++) {
        g_string_append(out, i ? "\n" : "");
        put_error(out, build, errors->pdata[i]);
    }
    if (!errors->len)
        g_string_append(out, "the build failed, and the driver's log gives no reason");
    else if (errors->len > MOST_ERRORS)
        g_string_append_printf(out,
                               "\nand %u more; the query 'SELECT log FROM builds WHERE call = "
                               "%" PRIu64 "' shows all",
                               errors->len - MOST_ERRORS, build->call);
}
