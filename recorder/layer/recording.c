/* What makes the layer library the recorder. */
#include "recorder/capture/capture.h"
#include "recorder/layer/layer.h"

/* The recorder itself knows a call that comes a second time. */
static uint64_t take(enum cltape_function_id id, const union cltape_dispatch *loader,
                     uint64_t *words, bool is_from_stand_in)
{
    (void)is_from_stand_in;
    return cltape_capture_call(&cltape_functions[id], loader->slots[id], loader, words);
}

static void refuse_loader(void)
{
    cltape_capture_note_gap("the program",
                            "uses more OpenCL loaders at once than the 8 that cltape can follow");
}

const struct cltape_layer cltape_layer = {"cltape recorder", take, refuse_loader};

const struct cltape_recorder_access *cltape_layer_access(void)
{
    static const struct cltape_recorder_access access = {
        cltape_capture_is_busy, cltape_capture_hide_calls, cltape_capture_note_change};
    return &access;
}
