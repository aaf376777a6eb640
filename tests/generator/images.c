/* Transfers to and from parts of images. */
#include "tests/generator/memory.h"
#include "tests/generator/random.h"
#include "tests/generator/steps.h"

struct part {
    struct memory *image;
    size_t origin[3], pixels[3], region[3];
    struct box box;
};

static bool pick_part(struct part *part)
{
    part->image = memory_pick(IMAGE, NULL);
    if (part->image)
        part->box = memory_image_part(part->image, part->origin, part->pixels, part->region);
    return part->image != NULL;
}

/* A 2D image takes no slice pitch. */
static size_t slice_pitch_for(const struct part *part, const struct box *host)
{
    return part->image->shape[2] > 1 ? host->slice_pitch : 0;
}

static struct box packed_within(const struct part *part, size_t size)
{
    struct box box = {.row_pitch = part->region[0]};
    box.slice_pitch = box.row_pitch * part->region[1];
    size_t room = size - box.slice_pitch * part->region[2];
    box.origin[0] = PIXEL_SIZE * random_between(0, room / PIXEL_SIZE);
    return box;
}

void step_read_image(void)
{
    struct part part;
    if (!pick_part(&part))
        return;
    struct memory *host = memory_pick(HOST, NULL);
    struct box to = box_random(part.region, MEMORY_SIZE, PIXEL_SIZE);

    struct draft draft;
    draft_init(&draft, &part.image->usage, &host->usage);
    draft_maybe_block(&draft);
    CHECK(clEnqueueReadImage(QUEUE_OF(draft), part.image->object, draft.blocking, part.origin,
                             part.pixels, to.row_pitch, slice_pitch_for(&part, &to),
                             host->pointer + box_offset(&to), EVENTS_OF(draft)));
    draft_commit(&draft);
    box_copy(host->model, &to, part.image->model, &part.box, part.region);
}

void step_write_image(void)
{
    struct part part;
    if (!pick_part(&part))
        return;
    struct memory *host = memory_pick(HOST, NULL);
    struct box from = box_random(part.region, MEMORY_SIZE, PIXEL_SIZE);

    struct draft draft;
    draft_init(&draft, &host->usage, &part.image->usage);
    draft_maybe_block(&draft);
    CHECK(clEnqueueWriteImage(QUEUE_OF(draft), part.image->object, draft.blocking, part.origin,
                              part.pixels, from.row_pitch, slice_pitch_for(&part, &from),
                              host->pointer + box_offset(&from), EVENTS_OF(draft)));
    draft_commit(&draft);
    box_copy(part.image->model, &part.box, host->model, &from, part.region);
}

void step_fill_image(void)
{
    static const struct box same_row_again;
    struct part part;
    if (!pick_part(&part))
        return;
    cl_uint colour[PIXEL_SIZE];
    uint8_t row[MEMORY_SIZE];
    for (size_t i = 0; i < PIXEL_SIZE; i++)
        colour[i] = (cl_uint)random_below(UINT8_MAX + 1);
    for (size_t i = 0; i < part.region[0]; i++)
        row[i] = (uint8_t)colour[i % PIXEL_SIZE];

    struct draft draft;
    draft_init(&draft, NULL, &part.image->usage);
    CHECK(clEnqueueFillImage(QUEUE_OF(draft), part.image->object, colour, part.origin, part.pixels,
                             EVENTS_OF(draft)));
    draft_commit(&draft);
    box_copy(part.image->model, &part.box, row, &same_row_again, part.region);
}

void step_copy_image_to_buffer(void)
{
    struct part part;
    if (!pick_part(&part))
        return;
    struct memory *buffer = memory_pick(BUFFER, NULL);
    struct box to = packed_within(&part, MEMORY_SIZE);

    struct draft draft;
    draft_init(&draft, &part.image->usage, &buffer->usage);
    CHECK(clEnqueueCopyImageToBuffer(QUEUE_OF(draft), part.image->object, buffer->object,
                                     part.origin, part.pixels, to.origin[0], EVENTS_OF(draft)));
    draft_commit(&draft);
    box_copy(buffer->model, &to, part.image->model, &part.box, part.region);
}

void step_copy_buffer_to_image(void)
{
    struct part part;
    if (!pick_part(&part))
        return;
    struct memory *buffer = memory_pick(BUFFER, NULL);
    struct box from = packed_within(&part, MEMORY_SIZE);

    struct draft draft;
    draft_init(&draft, &buffer->usage, &part.image->usage);
    CHECK(clEnqueueCopyBufferToImage(QUEUE_OF(draft), buffer->object, part.image->object,
                                     from.origin[0], part.origin, part.pixels, EVENTS_OF(draft)));
    draft_commit(&draft);
    box_copy(part.image->model, &part.box, buffer->model, &from, part.region);
}
