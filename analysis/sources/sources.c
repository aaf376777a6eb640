#include "analysis/sources/matcher.h"
#include "common/text.h"
#include "model/programs/anchors.h"

#include <string.h>

static void destroy_text(void *data)
{
    struct cltape_recorded_text *recorded = data;
    g_ptr_array_unref(recorded->includes);
    g_ptr_array_unref(recorded->files);
    cltape_pieces_destroy(recorded->pieces);
    g_free(recorded->rest);
    g_free(recorded->name);
    g_free(recorded->text);
    g_free(recorded->new_text);
    g_free(recorded);
}

/* Takes over the text. */
static struct cltape_recorded_text *add_text(GPtrArray *texts, const char *name, GString *text)
{
    struct cltape_recorded_text *recorded = g_new(struct cltape_recorded_text, 1);
    *recorded = (struct cltape_recorded_text){.name = g_strdup(name),
                                              .text = g_string_free(text, false),
                                              .includes = g_ptr_array_new(),
                                              .files = g_ptr_array_new()};
    recorded->pieces = cltape_pieces_create(recorded->text);
    g_ptr_array_add(texts, recorded);
    return recorded;
}

static struct cltape_recorded_text *find_text(const GPtrArray *texts, const char *name)
{
    for (guint i = 0; i < texts->len; i++)
        if (g_str_equal(((const struct cltape_recorded_text *)texts->pdata[i])->name, name))
            return texts->pdata[i];
    return NULL;
}

static void take_includes(struct cltape_matcher *matcher, const struct cltape_record *record)
{
    struct cltape_recorded_text *program = find_text(
        matcher->programs,
        cltape_object_label(cltape_value_id(CLTAPE_FIELD(record, INCLUDES_PROGRAM))).text);
    const struct cltape_value *files = CLTAPE_FIELD(record, INCLUDES_FILES);
    for (size_t i = 0; program && i < cltape_value_length(files); i++) {
        const char *path = cltape_value_text(cltape_value_item(&files->items[i], CLTAPE_FILE_PATH));
        g_autoptr(GString) text = cltape_included_text(files, i, CLTAPE_ANCHOR_MARK);
        if (cltape_included_file_is_redirected(files, i))
            continue;
        struct cltape_recorded_text *header = find_text(matcher->headers, path);
        if (header)
            header->varies |= !g_str_equal(header->text, text->str);
        else
            header = add_text(matcher->headers, path, g_steal_pointer(&text));
        if (!g_ptr_array_find(program->includes, header, NULL))
            g_ptr_array_add(program->includes, header);
    }
}

static bool read_trace(struct cltape_matcher *matcher)
{
    g_autoptr(GPtrArray) programs = cltape_program_table_list(&matcher->prescan->program_table);
    for (guint i = 0; i < programs->len; i++) {
        const struct cltape_recorded_program *program = programs->pdata[i];
        if (!cltape_program_source(program))
            continue;
        GString *text = g_string_new(cltape_program_source(program));
        cltape_anchors_insert(text, program->anchors, CLTAPE_ANCHOR_MARK);
        add_text(matcher->programs, cltape_object_label(program->id).text, text)->program = program;
    }
    if (!matcher->prescan->includes_hash)
        return true;
    struct cltape_reader *reader = cltape_reader_open(matcher->prescan->path, matcher->error);
    enum cltape_read_result result = CLTAPE_READ_FAILED;
    for (struct cltape_record record;
         reader &&
         (result = cltape_reader_next(reader, &record, matcher->error)) == CLTAPE_READ_RECORD;)
        if (record.type == CLTAPE_RECORD_INCLUDES)
            take_includes(matcher, &record);
    cltape_reader_close(reader);
    return result == CLTAPE_READ_DONE;
}

bool cltape_matcher_refuse_rivals(const struct cltape_matcher *matcher,
                                  const struct cltape_recorded_text *recorded,
                                  const struct cltape_tree_file *first,
                                  const struct cltape_tree_file *second)
{
    return CLTAPE_FAIL(
        matcher->error,
        "in --sources %s, both %s and %s may be %s, and they differ; name a folder that "
        "has only one of them",
        matcher->tree->folder, first->path, second->path, recorded->name);
}

