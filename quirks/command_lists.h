/* The equivalents of cl_khr_command_buffer. A command buffer becomes a list of plain enqueues,
 * which run one after another in the order of recording. That order satisfies any sync points. */
#pragma once

#include "quirks/request.h"

void cltape_command_list_create(struct cltape_request *request);
void cltape_command_list_retain(struct cltape_request *request);
void cltape_command_list_release(struct cltape_request *request);
void cltape_command_list_add(struct cltape_request *request);
void cltape_command_list_run(struct cltape_request *request);
