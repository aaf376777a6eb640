#include "recorder/includes/predefined.h"

/* These hold even for a name that looks like an include guard, as M_PI_H does. */
static const char *const certain_prefixes[] = {"M_", "POCL_", "_OPENCL_H_", "_OPENCL_BASE_H_"};

static const char *const guard_suffixes[] = {"_H",   "_HH",  "_HPP",      "_CL",    "_CLH", "_CUH",
                                             "_INC", "_INL", "_INCLUDED", "_GUARD", "_h",   "_cl"};

static const char *const prefixes[] = {
    /* The language and its extensions */
    "_", "cl_", "cles_", "CL_", "CLK_", "as_", "FP_FAST_", "FP_ILOGB", "FLT_", "DBL_", "HALF_DIG",
    "HALF_EPSILON", "HALF_MANT_DIG", "HALF_MAX", "HALF_MIN", "HALF_RADIX", "HUGE_VAL",
    /* Implementations */
    "CLANG_", "CLC_", "IMG_RO_", "IMG_RW_", "IMG_WO_", "LLVM_", "NV_CL_", "SPIR_"};

static const char *const names[] = {
    /* The language */
    "ATOMIC_FLAG_INIT", "ATOMIC_VAR_INIT", "CHAR_BIT", "CHAR_MAX", "CHAR_MIN", "INFINITY",
    "INT_MAX", "INT_MIN", "LONG_MAX", "LONG_MIN", "MAXFLOAT", "MAX_WORK_DIM", "NAN", "NULL",
    "SCHAR_MAX", "SCHAR_MIN", "SHRT_MAX", "SHRT_MIN", "UCHAR_MAX", "UINT_MAX", "ULONG_MAX",
    "USHRT_MAX", "kernel_exec",
    /* Implementations */
    "INTTYPE", "inline", "printf"};

static bool has_prefix(const struct cltape_token *name, const char *const *list, size_t count)
{
    for (size_t i = 0; i < count; i++) {
        size_t size = strlen(list[i]);
        if (name->size >= size && memcmp(name->text, list[i], size) == 0)
            return true;
    }
    return false;
}

/* Programs like to take their guards from the reserved names: _BLUR_H, __BLUR_CL__. Doubting
 * such a guard would put every definition under it in doubt too. */
static bool looks_like_guard(const struct cltape_token *name)
{
    size_t end = name->size;
    while (end > 0 && name->text[end - 1] == '_')
        end--;
    for (size_t i = 0; i < CLTAPE_COUNT_OF(guard_suffixes); i++) {
        size_t size = strlen(guard_suffixes[i]);
        if (end > size && memcmp(name->text + end - size, guard_suffixes[i], size) == 0)
            return true;
    }
    return false;
}

bool cltape_may_be_predefined(const struct cltape_token *name)
{
    if (has_prefix(name, certain_prefixes, CLTAPE_COUNT_OF(certain_prefixes)))
        return true;
    if (has_prefix(name, prefixes, CLTAPE_COUNT_OF(prefixes)))
        return !looks_like_guard(name);
    for (size_t i = 0; i < CLTAPE_COUNT_OF(names); i++) {
        if (cltape_token_is(name, names[i]))
            return true;
    }
    return false;
}
