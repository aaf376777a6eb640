#include "format/call/settings.h"

#include "format/base/buffer.h"

#include <string.h>

static const char *const setting_prefixes[] = {
    "OCL_ICD_",
    "POCL_",
    "RUSTICL_",
    "CLOVER_",
    "OCLGRIND_",
    "CLVK_",
    "CL_CONFIG_",
    "AMD_OCL_",
    "GPU_MAX_",
    "GPU_DEVICE_ORDINAL=",
    "GPU_FORCE_64BIT_PTR=",
    "GPU_SINGLE_ALLOC_PERCENT=",
    "HSA_OVERRIDE_GFX_VERSION=",
    "ROC_ENABLE_PRE_VEGA=",
    "ROCR_VISIBLE_DEVICES=",
    "IGC_",
    "CUDA_VISIBLE_DEVICES=",
    "CUDA_CACHE_DISABLE=",
    "GALLIUM_DRIVER=",
    "LP_NATIVE_VECTOR_WIDTH=",
};

bool cltape_is_driver_setting(const char *variable)
{
    for (size_t i = 0; i < CLTAPE_COUNT_OF(setting_prefixes); i++)
        if (strncmp(variable, setting_prefixes[i], strlen(setting_prefixes[i])) == 0)
            return true;
    return false;
}
