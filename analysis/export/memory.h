/* An exported program's host memory: which variable stands for each recorded address, and the
 * statements that fill and check it. */
#pragma once

#include "analysis/export/listing.h"

struct cltape_host_model *cltape_host_model_create(void);
void cltape_host_model_destroy(struct cltape_host_model *model);

/* The expression for one of a call's addresses. */
const char *cltape_memory_pointer(struct cltape_listing *listing, const struct cltape_call *call,
                                  uint64_t address);

/* The same for a pointer into a live allocation or just past it; otherwise NULL. */
const char *cltape_memory_in_allocation(struct cltape_listing *listing, uint64_t address);

/* Around the writing of each call that succeeded. */
void cltape_memory_prepare(struct cltape_listing *listing, struct cltape_statement *statement);
void cltape_memory_follow(struct cltape_listing *listing, const struct cltape_statement *statement);

/* These take INPUT and OUTPUT records. */
void cltape_memory_load(struct cltape_listing *listing, const struct cltape_record *record);
void cltape_memory_expect(struct cltape_listing *listing, const struct cltape_record *record);

/* For an OUTPUT with CLTAPE_CONTENT_UNREAD. All commands must be complete. */
void cltape_memory_expect_unread(struct cltape_listing *listing,
                                 const struct cltape_record *record);
