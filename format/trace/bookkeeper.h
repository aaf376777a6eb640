/* Follows the records that are being written, for each block's synopsis and RESUME records. Calls
 * come by the million, so it decodes only the rare ones. A zeroed one is ready. */
#pragma once

#include "format/call/record.h"
#include "format/trace/container.h"
#include "format/trace/signature.h"

enum {
    CLTAPE_REMEMBERED_KERNELS = 4096,
};

/* A record whose fields are an encoded list. */
struct cltape_entry {
    enum cltape_record_type type;
    uint64_t thread, time_ns;
    struct cltape_cursor fields;
};

struct cltape_unfinished_call {
    const struct cltape_function *function;
    uint64_t thread, number, start_ns;
    size_t offset, size; /* of its ENTER's fields, in the block */
};

struct cltape_bookkeeper {
    struct cltape_synopsis synopsis;
    struct cltape_buffer calls;                                     /* unfinished, oldest first */
    const struct cltape_function *functions[CLTAPE_MOST_FUNCTIONS]; /* those with a SIGNATURE */
    bool has_succeeded[CLTAPE_FUNCTION_COUNT + 1];
    uint64_t allocation_flags;
    uint64_t kernel_names[CLTAPE_REMEMBERED_KERNELS]; /* hashes */
    struct cltape_arena scratch, signatures;
};

/* The entry's fields have been copied to `offset` in `block`, which has all unfinished ENTERs. */
void cltape_bookkeeper_follow(struct cltape_bookkeeper *books, const struct cltape_entry *entry,
                              const uint8_t *block, size_t offset);

/* Gives the synopsis of a block that is complete, and begins the next one's. */
struct cltape_synopsis cltape_bookkeeper_turn_page(struct cltape_bookkeeper *books);
void cltape_bookkeeper_release(struct cltape_bookkeeper *books);
