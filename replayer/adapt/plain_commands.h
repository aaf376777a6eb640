/* Command buffers as lists of plain enqueues. They run one after another, in the order in which
 * they were recorded, which satisfies any sync points. */
#pragma once

#include "replayer/adapt/request.h"

void cltape_plain_commands_create(struct cltape_request *request);
void cltape_plain_commands_retain(struct cltape_request *request);
void cltape_plain_commands_release(struct cltape_request *request);
void cltape_plain_commands_add(struct cltape_request *request);
void cltape_plain_commands_run(struct cltape_request *request);
