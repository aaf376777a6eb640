/* Turns a call's recorded values into words for this process, by their kind. */
#pragma once

#include "replayer/engine/core/invocation.h"

/* False if the call is not to be made: it has been skipped, or the replay has ended. */
bool cltape_arguments_translate(struct cltape_engine *engine, struct cltape_invocation *invocation);

/* The same for one handle, where the function expects one of this type. */
bool cltape_arguments_handle(struct cltape_engine *engine, struct cltape_invocation *invocation,
                             const struct cltape_value *value, enum cltape_object_type type,
                             uint64_t *word);

/* Takes repetitions out of a successful call's device list: several may have one stand-in. */
void cltape_arguments_merge_devices(struct cltape_invocation *invocation);
