/* Mistakes in reads, writes, copies, fills and maps. */
#include "analysis/causes/mistakes.h"

#include "analysis/text/identity.h"

#include <string.h>

enum {
    LARGEST_PATTERN = 128
};

static const struct side {
    enum cltape_side side;
    enum cltape_parameter_name object, other, offset, origin;
} sides[] = {
    {CLTAPE_SIDE_ONLY, CLTAPE_ARG_memobj, CLTAPE_ARG_none, CLTAPE_ARG_offset, CLTAPE_ARG_origin},
    {CLTAPE_SIDE_SOURCE, CLTAPE_ARG_src, CLTAPE_ARG_dst, CLTAPE_ARG_src_offset,
     CLTAPE_ARG_src_origin},
    {CLTAPE_SIDE_DESTINATION, CLTAPE_ARG_dst, CLTAPE_ARG_src, CLTAPE_ARG_dst_offset,
     CLTAPE_ARG_dst_origin},
};

typedef bool (*side_check)(const struct cltape_cause *, const struct side *,
                           const struct cltape_memory *);

static const struct cltape_memory *memory_at(const struct cltape_cause *c,
                                             enum cltape_parameter_name name)
{
    const struct cltape_recorded_object *mem =
        cltape_cause_find(c, CLTAPE_MEM, cltape_value_id(cltape_call_arg(c->call, name)));
    return mem && mem->memory.id ? &mem->memory : NULL;
}

static bool any_side(const struct cltape_cause *c, side_check check)
{
    for (size_t i = 0; i < G_N_ELEMENTS(sides); i++) {
        const struct cltape_memory *memory = memory_at(c, sides[i].object);
        if (memory && check(c, &sides[i], memory))
            return true;
    }
    return false;
}

static bool is_transfer(const struct cltape_cause *c)
{
    enum cltape_operation operation = c->call->function->operation;
    return operation >= CLTAPE_OP_READ && operation <= CLTAPE_OP_MAP;
}

static bool has_wrong_type(const struct cltape_cause *c, const struct side *side,
                           const struct cltape_memory *memory)
{
    const char *name = cltape_cause_name(c, side->object);
    bool is_wrong = (strstr(name, "image") && !cltape_memory_is_image(memory)) ||
                    (strstr(name, "buffer") && memory->type != CL_MEM_OBJECT_BUFFER) ||
                    (strstr(name, "pipe") && memory->type != CL_MEM_OBJECT_PIPE);
    return is_wrong &&
           cltape_blame(c, "%s is %s, whose type is %s", name, cltape_cause_label(c, memory->id),
                        cltape_memory_type_name(memory));
}

static bool wrong_type(const struct cltape_cause *c)
{
    return any_side(c, has_wrong_type);
}

static bool leaves_image(const struct cltape_cause *c, const struct side *side,
                         const struct cltape_memory *image)
{
    const struct cltape_value *origin = cltape_call_arg(c->call, side->origin);
    const struct cltape_value *region = CLTAPE_ARG(c->call, region);
    for (size_t i = 0; i < cltape_value_length(origin) && i < cltape_value_length(region); i++) {
        uint64_t start = origin->items[i].number, count = region->items[i].number;
        if (start > image->extent[i] || count > image->extent[i] - start)
            return cltape_blame(c,
                                "%s[%zu] + region[%zu] = %" PRIu64 " + %" PRIu64 " is beyond %s, "
                                "which is %" PRIu64 "x%" PRIu64 "x%" PRIu64,
                                cltape_cause_name(c, side->origin), i, i, start, count,
                                cltape_cause_label(c, image->id), image->extent[0],
                                image->extent[1], image->extent[2]);
    }
    return false;
}

static bool leaves_object(const struct cltape_cause *c, const struct side *side,
                          const struct cltape_memory *memory)
{
    const char *label = cltape_cause_label(c, memory->id);
    if (cltape_memory_is_image(memory))
        return leaves_image(c, side, memory);
    if (CLTAPE_HAS(c->call->function, size)) {
        uint64_t offset = cltape_call_arg(c->call, side->offset)->number;
        uint64_t size = CLTAPE_ARG_NUMBER(c->call, size);
        return (offset > memory->size || size > memory->size - offset) &&
               cltape_blame(
                   c, "%s %" PRIu64 " + size %" PRIu64 " is beyond the %" PRIu64 " bytes of %s",
                   cltape_cause_name(c, side->offset), offset, size, memory->size, label);
    }
    struct cltape_layout layout;
    return !cltape_call_object_layout(c->call, side->side, memory, memory_at(c, side->other),
                                      &layout) &&
           cltape_layout_is_valid(&layout) &&
           cltape_blame(c,
                        "the region ends at byte %" PRIu64 ", beyond the %" PRIu64 " bytes of %s",
                        cltape_layout_end(&layout), memory->size, label);
}

