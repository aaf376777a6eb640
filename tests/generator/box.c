#include "tests/generator/box.h"

#include "tests/generator/device.h"
#include "tests/generator/random.h"

#include <string.h>

/* FNV-1a */
static uint64_t digest = 0xcbf29ce484222325;
static const uint64_t digest_prime = 0x100000001b3;

struct box box_random(const size_t region[3], size_t size, size_t unit)
{
    struct box box = {.row_pitch = region[0] + unit * random_below(4)};
    box.slice_pitch = box.row_pitch * (region[1] + random_below(3));

    size_t room = size - box.slice_pitch * region[2];
    size_t offset = unit * random_below(room / unit + 1);
    box.origin[0] = offset % box.row_pitch;
    box.origin[1] = offset % box.slice_pitch / box.row_pitch;
    box.origin[2] = offset / box.slice_pitch;
    return box;
}

static size_t row_offset(const struct box *box, size_t row, size_t slice)
{
    return box->origin[0] + (box->origin[1] + row) * box->row_pitch +
           (box->origin[2] + slice) * box->slice_pitch;
}

size_t box_offset(const struct box *box)
{
    return row_offset(box, 0, 0);
}

void box_copy(uint8_t *target, const struct box *to, const uint8_t *source, const struct box *from,
              const size_t region[3])
{
    for (size_t z = 0; z < region[2]; z++) {
        for (size_t y = 0; y < region[1]; y++)
            memcpy(target + row_offset(to, y, z), source + row_offset(from, y, z), region[0]);
    }
}

static void verify_row(const uint8_t *actual, const uint8_t *model, size_t size)
{
    for (size_t i = 0; i < size; i++) {
        REQUIRE(actual[i] == model[i]);
        digest = (digest ^ actual[i]) * digest_prime;
    }
}

void box_verify(const uint8_t *actual, const struct box *at, const uint8_t *model,
                const struct box *from, const size_t region[3])
{
    for (size_t z = 0; z < region[2]; z++) {
        for (size_t y = 0; y < region[1]; y++)
            verify_row(actual + row_offset(at, y, z), model + row_offset(from, y, z), region[0]);
    }
}

uint64_t box_digest(void)
{
    return digest;
}
