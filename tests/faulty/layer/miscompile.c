/* A layer that gives any driver a faulty compiler: in each source, MISCOMPILE_FIND becomes
 * MISCOMPILE_REPLACE. It is no part of the faulty driver, which takes over the real one's objects
 * in a way that rusticl does not survive. */
#include "../fatal.h"
#include "../opencl.h"

#include <CL/cl_layer.h>
#include <glib.h>

#define EXPORT __attribute__((visibility("default")))

static const cl_icd_dispatch *next;
static const char *find, *replace;

static cl_program create_with_source(cl_context context, cl_uint count, const char **strings,
                                     const size_t *lengths, cl_int *status)
{
    g_autoptr(GString) source = g_string_new(NULL);
    for (cl_uint i = 0; i < count; i++) {
        if (!strings || !strings[i])
            return fail_with(CL_INVALID_VALUE, status);
        g_string_append_len(source, strings[i], lengths && lengths[i] ? (gssize)lengths[i] : -1);
    }
    if (!g_string_replace(source, find, replace, 0))
        return next->clCreateProgramWithSource(context, count, strings, lengths, status);

    const char *edited = source->str;
    return next->clCreateProgramWithSource(context, 1, &edited, &source->len, status);
}

EXPORT cl_int clGetLayerInfo(cl_layer_info param_name, size_t param_value_size, void *param_value,
                             size_t *param_value_size_ret)
{
    if (param_name != CL_LAYER_API_VERSION || param_value_size < sizeof(cl_layer_api_version))
        return CL_INVALID_VALUE;
    *(cl_layer_api_version *)param_value = CL_LAYER_API_VERSION_100;
    if (param_value_size_ret)
        *param_value_size_ret = sizeof(cl_layer_api_version);
    return CL_SUCCESS;
}

EXPORT cl_int clInitLayer(cl_uint num_entries, const cl_icd_dispatch *target_dispatch,
                          cl_uint *num_entries_ret, const cl_icd_dispatch **layer_dispatch_ret)
{
    static const cl_icd_dispatch functions = {.clCreateProgramWithSource = create_with_source};

    find = g_getenv("MISCOMPILE_FIND");
    replace = g_getenv("MISCOMPILE_REPLACE");
    if (!find || !*find || !replace)
        fatal("set MISCOMPILE_FIND and MISCOMPILE_REPLACE");

    next = target_dispatch;
    *num_entries_ret = MIN(num_entries, (cl_uint)(sizeof(functions) / sizeof(void *)));
    *layer_dispatch_ret = &functions;
    return CL_SUCCESS;
}
