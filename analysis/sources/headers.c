#include "analysis/sources/matcher.h"
#include "model/programs/anchors.h"

#include <string.h>

/* A file of the same name is another one if it shares no more of the path, lies apart from the
 * program's files, and uses less than this share of the same names. */
static const double least_likeness = 0.3;

/* Of two files that are placed equally well, each may be meant if it is so alike. */
static const double rival_likeness = 0.6;

struct header_candidate {
    struct cltape_tree_file *file;
    unsigned place; /* how well its path fits */
    double likeness;
};

static bool is_beside_includer(const struct cltape_matcher *matcher,
                               const struct cltape_recorded_text *header,
                               const struct cltape_tree_file *file)
{
    for (guint i = 0; i < matcher->programs->len; i++) {
        const struct cltape_recorded_text *program = matcher->programs->pdata[i];
        for (guint j = 0; j < program->files->len; j++)
            if (cltape_tree_files_are_siblings(program->files->pdata[j], file) &&
                g_ptr_array_find(program->includes, header, NULL))
                return true;
    }
    return false;
}

static struct header_candidate examine(const struct cltape_matcher *matcher,
                                       const struct cltape_recorded_text *header,
                                       struct cltape_tree_file *file)
{
    const struct cltape_pieces *today = cltape_tree_file_pieces(file);
    const struct cltape_pieces *recorded = header->pieces;
    return (struct header_candidate){
        file,
        2 * (cltape_paths_shared_end(header->name, file->path) - 1) +
            is_beside_includer(matcher, header, file),
        cltape_pieces_likeness(recorded, cltape_pieces_whole(recorded, today), today)};
}

/* A path that fits better counts for more than likeness, since a stale copy is the most alike. */
static double merit(struct header_candidate candidate)
{
    return candidate.likeness < least_likeness ? MIN(candidate.place, 1) * 0.1
                                               : candidate.place + candidate.likeness;
}

static bool find_best(const struct cltape_matcher *matcher,
                      const struct cltape_recorded_text *header, struct header_candidate *best)
{
    struct header_candidate second = {0};
    g_autofree char *name = g_path_get_basename(header->name);
    for (guint i = 0; !header->varies && i < matcher->tree->files->len; i++) {
        struct cltape_tree_file *file = matcher->tree->files->pdata[i];
        if (g_ascii_strcasecmp(file->name, name) != 0)
            continue;
        struct header_candidate candidate = examine(matcher, header, file);
        bool is_copy = best->file && cltape_pieces_whole(best->file->pieces, file->pieces).is_same;
        if (merit(candidate) > merit(*best)) {
            second = is_copy ? second : *best;
            *best = candidate;
        } else if (!is_copy && merit(candidate) > merit(second)) {
            second = candidate;
        }
    }
    if (!second.file || second.likeness < rival_likeness)
        return true;
    if (second.place >= best->place)
        return cltape_matcher_refuse_rivals(matcher, header, best->file, second.file);
    g_ptr_array_add(matcher->notes,
                    g_strdup_printf("%s is like %s too and differs, but the path of %s fits better",
                                    second.file->path, header->name, best->file->path));
    return true;
}

/* Where a trace has two different files of one name, a file of the tree is at most one of them. */
bool cltape_headers_find(struct cltape_matcher *matcher)
{
    const GPtrArray *headers = matcher->headers;
    g_autofree struct header_candidate *found = g_new0(struct header_candidate, headers->len + 1);
    for (guint i = 0; i < headers->len; i++)
        if (!find_best(matcher, headers->pdata[i], &found[i]))
            return false;
    for (guint i = 0; i < headers->len; i++) {
        struct cltape_recorded_text *header = headers->pdata[i];
        bool is_taken = !found[i].file;
        for (guint j = 0; j < headers->len && !is_taken; j++)
            is_taken = found[j].file == found[i].file && merit(found[j]) > merit(found[i]) &&
                       !g_str_equal(((const struct cltape_recorded_text *)headers->pdata[j])->text,
                                    header->text);
        if (!is_taken)
            g_ptr_array_add(header->files, found[i].file);
    }
    return true;
}

char *cltape_added_file_path(const struct cltape_tree_file *file)
{
    return g_strconcat("/cltape-sources/", file->path, NULL);
}

static bool ends_with(const char *path, const char *name)
{
    g_auto(GStrv) parts = g_strsplit_set(name, "/\\", 0);
    return cltape_paths_shared_end(path, name) == g_strv_length(parts);
}

