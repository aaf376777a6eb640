/* The OpenCL headers, with every deprecated function, and what older releases of them lack. */
#pragma once

#define CL_TARGET_OPENCL_VERSION 300
#define CL_USE_DEPRECATED_OPENCL_1_0_APIS
#define CL_USE_DEPRECATED_OPENCL_1_1_APIS
#define CL_USE_DEPRECATED_OPENCL_1_2_APIS
#define CL_USE_DEPRECATED_OPENCL_2_0_APIS
#define CL_USE_DEPRECATED_OPENCL_2_1_APIS
#define CL_USE_DEPRECATED_OPENCL_2_2_APIS
#define CL_ENABLE_BETA_EXTENSIONS
#include <CL/cl.h>

/* On Windows this header would bring in Direct3D's and the system's, with macros such as TEXT. The
 * table's layout is the same without them. */
#pragma push_macro("_WIN32")
#undef _WIN32 // NOLINT(clang-diagnostic-reserved-*)
#include <CL/cl_icd.h>
#pragma pop_macro("_WIN32")

#ifndef CL_VERSION_3_1
CL_API_ENTRY cl_int CL_API_CALL clGetKernelSuggestedLocalWorkSize(
    cl_command_queue command_queue, cl_kernel kernel, cl_uint work_dim,
    const size_t *global_work_offset, const size_t *global_work_size,
    size_t *suggested_local_work_size);
#endif

typedef void(CL_CALLBACK *cltape_context_notify)(const char *, const void *, size_t, void *);
typedef void(CL_CALLBACK *cltape_context_callback)(cl_context, void *);
typedef void(CL_CALLBACK *cltape_program_callback)(cl_program, void *);
typedef void(CL_CALLBACK *cltape_mem_callback)(cl_mem, void *);
typedef void(CL_CALLBACK *cltape_event_callback)(cl_event, cl_int, void *);
typedef void(CL_CALLBACK *cltape_free_callback)(cl_command_queue, cl_uint, void **, void *);
typedef void(CL_CALLBACK *cltape_native_kernel)(void *);
