#include "tests/generator/memory.h"

#include "tests/generator/random.h"
#include "tests/generator/steps.h"
#include "tests/generator/waits.h"

#include <stdlib.h>
#include <string.h>

enum {
    MAX_PART_WIDTH = 8,
    MAX_PART_HEIGHT = 6,
};

static const enum memory_kind stock[] = {HOST,  HOST,  HOST,       BUFFER,   BUFFER,  BUFFER,
                                         IMAGE, IMAGE, COARSE_SVM, FINE_SVM, FINE_SVM};
static struct memory pool[COUNT(stock)];
static size_t pool_size;

static uint8_t *allocate_noise(size_t size)
{
    uint8_t *bytes = aligned_alloc(MEMORY_SIZE, size);
    REQUIRE(bytes);
    random_fill(bytes, size);
    return bytes;
}

static void discard(uint8_t *bytes)
{
    explicit_bzero(bytes, MEMORY_SIZE);
    free(bytes);
}

static void discard_with_object(cl_mem object, void *bytes)
{
    (void)object;
    discard(bytes);
}

static cl_mem_flags random_placement(void)
{
    static const cl_mem_flags placements[] = {CL_MEM_COPY_HOST_PTR, CL_MEM_USE_HOST_PTR,
                                              CL_MEM_COPY_HOST_PTR | CL_MEM_ALLOC_HOST_PTR};
    return placements[random_below(COUNT(placements))];
}

static void hand_over(cl_mem object, cl_mem_flags placement, uint8_t *bytes)
{
    if (placement & CL_MEM_USE_HOST_PTR)
        CHECK(clSetMemObjectDestructorCallback(object, discard_with_object, bytes));
    else
        discard(bytes);
}

static void init_buffer(struct memory *memory, uint8_t *bytes)
{
    static const cl_buffer_region second_half = {MEMORY_SIZE / 2, MEMORY_SIZE / 2};
    cl_int status;
    cl_mem_flags placement = random_placement();
    memory->object = create_buffer(&session, placement, MEMORY_SIZE, bytes);
    hand_over(memory->object, placement, bytes);
    memory->sub_buffer =
        clCreateSubBuffer(memory->object, 0, CL_BUFFER_CREATE_TYPE_REGION, &second_half, &status);
    CHECK(status);
}

static void init_image(struct memory *memory, uint8_t *bytes)
{
    static const cl_image_format format = {CL_RGBA, CL_UNSIGNED_INT8};
    static const cl_image_desc shapes[] = {
        {CL_MEM_OBJECT_IMAGE2D, .image_width = 32, .image_height = 32, .image_depth = 1},
        {CL_MEM_OBJECT_IMAGE3D, .image_width = 16, .image_height = 16, .image_depth = 4},
    };
    cl_int status;
    const cl_image_desc *shape = &shapes[random_below(COUNT(shapes))];
    cl_mem_flags placement = random_placement();
    memory->object = clCreateImage(session.context, placement, &format, shape, bytes, &status);
    CHECK(status);
    hand_over(memory->object, placement, bytes);
    memory->shape[0] = shape->image_width;
    memory->shape[1] = shape->image_height;
    memory->shape[2] = shape->image_depth;
}

static void init_svm(struct memory *memory, uint8_t *bytes)
{
    bool fine = memory->kind == FINE_SVM;
    cl_svm_mem_flags flags = CL_MEM_READ_WRITE | (fine ? CL_MEM_SVM_FINE_GRAIN_BUFFER : 0);
    memory->pointer = clSVMAlloc(session.context, flags, MEMORY_SIZE, 0);
    REQUIRE(memory->pointer);
    if (fine) {
        memcpy(memory->pointer, bytes, MEMORY_SIZE);
    } else {
        struct draft draft;
        draft_init(&draft, NULL, &memory->usage);
        CHECK(clEnqueueSVMMemcpy(QUEUE_OF(draft), CL_FALSE, memory->pointer, bytes, MEMORY_SIZE,
                                 EVENTS_OF(draft)));
        draft_commit(&draft);
        wait_until_complete(&memory->usage.users);
    }
    discard(bytes);
}

