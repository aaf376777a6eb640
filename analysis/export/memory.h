/* An exported program's host memory: which variable stands for each recorded address, and the
 * statements that fill and check it. */
#pragma once

#include "analysis/export/listing.h"

struct cltape_exported_memory *cltape_exported_memory_create(void);
void cltape_exported_memory_destroy(struct cltape_exported_memory *host);

/* Returns the expression for one of a call's addresses. */
const char *cltape_memory_pointer(struct cltape_listing *listing, const struct cltape_call *call,
                                  uint64_t address);

/* Returns the expression for a pointer into a live allocation or just past it, or else NULL. */
const char *cltape_memory_in_allocation(struct cltape_listing *listing, uint64_t address);

/* Call these before and after writing each call that succeeded. */
void cltape_memory_prepare(struct cltape_listing *listing, struct cltape_statement *statement);
void cltape_memory_follow(struct cltape_listing *listing, const struct cltape_statement *statement);

/* These write the statements for an INPUT and for an OUTPUT record. */
void cltape_memory_load(struct cltape_listing *listing, const struct cltape_record *record);
void cltape_memory_expect(struct cltape_listing *listing, const struct cltape_record *record);

/* Writes the check for an OUTPUT with CLTAPE_CONTENT_UNREAD. All commands must be complete. */
void cltape_memory_expect_unread(struct cltape_listing *listing,
                                 const struct cltape_record *record);
