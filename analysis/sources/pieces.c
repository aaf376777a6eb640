#include "analysis/sources/pieces.h"

#include "model/programs/tokens.h"

#include <string.h>
#include <xxhash.h>

/* What lies before or after the shared pieces belongs to the file if it is at least so alike. */
static const double least_edge_likeness = 0.5;

/* Returns the token's hash, and keeps that if it is a name that tells files apart. */
static uint64_t hash_token(struct cltape_source_token token, GArray *names)
{
    static const char *const common[] = {"define", "include", "if",  "ifdef", "ifndef", "endif",
                                         "const",  "return",  "int", "float", "void"};
    uint64_t hash = XXH3_64bits(token.text, token.size);
    bool is_name = g_ascii_isalpha(*token.text) || strchr("_\"", *token.text);
    for (size_t i = 0; is_name && i < G_N_ELEMENTS(common); i++)
        is_name = !cltape_token_is(token, common[i]);
    if (is_name)
        g_array_append_vals(names, &(guint){(guint)hash}, 1);
    return hash;
}

/* A space decides whether a macro has parameters. */
static uint64_t hash_directive(struct cltape_source_token directive, GArray *names, unsigned *count)
{
    g_autofree char *copy =
        g_strdelimit(g_strndup(directive.text + 1, directive.size - 1), "#\\", ' ');
    g_autoptr(GArray) tokens = cltape_tokens_split(copy);
    uint64_t hash = tokens->len > 2 && CLTAPE_TOKEN(tokens, 2).text[-1] != ' ';
    for (const char *at = directive.text; at < directive.text + directive.size; at++)
        hash += *at == '#' || (*at == '\\' && !g_ascii_isspace(at[1])) ? 2 : 0;
    for (guint i = 0; i < tokens->len; i++)
        hash = XXH3_64bits_withSeed(&hash, sizeof hash, hash_token(CLTAPE_TOKEN(tokens, i), names));
    bool is_line = tokens->len && cltape_token_is(CLTAPE_TOKEN(tokens, 0), "line");
    *count = is_line ? 0 : tokens->len;
    return hash;
}

struct cltape_pieces *cltape_pieces_create(const char *text)
{
    struct cltape_pieces pieces = {text,
                                   g_array_new(false, false, sizeof(struct cltape_code_piece)),
                                   g_array_new(false, false, sizeof(guint)), 0};
    g_autoptr(GArray) tokens = cltape_tokens_split(text);
    struct cltape_code_piece piece = {0};
    int depth = 0;
    for (guint i = 0; i < tokens->len; i++) {
        struct cltape_source_token token = CLTAPE_TOKEN(tokens, i);
        unsigned count = 1;
        if (!piece.tokens)
            piece = (struct cltape_code_piece){.begin = (size_t)(token.text - text),
                                               .first_name = pieces.names->len,
                                               .is_outermost = depth <= 0};
        uint64_t hash = *token.text == '#' ? hash_directive(token, pieces.names, &count)
                                           : hash_token(token, pieces.names);
        piece.end_name = pieces.names->len;
        bool ends = strchr(";{}", *token.text) || (*token.text == '#' && !piece.tokens);
        piece.hash = count ? XXH3_64bits_withSeed(&hash, sizeof hash, piece.hash) : piece.hash;
        piece.end = (size_t)(token.text - text) + token.size;
        piece.tokens += count;
        pieces.tokens += count;
        depth = MAX(depth + cltape_token_nesting(token), 0);
        if (piece.tokens && (ends || i + 1 == tokens->len)) {
            g_array_append_val(pieces.list, piece);
            piece.tokens = 0;
        }
    }
    return g_memdup2(&pieces, sizeof pieces);
}

void cltape_pieces_destroy(struct cltape_pieces *pieces)
{
    g_array_unref(pieces->list);
    g_array_unref(pieces->names);
    g_free(pieces);
}

/* Counts the names of some pieces against those of another text. */
struct name_counts {
    GHashTable *surplus; /* how much more often the other text has each */
    double shared, total;
};

/* `side` is 1 for the other text, which comes first, and then -1. */
static void count_names(struct name_counts *counts, const struct cltape_pieces *pieces, guint index,
                        int side)
{
    const struct cltape_code_piece *piece = cltape_piece_at(pieces, index);
    for (guint i = piece->first_name; i < piece->end_name; i++) {
        void *name = GUINT_TO_POINTER(g_array_index(pieces->names, guint, i));
        int surplus = GPOINTER_TO_INT(g_hash_table_lookup(counts->surplus, name));
        counts->shared += side < 0 && surplus > 0;
        counts->total++;
        g_hash_table_insert(counts->surplus, name, GINT_TO_POINTER(surplus + side));
    }
}

