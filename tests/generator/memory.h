/* The memory that commands work on. Each piece has a model: the bytes that it holds once every
 * command so far has run. With no races, that is what running them one by one gives. */
#pragma once

#include "tests/generator/box.h"
#include "tests/generator/order.h"

enum {
    MEMORY_SIZE = 4096,
    PIXEL_SIZE = 4,
};

enum memory_kind {
    HOST = 1 << 0,
    BUFFER = 1 << 1,
    IMAGE = 1 << 2,
    COARSE_SVM = 1 << 3,
    FINE_SVM = 1 << 4,
    SVM = COARSE_SVM | FINE_SVM,
};

struct mapping {
    uint8_t *pointer; /* NULL if there is none */
    cl_map_flags flags;
    struct box in_mapping, in_model;
    size_t region[3];
};

struct memory {
    enum memory_kind kind;
    uint8_t model[MEMORY_SIZE];
    struct usage usage;
    struct mapping mapping;
    uint8_t *pointer; /* of host memory and SVM */
    cl_mem object;
    cl_mem sub_buffer; /* the second half of a buffer */
    size_t shape[3];   /* of an image, in pixels */
};

/* A buffer or its sub-buffer. */
struct window {
    cl_mem object;
    uint8_t *model;
    size_t size;
};

void memory_init(void);
/* Verifies host memory once more, and releases everything. */
void memory_release(void);

/* Picks unmapped memory of one of these kinds that is not `other`. Returns NULL if the device
 * offers none. */
struct memory *memory_pick(unsigned kinds, const struct memory *other);
struct window memory_whole(struct memory *memory);
struct window memory_window(struct memory *buffer);
/* Picks part of an image. `origin` and `pixels` count pixels; the box and `region`, bytes. */
struct box memory_image_part(const struct memory *image, size_t origin[3], size_t pixels[3],
                             size_t region[3]);

/* Compares host memory or fine-grained SVM with its model. */
void memory_verify(struct memory *memory);
void memory_scribble(struct memory *memory);

/* Waits for the mapping, uses it, and enqueues the unmap. */
void mapping_close(struct memory *memory);
