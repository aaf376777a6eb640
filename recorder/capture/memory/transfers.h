/* Reads, writes, copies, fills and maps: which host memory each touches. */
#pragma once

#include "recorder/capture/core/call.h"

/* These need the state lock. */
void cltape_transfers_read(struct cltape_capture *capture);
void cltape_transfers_write(struct cltape_capture *capture);
void cltape_transfers_copy(struct cltape_capture *capture);
void cltape_transfers_memcpy(struct cltape_capture *capture);
void cltape_transfers_fill(struct cltape_capture *capture);

/* Sends the host data that a mem object is created with. `layout` is NULL if the arguments describe
 * none. */
void cltape_transfers_initial_data(struct cltape_capture *capture,
                                   const struct cltape_layout *layout);

/* Notes a gap if a command that goes into a command buffer points at ordinary host memory, which it
 * would use at some later time. */
void cltape_transfers_check_pointers(struct cltape_capture *capture);

/* The hooks below are for maps and unmaps, of mem objects and of SVM. A map is an OUTPUT, and its
 * unmap an INPUT. */

void cltape_mappings_after_map(struct cltape_capture *capture);
void cltape_mappings_after_unmap(struct cltape_capture *capture);

/* These need the state lock. */
void cltape_mappings_map(struct cltape_capture *capture);
void cltape_mappings_unmap(struct cltape_capture *capture);

/* Returns the address at which all of an object is mapped for writing, without gaps, or 0. */
uint64_t cltape_mappings_find_whole(const struct cltape_memory *memory);

void cltape_mappings_forget(void);