static struct name_counts count_file(const struct cltape_pieces *file, guint first, guint end)
{
    struct name_counts counts = {.surplus = g_hash_table_new(NULL, NULL)};
    while (first < end)
        count_names(&counts, file, first++, 1);
    return counts;
}

static double likeness_of(const struct name_counts *counts)
{
    return 2 * counts->shared / MAX(counts->total, 1);
}

double cltape_pieces_likeness(const struct cltape_pieces *text, struct cltape_piece_range range,
                              const struct cltape_pieces *file)
{
    if (range.is_same)
        return 1;
    struct name_counts counts = count_file(file, 0, file->list->len);
    for (guint i = range.first; i < range.end; i++)
        count_names(&counts, text, i, -1);
    g_hash_table_unref(counts.surplus);
    return likeness_of(&counts);
}

static bool is_boundary(const struct cltape_pieces *text, guint index)
{
    return index == text->list->len || cltape_piece_at(text, index)->is_outermost || !index;
}

/* Moves an edge of the range outwards, to the boundary at which it is most like the rest of the
 * file on that side. Takes over the counts of that rest. */
static guint extend(const struct cltape_pieces *text, guint edge, int step,
                    struct name_counts counts)
{
    guint last = step > 0 ? text->list->len : 0, best = G_MAXUINT;
    double best_likeness = least_edge_likeness, most_names = 4 * counts.total;
    for (;; edge += (guint)step) {
        if (is_boundary(text, edge) &&
            (best == G_MAXUINT || likeness_of(&counts) > best_likeness)) {
            best = edge;
            best_likeness = MAX(best_likeness, likeness_of(&counts));
        }
        if (edge == last || (best != G_MAXUINT && counts.total >= most_names))
            break;
        count_names(&counts, text, step > 0 ? edge : edge - 1, -1);
    }
    g_hash_table_unref(counts.surplus);
    return best;
}

/* Returns a table from a piece's hash to its index from 1, or to 0 if there are several. */
static GHashTable *index_unique(const struct cltape_pieces *pieces)
{
    GHashTable *table = g_hash_table_new(g_int64_hash, g_int64_equal);
    for (guint i = 0; i < pieces->list->len; i++) {
        void *key = (void *)&cltape_piece_at(pieces, i)->hash;
        g_hash_table_insert(table, key,
                            GUINT_TO_POINTER(g_hash_table_contains(table, key) ? 0 : i + 1));
    }
    return table;
}

/* A piece that both have, as the last of a chain in which both indexes rise. */
struct chain_link {
    guint in_text, in_file;
    guint previous; /* from 1, or 0 */
};

/* Returns the longest chain, from its end to its beginning. Unref it. */
static GArray *longest_chain(const struct cltape_pieces *text, const struct cltape_pieces *file)
{
    g_autoptr(GHashTable) in_text = index_unique(text), in_file = index_unique(file);
    g_autoptr(GArray) links = g_array_new(false, false, sizeof(struct chain_link));
    g_autofree guint *ends = g_new0(guint, file->list->len + 1); /* the best of each length */
    guint longest = 0;
    for (guint i = 0; i < file->list->len; i++) {
        const void *key = &cltape_piece_at(file, i)->hash;
        guint found = GPOINTER_TO_UINT(g_hash_table_lookup(in_text, key)), length = longest;
        if (!found || !g_hash_table_lookup(in_file, key))
            continue;
        while (length && g_array_index(links, struct chain_link, ends[length] - 1).in_text >= found)
            length--;
        g_array_append_vals(links, &(struct chain_link){found - 1, i, ends[length]}, 1);
        ends[length + 1] = links->len;
        longest = MAX(longest, length + 1);
    }
    GArray *chain = g_array_new(false, false, sizeof(struct chain_link));
    for (guint at = ends[longest]; at;
         at = g_array_index(links, struct chain_link, at - 1).previous)
        g_array_append_val(chain, g_array_index(links, struct chain_link, at - 1));
    return chain;
}

bool cltape_pieces_are_at(const struct cltape_pieces *text, guint first, guint end,
                          const struct cltape_pieces *file)
{
    if (end > text->list->len || end - first != file->list->len)
        return false;
    for (guint i = 0; i < file->list->len; i++)
        if (cltape_piece_at(text, first + i)->hash != cltape_piece_at(file, i)->hash)
            return false;
    return is_boundary(text, first) && is_boundary(text, end);
}