/* Returns today's code for a part of a recorded text, or NULL if that is the same. Free it. */
static char *make_code(struct cltape_matcher *matcher, const struct cltape_recorded_text *recorded,
                       const struct cltape_program_part *part)
{
    if (part->range.is_same)
        return NULL;
    g_autofree char *adopted = cltape_headers_adopt(matcher, part->file, recorded);
    g_autoptr(GString) code = g_string_new(adopted);
    cltape_host_edits_repeat(matcher, recorded, part->file, code);
    g_autoptr(cltape_pieces) now = cltape_pieces_create(code->str);
    return cltape_pieces_are_at(recorded->pieces, part->range.first, part->range.end, now)
               ? NULL
               : g_strdup(code->str);
}

/* A compiler's messages and `check` then give the lines of the file. */
static void splice(struct cltape_matcher *matcher, struct cltape_recorded_text *program,
                   const GArray *parts)
{
    g_autoptr(GString) text = g_string_new(NULL);
    size_t done = 0;
    for (guint i = 0; i < parts->len; i++) {
        const struct cltape_program_part *part =
            &g_array_index(parts, struct cltape_program_part, i);
        g_autofree char *code = make_code(matcher, program, part),
                        *name = g_strdelimit(g_strdup(part->file->path), "\"\\\n\r", '_');
        if (!code)
            continue;
        g_string_append_len(
            text, program->text + done,
            (gssize)(cltape_piece_at(program->pieces, part->range.first)->begin - done));
        g_string_append_printf(text, "\n#line 1 \"%s\"\n%s\n", name, code);
        done = cltape_piece_at(program->pieces, part->range.end - 1)->end;
    }
    if (done)
        program->new_text = g_strconcat(text->str, program->text + done, NULL);
}

static void take_header(struct cltape_matcher *matcher, struct cltape_recorded_text *header)
{
    if (header->files->len)
        header->new_text =
            make_code(matcher, header,
                      &(struct cltape_program_part){header->files->pdata[0],
                                                    {.end = header->pieces->list->len}});
}

static bool find_files(struct cltape_matcher *matcher)
{
    g_autoptr(GPtrArray) parts = g_ptr_array_new_with_free_func((GDestroyNotify)g_array_unref);
    for (guint i = 0; i < matcher->programs->len; i++) {
        GArray *own = cltape_program_parts_find(matcher, matcher->programs->pdata[i]);
        if (!own)
            return false;
        g_ptr_array_add(parts, own);
    }
    if (!cltape_headers_find(matcher))
        return false;
    for (guint i = 0; i < matcher->programs->len; i++)
        splice(matcher, matcher->programs->pdata[i], parts->pdata[i]);
    for (guint i = 0; i < matcher->headers->len; i++)
        take_header(matcher, matcher->headers->pdata[i]);
    return true;
}

/* Drivers cache a program by its source, and some overlook what that includes. */
static void add_program(const struct cltape_matcher *matcher,
                        const struct cltape_recorded_text *program,
                        struct cltape_source_changes *changes)
{
    g_autoptr(GChecksum) checksum = g_checksum_new(G_CHECKSUM_SHA1);
    bool has_changed = program->new_text;
    for (guint i = 0; i < program->includes->len; i++) {
        const char *text =
            ((const struct cltape_recorded_text *)program->includes->pdata[i])->new_text;
        g_checksum_update(checksum, (const guchar *)(text ? text : ""), -1);
        has_changed |= text != NULL;
    }
    if (!has_changed)
        return;
    GString *text = g_string_new(program->new_text ? program->new_text : program->text);
    g_autofree char *obstacle = cltape_signatures_compare(matcher, program, text);
    g_string_append_printf(text, "\n/* %s %s */\n", g_checksum_get_string(checksum),
                           g_hash_table_size(matcher->added) ? matcher->tree->fingerprint : "");
    g_hash_table_insert(changes->programs, cltape_pointer(program->program->id),
                        g_string_free(text, false));
    if (!changes->obstacle)
        changes->obstacle = g_steal_pointer(&obstacle);
}

static void add_file(GPtrArray *files, const char *path, const char *text)
{
    g_ptr_array_add(files, g_strdup(path));
    g_ptr_array_add(files, g_strdup(text));
}

