#include "replayer/plan/replacements.h"

#include "common/text.h"
#include "model/programs/code.h"

#include <string.h>

static void destroy(void *data)
{
    struct cltape_replacement *replacement = data;
    g_free(replacement->source);
    g_free(replacement->description);
    g_free(replacement);
}

static void add(GHashTable *table, cltape_id program, const char *source, const char *description)
{
    struct cltape_replacement replacement = {g_strdup(source), g_strdup(description)};
    g_hash_table_insert(table, cltape_pointer(program),
                        g_memdup2(&replacement, sizeof replacement));
}

static GPtrArray *kernels_in(const char *source)
{
    GPtrArray *names = g_ptr_array_new_with_free_func(g_free);
    cltape_source_find_kernels(source, names);
    return names;
}

/* Whether the program has code of its own, and is not made of others. */
static bool is_original(const struct cltape_recorded_program *program)
{
    return program->made_from != CLTAPE_FROM_LINK &&
           (program->made_from != CLTAPE_FROM_BINARY || program->is_tied);
}

static bool declares(const struct cltape_recorded_program *program, const char *kernel)
{
    g_autoptr(GPtrArray) names = kernels_in(program->texts->len ? program->texts->pdata[0] : "");
    return g_ptr_array_find_with_equal_func(names, kernel, g_str_equal, NULL);
}

/* A link's kernels count for all its inputs, so the one that declares the kernel is preferred. */
static void find_by_kernel(const GPtrArray *programs, const char *kernel, GPtrArray *found)
{
    g_autoptr(GPtrArray) owners = g_ptr_array_new(), declarers = g_ptr_array_new();
    for (guint i = 0; i < programs->len; i++) {
        const struct cltape_recorded_program *program = programs->pdata[i];
        if (is_original(program) && g_strv_contains(cltape_program_kernels(program), kernel))
            g_ptr_array_add(declares(program, kernel) ? declarers : owners, (void *)program);
    }
    g_ptr_array_extend(found, declarers->len ? declarers : owners, NULL, NULL);
}

/* `name` is NULL if the file's own kernels must tell. */
static GPtrArray *find(const GPtrArray *programs, const char *name, const char *source)
{
    GPtrArray *found = g_ptr_array_new();
    g_auto(GStrv) number =
        g_regex_split_simple("^(?:program)?#?([0-9]+)$", name ? name : "", G_REGEX_RAW, 0);
    g_autoptr(GPtrArray) kernels = kernels_in(name ? "" : source);
    for (guint i = 0; i < programs->len; i++) {
        const struct cltape_recorded_program *program = programs->pdata[i];
        bool is_named = g_strv_length(number) > 1 &&
                        cltape_id_serial(program->id) == g_ascii_strtoull(number[1], NULL, 10);
        if (program->made_from != CLTAPE_FROM_LINK && (is_named || (!name && programs->len == 1)))
            g_ptr_array_add(found, (void *)program);
    }
    if (name)
        find_by_kernel(programs, name, found);
    for (guint i = 0; i < kernels->len; i++)
        find_by_kernel(programs, kernels->pdata[i], found);
    return found;
}

static bool add_requested(GHashTable *table, const GPtrArray *programs, const char *request,
                          struct cltape_error *error)
{
    const char *equals = g_file_test(request, G_FILE_TEST_EXISTS) ? NULL : strchr(request, '=');
    const char *path = equals ? equals + 1 : request;
    g_autofree char *name =
        equals ? g_strstrip(g_strndup(request, (size_t)(equals - request))) : NULL;
    g_autofree char *source = cltape_text_file_read(path, error);
    if (!source)
        return false;
    g_autoptr(GPtrArray) found = find(programs, name, source);
    for (guint i = 0; i < found->len; i++) {
        const struct cltape_recorded_program *program = found->pdata[i];
        g_autofree char *description =
            g_strdup_printf("%s is made from %s", cltape_object_label(program->id).text, path);
        add(table, program->id, source, description);
    }
    return found->len || CLTAPE_FAIL(error,
                                     "--replace-program %s names no program of the trace that has "
                                     "a source of its own; give NUMBER=FILE or KERNEL=FILE, from "
                                     "'cltape query TRACE \"SELECT program, name FROM kernels\"'",
                                     request);
}

GHashTable *cltape_replacements_create(const struct cltape_program_table *program_table,
                                       char *const *requests, struct cltape_error *error)
{
    g_autoptr(GHashTable) table = g_hash_table_new_full(NULL, NULL, NULL, destroy);
    g_autoptr(GPtrArray) programs = cltape_program_table_list(program_table);
    for (; requests && *requests; requests++)
        if (!add_requested(table, programs, *requests, error))
            return NULL;
    return g_steal_pointer(&table);
}

void cltape_replacements_add_unused(const struct cltape_plan *plan)
{
    for (size_t i = 0; i < plan->pairing_count; i++)
        if (plan->options->is_strict || cltape_is_same_vendor(&plan->pairings[i]))
            return;
    g_autoptr(GPtrArray) programs = cltape_program_table_list(&plan->prescan->program_table);
    for (guint i = 0; i < programs->len; i++) {
        const struct cltape_recorded_program *program = programs->pdata[i];
        if (program->is_tied && !program->is_input && !*cltape_program_kernels(program) &&
            !cltape_replacement_find(plan, program->id))
            add(plan->replacements, program->id, "kernel void unused(void) {}",
                "a binary whose kernels are never used is left out");
    }
}
