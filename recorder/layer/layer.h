/* A layer library: the recorder's (recording.c), or the quirks layer's. layer.c gives either the
 * loader's layer interface, and each defines the first four names here. */
#pragma once

#include "format/api/api.h"
#include "recorder/os/os.h"

extern const char cltape_layer_title[];

/* These take a call of a dispatch function, and make it through `loader`. The first gets it from a
 * loader, and the second from the stand-in. */
typedef uint64_t cltape_layer_call_function(enum cltape_function_id id,
                                            const union cltape_dispatch *loader, uint64_t *words);
cltape_layer_call_function cltape_layer_take;
CLTAPE_EXPORT cltape_layer_call_function cltape_layer_call;

/* Tells the user that there was no room for another loader. */
void cltape_layer_refuse_loader(void);

/* What the recorder offers the quirks layer; recorder/capture/capture.h describes it. */
struct cltape_recorder_access {
    bool (*is_busy)(void);
    void (*hide_calls)(bool hides);
    void (*note_change)(const char *text, const char *rule, const char *edits,
                        cl_device_id fallback, const union cltape_dispatch *driver);
};

CLTAPE_EXPORT const struct cltape_recorder_access *cltape_layer_access(void);

/* Puts a function that fails wherever the table has none. */
void cltape_dispatch_fill_missing(union cltape_dispatch *table);
