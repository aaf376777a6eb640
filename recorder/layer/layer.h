/* A layer library: the recorder's (recording.c), or the quirks layer's. layer.c gives either the
 * loader's layer interface, and each defines its `cltape_layer`. */
#pragma once

#include "format/api/api.h"
#include "recorder/os/os.h"

extern const struct cltape_layer {
    const char *title;

    /* Takes a call of a dispatch function, and makes it through `loader`. */
    uint64_t (*take)(enum cltape_function_id id, const union cltape_dispatch *loader,
                     uint64_t *words, bool is_from_stand_in);

    /* Tells the user that there was no room for another loader. */
    void (*refuse_loader)(void);
} cltape_layer;

/* The stand-in passes its calls to this. */
typedef uint64_t cltape_layer_call_function(enum cltape_function_id id,
                                            const union cltape_dispatch *loader, uint64_t *words);
CLTAPE_EXPORT cltape_layer_call_function cltape_layer_call;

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
