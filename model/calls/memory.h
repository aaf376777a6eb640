/* Which memory a call reads and writes, as far as the call alone tells. What a launch reaches also
 * depends on earlier calls; model/state/accesses.h adds that. */
#pragma once

#include "format/call/record.h"

/* Returns the description in a MEMORY record. */
static inline struct cltape_memory cltape_record_memory(const struct cltape_record *record)
{
    struct cltape_memory memory;
    cltape_numbers_unpack(&record->fields, &memory, CLTAPE_MEMORY_FIELD_COUNT);
    return memory;
}

/* Returns the layout in an INPUT, OUTPUT or CONTESTED record. */
static inline struct cltape_layout cltape_record_layout(const struct cltape_record *record)
{
    struct cltape_layout layout;
    cltape_numbers_unpack(CLTAPE_FIELD(record, CONTENT_LAYOUT), &layout, CLTAPE_LAYOUT_FIELD_COUNT);
    return layout;
}

static inline bool cltape_memory_is_image(const struct cltape_memory *memory)
{
    return memory->type >= CL_MEM_OBJECT_IMAGE2D && memory->type <= CL_MEM_OBJECT_IMAGE1D_BUFFER;
}

/* An argument through which a command reaches memory. */
struct cltape_operand {
    const struct cltape_value *value; /* a mem object, an address, or a NULL value */
    bool is_written;
};

/* Gives the operands of a command, for indices from 0 until it returns false.
 *
 * A map only reads, even one for writing: the host's writes reach the object with the unmap, and
 * until then the object has no defined contents that anyone could look at. */
bool cltape_call_operand(const struct cltape_call *call, size_t index,
                         struct cltape_operand *operand);

/* Returns the mem object whose bytes a call exchanges with the host, or 0. */
cltape_id cltape_transferred_object(const struct cltape_call *call);

/* Finds the bytes that a call uses through one of its address arguments. They need not begin at the
 * address. `memory` describes the transferred object, or is NULL. Returns false for a bare pointer,
 * such as a kernel argument. */
bool cltape_address_reach(const struct cltape_call *call, const struct cltape_memory *memory,
                          uint64_t address, struct cltape_layout *layout);

/* Returns how far beyond its address argument any driver could go for a call, valid or not. */
uint64_t cltape_address_exposure(const struct cltape_call *call,
                                 const struct cltape_memory *memory);

/* Multiplies a list of sizes, such as a region. Returns UINT64_MAX if that overflows, and 0 for a
 * value that is no list. */
uint64_t cltape_sizes_product(const struct cltape_value *sizes);
