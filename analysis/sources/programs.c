#include "analysis/sources/matcher.h"
#include "model/programs/code.h"

#include <string.h>

enum {
    /* A file without kernels must share so many tokens with a text, unless it is all of it. */
    LEAST_SHARED_TOKENS = 24
};

/* A file with one of the program's kernels must use this share of the same names, and another file
 * must have this share of its code in the text. */
static const double least_likeness = 0.3, least_share = 0.6;

struct part_candidate {
    struct cltape_program_part part;
    double likeness;
    bool has_kernel; /* that the text declares */
};

struct part_search {
    const struct cltape_recorded_text *program;
    const struct cltape_pieces *pieces;
    GPtrArray *kernels; /* that its text declares */
    GHashTable *hashes; /* of its pieces */
};

/* Many projects have a macro for the word `kernel`. */
bool cltape_text_declares(const char *text, const char *kernel)
{
    for (const char *at = text; *kernel && (at = strstr(at, kernel)); at++) {
        const char *after = at + strlen(kernel);
        if (at > text && g_ascii_isspace(at[-1]) && after[strspn(after, " \t\r\n")] == '(')
            return true;
    }
    return false;
}

static guint count_kernels(const struct part_search *search, const struct cltape_tree_file *file)
{
    guint count = 0;
    for (guint i = 0; i < search->kernels->len; i++)
        count += cltape_text_declares(file->text, search->kernels->pdata[i]);
    return count;
}

static bool is_much_shared(const struct part_search *search, const struct cltape_pieces *file,
                           uint64_t shared)
{
    return (double)shared >= least_share * (double)file->tokens &&
           shared >= MIN(LEAST_SHARED_TOKENS, MAX(search->pieces->tokens / 2, 1));
}

/* Most files of a tree are ruled out by this. */
static uint64_t count_shared(const struct part_search *search, const struct cltape_pieces *file)
{
    uint64_t shared = 0;
    for (guint i = 0; i < file->list->len; i++)
        if (g_hash_table_contains(search->hashes, &cltape_piece_at(file, i)->hash))
            shared += cltape_piece_at(file, i)->tokens;
    return shared;
}

/* A kernel that was written anew shares no piece, and neither does a header of one macro. */
static bool examine(const struct part_search *search, struct cltape_tree_file *file,
                    struct part_candidate *candidate)
{
    const struct cltape_pieces *pieces = cltape_tree_file_pieces(file);
    guint kernels = count_kernels(search, file);
    bool may_be_whole = search->kernels->len ? kernels == search->kernels->len
                                             : search->program->program->is_input &&
                                                   pieces->tokens <= 2 * search->pieces->tokens;
    bool may_be_part = kernels || is_much_shared(search, pieces, count_shared(search, pieces));
    struct cltape_piece_range range =
        may_be_part ? cltape_pieces_locate(search->pieces, pieces) : (struct cltape_piece_range){0};
    bool is_whole = !range.shared && may_be_whole;
    if (is_whole)
        range = cltape_pieces_whole(search->pieces, pieces);
    if (range.first == range.end)
        return false;
    *candidate = (struct part_candidate){
        {file, range}, cltape_pieces_likeness(search->pieces, range, pieces), kernels};
    return kernels    ? candidate->likeness >= least_likeness
           : is_whole ? candidate->likeness >= least_share
                      : is_much_shared(search, pieces, range.shared);
}

static double merit(const struct part_candidate *candidate)
{
    return (double)(candidate->part.range.shared + 1) * candidate->likeness *
           (1 + candidate->has_kernel);
}

static int compare_merits(const void *first, const void *second)
{
    return (merit(first) < merit(second)) - (merit(first) > merit(second));
}

static const struct cltape_program_part *find_overlap(const GArray *parts,
                                                      const struct cltape_program_part *part)
{
    for (guint i = 0; i < parts->len; i++) {
        const struct cltape_program_part *other =
            &g_array_index(parts, struct cltape_program_part, i);
        if (other->range.first < part->range.end && part->range.first < other->range.end)
            return other;
    }
    return NULL;
}