static bool out_of_bounds(const struct cltape_cause *c)
{
    return is_transfer(c) && any_side(c, leaves_object);
}

static bool empty_region(const struct cltape_cause *c)
{
    for (size_t i = 0; i < cltape_value_length(CLTAPE_ARG(c->call, region)); i++)
        if (!CLTAPE_ARG_ITEM(c->call, region, i)->number)
            return cltape_blame(c, "region[%zu] is 0, but must be at least 1", i);
    return is_transfer(c) && CLTAPE_HAS(c->call->function, size) &&
           !CLTAPE_ARG_NUMBER(c->call, size) && cltape_blame(c, "size is 0");
}

static bool pitches_are_wrong(const struct cltape_cause *c, enum cltape_parameter_name row_name,
                              enum cltape_parameter_name slice_name)
{
    const struct cltape_memory *memory = memory_at(c, CLTAPE_ARG_memobj);
    bool is_image = memory && cltape_memory_is_image(memory);
    uint64_t row =
        CLTAPE_ARG_ITEM(c->call, region, 0)->number * (is_image ? memory->element_size : 1);
    uint64_t rows = CLTAPE_ARG_ITEM(c->call, region, 1)->number;
    uint64_t row_pitch = cltape_call_arg(c->call, row_name)->number;
    uint64_t slice_pitch = cltape_call_arg(c->call, slice_name)->number;
    if (row_pitch && row_pitch < row)
        return cltape_blame(c, "%s %" PRIu64 " is less than a row of %" PRIu64 " bytes",
                            cltape_cause_name(c, row_name), row_pitch, row);
    row_pitch = row_pitch ? row_pitch : row;
    if (!slice_pitch || !row_pitch || (is_image && memory->type == CL_MEM_OBJECT_IMAGE1D_ARRAY))
        return false;
    if (slice_pitch / row_pitch < rows)
        return cltape_blame(c, "%s %" PRIu64 " is less than %" PRIu64 " rows of %" PRIu64 " bytes",
                            cltape_cause_name(c, slice_name), slice_pitch, rows, row_pitch);
    if (is_image)
        return (memory->type == CL_MEM_OBJECT_IMAGE1D || memory->type == CL_MEM_OBJECT_IMAGE2D) &&
               cltape_blame(c, "%s must be 0 for an %s", cltape_cause_name(c, slice_name),
                            cltape_memory_type_name(memory));
    return slice_pitch % row_pitch &&
           cltape_blame(c, "%s %" PRIu64 " is not a multiple of the row pitch %" PRIu64,
                        cltape_cause_name(c, slice_name), slice_pitch, row_pitch);
}

static bool bad_pitches(const struct cltape_cause *c)
{
    return is_transfer(c) &&
           (pitches_are_wrong(c, CLTAPE_ARG_buffer_row_pitch, CLTAPE_ARG_buffer_slice_pitch) ||
            pitches_are_wrong(c, CLTAPE_ARG_src_row_pitch, CLTAPE_ARG_src_slice_pitch) ||
            pitches_are_wrong(c, CLTAPE_ARG_dst_row_pitch, CLTAPE_ARG_dst_slice_pitch) ||
            pitches_are_wrong(c, CLTAPE_ARG_row_pitch, CLTAPE_ARG_slice_pitch));
}

static bool bad_pattern(const struct cltape_cause *c)
{
    static const enum cltape_parameter_name multiples[] = {CLTAPE_ARG_offset, CLTAPE_ARG_size};
    uint64_t pattern = CLTAPE_ARG_NUMBER(c->call, pattern_size);
    if (pattern > LARGEST_PATTERN || pattern & (pattern - 1))
        return cltape_blame(c, "pattern_size %" PRIu64 " is not a power of two up to %d", pattern,
                            LARGEST_PATTERN);
    for (size_t i = 0; pattern && i < G_N_ELEMENTS(multiples); i++) {
        uint64_t number = cltape_call_arg(c->call, multiples[i])->number;
        if (number % pattern)
            return cltape_blame(c, "%s %" PRIu64 " is not a multiple of pattern_size %" PRIu64,
                                cltape_cause_name(c, multiples[i]), number, pattern);
    }
    return false;
}

