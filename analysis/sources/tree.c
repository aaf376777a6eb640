#include "analysis/sources/tree.h"

#include "analysis/sources/embedded.h"
#include "common/text.h"

#include <glib/gstdio.h>
#include <string.h>

#define KERNEL_EXTENSIONS "cl|clh|clc|clcpp|ocl|opencl|hcl|h|inc|inl|def"
#define HOST_EXTENSIONS "c|cc|cpp|cxx|cu|cuh|hh|hpp"

enum {
    LARGEST_FILE = 16 << 20
};

struct tree_reader {
    struct cltape_source_tree *tree;
    GRegex *extensions;
    GPtrArray *others;   /* the paths of files that count only if some code includes them */
    GHashTable *entered; /* folders, by their device and inode */
    struct cltape_error *error;
};

static void destroy_file(void *data)
{
    struct cltape_tree_file *file = data;
    g_clear_pointer(&file->pieces, cltape_pieces_destroy);
    g_free(file->path);
    g_free(file->text);
    g_free(file);
}

static void add_file(struct tree_reader *reader, const char *path, const char *text,
                     bool may_be_kernels)
{
    struct cltape_tree_file *file = g_new0(struct cltape_tree_file, 1);
    file->path = g_strdup(path);
    file->name = strrchr(path, '/') ? strrchr(file->path, '/') + 1 : file->path;
    file->text = g_strdup(text);
    file->may_be_kernels = may_be_kernels;
    g_ptr_array_add(reader->tree->files, file);
}

/* A binary file with such a name is no code. */
static bool read_file(struct tree_reader *reader, const char *path, bool is_kernel)
{
    struct cltape_error cause;
    g_autofree char *whole = g_build_filename(reader->tree->folder, path, NULL);
    g_autofree char *text = cltape_text_file_read(whole, &cause);
    if (!text)
        return g_access(whole, R_OK) == 0 ||
               CLTAPE_FAIL(reader->error, "--sources: cannot read %s; give it that permission",
                           whole);
    is_kernel |= strstr(text, "kernel void") || strstr(text, "KERNEL void");
    bool is_host_code = g_regex_match_simple("\\.(h|" HOST_EXTENSIONS ")$", path, G_REGEX_RAW, 0);
    g_autoptr(GPtrArray) embedded = cltape_embedded_code_find(is_kernel ? text : "", is_host_code);
    for (guint i = 0; i < embedded->len; i++)
        add_file(reader, path, embedded->pdata[i], true);
    if (!embedded->len)
        add_file(reader, path, text, is_kernel);
    return true;
}

/* The files that are read here may include others in turn. */
static bool read_included(struct tree_reader *reader)
{
    g_autoptr(GRegex) directive =
        g_regex_new("#\\s*include\\s*[\"<](?:[^\">\\n]*/)?([^\">/\\n]+)", G_REGEX_RAW, 0, NULL);
    g_autoptr(GHashTable) names = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    const GPtrArray *files = reader->tree->files;
    for (guint scanned = 0; scanned < files->len;) {
        for (; scanned < files->len; scanned++) {
            const struct cltape_tree_file *file = files->pdata[scanned];
            g_autoptr(GMatchInfo) match = NULL;
            g_regex_match(directive, file->may_be_kernels ? file->text : "", 0, &match);
            for (; g_match_info_matches(match); g_match_info_next(match, NULL))
                g_hash_table_add(names, g_match_info_fetch(match, 1));
        }
        for (guint i = reader->others->len; i-- > 0;) {
            g_autofree char *name = g_path_get_basename(reader->others->pdata[i]);
            g_autofree char *path = g_hash_table_contains(names, name)
                                        ? g_ptr_array_steal_index(reader->others, i)
                                        : NULL;
            if (path && !read_file(reader, path, true))
                return false;
        }
    }
    return true;
}

static bool is_generated(const char *folder)
{
    static const char *const signs[] = {"CMakeCache.txt", "CACHEDIR.TAG", "meson-private"};
    for (size_t i = 0; i < G_N_ELEMENTS(signs); i++) {
        g_autofree char *path = g_build_filename(folder, signs[i], NULL);
        if (g_file_test(path, G_FILE_TEST_EXISTS))
            return true;
    }
    return false;
}

static bool read_folder(struct tree_reader *reader, const char *within);

