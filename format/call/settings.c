#include "format/call/settings.h"

#include "format/base/buffer.h"

#include <stdlib.h>
#include <string.h>

enum {
    LONGEST_NUMBER = 20 /* the characters of any 64-bit number */
};

/* `prefix` is the beginning of NAME=VALUE. `platform` is a part of the platform name of the one
 * driver that reads the variable. */
static const struct setting {
    const char *prefix, *platform;
} settings[] = {
    {"POCL_", "Portable Computing Language"},
    {"RUSTICL_", "rusticl"},
    {"CLOVER_", "Clover"},
    {"OCLGRIND_", "Oclgrind"},
    {"CLVK_", "clvk"},
    {"CL_CONFIG_", "Intel"},
    {"OPENCL_PROGRAM_COMPILE_OPTIONS=", "Intel"},
    {"OCLBACKEND_", "Intel"},
    {"DPCPP_CPU_", "Intel"},
    {"SYCL_CPU_", "Intel"},
    {"CUDA_MODULE_", "NVIDIA"},
};

/* No platform's name tells whether its driver reads these. */
static const char *const common_prefixes[] = {
    /* The loader. */
    "OCL_ICD_",
    /* Mesa. */
    "MESA_", "GALLIUM_", "GALLIVM_", "LP_", "NIR_", "CLC_",
    "ACO_DEBUG=", "AMD_DEBUG=", "R600_DEBUG=", "INTEL_DEBUG=", "INTEL_SIMD_DEBUG=", "NOUVEAU_",
    "ZINK_", "PAN_MESA_DEBUG=", "FD_MESA_DEBUG=", "IR3_SHADER_DEBUG=", "ASAHI_MESA_DEBUG=",
    "V3D_DEBUG=", "RADV_", "DRIRC_CONFIGDIR=", "DRI_PRIME=",
    /* AMD. */
    "AMD_OCL_", "AMD_COMGR_", "AMD_LOG_", "GPU_MAX_", "GPU_DEVICE_ORDINAL=", "GPU_FORCE_64BIT_PTR=",
    "GPU_SINGLE_ALLOC_PERCENT=", "GPU_USE_SYNC_OBJECTS=", "HSA_", "HSAKMT_", "ROC_",
    "ROCR_VISIBLE_DEVICES=",
    /* Intel's GPUs. */
    "IGC_", "NEO_", "NEOReadDebugKeys=", "OverrideDefaultFP64Settings=", "ZE_",
    /* NVIDIA. */
    "CUDA_VISIBLE_DEVICES=", "CUDA_DEVICE_", "CUDA_CACHE_", "CUDA_FORCE_", "CUDA_LAUNCH_BLOCKING="};
static const struct setting common_setting = {"", ""};

/* Other programs use these prefixes too, so only a variable that holds a number or a truth value is
 * taken for one of the drivers' many switches. */
static const struct setting switches[] = {
    {"GPU_", "AMD"},     {"AMD_", "AMD"},       {"OCL_", "AMD"},       {"PAL_", "AMD"},
    {"CL_KHR_", "AMD"},  {"DEBUG_CLR_", "AMD"}, {"CUDA_", "NVIDIA"},   {"__NV_", "NVIDIA"},
    {"__GL_", "NVIDIA"}, {"INTEL_", "rusticl"}, {"LIBGL_", "rusticl"},
};

/* With NEOReadDebugKeys, Intel's GPU runtime reads hundreds of switches that have no prefix, such
 * as OverrideGpuAddressSpace. */
static const struct setting neo_debug_key = {"", "Intel"};

