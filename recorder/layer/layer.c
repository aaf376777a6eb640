/* The interface of a layer of the ICD loader, as cl_loader_layers defines it. */
#include "recorder/layer/layer.h"

#include "format/api/vocabulary.h"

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

/* A process may hold several loaders, such as a Python wheel's beside the system's. They all get
 * this one library, and a call does not say which it came through. So each has wrappers of its own.
 */
enum {
    MOST_LOADERS = 8
};

static struct loader {
    const union cltape_dispatch *target; /* in the loader's memory; NULL if the place is free */
    size_t target_size;
    union cltape_dispatch original, next;
} loaders[MOST_LOADERS];
static cltape_os_mutex loaders_lock = CLTAPE_OS_MUTEX_INIT;

uint64_t cltape_layer_call(enum cltape_function_id id, const union cltape_dispatch *loader,
                           uint64_t *words)
{
    return cltape_layer.take(id, loader, words, true);
}

static __attribute__((noinline)) uint64_t call_next(size_t loader, enum cltape_function_id id,
                                                    uint64_t *words)
{
    return cltape_layer.take(id, &loaders[loader].next, words, false);
}

// clang-format off
#define EACH_LOADER(X, ...) \
    X(0, __VA_ARGS__) X(1, __VA_ARGS__) X(2, __VA_ARGS__) X(3, __VA_ARGS__) \
    X(4, __VA_ARGS__) X(5, __VA_ARGS__) X(6, __VA_ARGS__) X(7, __VA_ARGS__)
// clang-format on

#define DEFINE_WRAPPER(loader, wrapper, id, ...) \
    static CLTAPE_DEFINE_WRAPPER(wrapper##_##loader, call_next(loader, id, words), __VA_ARGS__)
#define CLTAPE_ENTRY(identifier, name, ...) \
    EACH_LOADER(DEFINE_WRAPPER, wrap_##identifier, CLTAPE_ID_##identifier, __VA_ARGS__)
#include "format/api/dispatch.def"
#undef CLTAPE_ENTRY

#define NAME_WRAPPER(loader, wrapper, id) \
    [loader].slots[id] = (cltape_entry_point)wrapper##_##loader,
static const union cltape_dispatch wrappers[MOST_LOADERS] = {
#define CLTAPE_ENTRY(identifier, ...) \
    EACH_LOADER(NAME_WRAPPER, wrap_##identifier, CLTAPE_ID_##identifier)
#include "format/api/dispatch.def"
#undef CLTAPE_ENTRY
};

/* A layer is not told when a loader is closed, but that loader's table is then unmapped or
 * overwritten. */
static bool is_in_use(const struct loader *loader)
{
    uintptr_t start = (uintptr_t)loader->target;
    return cltape_os_is_readable(start) && cltape_os_is_readable(start + loader->target_size - 1) &&
           memcmp(loader->target, &loader->original, loader->target_size) == 0;
}

/* Returns the loader's index, or MOST_LOADERS if there is no room. */
static size_t add_loader(const union cltape_dispatch *target, size_t size)
{
    cltape_os_lock(&loaders_lock);
    size_t index = 0;
    while (index < MOST_LOADERS && loaders[index].target != target && is_in_use(&loaders[index]))
        index++;
    if (index < MOST_LOADERS) {
        struct loader *loader = &loaders[index];
        *loader = (struct loader){.target = target, .target_size = size};
        memcpy(&loader->original, target, size);
        loader->next = loader->original;
        cltape_dispatch_fill_missing(&loader->next);
    }
    cltape_os_unlock(&loaders_lock);
    return index;
}

cl_int CL_API_CALL clGetLayerInfo(cl_uint name, size_t room, void *answer, size_t *size)
{
    static const cl_uint version = 100;
    size_t needed = name == LAYER_NAME ? strlen(cltape_layer.title) + 1 : sizeof version;
    if ((name != LAYER_NAME && name != LAYER_API_VERSION) || (answer && room < needed))
        return CL_INVALID_VALUE;
    if (answer)
        memcpy(answer, name == LAYER_NAME ? (const void *)cltape_layer.title : &version, needed);
    if (size)
        *size = needed;
    return CL_SUCCESS;
}

cl_int CL_API_CALL clInitLayer(cl_uint count, const union cltape_dispatch *target,
                               cl_uint *own_count, const union cltape_dispatch **own)
{
    if (!count || !target || !own_count || !own)
        return CL_INVALID_VALUE;
    *own_count = count < CLTAPE_SLOT_COUNT ? count : CLTAPE_SLOT_COUNT;
    size_t index = add_loader(target, *own_count * sizeof target->slots[0]);
    if (index == MOST_LOADERS) {
        cltape_layer.refuse_loader();
        return CL_OUT_OF_RESOURCES;
    }
    *own = &wrappers[index];
    return CL_SUCCESS;
}

cl_int CL_API_CALL clInitLayerWithProperties(cl_uint count, const union cltape_dispatch *target,
                                             cl_uint *own_count, const union cltape_dispatch **own,
                                             const cl_properties *properties)
{
    (void)properties;
    return clInitLayer(count, target, own_count, own);
}

/* Nothing needs a finaliser, and the library stays loaded for the callbacks that drivers hold.
 */
cl_int CL_API_CALL clDeinitLayer(void)
{
    return CL_SUCCESS;
}
