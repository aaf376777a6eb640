/* Calls that the program never made, which give an object the contents of a snapshot, or read
 * them. The contents are BYTES or DATA, and an image's are its packed pixels. */
#pragma once

#include "model/composing/composer.h"

/* The flags that would forbid such a call. */
#define CLTAPE_HOST_LIMITS \
    ((uint64_t)(CL_MEM_HOST_NO_ACCESS | CL_MEM_HOST_READ_ONLY | CL_MEM_HOST_WRITE_ONLY))

struct cltape_uploader {
    struct cltape_composer *composer;
    uint64_t free_ticket, free_address; /* the new trace uses neither these nor any above */
};

/* Returns a call whose other arguments are 0 or NULL. */
struct cltape_call cltape_call_on_queue(enum cltape_function_id function, cltape_id queue);

/* Adds a blocking transfer of a whole object, and returns its number. It writes `contents`, or
 * reads if that is NULL. A read's OUTPUT holds zeroes until the trace is blessed. `creator` is the
 * function that made the object. */
uint64_t cltape_uploader_transfer(struct cltape_uploader *uploader, cltape_id queue,
                                  const struct cltape_memory *memory,
                                  const struct cltape_function *creator,
                                  const struct cltape_value *contents);

/* Sets the host pointer of a CREATE_MEM call to pixels without gaps, or with 0 to none. */
void cltape_creation_set_host_ptr(struct cltape_arena *arena, struct cltape_call *creation,
                                  uint64_t address);

/* These change a CREATE_MEM call that is about to be written, so that its object begins with these
 * contents. The first gives it new host memory, and the second keeps what it has. */
void cltape_uploader_fill(struct cltape_uploader *uploader, struct cltape_call *creation,
                          const struct cltape_value *contents);
void cltape_uploader_fill_in_place(struct cltape_uploader *uploader, struct cltape_call *creation,
                                   const struct cltape_memory *memory,
                                   const struct cltape_value *contents);
