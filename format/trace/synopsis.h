/* Builds each block's synopsis from the records that are being written, and tracks the unfinished
 * calls, for which the next block needs RESUME records. Calls come by the million, so only the rare
 * ones are decoded. A zeroed builder is ready for use. */
#pragma once

#include "format/call/record.h"
#include "format/trace/container.h"
#include "format/trace/signature.h"

enum {
    CLTAPE_REMEMBERED_KERNELS = 4096,
};

struct cltape_unfinished_call {
    const struct cltape_function *function;
    uint64_t thread, number, start_ns;
    size_t offset, size; /* of its ENTER's fields, in the block */
};

struct cltape_synopsis_builder {
    struct cltape_synopsis synopsis;
    struct cltape_buffer calls;                                     /* unfinished, oldest first */
    const struct cltape_function *functions[CLTAPE_MOST_FUNCTIONS]; /* those with a SIGNATURE */
    bool has_succeeded[CLTAPE_FUNCTION_COUNT + 1];
    uint64_t allocation_flags;
    uint64_t kernel_names[CLTAPE_REMEMBERED_KERNELS]; /* hashes */
    struct cltape_arena scratch, signatures;
};

/* Counts a record whose fields have been copied to `offset` in `block`. The block must also hold
 * the ENTER of every unfinished call. */
void cltape_synopsis_builder_add(struct cltape_synopsis_builder *builder,
                                 const struct cltape_encoded_record *entry, const uint8_t *block,
                                 size_t offset);

/* Returns the synopsis of the block that is complete, and begins the next. */
struct cltape_synopsis cltape_synopsis_builder_end_block(struct cltape_synopsis_builder *builder);
void cltape_synopsis_builder_release(struct cltape_synopsis_builder *builder);
