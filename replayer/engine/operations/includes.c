#include "replayer/engine/operations/includes.h"

#include "model/programs/anchors.h"
#include "model/programs/include_root.h"
#include "replayer/engine/operations/operations.h"

#include <errno.h>
#include <fcntl.h>
#include <string.h>
#include <unistd.h>

enum {
    FIRST_DESCRIPTOR = 200, /* beyond what a driver has open, so the same on every run */
    HASH_LENGTH = 12,
};

struct cltape_include_folder {
    char *root;  /* the copy of "/" */
    char *alias; /* the same, under a name that depends only on the files: drivers cache by it */
    int home;
    GHashTable *records; /* the fields of INCLUDES, by ticket */
    GHashTable *written; /* path to text, for the last build */
    struct cltape_arena arena;
};

static bool fail(struct cltape_engine *engine, const char *path)
{
    return cltape_engine_refuse(engine, "cannot recreate the included path %s: %s", path,
                                g_strerror(errno));
}

/* The descriptor is inherited, for compilers that run as processes of their own. */
static char *make_alias(const char *scratch, const char *hash)
{
    g_autofree char *name = g_strdup_printf("h%.*s", HASH_LENGTH, hash ? hash : "");
    int opened = open(scratch, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
    int descriptor = opened < 0 ? -1 : fcntl(opened, F_DUPFD, FIRST_DESCRIPTOR);
    bool is_linked = opened >= 0 && symlinkat(CLTAPE_INCLUDE_ROOT, opened, name) == 0;
    if (opened >= 0)
        close(opened);
    g_autofree char *alias = g_strdup_printf("/proc/self/fd/%d/%s", descriptor, name);
    return is_linked && g_file_test(alias, G_FILE_TEST_IS_DIR)
               ? g_steal_pointer(&alias)
               : g_build_filename(scratch, CLTAPE_INCLUDE_ROOT, NULL);
}

static struct cltape_include_folder *folder_of(struct cltape_engine *engine)
{
    if (engine->includes)
        return engine->includes;
    const char *scratch = cltape_worker_scratch(engine->worker);
    char *root = cltape_include_root_create(scratch);
    if (!root) {
        fail(engine, "/");
        return NULL;
    }
    engine->includes = g_new(struct cltape_include_folder, 1);
    *engine->includes = (struct cltape_include_folder){
        .root = root,
        .alias = make_alias(scratch, engine->plan->prescan->includes_hash),
        .home = open(".", O_PATH | O_CLOEXEC),
        .records = g_hash_table_new_full(NULL, NULL, NULL, g_free),
        .written = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL),
    };
    return engine->includes;
}

/* Keeps an INCLUDES record for its build. */
void cltape_includes_keep(struct cltape_engine *engine, const struct cltape_record *record)
{
    struct cltape_include_folder *folder = folder_of(engine);
    if (!folder)
        return;
    struct cltape_value fields = cltape_value_copy(&folder->arena, &record->fields);
    g_hash_table_insert(folder->records,
                        cltape_pointer(CLTAPE_FIELD(record, INCLUDES_TICKET)->number),
                        g_memdup2(&fields, sizeof fields));
}

bool cltape_includes_move(struct cltape_engine *engine, GString *text, const GArray *anchors)
{
    const struct cltape_include_folder *folder = folder_of(engine);
    if (folder)
        cltape_anchors_insert(text, anchors, folder->alias);
    return folder;
}

GString *cltape_includes_move_marked(struct cltape_engine *engine, const char *marked)
{
    const struct cltape_include_folder *folder = folder_of(engine);
    GString *text = folder ? g_string_new(marked) : NULL;
    if (text)
        g_string_replace(text, CLTAPE_ANCHOR_MARK, folder->alias, 0);
    return text;
}

static bool write_added_files(struct cltape_engine *engine)
{
    const GPtrArray *added = engine->options->sources ? engine->options->sources->added : NULL;
    for (guint i = 0; added && i < added->len; i += 2) {
        g_autoptr(GString) text = cltape_includes_move_marked(engine, added->pdata[i + 1]);
        g_autofree char *path =
            cltape_include_root_add_file(engine->includes->root, added->pdata[i], text);
        if (!path)
            return fail(engine, added->pdata[i]);
    }
    return true;
}

static bool write_file(struct cltape_engine *engine, const struct cltape_value *files, size_t index)
{
    const struct cltape_value *file = &files->items[index];
    struct cltape_include_folder *folder = engine->includes;
    const char *recorded = cltape_value_text(cltape_value_item(file, CLTAPE_FILE_PATH));
    const struct cltape_value *contents = cltape_value_item(file, CLTAPE_FILE_TEXT);
    const char *marked = cltape_source_changes_file(engine->options->sources, recorded);
    g_autoptr(GString) text = marked ? cltape_includes_move_marked(engine, marked)
                                     : cltape_included_text(files, index, folder->alias);
    char *path = cltape_include_root_add_file(folder->root, recorded, text);
    if (!path)
        return fail(engine, recorded);

    const struct cltape_value *other = g_hash_table_lookup(folder->written, path);
    if (other && (other->count != contents->count ||
                  memcmp(other->bytes, contents->bytes, other->count) != 0))
        cltape_engine_make_inconclusive(engine, "links let a build include two files by one path");
    g_hash_table_replace(folder->written, path, (void *)contents);
    return true;
}

static gboolean remove_file(void *path, void *contents, void *unused)
{
    (void)contents, (void)unused;
    unlink(path);
    return true;
}

bool cltape_includes_enter(struct cltape_engine *engine, const struct cltape_call *build,
                           GString *options)
{
    struct cltape_include_folder *folder = folder_of(engine);
    if (!folder || !write_added_files(engine))
        return false;
    g_hash_table_foreach_remove(folder->written, remove_file, NULL);
    const struct cltape_value *fields =
        g_hash_table_lookup(folder->records, cltape_pointer(build->ticket));
    /* A build that failed may have missed a file, which it must not find here either. */
    if (!fields && cltape_prescan_result(engine->plan->prescan, build->number).status == CL_SUCCESS)
        return true;
    fields = fields ? fields : &cltape_null;

    const struct cltape_value *files = cltape_value_item(fields, CLTAPE_INCLUDES_FILES);
    for (size_t i = 0; i < cltape_value_length(files); i++)
        if (!write_file(engine, files, i))
            return false;
    const char *recorded = cltape_value_text(cltape_value_item(fields, CLTAPE_INCLUDES_DIRECTORY));
    g_autofree char *directory = cltape_include_root_add_folder(folder->root, recorded);
    if (!directory || chdir(directory) != 0)
        return fail(engine, recorded);
    g_autoptr(GArray) anchors =
        cltape_anchors_of(cltape_value_item(fields, CLTAPE_INCLUDES_OPTION_ANCHORS));
    return cltape_includes_move(engine, options, anchors);
}

void cltape_includes_leave(struct cltape_engine *engine)
{
    if (engine->includes->home >= 0 && fchdir(engine->includes->home) != 0)
        fail(engine, ".");
}

char *cltape_includes_restore_paths(const struct cltape_engine *engine, const char *log)
{
    GString *text = g_string_new(log);
    if (engine->includes) {
        g_string_replace(text, engine->includes->alias, "", 0);
        g_string_replace(text, engine->includes->root, "", 0);
    }
    return g_string_free(text, false);
}
