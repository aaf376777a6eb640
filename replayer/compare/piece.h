/* A contiguous part of an input or output, with one writer. */
#pragma once

#include "replayer/engine/memory/writers.h"

enum {
    CLTAPE_PIECE_SIZE = CLTAPE_CHUNK_SIZE, /* at most */
    CLTAPE_POISON = 0xa5,                  /* what a read's destination is filled with beforehand */
};

struct cltape_piece {
    uint64_t address; /* in the recorded process */
    cltape_id object;
    uint64_t offset;      /* in the object */
    uint64_t data_offset; /* among the bytes of its record */
    size_t size;
    const uint8_t *expected;
    uint8_t *actual;

    /* Of an output. */
    const struct cltape_writer *writer; /* NULL for a hole */
    uint64_t position;                  /* in the storage that the writer's phase refers to */
    bool is_hash;                       /* it stands for the bytes that it is the hash of */
};

/* One element of a piece. The bytes of one that is only partly in it are UNTYPED. */
struct cltape_field {
    enum cltape_element element;
    size_t index; /* in the piece */
    size_t rank;  /* in the shape */
    size_t skipped;
};

/* Begin with a zeroed field. */
bool cltape_piece_next_field(const struct cltape_piece *piece, struct cltape_field *field);

/* Where the first pointer may begin: aligned in the host's memory (0), or in the object (1). The
 * index may be past the end. */
size_t cltape_piece_first_pointer(const struct cltape_piece *piece, int alignment);

/* 1 if both alignments are the same, and otherwise 2. */
int cltape_piece_alignments(const struct cltape_piece *piece);

/* Whether the bytes have no sure type, and this is one that they could have. */
bool cltape_piece_may_hold(const struct cltape_piece *piece, enum cltape_element element);

/* The same bytes, taken for an array of such elements. */
struct cltape_piece cltape_piece_as(const struct cltape_piece *piece, enum cltape_element element);

/* An integer type that the bytes could have in spite of their shape, or 0. */
enum cltape_element cltape_piece_other_integer_type(const struct cltape_piece *piece);

/* Whether a real number may well be a small integer, which would pass for a subnormal or a NaN. */
bool cltape_piece_may_hide_integer(const struct cltape_piece *piece,
                                   const struct cltape_field *field);