static bool overlapping_copy(const struct cltape_cause *c)
{
    const struct cltape_memory *from = memory_at(c, CLTAPE_ARG_src),
                               *to = memory_at(c, CLTAPE_ARG_dst);
    if (!from || !to || !CLTAPE_HAS(c->call->function, size))
        return false;
    cltape_id storage = from->parent ? from->parent : from->id;
    uint64_t source = from->offset + CLTAPE_ARG_NUMBER(c->call, src_offset);
    uint64_t destination = to->offset + CLTAPE_ARG_NUMBER(c->call, dst_offset);
    uint64_t size = CLTAPE_ARG_NUMBER(c->call, size);
    return storage == (to->parent ? to->parent : to->id) &&
           cltape_max(source, destination) - cltape_min(source, destination) < size &&
           cltape_blame(c,
                        "the %" PRIu64 " bytes from %" PRIu64 " and from %" PRIu64 " of %s overlap",
                        size, source, destination, cltape_cause_label(c, storage));
}

static bool forbidden_to_host(const struct cltape_cause *c)
{
    const struct cltape_memory *memory = memory_at(c, CLTAPE_ARG_memobj);
    enum cltape_operation operation = c->call->function->operation;
    uint64_t map = CLTAPE_ARG_NUMBER(c->call, map_flags);
    bool reads = operation == CLTAPE_OP_READ || map & CL_MAP_READ;
    bool writes =
        operation == CLTAPE_OP_WRITE || map & (CL_MAP_WRITE | CL_MAP_WRITE_INVALIDATE_REGION);
    uint64_t flags = memory ? memory->flags : 0;
    uint64_t against_reading = reads ? flags & (CL_MEM_HOST_WRITE_ONLY | CL_MEM_HOST_NO_ACCESS) : 0;
    uint64_t against = against_reading;
    against |= writes ? flags & (CL_MEM_HOST_READ_ONLY | CL_MEM_HOST_NO_ACCESS) : 0;
    return against && cltape_blame(c, "%s has %s, so the host may not %s it",
                                   cltape_cause_label(c, memory->id),
                                   cltape_cause_flags(c, CLTAPE_GROUP_MEM_FLAGS, against),
                                   against_reading ? "read" : "write");
}

/* An unmap has its map's ticket, if it has a map. */
static bool not_mapped(const struct cltape_cause *c)
{
    const struct cltape_memory *memory = memory_at(c, CLTAPE_ARG_memobj);
    return memory && c->call->function->operation == CLTAPE_OP_UNMAP && !c->call->ticket &&
           cltape_blame(c, "mapped_ptr is no current mapping of %s",
                        cltape_cause_label(c, memory->id));
}

static bool is_misaligned(const struct cltape_cause *c, const struct side *side,
                          const struct cltape_memory *memory)
{
    const struct cltape_recorded_object *device = cltape_state_device_of(c->state, c->call);
    uint64_t alignment =
        device ? cltape_info_number(&device->info, CL_DEVICE_MEM_BASE_ADDR_ALIGN) / CHAR_BIT : 0;
    return alignment && memory->offset % alignment &&
           cltape_blame(c,
                        "%s is %s, whose origin %" PRIu64 " is not a multiple of this device's "
                        "alignment of %" PRIu64 " bytes",
                        cltape_cause_name(c, side->object), cltape_cause_label(c, memory->id),
                        memory->offset, alignment);
}

static bool misaligned(const struct cltape_cause *c)
{
    return any_side(c, is_misaligned);
}

const struct cltape_mistake cltape_transfer_mistakes[] = {
    {wrong_type, {CL_INVALID_MEM_OBJECT}},
    {out_of_bounds, {CL_INVALID_VALUE}},
    {empty_region, {CL_INVALID_VALUE}},
    {bad_pitches, {CL_INVALID_VALUE}},
    {bad_pattern, {CL_INVALID_VALUE}},
    {not_mapped, {CL_INVALID_VALUE}},
    {overlapping_copy, {CL_MEM_COPY_OVERLAP}},
    {forbidden_to_host, {CL_INVALID_OPERATION}},
    {misaligned, {CL_MISALIGNED_SUB_BUFFER_OFFSET}},
    {cltape_blame_unknown_flags, {CL_INVALID_VALUE, CL_INVALID_DEVICE_TYPE}},
    {0},
};
