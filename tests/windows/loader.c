/* An OpenCL.dll that knows OPENCL_LAYERS, as the Khronos loader does and Wine's does not. It hands
 * the calls on to Wine's, and like the Khronos loader refuses them once it is told to end. */
#include "format/api/vocabulary.h"

#include <stdlib.h>

/* windows.h has macros of the same names as the vocabulary. */
__declspec(dllimport) void *LoadLibraryA(const char *name);
__declspec(dllimport) cltape_entry_point GetProcAddress(void *library, const char *name);

typedef cl_int init_function(cl_uint count, const union cltape_dispatch *next, cl_uint *own_count,
                             const union cltape_dispatch **own);

static const union cltape_dispatch *first_table(void)
{
    static union cltape_dispatch wine;
    static const union cltape_dispatch *first;
    if (first)
        return first;
    void *library = LoadLibraryA("C:\\windows\\system32\\opencl.dll");
    for (size_t id = 0; id < CLTAPE_SLOT_COUNT; id++)
        wine.slots[id] = GetProcAddress(library, cltape_functions[id].name);
    first = &wine;
    const char *path = getenv("OPENCL_LAYERS");
    void *layer = path ? LoadLibraryA(path) : NULL;
    if (layer)
        ((init_function *)GetProcAddress(layer, "clInitLayer"))(CLTAPE_SLOT_COUNT, &wine,
                                                                &(cl_uint){0}, &first);
    return first;
}

static bool has_ended;

__attribute__((destructor)) static void end(void)
{
    has_ended = true;
}

static uint64_t forward(enum cltape_function_id id, uint64_t *words)
{
    cltape_entry_point function = has_ended ? NULL : first_table()->slots[id];
    return function ? cltape_functions[id].invoke(function, words) : (uint64_t)CL_INVALID_OPERATION;
}

// NOLINTBEGIN(readability-redundant-declaration)
#define CLTAPE_ENTRY(identifier, name, ...) \
    CLTAPE_PROTOTYPE(name, __VA_ARGS__);    \
    CLTAPE_DEFINE_WRAPPER(name, forward(CLTAPE_ID_##identifier, words), __VA_ARGS__)
#include "format/api/dispatch.def"
#undef CLTAPE_ENTRY
// NOLINTEND(readability-redundant-declaration)