/* Finds an included name beside the file that has it, or else in just one place of the tree. */
static struct cltape_tree_file *resolve(const struct cltape_matcher *matcher,
                                        const struct cltape_tree_file *includer, const char *name)
{
    g_autofree char *folder =
        g_strdup_printf("/%.*s", (int)(includer->name - includer->path), includer->path);
    g_autofree char *beside = g_canonicalize_filename(name, folder);
    struct cltape_tree_file *elsewhere = NULL;
    unsigned count = 0;
    for (guint i = 0; i < matcher->tree->files->len; i++) {
        struct cltape_tree_file *file = matcher->tree->files->pdata[i];
        if (g_str_equal(file->path, beside + 1))
            return file;
        if (g_str_has_suffix(name, file->name) && ends_with(file->path, name) && !count++)
            elsewhere = file;
    }
    return count == 1 ? elsewhere : NULL;
}

/* Returns the recorded header that is this file, or else has this name; or NULL. */
static const struct cltape_recorded_text *find_header(const struct cltape_matcher *matcher,
                                                      const struct cltape_tree_file *file,
                                                      const char *name)
{
    for (guint i = 0; i < matcher->headers->len; i++) {
        const struct cltape_recorded_text *header = matcher->headers->pdata[i];
        if (file ? g_ptr_array_find(header->files, file, NULL) : ends_with(header->name, name))
            return header;
    }
    return NULL;
}

/* Headers that clCompileProgram gets by name are programs. */
static bool is_embedded(const struct cltape_matcher *matcher, const struct cltape_tree_file *file)
{
    for (guint i = 0; i < matcher->programs->len; i++)
        if (g_ptr_array_find(
                ((const struct cltape_recorded_text *)matcher->programs->pdata[i])->files, file,
                NULL))
            return ((const struct cltape_recorded_text *)matcher->programs->pdata[i])
                ->program->is_input;
    return false;
}

struct adoption {
    struct cltape_matcher *matcher;
    const struct cltape_tree_file *file;
    const char *old_text; /* "" if it has none */
};

static char *path_for(const struct adoption *adoption, const char *name)
{
    struct cltape_matcher *matcher = adoption->matcher;
    if (*name == '/')
        return find_header(matcher, NULL, name) ? g_strdup(name) : NULL;
    g_autofree char *quoted = g_strconcat("\"", name, "\"", NULL),
                    *angled = g_strconcat("<", name, ">", NULL), *last = g_path_get_basename(name);
    struct cltape_tree_file *file =
        (strstr(adoption->old_text, quoted) || strstr(adoption->old_text, angled)) &&
                find_header(matcher, NULL, last)
            ? NULL
            : resolve(matcher, adoption->file, name);
    const struct cltape_recorded_text *header = file ? find_header(matcher, file, NULL) : NULL;
    if (header || !file || is_embedded(matcher, file))
        return header ? g_strdup(header->name) : NULL;
    if (g_hash_table_insert(matcher->added, file,
                            g_strdup(g_hash_table_lookup(matcher->added, file))))
        g_hash_table_insert(matcher->added, file, cltape_headers_adopt(matcher, file, NULL));
    return cltape_added_file_path(file);
}

static gboolean adopt_directive(const GMatchInfo *match, GString *out, void *adoption)
{
    g_autofree char *whole = g_match_info_fetch(match, 0), *name = g_match_info_fetch(match, 1);
    g_autofree char *path = path_for(adoption, name);
    if (path && !strpbrk(path, "\"\n"))
        g_string_append_printf(out, "#include \"" CLTAPE_ANCHOR_MARK "%s\"", path);
    else
        g_string_append(out, whole);
    return false;
}

/* A name that the old text included is found as it was then. Any other becomes an absolute path. */
char *cltape_headers_adopt(struct cltape_matcher *matcher, const struct cltape_tree_file *file,
                           const struct cltape_recorded_text *old)
{
    struct adoption adoption = {matcher, file, old ? old->text : ""};
    g_autoptr(GRegex) directive =
        g_regex_new("^[ \\t]*#[ \\t]*include[ \\t]*[\"<]([^\">\\n]+)[\">]",
                    G_REGEX_RAW | G_REGEX_MULTILINE, 0, NULL);
    return g_regex_replace_eval(directive, file->text, -1, 0, 0, adopt_directive, &adoption, NULL);
}
