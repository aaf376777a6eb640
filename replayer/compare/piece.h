/* A piece is the unit in which inputs are stored and outputs compared: a few bytes that are
 * contiguous in the trace, in the object and in memory, and that have one writer. Its fields are
 * the numbers that the writer's types make of those bytes. */
#pragma once

#include "format/call/record.h"
#include "model/programs/facts.h"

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

    /* Only a piece of an output has these. */
    const struct cltape_writer *writer; /* NULL if nothing has written it */
    uint64_t position;                  /* in the storage that the writer's phase refers to */
    bool is_hash;                       /* it stands for the bytes that it is the hash of */
};

/* One element of a piece. Of an element that is only partly in it, each byte is an UNTYPED field.
 */
struct cltape_field {
    enum cltape_element element;
    size_t index;   /* of its first byte in the piece */
    size_t member;  /* its index in the shape */
    size_t skipped; /* the bytes of that member that come before it */
};

/* Moves on to the next field, or returns false at the end. Begin with a zeroed field. */
bool cltape_piece_next_field(const struct cltape_piece *piece, struct cltape_field *field);

/* If the field begins a shape, moves it on over whole shapes in which no byte differs, and returns
 * their number. Most of an output that differs is often still the same. */
size_t cltape_piece_skip_equal(const struct cltape_piece *piece, struct cltape_field *field);

/* Sums in a free order differ in their last bits from run to run. If the piece may hold such, this
 * clears so many low bytes of each float in a version of it, and leaves doubles about as coarse. */
void cltape_piece_coarsen(const struct cltape_piece *piece, uint8_t *bytes, size_t dropped);

/* Some 64-bit words in a row, from an index in a piece on. */
struct cltape_words {
    size_t index, count;
};

/* Finds the words that may be pointers: those that are aligned in the host's memory, and those that
 * are aligned in the object. Returns 1 if these are the same, and otherwise 2. */
size_t cltape_piece_pointer_words(const struct cltape_piece *piece, struct cltape_words words[2]);

/* Whether the bytes have no sure type, and this is one that they could have. */
bool cltape_piece_may_hold(const struct cltape_piece *piece, enum cltape_element element);

/* Returns the same bytes, taken for an array of such elements from the object's start. */
struct cltape_piece cltape_piece_as(const struct cltape_piece *piece, enum cltape_element element);

/* Whether a real number may well be a small integer, which would pass for a subnormal or a NaN. */
bool cltape_piece_may_hide_integer(const struct cltape_piece *piece,
                                   const struct cltape_field *field);

enum {
    /* These can move a result to another place, or change it altogether. */
    CLTAPE_REARRANGING = CLTAPE_FREE_ORDER | CLTAPE_FREE_GROUP_SIZE,
    /* A difference under one of these freedoms can be measured. */
    CLTAPE_MEASURABLE = CLTAPE_FREE_ROUNDING | CLTAPE_FREE_PRECISION | CLTAPE_REARRANGING,
    /* Under any of these, one that nothing explains cannot be judged. The `cause` says why. */
    CLTAPE_UNJUDGEABLE = CLTAPE_FREE_SUB_GROUP_SIZE | CLTAPE_FREE_MACRO | CLTAPE_FREE_ADDRESS |
                         CLTAPE_FREE_UNORDERED | CLTAPE_FREE_UNINSPECTED | CLTAPE_FREE_UNVARIED,
};

/* Who wrote some bytes, as which types, and why they may differ between right devices. The engine
 * keeps a writer for each byte of an object (engine/memory/writers.h). Writers are interned and
 * never freed, so they are compared by address. */
struct cltape_writer {
    const char *kernel;   /* interned; "" for none */
    const char *shape;    /* of what it wrote */
    uint64_t stride;      /* the shape's size */
    uint64_t phase;       /* where in the storage the shape first begins */
    unsigned other_types; /* a bit for each element that the bytes may hold in spite of the shape */
    unsigned freedoms;    /* of that kernel, and of all that its result was computed from */
    const char *cause;    /* interned; NULL unless a freedom is CLTAPE_UNJUDGEABLE */
};

/* The writer of bytes that no device computed. */
extern const struct cltape_writer cltape_host_writer;
#define CLTAPE_HOST_WRITER (&cltape_host_writer)

/* `start` is any position in the storage at which the shape begins. */
const struct cltape_writer *cltape_writer_get(const char *kernel, const char *shape,
                                              uint64_t start);

/* Returns a writer like this one, whose bytes may also hold these types. */
const struct cltape_writer *cltape_writer_with_other_types(const struct cltape_writer *writer,
                                                           unsigned other_types);

/* Returns a writer like this one with further freedoms. `cause` counts if it has none yet. */
const struct cltape_writer *cltape_writer_with_freedoms(const struct cltape_writer *writer,
                                                        unsigned freedoms, const char *cause);

/* Returns the writer that bytes have once the recorded ones have been put in their place. */
const struct cltape_writer *cltape_writer_restored(const struct cltape_writer *writer);

/* Returns the writer that bytes have once they are copied from one position in a storage to
 * another. `writer` may be NULL. */
const struct cltape_writer *cltape_writer_moved(const struct cltape_writer *writer, uint64_t from,
                                                uint64_t to);
