/* Compares versions of OpenCL C, whatever their comments and layout.
 *
 * A text is a row of *pieces*: each directive, and the tokens up to each semicolon or brace. A
 * program often joins several files and puts macros of its own before them, so a file is looked for
 * within a text, by the pieces that both have just once and in the same order. */
#pragma once

#include <glib.h>
#include <stdbool.h>
#include <stdint.h>

struct cltape_code_piece {
    uint64_t hash;
    size_t begin, end; /* in the text */
    unsigned tokens;
    guint first_name, end_name;
    bool is_outermost; /* a declaration or a directive of the file begins with it */
};

typedef struct cltape_pieces {
    const char *text; /* the caller's */
    GArray *list;     /* of cltape_code_piece */
    GArray *names;    /* the hashes of all pieces' names, as guint */
    uint64_t tokens;
} cltape_pieces;

struct cltape_pieces *cltape_pieces_create(const char *text);
void cltape_pieces_destroy(struct cltape_pieces *pieces);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(cltape_pieces, cltape_pieces_destroy)

static inline const struct cltape_code_piece *cltape_piece_at(const struct cltape_pieces *pieces,
                                                              guint index)
{
    return &g_array_index(pieces->list, struct cltape_code_piece, index);
}

/* Some pieces of a text, from `first` to before `end`, that are a version of a file. */
struct cltape_piece_range {
    guint first, end;
    uint64_t shared; /* the tokens of the pieces that both have; 0 if the file is not there */
    bool is_same;
};

/* The first finds only an unchanged file. */
struct cltape_piece_range cltape_pieces_find_same(const struct cltape_pieces *text,
                                                  const struct cltape_pieces *file);
struct cltape_piece_range cltape_pieces_locate(const struct cltape_pieces *text,
                                               const struct cltape_pieces *file);

/* Returns the range that uses most of the file's names, or an empty one. This is for files that are
 * too short for cltape_pieces_locate, or that the text has twice. */
struct cltape_piece_range cltape_pieces_find_alike(const struct cltape_pieces *text,
                                                   struct cltape_piece_range within,
                                                   const struct cltape_pieces *file);

/* Whether the file is just the pieces from `first` to before `end`. */
bool cltape_pieces_are_at(const struct cltape_pieces *text, guint first, guint end,
                          const struct cltape_pieces *file);

/* Returns the range of a whole text, as a version of the file. */
struct cltape_piece_range cltape_pieces_whole(const struct cltape_pieces *text,
                                              const struct cltape_pieces *file);

/* Returns from 0 to 1 how far a range and a file use the same names. */
double cltape_pieces_likeness(const struct cltape_pieces *text, struct cltape_piece_range range,
                              const struct cltape_pieces *file);
