/* The first way in: a layer of the ICD loader, as cl_loader_layers defines it. */
#include "recorder/layer/layer.h"

#include "format/api/vocabulary.h"
#include "recorder/capture/capture.h"

#include <string.h>

/* Declared here, since older headers lack the last two functions. */
enum {
    LAYER_API_VERSION = 0x4240,
    LAYER_NAME = 0x4241
};
CLTAPE_EXPORT cl_int CL_API_CALL clGetLayerInfo(cl_uint name, size_t room, void *answer,
                                                size_t *size);
CLTAPE_EXPORT cl_int CL_API_CALL clInitLayer(cl_uint count, const union cltape_dispatch *target,
                                             cl_uint *own_count, const union cltape_dispatch **own);
CLTAPE_EXPORT cl_int CL_API_CALL clInitLayerWithProperties(cl_uint count,
                                                           const union cltape_dispatch *target,
                                                           cl_uint *own_count,
                                                           const union cltape_dispatch **own,
                                                           const cl_properties *properties);
CLTAPE_EXPORT cl_int CL_API_CALL clDeinitLayer(void);

static union cltape_dispatch next;

uint64_t cltape_layer_call(enum cltape_function_id id, const union cltape_dispatch *loader,
                           uint64_t *words)
{
    return cltape_capture_call(&cltape_functions[id], loader->slots[id], loader, words);
}

static uint64_t call_next(enum cltape_function_id id, uint64_t *words)
{
    return cltape_capture_call(&cltape_functions[id], next.slots[id], &next, words);
}

#define CLTAPE_ENTRY(identifier, name, ...)                                                   \
    static CLTAPE_DEFINE_WRAPPER(wrap_##identifier, call_next(CLTAPE_ID_##identifier, words), \
                                 __VA_ARGS__)
#include "format/api/dispatch.def"
#undef CLTAPE_ENTRY

static const union cltape_dispatch wrappers = {.slots = {
#define CLTAPE_ENTRY(identifier, ...) (cltape_entry_point) wrap_##identifier,
#include "format/api/dispatch.def"
#undef CLTAPE_ENTRY
                                               }};

cl_int CL_API_CALL clGetLayerInfo(cl_uint name, size_t room, void *answer, size_t *size)
{
    static const cl_uint version = 100;
    static const char title[] = "cltape recorder";
    size_t needed = name == LAYER_NAME ? sizeof title : sizeof version;
    if ((name != LAYER_NAME && name != LAYER_API_VERSION) || (answer && room < needed))
        return CL_INVALID_VALUE;
    if (answer)
        memcpy(answer, name == LAYER_NAME ? (const void *)title : &version, needed);
    if (size)
        *size = needed;
    return CL_SUCCESS;
}

cl_int CL_API_CALL clInitLayer(cl_uint count, const union cltape_dispatch *target,
                               cl_uint *own_count, const union cltape_dispatch **own)
{
    /* Listed twice, the layer would call itself for ever. */
    if (!count || !target || !own_count || !own || target->slots[0] == wrappers.slots[0])
        return CL_INVALID_VALUE;
    *own_count = count < CLTAPE_SLOT_COUNT ? count : CLTAPE_SLOT_COUNT;
    *own = &wrappers;
    memcpy(next.slots, target, *own_count * sizeof next.slots[0]);
    cltape_dispatch_fill_gaps(&next);
    return CL_SUCCESS;
}

cl_int CL_API_CALL clInitLayerWithProperties(cl_uint count, const union cltape_dispatch *target,
                                             cl_uint *own_count, const union cltape_dispatch **own,
                                             const cl_properties *properties)
{
    (void)properties;
    return clInitLayer(count, target, own_count, own);
}

/* The trace needs no finaliser, and the library stays loaded for the callbacks that drivers hold.
 */
cl_int CL_API_CALL clDeinitLayer(void)
{
    return CL_SUCCESS;
}