static void report(const struct cltape_recorded_text *recorded,
                   struct cltape_source_changes *changes)
{
    GString *line = g_string_new(recorded->name);
    const char *kernel = *cltape_program_kernels(recorded->program);
    if (kernel)
        g_string_append_printf(line, " (%s%s)", kernel,
                               cltape_program_kernels(recorded->program)[1] ? ", ..." : "");
    if (recorded->rest)
        g_ptr_array_add(changes->notes, g_strdup_printf("%s keeps %s", line->str, recorded->rest));
    for (guint i = 0; i < recorded->files->len; i++)
        g_string_append_printf(line, "%s%s", i ? " and " : " is ",
                               ((const struct cltape_tree_file *)recorded->files->pdata[i])->path);
    if (recorded->rest)
        g_string_append_printf(line, ", with %s", recorded->rest);
    if (recorded->varies)
        g_string_append(line, ", whose contents change between builds");
    g_ptr_array_add(recorded->new_text     ? changes->replaced
                    : recorded->files->len ? changes->same
                                           : changes->missing,
                    g_string_free(line, false));
}

static void report_binaries(const struct cltape_prescan *prescan,
                            struct cltape_source_changes *changes)
{
    g_autoptr(GPtrArray) programs = cltape_program_table_list(&prescan->program_table);
    for (guint i = 0; i < programs->len; i++) {
        const struct cltape_recorded_program *program = programs->pdata[i];
        if (program->is_tied || program->made_from == CLTAPE_FROM_IL)
            g_ptr_array_add(changes->missing,
                            g_strdup_printf("%s, which comes from %s",
                                            cltape_object_label(program->id).text,
                                            program->is_tied ? "a binary; record with --from-source"
                                                             : "SPIR-V"));
    }
}

static struct cltape_source_changes *gather(const struct cltape_matcher *matcher)
{
    struct cltape_source_changes *changes = cltape_source_changes_create();
    changes->obstacle = g_strdup(matcher->obstacle);
    for (guint i = 0; i < matcher->programs->len; i++) {
        add_program(matcher, matcher->programs->pdata[i], changes);
        report(matcher->programs->pdata[i], changes);
    }
    report_binaries(matcher->prescan, changes);
    for (guint i = 0; i < matcher->headers->len; i++) {
        const struct cltape_recorded_text *header = matcher->headers->pdata[i];
        if (header->new_text)
            add_file(changes->files, header->name, header->new_text);
        report(header, changes);
    }
    for (guint i = 0; i < matcher->tree->files->len; i++) {
        const struct cltape_tree_file *file = matcher->tree->files->pdata[i];
        g_autofree char *path = cltape_added_file_path(file);
        if (!g_hash_table_contains(matcher->added, file))
            continue;
        add_file(changes->added, path, g_hash_table_lookup(matcher->added, file));
        g_ptr_array_add(changes->replaced, g_strconcat(file->path, " is newly included", NULL));
    }
    g_ptr_array_extend(changes->notes, matcher->notes, (GCopyFunc)(void (*)(void))g_strdup, NULL);
    return changes;
}

struct cltape_source_changes *cltape_sources_match(struct cltape_source_tree *tree,
                                                   const struct cltape_prescan *prescan,
                                                   struct cltape_error *error)
{
    g_autoptr(GPtrArray) programs = g_ptr_array_new_with_free_func(destroy_text),
                         headers = g_ptr_array_new_with_free_func(destroy_text),
                         notes = g_ptr_array_new_with_free_func(g_free);
    g_autoptr(GHashTable) added = g_hash_table_new_full(NULL, NULL, NULL, g_free);
    struct cltape_matcher matcher = {tree, prescan, programs, headers, added, notes, NULL, error};
    g_autoptr(cltape_source_changes) changes =
        read_trace(&matcher) && find_files(&matcher) ? gather(&matcher) : NULL;
    g_free(matcher.obstacle);
    if (!changes || changes->replaced->len || changes->same->len || !changes->missing->len)
        return g_steal_pointer(&changes);
    cltape_error_set(
        error,
        "--sources %s has none of the code of %s, such as %s; name the folder with its kernels",
        tree->folder, prescan->path, (const char *)changes->missing->pdata[0]);
    return NULL;
}
