/* Which predefined macros may have other values on another device. */
#include "replayer/plan/macros.h"

#include <criterion/criterion.h>

struct described_device {
    const char *platform, *version, *extensions;
};

static const struct described_device pocl = {"Portable Computing Language", "OpenCL 3.0",
                                             "cl_khr_fp64 cl_khr_command_buffer"},
                                     intel = {"Intel(R) OpenCL", "OpenCL 3.0",
                                              "cl_khr_fp64 cl_khr_fp16 cl_khr_command_buffer"},
                                     nvidia = {"NVIDIA CUDA", "OpenCL 1.2", "cl_khr_fp64"};

static bool differs(const char *macro, const struct described_device *reference,
                    const struct described_device *target)
{
    const struct described_device *devices[] = {reference, target};
    struct cltape_value answers[2][6], platforms[2], infos[2];
    for (size_t i = 0; i < 2; i++) {
        const struct cltape_value pairs[] = {
            cltape_number(CL_PLATFORM_NAME),     cltape_text(devices[i]->platform),
            cltape_number(CL_DEVICE_VERSION),    cltape_text(devices[i]->version),
            cltape_number(CL_DEVICE_EXTENSIONS), cltape_text(devices[i]->extensions)};
        memcpy(answers[i], pairs, sizeof pairs);
        platforms[i] = cltape_list_of(answers[i], 2);
        infos[i] = cltape_list_of(answers[i] + 2, 4);
    }
    struct cltape_device device = {.platform_info = platforms[1], .device_info = infos[1]};
    struct cltape_pairing pairing = {.reference_platform_info = platforms,
                                     .reference_info = infos,
                                     .device = &device,
                                     .is_reference = reference == target};
    struct cltape_kernel_facts kernel = {.macros = (char *[]){(char *)macro, NULL}};
    return cltape_macro_that_differs(&kernel, &pairing);
}

Test(predefined_macros, language_extensions_and_versions_follow_the_devices)
{
    cr_assert_not(differs("cl_khr_fp64", &pocl, &intel));
    cr_assert(differs("cl_khr_fp16", &pocl, &intel));
    cr_assert(differs("cl_khr_fp16", &intel, &pocl));
    cr_assert_not(differs("__OPENCL_VERSION__", &pocl, &intel));
    cr_assert(differs("__OPENCL_VERSION__", &pocl, &nvidia));
    cr_assert(differs("CL_VERSION_2_0", &pocl, &nvidia));
}

Test(predefined_macros, others_are_up_to_any_driver_that_may_have_them)
{
    cr_assert(differs("cl_khr_command_buffer", &pocl, &intel));
    cr_assert_not(differs("cl_nv_pragma_unroll", &pocl, &intel));
    cr_assert(differs("__NV_CL_C_VERSION", &pocl, &nvidia));
    cr_assert_not(differs("__NV_CL_C_VERSION", &pocl, &intel));
    cr_assert(differs("FP_FAST_FMAF", &pocl, &intel));
}

Test(predefined_macros, none_differs_on_the_reference)
{
    cr_assert_not(differs("cl_khr_command_buffer", &pocl, &pocl));
    cr_assert_not(differs("__clang_major__", &pocl, &pocl));
}