static uint64_t count_shared(const struct cltape_pieces *text, struct cltape_piece_range range,
                             const struct cltape_pieces *file)
{
    g_autoptr(GHashTable) in_file = index_unique(file);
    uint64_t shared = 0;
    for (guint i = range.first; i < range.end; i++)
        if (g_hash_table_contains(in_file, &cltape_piece_at(text, i)->hash))
            shared += cltape_piece_at(text, i)->tokens;
    return MIN(shared, file->tokens);
}

struct cltape_piece_range cltape_pieces_whole(const struct cltape_pieces *text,
                                              const struct cltape_pieces *file)
{
    struct cltape_piece_range range = {
        0, text->list->len, .is_same = cltape_pieces_are_at(text, 0, text->list->len, file)};
    range.shared = count_shared(text, range, file);
    return range;
}

/* Returns the end before `limit` at which the pieces from `first` are most like the file. */
static guint find_best_end(const struct cltape_pieces *text, guint first, guint limit,
                           const struct cltape_pieces *file, double *likeness)
{
    struct name_counts counts = count_file(file, 0, file->list->len);
    guint best = first;
    *likeness = 0;
    for (guint at = first; at < limit && counts.total <= 3.0 * file->names->len;) {
        count_names(&counts, text, at++, -1);
        if (is_boundary(text, at) && likeness_of(&counts) > *likeness) {
            best = at;
            *likeness = likeness_of(&counts);
        }
    }
    g_hash_table_unref(counts.surplus);
    return best;
}

struct cltape_piece_range cltape_pieces_find_alike(const struct cltape_pieces *text,
                                                   struct cltape_piece_range within,
                                                   const struct cltape_pieces *file)
{
    struct name_counts all = count_file(file, 0, file->list->len);
    for (guint i = within.first; i < within.end; i++)
        count_names(&all, text, i, -1);
    g_hash_table_unref(all.surplus);
    struct cltape_piece_range best = {0};
    double best_likeness = 0;
    for (guint first = within.first; 2 * all.shared > file->names->len && first < within.end;
         first++) {
        guint end = first + file->list->len;
        if (end <= within.end && cltape_pieces_are_at(text, first, end, file))
            return (struct cltape_piece_range){first, end, file->tokens, true};
        double likeness = 0;
        if (is_boundary(text, first))
            end = find_best_end(text, first, within.end, file, &likeness);
        if (likeness > best_likeness) {
            best = (struct cltape_piece_range){first, .end = end};
            best_likeness = likeness;
        }
    }
    best.shared = best.end ? count_shared(text, best, file) : 0;
    return best;
}

/* A short piece, such as a loop's head, may well be in another file of the text too. */
static void drop_stray_end(GArray *chain, bool is_last)
{
    const guint most_stray = 3, most_gap = 20;
    for (guint count = MIN(most_stray, chain->len / 2); count > 0; count--) {
        guint at = is_last ? count - 1 : chain->len - count - 1;
        const struct chain_link *later = &g_array_index(chain, struct chain_link, at),
                                *earlier = later + 1;
        if (later->in_text - earlier->in_text > later->in_file - earlier->in_file + most_gap) {
            g_array_remove_range(chain, is_last ? 0 : at + 1, count);
            return;
        }
    }
}

struct cltape_piece_range cltape_pieces_find_same(const struct cltape_pieces *text,
                                                  const struct cltape_pieces *file)
{
    for (guint first = 0; file->list->len && first + file->list->len <= text->list->len; first++)
        if (cltape_pieces_are_at(text, first, first + file->list->len, file))
            return (struct cltape_piece_range){first, first + file->list->len, file->tokens, true};
    return (struct cltape_piece_range){0};
}

struct cltape_piece_range cltape_pieces_locate(const struct cltape_pieces *text,
                                               const struct cltape_pieces *file)
{
    struct cltape_piece_range same = cltape_pieces_find_same(text, file);
    if (same.is_same)
        return same;
    g_autoptr(GArray) chain = longest_chain(text, file);
    if (!chain->len)
        return (struct cltape_piece_range){0};
    drop_stray_end(chain, true);
    drop_stray_end(chain, false);
    struct chain_link last = g_array_index(chain, struct chain_link, 0),
                      first = g_array_index(chain, struct chain_link, chain->len - 1);
    struct cltape_piece_range range = {
        extend(text, first.in_text, -1, count_file(file, 0, first.in_file)),
        .end =
            extend(text, last.in_text + 1, 1, count_file(file, last.in_file + 1, file->list->len))};
    range.shared = count_shared(text, range, file);
    return range;
}
