/* A *gap* is code of a program that lies outside the files found so far. It may be a short file,
 * code that has since been taken from the start or the end of a file, or the host's own lines. */
#include "analysis/sources/matcher.h"
#include "common/text.h"
#include "model/programs/code.h"

#include <string.h>

enum {
    LEAST_NAMES = 3,
    LEAST_NAMES_ALONE = 12, /* in a text of which no other file was found */
    LEAST_COMMENT_SIZE = 16,
    MOST_QUOTED = 60
};

static const double least_likeness = 0.75;

#define PART(parts, index) (&g_array_index(parts, struct cltape_program_part, index))

/* Returns the gap before a part, or after the last one. */
static struct cltape_piece_range gap_at(const struct cltape_pieces *text, const GArray *parts,
                                        guint index)
{
    return (struct cltape_piece_range){index ? PART(parts, index - 1)->range.end : 0,
                                       .end = index < parts->len ? PART(parts, index)->range.first
                                                                 : text->list->len};
}

/* Returns 0 if the file is not in the gap. One that lies beside a part's file may have changed
 * wholly, if it is all of the gap. Any other must share some of its code. */
static double examine(const struct cltape_pieces *text, const GArray *parts,
                      struct cltape_program_part *found)
{
    const struct cltape_pieces *file = cltape_tree_file_pieces(found->file);
    struct cltape_piece_range gap = found->range;
    bool is_beside =
        parts->len && cltape_tree_files_are_siblings(found->file, PART(parts, 0)->file);
    found->range = cltape_pieces_find_alike(text, gap, file);
    if (file->names->len < (parts->len ? LEAST_NAMES : LEAST_NAMES_ALONE) ||
        3 * found->range.shared < file->tokens) {
        if (!is_beside)
            return 0;
        found->range = gap;
        found->range.is_same = cltape_pieces_are_at(text, gap.first, gap.end, file);
    }
    double likeness = cltape_pieces_likeness(text, found->range, file);
    return likeness > least_likeness ? likeness + found->range.is_same + 2 * is_beside : 0;
}

/* Adds at most one part to the gap. Returns false for rivals. */
static bool fill(const struct cltape_matcher *matcher, const struct cltape_recorded_text *program,
                 GArray *parts, guint index)
{
    struct cltape_piece_range gap = gap_at(program->pieces, parts, index);
    struct cltape_program_part best = {0};
    double best_merit = 0;
    for (guint i = 0; gap.first < gap.end && i < matcher->tree->files->len; i++) {
        struct cltape_program_part found = {matcher->tree->files->pdata[i], gap};
        double merit = found.file->may_be_kernels ? examine(program->pieces, parts, &found) : 0;
        if (merit > 0 && best.file && g_str_equal(best.file->name, found.file->name) &&
            !cltape_pieces_whole(best.file->pieces, found.file->pieces).is_same)
            return cltape_matcher_refuse_rivals(matcher, program, best.file, found.file);
        if (merit > best_merit) {
            best = found;
            best_merit = merit;
        }
    }
    if (best.file)
        g_array_insert_val(parts, index, best);
    return true;
}

static char *copy_piece(const struct cltape_pieces *text, guint index)
{
    const struct cltape_code_piece *piece = cltape_piece_at(text, index);
    return g_strstrip(g_strndup(text->text + piece->begin, piece->end - piece->begin));
}

static unsigned count_places(const char *text, const char *part)
{
    unsigned count = 0;
    for (; (text = strstr(text, part)); text++)
        count++;
    return count;
}

/* A host would not add the kernel to a file of kernels, with no mention of it in the tree. */
static bool is_lost_kernel(const struct cltape_matcher *matcher, const char *code,
                           const struct cltape_tree_file *file)
{
    g_autoptr(GPtrArray) lost = g_ptr_array_new_with_free_func(g_free),
                         own = g_ptr_array_new_with_free_func(g_free);
    cltape_source_find_kernels(code, lost);
    if (lost->len)
        cltape_source_find_kernels(file->text, own);
    for (guint i = 0; own->len && i < matcher->tree->files->len; i++)
        if (cltape_text_declares(
                ((const struct cltape_tree_file *)matcher->tree->files->pdata[i])->text,
                lost->pdata[0]))
            return false;
    return own->len;
}

