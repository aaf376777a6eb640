/* What the layer library offers the stand-in, beside the loader's layer interface. */
#pragma once

#include "format/api/api.h"
#include "recorder/os/os.h"

/* Records a call of a dispatch function, and makes it through `loader`. */
typedef uint64_t cltape_layer_call_function(enum cltape_function_id id,
                                            const union cltape_dispatch *loader, uint64_t *words);
CLTAPE_EXPORT cltape_layer_call_function cltape_layer_call;

/* Puts a function that fails wherever the table has none. */
void cltape_dispatch_fill_missing(union cltape_dispatch *table);
