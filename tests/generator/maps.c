/* A mapping stays open while other steps run, until one of them picks its memory. */
#include "tests/generator/memory.h"
#include "tests/generator/random.h"
#include "tests/generator/steps.h"
#include "tests/generator/waits.h"

static void plan_linear(struct mapping *mapping)
{
    mapping->region[0] = random_between(1, MEMORY_SIZE);
    mapping->region[1] = mapping->region[2] = 1;
    mapping->in_model.origin[0] = random_between(0, MEMORY_SIZE - mapping->region[0]);
}

static void map_buffer(struct draft *draft, struct memory *buffer, struct mapping *mapping)
{
    cl_int status;
    plan_linear(mapping);
    mapping->pointer = clEnqueueMapBuffer(QUEUE_OF(*draft), buffer->object, draft->blocking,
                                          mapping->flags, mapping->in_model.origin[0],
                                          mapping->region[0], EVENTS_OF(*draft), &status);
    CHECK(status);
}

static void map_image(struct draft *draft, struct memory *image, struct mapping *mapping)
{
    cl_int status;
    size_t origin[3], pixels[3];
    mapping->in_model = memory_image_part(image, origin, pixels, mapping->region);
    mapping->pointer =
        clEnqueueMapImage(QUEUE_OF(*draft), image->object, draft->blocking, mapping->flags, origin,
                          pixels, &mapping->in_mapping.row_pitch, &mapping->in_mapping.slice_pitch,
                          EVENTS_OF(*draft), &status);
    CHECK(status);
}

static void map_svm(struct draft *draft, struct memory *svm, struct mapping *mapping)
{
    plan_linear(mapping);
    mapping->pointer = svm->pointer + mapping->in_model.origin[0];
    CHECK(clEnqueueSVMMap(QUEUE_OF(*draft), draft->blocking, mapping->flags, mapping->pointer,
                          mapping->region[0], EVENTS_OF(*draft)));
}

void step_map(void)
{
    static const cl_map_flags accesses[] = {CL_MAP_READ, CL_MAP_WRITE, CL_MAP_READ | CL_MAP_WRITE,
                                            CL_MAP_WRITE_INVALIDATE_REGION};
    struct memory *memory = memory_pick(BUFFER | IMAGE | COARSE_SVM, NULL);
    struct mapping *mapping = &memory->mapping;
    *mapping = (struct mapping){.flags = accesses[random_below(COUNT(accesses))]};

    struct draft draft;
    draft_init(&draft, NULL, &memory->usage);
    draft_maybe_block(&draft);
    if (memory->kind == BUFFER)
        map_buffer(&draft, memory, mapping);
    else if (memory->kind == IMAGE)
        map_image(&draft, memory, mapping);
    else
        map_svm(&draft, memory, mapping);
    draft_commit(&draft);
}

static void overwrite(struct memory *memory, const struct mapping *mapping)
{
    size_t region[3] = {mapping->region[0], mapping->region[1], mapping->region[2]};
    if (mapping->flags != CL_MAP_WRITE_INVALIDATE_REGION)
        region[0] = random_between(1, region[0]); /* the rest must keep its bytes */

    uint8_t noise[MEMORY_SIZE];
    random_fill(noise, sizeof(noise));
    box_copy(memory->model, &mapping->in_model, noise, &mapping->in_model, region);
    box_copy(mapping->pointer, &mapping->in_mapping, noise, &mapping->in_model, region);
}

void mapping_close(struct memory *memory)
{
    struct mapping *mapping = &memory->mapping;
    if (!mapping->pointer)
        return;
    wait_until_complete(&memory->usage.writers);
    if (mapping->flags & CL_MAP_READ)
        box_verify(mapping->pointer, &mapping->in_mapping, memory->model, &mapping->in_model,
                   mapping->region);
    if (mapping->flags != CL_MAP_READ)
        overwrite(memory, mapping);

    struct draft draft;
    draft_init(&draft, NULL, &memory->usage);
    if (memory->object)
        CHECK(clEnqueueUnmapMemObject(QUEUE_OF(draft), memory->object, mapping->pointer,
                                      EVENTS_OF(draft)));
    else
        CHECK(clEnqueueSVMUnmap(QUEUE_OF(draft), mapping->pointer, EVENTS_OF(draft)));
    draft_commit(&draft);
    mapping->pointer = NULL;
}