static void create(struct memory *memory, enum memory_kind kind)
{
    uint8_t *bytes = allocate_noise(MEMORY_SIZE);
    *memory = (struct memory){.kind = kind};
    memcpy(memory->model, bytes, MEMORY_SIZE);
    if (kind == HOST)
        memory->pointer = bytes;
    else if (kind == BUFFER)
        init_buffer(memory, bytes);
    else if (kind == IMAGE)
        init_image(memory, bytes);
    else
        init_svm(memory, bytes);
}

static void destroy(struct memory *memory)
{
    user_events_complete_all(); /* releasing is undefined while a command waits for a user event */
    if (memory->object) {
        /* Commands may still be pending: the driver keeps the object for them. */
        if (memory->sub_buffer)
            CHECK(clReleaseMemObject(memory->sub_buffer));
        CHECK(clReleaseMemObject(memory->object));
        return;
    }
    wait_until_complete(&memory->usage.users);
    if (memory->kind != COARSE_SVM)
        memory_verify(memory);
    if (memory->kind == HOST)
        discard(memory->pointer);
    else
        clSVMFree(session.context, memory->pointer);
}

static bool is_offered(enum memory_kind kind)
{
    return (kind != IMAGE || features.images) && (kind != COARSE_SVM || features.coarse_svm) &&
           (kind != FINE_SVM || features.fine_svm);
}

void memory_init(void)
{
    for (size_t i = 0; i < COUNT(stock); i++) {
        if (is_offered(stock[i]))
            create(&pool[pool_size++], stock[i]);
    }
}

void memory_release(void)
{
    for (size_t i = 0; i < pool_size; i++) {
        mapping_close(&pool[i]);
        destroy(&pool[i]);
    }
}

struct memory *memory_pick(unsigned kinds, const struct memory *other)
{
    struct memory *picked = NULL;
    size_t candidates = 0;
    for (size_t i = 0; i < pool_size; i++) {
        if ((pool[i].kind & kinds) && &pool[i] != other && random_one_in(++candidates))
            picked = &pool[i];
    }
    if (picked)
        mapping_close(picked);
    return picked;
}

struct window memory_whole(struct memory *memory)
{
    return (struct window){memory->object, memory->model, MEMORY_SIZE};
}

struct window memory_window(struct memory *buffer)
{
    if (buffer->sub_buffer && random_one_in(3))
        return (struct window){buffer->sub_buffer, buffer->model + MEMORY_SIZE / 2,
                               MEMORY_SIZE / 2};
    return memory_whole(buffer);
}

struct box memory_image_part(const struct memory *image, size_t origin[3], size_t pixels[3],
                             size_t region[3])
{
    const size_t largest[3] = {MAX_PART_WIDTH, MAX_PART_HEIGHT, image->shape[2]};
    struct box box = {.row_pitch = image->shape[0] * PIXEL_SIZE};
    box.slice_pitch = box.row_pitch * image->shape[1];
    for (size_t axis = 0; axis < 3; axis++) {
        region[axis] = pixels[axis] = random_between(1, largest[axis]);
        box.origin[axis] = origin[axis] = random_between(0, image->shape[axis] - pixels[axis]);
    }
    region[0] *= PIXEL_SIZE;
    box.origin[0] *= PIXEL_SIZE;
    return box;
}

void memory_verify(struct memory *memory)
{
    static const struct box whole;
    static const size_t region[3] = {MEMORY_SIZE, 1, 1};
    wait_until_complete(&memory->usage.writers);
    box_verify(memory->pointer, &whole, memory->model, &whole, region);
}

void memory_scribble(struct memory *memory)
{
    size_t offset = random_one_in(2) ? 0 : random_below(MEMORY_SIZE);
    size_t size = offset ? random_between(1, MEMORY_SIZE - offset) : MEMORY_SIZE;
    random_fill(memory->model + offset, size);
    memcpy(memory->pointer + offset, memory->model + offset, size);
}

void step_host_read(void)
{
    memory_verify(memory_pick(HOST | FINE_SVM, NULL));
}

void step_host_write(void)
{
    struct memory *memory = memory_pick(HOST | FINE_SVM, NULL);
    wait_until_complete(&memory->usage.users);
    memory_verify(memory);
    memory_scribble(memory);
}

void step_recreate_memory(void)
{
    struct memory *memory = memory_pick(HOST | BUFFER | IMAGE | SVM, NULL);
    destroy(memory);
    create(memory, memory->kind);
}