static bool is_backup_of(const char *copy, const char *name)
{
    size_t stem = strcspn(name, ".");
    return !strncmp(copy, name, stem) &&
           g_regex_match_simple("^\\W*_?(orig|original|old|bak|backup|copy|prev|saved)\\b",
                                copy + stem, G_REGEX_RAW | G_REGEX_CASELESS, 0);
}

/* A stale copy is more like the recorded text than the file that is being worked on. One that has
 * its name or a backup's is refused, and any other is named. */
static bool weigh_rival(struct cltape_matcher *matcher, const struct part_search *search,
                        const struct cltape_program_part *chosen,
                        const struct part_candidate *rival)
{
    const struct cltape_tree_file *file = rival->part.file;
    if (rival->likeness < least_share ||
        cltape_pieces_whole(chosen->file->pieces, file->pieces).is_same)
        return true;
    if (!g_str_equal(chosen->file->path, file->path) &&
        (g_str_equal(chosen->file->name, file->name) ||
         is_backup_of(chosen->file->name, file->name)))
        return cltape_matcher_refuse_rivals(matcher, search->program, chosen->file, file);
    if (rival->has_kernel && count_kernels(search, file) >= count_kernels(search, chosen->file))
        g_ptr_array_add(matcher->notes,
                        g_strdup_printf("%s has the kernels of %s too, but %s is more like it",
                                        file->path, search->program->name, chosen->file->path));
    return true;
}

/* Projects have variants of a file, such as one for each type, and a trace may use several. */
static bool is_unchanged_elsewhere(const struct cltape_matcher *matcher,
                                   const struct cltape_pieces *file)
{
    for (guint i = 0; i < matcher->programs->len; i++)
        if (cltape_pieces_find_same(
                ((const struct cltape_recorded_text *)matcher->programs->pdata[i])->pieces, file)
                .is_same)
            return true;
    return false;
}

static GArray *list_candidates(const struct cltape_matcher *matcher,
                               const struct part_search *search)
{
    GArray *candidates = g_array_new(false, false, sizeof(struct part_candidate));
    for (guint i = 0; i < matcher->tree->files->len; i++) {
        struct cltape_tree_file *file = matcher->tree->files->pdata[i];
        struct part_candidate candidate;
        if (file->may_be_kernels && examine(search, file, &candidate) &&
            (candidate.part.range.is_same || !is_unchanged_elsewhere(matcher, file->pieces)))
            g_array_append_val(candidates, candidate);
    }
    g_array_sort(candidates, compare_merits);
    return candidates;
}

GArray *cltape_program_parts_find(struct cltape_matcher *matcher,
                                  struct cltape_recorded_text *program)
{
    const struct cltape_pieces *pieces = program->pieces;
    g_autoptr(GPtrArray) kernels = g_ptr_array_new_with_free_func(g_free);
    g_autoptr(GHashTable) hashes = g_hash_table_new(g_int64_hash, g_int64_equal);
    for (const char *const *name = cltape_program_kernels(program->program); *name; name++)
        if (cltape_text_declares(program->text, *name))
            g_ptr_array_add(kernels, g_strdup(*name));
    cltape_source_find_kernels(program->text, kernels);
    for (guint i = 0; i < pieces->list->len; i++)
        g_hash_table_add(hashes, (void *)&cltape_piece_at(pieces, i)->hash);
    struct part_search search = {program, pieces, kernels, hashes};
    g_autoptr(GArray) candidates = list_candidates(matcher, &search);
    g_autoptr(GArray) parts = g_array_new(false, false, sizeof(struct cltape_program_part));
    for (guint i = 0; i < candidates->len; i++) {
        const struct part_candidate *candidate =
            &g_array_index(candidates, struct part_candidate, i);
        const struct cltape_program_part *chosen = find_overlap(parts, &candidate->part);
        if (!chosen)
            g_array_append_val(parts, candidate->part);
        else if (!weigh_rival(matcher, &search, chosen, candidate))
            return NULL;
    }
    if (!cltape_gaps_fill(matcher, program, parts))
        return NULL;
    for (guint i = 0; i < parts->len; i++) {
        struct cltape_tree_file *file = g_array_index(parts, struct cltape_program_part, i).file;
        if (!g_ptr_array_find(program->files, file, NULL))
            g_ptr_array_add(program->files, file);
    }
    return g_steal_pointer(&parts);
}