static bool read_entry(struct tree_reader *reader, const char *path)
{
    g_autofree char *whole = g_build_filename(reader->tree->folder, path, NULL);
    g_autoptr(GMatchInfo) match = NULL;
    GStatBuf status;
    if (g_stat(whole, &status) != 0)
        return true;
    if (S_ISDIR(status.st_mode))
        return (*path && is_generated(whole)) ||
               !g_hash_table_add(reader->entered,
                                 g_strdup_printf("%ju %ju", (uintmax_t)status.st_dev,
                                                 (uintmax_t)status.st_ino)) ||
               read_folder(reader, path);
    if (!S_ISREG(status.st_mode) || status.st_size > LARGEST_FILE)
        return true;
    if (g_regex_match(reader->extensions, path, 0, &match))
        return read_file(reader, path, g_match_info_get_match_count(match) == 2);
    g_ptr_array_add(reader->others, g_strdup(path));
    return true;
}

static bool read_folder(struct tree_reader *reader, const char *within)
{
    g_autofree char *whole = g_build_filename(reader->tree->folder, within, NULL);
    g_autoptr(GError) cause = NULL;
    g_autoptr(GDir) entries = g_dir_open(whole, 0, &cause);
    if (!entries)
        return CLTAPE_FAIL(reader->error, "--sources: %s; name a folder with the kernels",
                           cause->message);
    g_autoptr(GPtrArray) paths = g_ptr_array_new_with_free_func(g_free);
    for (const char *name; (name = g_dir_read_name(entries));)
        if (*name != '.')
            g_ptr_array_add(paths, g_build_filename(within, name, NULL));
    g_ptr_array_sort(paths, cltape_compare_texts);
    for (guint i = 0; i < paths->len; i++)
        if (!read_entry(reader, paths->pdata[i]))
            return false;
    return true;
}

static char *fingerprint(const GPtrArray *files)
{
    g_autoptr(GChecksum) checksum = g_checksum_new(G_CHECKSUM_SHA1);
    for (guint i = 0; i < files->len; i++) {
        const struct cltape_tree_file *file = files->pdata[i];
        g_checksum_update(checksum, (const guchar *)file->path, (gssize)strlen(file->path) + 1);
        g_checksum_update(checksum, (const guchar *)file->text, (gssize)strlen(file->text) + 1);
    }
    return g_strdup(g_checksum_get_string(checksum));
}

struct cltape_source_tree *cltape_source_tree_read(const char *folder, struct cltape_error *error)
{
    g_autoptr(cltape_source_tree) tree = g_new(struct cltape_source_tree, 1);
    *tree = (struct cltape_source_tree){g_strdup(folder),
                                        g_ptr_array_new_with_free_func(destroy_file), NULL};
    g_autoptr(GRegex) extensions =
        g_regex_new("\\.(?:(" KERNEL_EXTENSIONS ")|(" HOST_EXTENSIONS "))$",
                    G_REGEX_RAW | G_REGEX_CASELESS, 0, NULL);
    g_autoptr(GPtrArray) others = g_ptr_array_new_with_free_func(g_free);
    g_autoptr(GHashTable) entered = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    struct tree_reader reader = {tree, extensions, others, entered, error};
    if (!g_file_test(folder, G_FILE_TEST_IS_DIR)) {
        cltape_error_set(error, "--sources %s is no folder; name the one with the kernels", folder);
        return NULL;
    }
    if (!read_entry(&reader, "") || !read_included(&reader))
        return NULL;
    tree->fingerprint = fingerprint(tree->files);
    if (tree->files->len)
        return g_steal_pointer(&tree);
    cltape_error_set(
        error,
        "--sources %s has no file of code, such as *.cl or *.h; name the folder with the kernels",
        folder);
    return NULL;
}

void cltape_source_tree_destroy(struct cltape_source_tree *tree)
{
    g_ptr_array_unref(tree->files);
    g_free(tree->folder);
    g_free(tree->fingerprint);
    g_free(tree);
}

const struct cltape_pieces *cltape_tree_file_pieces(struct cltape_tree_file *file)
{
    if (!file->pieces)
        file->pieces = cltape_pieces_create(file->text);
    return file->pieces;
}

unsigned cltape_paths_shared_end(const char *first, const char *second)
{
    g_auto(GStrv) one = g_strsplit_set(first, "/\\", 0), other = g_strsplit_set(second, "/\\", 0);
    unsigned shared = 0, in_one = g_strv_length(one), in_other = g_strv_length(other);
    while (in_one && in_other && !g_ascii_strcasecmp(one[--in_one], other[--in_other]))
        shared++;
    return shared;
}

bool cltape_tree_files_are_siblings(const struct cltape_tree_file *first,
                                    const struct cltape_tree_file *second)
{
    size_t size = (size_t)(first->name - first->path);
    return size == (size_t)(second->name - second->path) &&
           !strncmp(first->path, second->path, size);
}
