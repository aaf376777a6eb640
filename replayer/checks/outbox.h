/* Where a worker leaves its dumps. It may write anything there, so the user's folder gets only
 * ordinary files that are named like dumps. */
#pragma once

#include "format/base/error.h"

/* A new folder within `folder`, which is made if need be; or NULL. */
char *cltape_outbox_create(const char *folder, struct cltape_error *error);

/* Moves the dumps into `folder`, removes the outbox and frees its name. */
bool cltape_outbox_deliver(char *outbox, const char *folder, struct cltape_error *error);
