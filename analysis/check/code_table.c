#include "analysis/check/code_table.h"

#include "model/programs/code.h"
#include "model/programs/include_root.h"
#include "replayer/inspection/inspector.h"

enum {
    LONGEST_LINE = 160
};

struct cltape_code_table {
    struct cltape_inspection_jobs *jobs;
    GPtrArray *codes;
    GHashTable *by_build;
};

struct cltape_code_table *cltape_code_table_create(struct cltape_session *session)
{
    struct cltape_inspection_jobs *jobs = cltape_inspection_jobs_create(
        session->prescan, session->options.programs_from, &session->error);
    if (!jobs)
        return NULL;
    struct cltape_code_table table = {jobs, g_ptr_array_new_with_free_func(g_free),
                                      g_hash_table_new(NULL, NULL)};
    g_autoptr(GHashTable) by_request =
        g_hash_table_new_full(g_bytes_hash, g_bytes_equal, (GDestroyNotify)g_bytes_unref, NULL);
    for (guint i = 0; i < jobs->list->len; i++) {
        struct cltape_inspection_job *job = jobs->list->pdata[i];
        g_autoptr(GBytes) request = cltape_request_encode(&job->request);
        struct cltape_program_code *code =
            job->request.type ? g_hash_table_lookup(by_request, request) : NULL;
        if (!code) {
            g_ptr_array_add(table.codes, code = g_new0(struct cltape_program_code, 1));
            code->job = job;
            g_hash_table_insert(by_request, g_steal_pointer(&request), code);
        }
        g_hash_table_insert(table.by_build, (void *)job->build, code);
    }
    return g_memdup2(&table, sizeof table);
}

void cltape_code_table_destroy(struct cltape_code_table *table)
{
    g_hash_table_unref(table->by_build);
    g_ptr_array_unref(table->codes);
    cltape_inspection_jobs_destroy(table->jobs);
    g_free(table);
}

struct cltape_program_code *cltape_code_table_find(struct cltape_code_table *table,
                                                   cltape_id program, cltape_id device,
                                                   uint64_t call)
{
    return g_hash_table_lookup(
        table->by_build,
        cltape_history_build(cltape_history_of(table->jobs->own, program), device, call));
}

bool cltape_code_table_compile(struct cltape_code_table *table, struct cltape_session *session)
{
    g_autoptr(GPtrArray) due = g_ptr_array_new();
    for (guint i = 0; i < table->codes->len; i++) {
        struct cltape_program_code *code = table->codes->pdata[i];
        if (code->is_wanted && !code->is_compiled && code->job->request.type) {
            code->job->request.items[CLTAPE_INSPECT_PRODUCT] =
                cltape_number(CLTAPE_PRODUCT_CHECKED_CODE);
            g_ptr_array_add(due, code->job);
        }
    }
    if (!cltape_inspector_run(due, &session->options, &session->error))
        return false;
    for (guint i = 0; i < table->codes->len; i++) {
        struct cltape_program_code *code = table->codes->pdata[i];
        if (code->is_wanted && !code->is_compiled)
            code->checked = cltape_inspector_product(code->job, &table->jobs->arena);
        code->is_compiled |= code->is_wanted;
    }
    return true;
}

const struct cltape_value *cltape_code_notes(const struct cltape_program_code *code,
                                             const char *kernel)
{
    const struct cltape_value *kernels = CLTAPE_PART(&code->checked, CHECKED_KERNELS);
    for (size_t i = 0; i < cltape_value_length(kernels); i++)
        if (g_str_equal(cltape_value_text(CLTAPE_PART(&kernels->items[i], NOTES_KERNEL)), kernel))
            return &kernels->items[i];
    return &cltape_null;
}

/* Returns the program that a job has one of its units from, and counts `*unit` down to that. */
static cltape_id find_unit_program(const struct cltape_inspection_job *job, uint64_t *unit)
{
    cltape_id program = job->build->unit.type && (*unit)-- == 0 ? job->program : 0;
    for (guint i = 0; i < job->inputs->len && !program; i++)
        program = find_unit_program(job->inputs->pdata[i], unit);
    return program;
}

/* Adds the texts that a line has in a unit's included files, and renames it after the file. */
static void search_files(const struct cltape_value *unit, const struct cltape_value *files,
                         struct cltape_source_line *line, GPtrArray *texts)
{
    const char *directory = cltape_value_text(CLTAPE_PART(unit, UNIT_DIRECTORY));
    directory = *directory == '/' ? directory : "/";
    g_autofree char *wanted = g_canonicalize_filename(line->file, directory);
    for (size_t i = 0; i < cltape_value_length(files) && !texts->len; i++) {
        const char *name = cltape_value_text(CLTAPE_PART(&files->items[i], FILE_PATH));
        g_autofree char *path = g_canonicalize_filename(name, directory);
        bool is_that_file = g_str_equal(path, wanted);
        cltape_source_find_lines(cltape_value_text(CLTAPE_PART(&files->items[i], FILE_TEXT)),
                                 is_that_file, line->file, line->number, texts);
        if (is_that_file)
            line->file = g_intern_string(*name == '/' ? path : name);
    }
}

/* The inspector lays the source of each unit out as NUMBER/input.cl. */
static uint64_t own_unit(const char *file)
{
    g_autofree char *folder = g_path_get_dirname(file);
    g_autofree char *number = g_path_get_basename(folder);
    guint64 unit;
    return g_str_has_suffix(file, "/input.cl") &&
                   g_ascii_string_to_unsigned(number, 10, 0, G_MAXUINT, &unit, NULL)
               ? unit
               : UINT64_MAX;
}

struct cltape_source_line cltape_code_line(const struct cltape_program_code *code, const char *file,
                                           uint64_t number)
{
    if (!number)
        return (struct cltape_source_line){0};
    struct cltape_source_line line = {g_intern_string(cltape_include_root_strip(file)), number,
                                      NULL};
    const struct cltape_value *units = CLTAPE_PART(&code->job->request, INSPECT_UNITS);
    uint64_t own = own_unit(file);
    g_autoptr(GPtrArray) texts = g_ptr_array_new_with_free_func(g_free);
    for (size_t i = 0; i < cltape_value_length(units) && !texts->len; i++) {
        const struct cltape_value *unit = &units->items[i];
        cltape_source_find_lines(cltape_value_text(CLTAPE_PART(unit, UNIT_SOURCE)), i == own,
                                 line.file, number, texts);
        search_files(unit, CLTAPE_PART(unit, UNIT_FILES), &line, texts);
        search_files(unit, CLTAPE_PART(unit, UNIT_HEADERS), &line, texts);
    }
    if (own < cltape_value_length(units))
        line.file = g_intern_string(cltape_object_label(find_unit_program(code->job, &own)).text);
    /* With #line, several lines may have one number. */
    if (texts->len == 1) {
        const char *whole = g_strstrip(texts->pdata[0]);
        g_autofree char *text = g_strdup_printf("%.*s%s", LONGEST_LINE, whole,
                                                strlen(whole) > LONGEST_LINE ? "..." : "");
        line.text = g_intern_string(text);
    }
    return line;
}
