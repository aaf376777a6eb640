#include "analysis/sources/sources.h"
#include "analysis/traces/new_trace.h"
#include "model/programs/anchors.h"

struct source_rewriter {
    const struct cltape_source_changes *changes;
    struct cltape_composer composer;
    GHashTable *programs;  /* that calls make, by their numbers */
    GHashTable *announced; /* the tickets of the builds that have had an INCLUDES record */
};

/* Returns the list of a marked text's anchors, and sets the text without the marks. */
static struct cltape_value unmark(struct source_rewriter *rewriter, const char *marked,
                                  struct cltape_value *text)
{
    struct cltape_arena *arena = &rewriter->composer.arena;
    g_autoptr(GString) plain = g_string_new(marked);
    struct cltape_value anchors = cltape_anchors_unmark(plain, arena);
    *text = cltape_bytes(cltape_arena_copy(arena, plain->str, plain->len), plain->len);
    return anchors;
}

static const char *new_source(const struct source_rewriter *rewriter, cltape_id program)
{
    return g_hash_table_lookup(rewriter->changes->programs, cltape_pointer(program));
}

static void move_anchors(struct source_rewriter *rewriter, const struct cltape_value *program,
                         struct cltape_value *anchors)
{
    const char *source = new_source(rewriter, cltape_value_id(program));
    if (source)
        *anchors = unmark(rewriter, source, &(struct cltape_value){0});
}

static struct cltape_value file_of(struct source_rewriter *rewriter, const char *path,
                                   const char *marked)
{
    struct cltape_value fields[CLTAPE_FILE_ANCHORS + 1] = {cltape_text(path)};
    fields[CLTAPE_FILE_ANCHORS] = unmark(rewriter, marked, &fields[CLTAPE_FILE_TEXT]);
    return cltape_composer_list(&rewriter->composer, fields, G_N_ELEMENTS(fields));
}

static void add_includes(struct source_rewriter *rewriter, const struct cltape_value *recorded)
{
    struct cltape_composer *composer = &rewriter->composer;
    const GPtrArray *added = rewriter->changes->added;
    struct cltape_value copy = cltape_value_copy(&composer->arena, recorded), *fields = copy.items;
    const struct cltape_value *old = &fields[CLTAPE_INCLUDES_FILES],
                              *headers = &fields[CLTAPE_INCLUDES_HEADERS];
    struct cltape_value files = cltape_list(&composer->arena, old->count + added->len / 2);
    for (size_t i = 0; i < old->count; i++) {
        const char *path = cltape_value_text(cltape_value_item(&old->items[i], CLTAPE_FILE_PATH)),
                   *text = cltape_source_changes_file(rewriter->changes, path);
        files.items[i] = text ? file_of(rewriter, path, text) : old->items[i];
    }
    for (guint i = 0; i < added->len; i += 2)
        files.items[old->count + i / 2] = file_of(rewriter, added->pdata[i], added->pdata[i + 1]);
    fields[CLTAPE_INCLUDES_FILES] = files;
    move_anchors(rewriter, &fields[CLTAPE_INCLUDES_PROGRAM],
                 &fields[CLTAPE_INCLUDES_SOURCE_ANCHORS]);
    for (size_t i = 0; i < headers->count; i++)
        move_anchors(rewriter, &headers->items[i].items[CLTAPE_HEADER_PROGRAM],
                     &headers->items[i].items[CLTAPE_HEADER_ANCHORS]);
    g_hash_table_add(rewriter->announced, cltape_pointer(fields[CLTAPE_INCLUDES_TICKET].number));
    cltape_composer_add(composer, CLTAPE_RECORD_INCLUDES, copy);
}

/* A program that included nothing may do so now. */
static void announce(struct source_rewriter *rewriter, const struct cltape_call *build)
{
    cltape_id program = CLTAPE_ARG_ID(build, program);
    struct cltape_value none = cltape_list_of(NULL, 0);
    struct cltape_value fields[] = {cltape_number(build->ticket),
                                    cltape_handle(program),
                                    cltape_text("/"),
                                    none,
                                    none,
                                    none,
                                    none};
    if (rewriter->changes->added->len && new_source(rewriter, program) &&
        !g_hash_table_contains(rewriter->announced, cltape_pointer(build->ticket))) {
        struct cltape_value list = cltape_list_of(fields, G_N_ELEMENTS(fields));
        add_includes(rewriter, &list);
    }
}

static void enter(struct source_rewriter *rewriter, struct cltape_call call)
{
    const char *source = new_source(
        rewriter, (uintptr_t)g_hash_table_lookup(rewriter->programs, cltape_pointer(call.number)));
    struct cltape_value text;
    if (source) {
        unmark(rewriter, source, &text);
        CLTAPE_SET_ARG(&call, count, cltape_number(1));
        CLTAPE_SET_ARG(&call, strings, cltape_list_of(&text, 1));
        CLTAPE_SET_ARG(&call, lengths, cltape_null);
    }
    if (call.function->operation == CLTAPE_OP_BUILD)
        announce(rewriter, &call);
    cltape_composer_enter(&rewriter->composer, &call);
}

/* Its options, though empty, tell a replay that the recorded binaries are out of date. */
static void add_note(struct source_rewriter *rewriter)
{
    struct cltape_value fields[] = {cltape_number(CLTAPE_NOTE_CHANGE),
                                    cltape_text("its kernels were taken from a tree of sources"),
                                    cltape_text("")};
    cltape_composer_add(&rewriter->composer, CLTAPE_RECORD_NOTE,
                        cltape_list_of(fields, G_N_ELEMENTS(fields)));
}

/* Only the end of a call tells which program it makes. */
static bool find_programs(const char *trace, GHashTable *programs, struct cltape_error *error)
{
    struct cltape_reader *reader = cltape_reader_open(trace, error);
    enum cltape_read_result result = CLTAPE_READ_FAILED;
    for (struct cltape_record record;
         reader && (result = cltape_reader_next(reader, &record, error)) == CLTAPE_READ_RECORD;)
        if (record.type == CLTAPE_RECORD_LEAVE && CLTAPE_HAS(record.call->function, strings))
            g_hash_table_insert(programs, cltape_pointer(record.call->number),
                                cltape_pointer(cltape_value_id(&record.call->result)));
    cltape_reader_close(reader);
    return result == CLTAPE_READ_DONE;
}

bool cltape_sources_rewrite(const struct cltape_source_changes *changes, const char *trace,
                            const char *path, struct cltape_error *error)
{
    g_autoptr(GHashTable) programs = g_hash_table_new(NULL, NULL),
                          announced = g_hash_table_new(NULL, NULL);
    struct source_rewriter rewriter = {changes, .programs = programs, .announced = announced};
    struct cltape_composer *composer = &rewriter.composer;
    if (!find_programs(trace, programs, error) ||
        !cltape_composer_begin(composer, trace, path, error))
        return false;
    for (bool has_note = false; cltape_composer_next(composer);) {
        const struct cltape_record *record = &composer->record;
        if (!has_note && (has_note = record->type != CLTAPE_RECORD_PROCESS))
            add_note(&rewriter);
        if (record->type == CLTAPE_RECORD_ENTER)
            enter(&rewriter, *record->call);
        else if (record->type == CLTAPE_RECORD_LEAVE)
            cltape_composer_leave(composer, record->call);
        else if (record->type == CLTAPE_RECORD_INCLUDES)
            add_includes(&rewriter, &record->fields);
        else
            cltape_composer_add(composer, record->type, record->fields);
    }
    return cltape_composer_finish(composer);
}