// clang-format off
static const char *const neutral_prefixes[] = {
    "CLTAPE_", "TMPDIR=", "XDG_", "OCL_ICD_", "OPENCL_VENDOR_PATH=",
    /* A device is compared by its name. */
    "POCL_DEVICES=", "RUSTICL_ENABLE=", "GALLIUM_DRIVER=", "DRI_PRIME=", "GPU_DEVICE_ORDINAL=",
    "ROCR_VISIBLE_DEVICES=", "CUDA_VISIBLE_DEVICES=", "CUDA_DEVICE_ORDER=", "ZE_AFFINITY_MASK=",
    /* Caches and logs. */
    "POCL_CACHE_DIR=", "POCL_KERNEL_CACHE=", "MESA_SHADER_CACHE_", "CUDA_CACHE_", "NEO_CACHE_",
    "cl_cache_dir=", "AMD_COMGR_CACHE", "POCL_DEBUG=", "POCL_LEAVE_KERNEL_COMPILER_TEMP_FILES=",
    "POCL_TRACING", "MESA_LOG_", "AMD_LOG_", "CLVK_LOG", "OCLGRIND_LOG=",
};
// clang-format on

/* A CI job of a driver's project may well have a MESA_CI_TOKEN. */
static const char *const credential_words[] = {
    "TOKEN", "SECRET", "PASSW", "_PASS=", "_PWD", "_KEY", "AUTH", "CREDENTIAL", "_CI_", "WEBHOOK"};

static bool begins_with(const char *text, const char *prefix)
{
    return strncmp(text, prefix, strlen(prefix)) == 0;
}

static bool begins_with_any(const char *text, const char *const *prefixes, size_t count)
{
    while (count && !begins_with(text, prefixes[count - 1]))
        count--;
    return count;
}

static bool holds_switch(const char *variable)
{
    const char *value = strchr(variable, '=');
    if (!value++)
        return false;
    size_t length = strlen(value);
    bool is_number = begins_with(value, "0x") ? strspn(value, "x0123456789abcdefABCDEF") == length
                                              : strspn(value, "-0123456789") == length;
    return (is_number && length > 0 && length <= LONGEST_NUMBER) || strcmp(value, "true") == 0 ||
           strcmp(value, "false") == 0;
}

static bool has_camel_case_name(const char *variable)
{
    size_t length = strcspn(variable, "=_");
    return *variable >= 'A' && *variable <= 'Z' && variable[length] == '=' &&
           strcspn(variable, "abcdefghijklmnopqrstuvwxyz") < length;
}

static const struct setting *find_setting(const char *variable)
{
    for (size_t i = 0; i < CLTAPE_COUNT_OF(settings); i++)
        if (begins_with(variable, settings[i].prefix))
            return &settings[i];
    if (begins_with_any(variable, common_prefixes, CLTAPE_COUNT_OF(common_prefixes)))
        return &common_setting;
    if (!holds_switch(variable))
        return NULL;
    for (size_t i = 0; i < CLTAPE_COUNT_OF(switches); i++)
        if (begins_with(variable, switches[i].prefix))
            return &switches[i];
    return has_camel_case_name(variable) && getenv("NEOReadDebugKeys") ? &neo_debug_key : NULL;
}

/* A URL has its credentials before an @, or in its query. A variable that is nothing but a URL
 * names a service, and may have them in the path as well. */
static bool holds_credential(const char *variable)
{
    const char *value = variable + strcspn(variable, "=");
    if (*value && begins_with(value + 1 + strcspn(value + 1, ":= "), "://"))
        return true;
    for (const char *url = variable; (url = strstr(url, "://")); url++)
        if (strcspn(url, "@?") < strcspn(url, " \t\n"))
            return true;
    for (size_t i = 0; i < CLTAPE_COUNT_OF(credential_words); i++) {
        const char *word = strstr(variable, credential_words[i]);
        if (word && word < variable + strcspn(variable, "="))
            return true;
    }
    return false;
}

bool cltape_is_driver_setting(const char *variable)
{
    return find_setting(variable) && !holds_credential(variable);
}

bool cltape_is_withheld_setting(const char *variable)
{
    return find_setting(variable) && holds_credential(variable);
}

bool cltape_setting_can_change_results(const char *variable, const char *platform_name)
{
    if (begins_with_any(variable, neutral_prefixes, CLTAPE_COUNT_OF(neutral_prefixes)))
        return false;
    const struct setting *setting = find_setting(variable);
    return !setting || strstr(platform_name, setting->platform);
}
