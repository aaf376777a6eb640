/* Which bytes a call moves, on the host's side and on a memory object's. */
#pragma once

#include "format/call/call.h"

/* A buffer, image, pipe or allocation. Its MEMORY record holds these numbers in this order. */
struct cltape_memory {
    cltape_id id;
    uint64_t type; /* a cl_mem_object_type; 0 for an allocation */
    uint64_t flags;
    uint64_t size;    /* an image's is that of its packed pixels */
    uint64_t address; /* an allocation's, or the host_ptr that a mem object uses */
    cltape_id parent; /* the object whose storage it shares, or 0 */
    uint64_t offset;  /* a sub-buffer's */
    uint64_t channel_order, channel_type;
    uint64_t element_size; /* 0 unless it is an image */
    uint64_t extent[3];    /* each at least 1; array layers follow the image's own dimensions */
};

enum {
    CLTAPE_MEMORY_FIELD_COUNT = sizeof(struct cltape_memory) / sizeof(uint64_t)
};

/* A three-dimensional region of memory: slices of rows, with gaps between them. A "packed" offset
 * counts only the bytes of the rows, as if there were no gaps. */
struct cltape_layout {
    uint64_t start; /* an address, or an offset in an object */
    uint64_t row_size, rows, slices;
    uint64_t row_pitch, slice_pitch;
};

enum {
    CLTAPE_LAYOUT_FIELD_COUNT = sizeof(struct cltape_layout) / sizeof(uint64_t)
};

static inline struct cltape_layout cltape_layout_linear(uint64_t start, uint64_t size)
{
    return (struct cltape_layout){start, size, 1, 1, size, size};
}

/* Whether the layout is not empty, its rows neither overlap nor run backwards, and nothing
 * overflows. The functions below need valid layouts. */
bool cltape_layout_is_valid(const struct cltape_layout *layout);

static inline uint64_t cltape_layout_size(const struct cltape_layout *layout)
{
    return layout->row_size * layout->rows * layout->slices;
}

/* Returns the position just past the layout's last byte. */
uint64_t cltape_layout_end(const struct cltape_layout *layout);

/* Returns the position of a packed offset, and sets `*run` to the number of contiguous bytes from
 * there. */
uint64_t cltape_layout_locate(const struct cltape_layout *layout, uint64_t packed, uint64_t *run);

/* Returns the size of a pixel in bytes, or 0 for an unknown format. */
uint64_t cltape_image_element_size(uint64_t channel_order, uint64_t channel_type);

/* Sets the extent and size of an image whose type and element size are set. */
void cltape_memory_set_extent(struct cltape_memory *image, uint64_t width, uint64_t height,
                              uint64_t depth, uint64_t layers);

/* Describes the object that a CREATE_MEM call asks for. Its `id` stays 0. */
struct cltape_memory cltape_memory_requested(const struct cltape_call *call);

/* Finds the host memory of a CREATE_MEM, READ or WRITE call, or of a MAP call that has returned.
 * Returns false if the arguments describe none. */
bool cltape_call_host_layout(const struct cltape_call *call, const struct cltape_memory *memory,
                             struct cltape_layout *layout);

enum cltape_side {
    CLTAPE_SIDE_ONLY,
    CLTAPE_SIDE_SOURCE,
    CLTAPE_SIDE_DESTINATION
};

/* Finds the bytes of a mem object that a call covers, as offsets into the buffer or into the
 * image's packed pixels. Returns false if they are not all inside the object. For a COPY, `side`
 * says which object `memory` is and `other` is the other one. For a READ, WRITE, FILL or MAP, pass
 * CLTAPE_SIDE_ONLY and NULL. */
bool cltape_call_object_layout(const struct cltape_call *call, enum cltape_side side,
                               const struct cltape_memory *memory,
                               const struct cltape_memory *other, struct cltape_layout *layout);

/* These convert a structure of 64-bit numbers, such as the two above, to a list and back. */
struct cltape_value cltape_numbers_pack(struct cltape_arena *arena, const void *numbers,
                                        size_t count);
void cltape_numbers_unpack(const struct cltape_value *list, void *numbers, size_t count);
