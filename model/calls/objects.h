/* Which objects a call takes and creates, as far as the call alone tells. */
#pragma once

#include "format/call/call.h"

/* Whether the handles that a function puts out are new references, which the program must release.
 * A query only names objects that exist already. */
static inline bool cltape_function_creates(const struct cltape_function *function)
{
    return function->operation != CLTAPE_OP_ENUMERATE && function->operation != CLTAPE_OP_QUERY &&
           function->operation != CLTAPE_OP_QUERY_FOREIGN;
}

/* Returns the first object that a call takes, alone or at the head of a list, or 0. */
cltape_id cltape_call_first_handle(const struct cltape_call *call);

/* Passes each object that a call put out to `visit`: its result, its event, or a list such as that
 * of clCreateKernelsInProgram. Objects in the answer to a query are left out. */
void cltape_call_visit_outputs(const struct cltape_call *call,
                               void (*visit)(void *context, const struct cltape_call *call,
                                             cltape_id object),
                               void *context);

/* Returns the properties that a CREATE_QUEUE or SET_QUEUE_PROPERTY call names. */
cl_command_queue_properties cltape_queue_properties_of(const struct cltape_call *call);