/* Whether a piece beside a part was in its file, which now has it in a comment or not at all. */
static bool was_in_file(const struct cltape_matcher *matcher, const struct cltape_pieces *text,
                        guint index, const struct cltape_tree_file *file)
{
    if (!cltape_piece_at(text, index)->is_outermost)
        return false;
    g_autofree char *code = copy_piece(text, index);
    return (strlen(code) > strlen("#endif") &&
            count_places(file->text, code) >= count_places(text->text, code)) ||
           is_lost_kernel(matcher, code, file);
}

/* Returns the first piece after the comment that the file begins with, such as its licence, or else
 * the gap's end. */
static guint find_after_comment(const struct cltape_pieces *text, struct cltape_piece_range gap,
                                const struct cltape_tree_file *file)
{
    g_autofree char *head =
        g_strstrip(g_strndup(file->text, cltape_piece_at(file->pieces, 0)->begin));
    for (guint at = gap.end + 1; strlen(head) >= LEAST_COMMENT_SIZE && at-- > gap.first;) {
        size_t begin = at ? cltape_piece_at(text, at - 1)->end : 0;
        if (g_strstr_len(text->text + begin, (gssize)(cltape_piece_at(text, at)->begin - begin),
                         head))
            return at;
    }
    return gap.end;
}

static void claim_removed_code(const struct cltape_matcher *matcher,
                               const struct cltape_pieces *text, GArray *parts, guint index)
{
    struct cltape_program_part *part = PART(parts, index);
    struct cltape_piece_range before = gap_at(text, parts, index),
                              after = gap_at(text, parts, index + 1);
    guint first = find_after_comment(text, before, part->file), end = after.first;
    for (guint at = first; at-- > before.first;)
        first = was_in_file(matcher, text, at, part->file) ? at : first;
    for (guint at = after.first; at < after.end; at++)
        if (was_in_file(matcher, text, at, part->file) ||
            (end == at && !cltape_piece_at(text, at)->is_outermost))
            end = at + 1;
    if (first < before.end || end > after.first)
        part->range = (struct cltape_piece_range){first, .end = end};
}

static char *describe_rest(const struct cltape_pieces *text, const GArray *parts)
{
    g_autofree char *example = NULL;
    unsigned lines = 0;
    for (guint i = 0; i <= parts->len; i++) {
        struct cltape_piece_range gap = gap_at(text, parts, i);
        for (guint at = gap.first; at < gap.end; at++) {
            size_t before = at ? cltape_piece_at(text, at - 1)->end - 1 : 0;
            lines += !lines ||
                     memchr(text->text + before, '\n', cltape_piece_at(text, at)->end - 1 - before);
            example = example ? example : copy_piece(text, at);
        }
    }
    return example ? g_strdup_printf("%u line%s from no file, from '%.*s' on", COUNTED(lines),
                                     (int)MIN(strcspn(example, "\r\n"), MOST_QUOTED), example)
                   : NULL;
}

static int compare_places(const void *first, const void *second)
{
    const struct cltape_program_part *one = first, *other = second;
    return (one->range.first > other->range.first) - (one->range.first < other->range.first);
}

bool cltape_gaps_fill(const struct cltape_matcher *matcher, struct cltape_recorded_text *program,
                      GArray *parts)
{
    g_array_sort(parts, compare_places);
    for (guint index = 0; index <= parts->len;) {
        guint count = parts->len;
        if (!fill(matcher, program, parts, index))
            return false;
        index += count == parts->len;
    }
    for (guint i = 0; i < parts->len; i++)
        claim_removed_code(matcher, program->pieces, parts, i);
    program->rest = parts->len ? describe_rest(program->pieces, parts) : NULL;
    return true;
}
