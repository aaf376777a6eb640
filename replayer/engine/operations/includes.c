#include "replayer/engine/operations/includes.h"

#include "model/programs/anchors.h"
#include "replayer/engine/operations/operations.h"

#include <errno.h>
#include <fcntl.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

/* Links let a recorded path climb higher than it descended, so the copy lies some folders down. */
#define HEADROOM "files/8/7/6/5/4/3/2/1"

enum {
    HEADROOM_DEPTH = 8,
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
    bool is_linked = opened >= 0 && symlinkat(HEADROOM, opened, name) == 0;
    if (opened >= 0)
        close(opened);
    g_autofree char *alias = g_strdup_printf("/proc/self/fd/%d/%s", descriptor, name);
    return is_linked && g_file_test(alias, G_FILE_TEST_IS_DIR)
               ? g_steal_pointer(&alias)
               : g_build_filename(scratch, HEADROOM, NULL);
}

static struct cltape_include_folder *folder_of(struct cltape_engine *engine)
{
    if (engine->includes)
        return engine->includes;
    const char *scratch = cltape_worker_scratch(engine->worker);
    g_autofree char *root = g_build_filename(scratch, HEADROOM, NULL);
    if (g_mkdir_with_parents(root, S_IRWXU) != 0) {
        fail(engine, "/");
        return NULL;
    }
    engine->includes = g_new(struct cltape_include_folder, 1);
    *engine->includes = (struct cltape_include_folder){
        .root = g_steal_pointer(&root),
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

/* Makes every folder that a recorded path passes through. Gives the last one's path in the copy,
 * without "..", or NULL. Only folders and plain files are ever made here, so no link leads out. */
static char *make_folders(const struct cltape_include_folder *folder, const char *recorded)
{
    g_auto(GStrv) names = g_strsplit(recorded, "/", -1);
    g_autoptr(GString) path = g_string_new(folder->root);
    int depth = HEADROOM_DEPTH;
    for (char **name = names; *name; name++) {
        if (strcmp(*name, "..") == 0) {
            errno = EACCES;
            if (depth-- == 0)
                return NULL;
            g_string_truncate(path, (size_t)(strrchr(path->str, '/') - path->str));
        } else if (**name && strcmp(*name, ".") != 0) {
            depth++;
            g_string_append_printf(path, "/%s", *name);
            if (mkdir(path->str, S_IRWXU) != 0 && errno != EEXIST)
                return NULL;
        }
    }
    return g_strdup(path->str);
}

static bool write_file(struct cltape_engine *engine, const struct cltape_value *files, size_t index)
{
    const struct cltape_value *file = &files->items[index];
    struct cltape_include_folder *folder = engine->includes;
    const char *recorded = cltape_value_text(cltape_value_item(file, CLTAPE_FILE_PATH));
    const struct cltape_value *contents = cltape_value_item(file, CLTAPE_FILE_TEXT);
    g_autofree char *recorded_folder = g_path_get_dirname(recorded);
    g_autofree char *name = g_path_get_basename(recorded);
    g_autofree char *parent = make_folders(folder, recorded_folder);
    if (!parent)
        return fail(engine, recorded);
    char *path = g_build_filename(parent, name, NULL);

    const struct cltape_value *other = g_hash_table_lookup(folder->written, path);
    if (other && (other->count != contents->count ||
                  memcmp(other->bytes, contents->bytes, other->count) != 0))
        cltape_engine_make_inconclusive(engine, "links let a build include two files by one path");
    g_hash_table_replace(folder->written, path, (void *)contents);

    g_autoptr(GString) text = cltape_included_text(files, index, folder->alias);
    return g_file_set_contents_full(path, text->str, (gssize)text->len, G_FILE_SET_CONTENTS_NONE,
                                    S_IRUSR | S_IWUSR, NULL) ||
           fail(engine, recorded);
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
    if (!folder)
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
    g_autofree char *directory = make_folders(folder, recorded);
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
