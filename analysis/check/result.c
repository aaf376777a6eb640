#include "analysis/check/result.h"

const char *const cltape_fault_kind_names[CLTAPE_FAULT_KIND_COUNT] = {
    [CLTAPE_FAULT_UNORDERED] = "unordered_commands",
    [CLTAPE_FAULT_SAME_IMAGE] = "same_image",
    [CLTAPE_FAULT_MAPPED] = "mapped_object",
    [CLTAPE_FAULT_RELEASED] = "released_object",
    [CLTAPE_FAULT_OVERLAP] = "overlapping_copy",
    [CLTAPE_FAULT_SOURCE_CHANGED] = "write_source_changed",
    [CLTAPE_FAULT_UNWRITTEN] = "uninitialised_memory",
    [CLTAPE_FAULT_FILTERED_INTEGERS] = "linear_sampler",
    [CLTAPE_FAULT_READ_BEYOND] = "out_of_bounds_read",
    [CLTAPE_FAULT_WRITE_BEYOND] = "out_of_bounds_write",
    [CLTAPE_FAULT_READ_OUTSIDE_IMAGE] = "out_of_bounds_image_read",
    [CLTAPE_FAULT_FORBIDDEN_ACCESS] = "forbidden_access",
    [CLTAPE_FAULT_MISALIGNED] = "misaligned_access",
    [CLTAPE_FAULT_RACE] = "data_race",
    [CLTAPE_FAULT_DIVERGENCE] = "divergent_barrier",
    [CLTAPE_FAULT_UNSET_VARIABLE] = "uninitialised_value",
    [CLTAPE_FAULT_RECURSION] = "recursion",
    [CLTAPE_FAULT_NON_FINITE] = "nan_or_infinity",
};

static void destroy_fault(void *fault)
{
    g_free(((struct cltape_fault *)fault)->message);
    g_free(fault);
}

static void destroy_unchecked(void *unchecked)
{
    g_free(((struct cltape_unchecked *)unchecked)->reason);
    g_free(unchecked);
}

struct cltape_check *cltape_check_create(void)
{
    struct cltape_check check = {g_ptr_array_new_with_free_func(destroy_fault),
                                 g_ptr_array_new_with_free_func(destroy_unchecked),
                                 g_ptr_array_new_with_free_func(g_free), 0};
    return g_memdup2(&check, sizeof check);
}

void cltape_check_destroy(struct cltape_check *check)
{
    g_ptr_array_unref(check->faults);
    g_ptr_array_unref(check->unchecked);
    g_ptr_array_unref(check->coverage);
    g_free(check);
}

unsigned cltape_check_count_faults(const struct cltape_check *check)
{
    unsigned count = 0;
    for (guint i = 0; i < check->faults->len; i++)
        count +=
            ((const struct cltape_fault *)check->faults->pdata[i])->kind != CLTAPE_FAULT_NON_FINITE;
    return count;
}

const struct cltape_fault *cltape_check_first_fault(const struct cltape_check *check)
{
    for (guint i = 0; check && i < check->faults->len; i++)
        if (((const struct cltape_fault *)check->faults->pdata[i])->kind != CLTAPE_FAULT_NON_FINITE)
            return check->faults->pdata[i];
    return NULL;
}

unsigned cltape_check_count_interpreted(const struct cltape_check *check)
{
    unsigned count = 0;
    for (guint i = 0; i < check->coverage->len; i++)
        count += ((const struct cltape_coverage *)check->coverage->pdata[i])->interpreted != 0;
    return count;
}

/* A program may build one source many times, so the text of a line counts for more than its file.
 */
static bool are_alike(const struct cltape_fault *first, const struct cltape_fault *second)
{
    return first->kind == second->kind && first->kernel == second->kernel &&
           (first->kernel || first->function == second->function) &&
           first->line.number == second->line.number && first->line.text == second->line.text &&
           (first->line.text || first->line.file == second->line.file);
}

void cltape_check_add_fault(struct cltape_check *check, struct cltape_fault fault,
                            const char *format, ...)
{
    struct cltape_fault *known = NULL;
    for (guint i = 0; i < check->faults->len && !known; i++)
        known = are_alike(check->faults->pdata[i], &fault) ? check->faults->pdata[i] : NULL;
    if (!known)
        g_ptr_array_add(check->faults, known = g_new0(struct cltape_fault, 1));
    uint64_t count = known->count + (known->counted_call != fault.call ? MAX(fault.count, 1) : 0);
    if (!known->message || fault.call < known->call) {
        va_list arguments;
        va_start(arguments, format);
        fault.message = g_strdup_vprintf(format, arguments);
        va_end(arguments);
        g_free(known->message);
        *known = fault;
    }
    known->count = count;
    known->counted_call = fault.call;
}

void cltape_check_add_unchecked(struct cltape_check *check, const char *kernel, uint64_t call,
                                const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    g_autofree char *reason = g_strdup_vprintf(format, arguments);
    va_end(arguments);
    for (guint i = 0; i < check->unchecked->len; i++) {
        struct cltape_unchecked *known = check->unchecked->pdata[i];
        if (known->kernel == kernel && g_str_equal(known->reason, reason)) {
            known->call = MIN(known->call, call);
            return;
        }
    }
    struct cltape_unchecked unchecked = {kernel, call, g_steal_pointer(&reason)};
    g_ptr_array_add(check->unchecked, g_memdup2(&unchecked, sizeof unchecked));
}

struct cltape_fault *cltape_check_find_fault(const struct cltape_check *check,
                                             enum cltape_fault_kind kind, const char *kernel)
{
    for (guint i = 0; i < check->faults->len; i++) {
        struct cltape_fault *fault = check->faults->pdata[i];
        if (fault->kind == kind && fault->kernel == kernel)
            return fault;
    }
    return NULL;
}

struct cltape_coverage *cltape_check_coverage(struct cltape_check *check, const char *kernel)
{
    for (guint i = check->coverage->len; i-- > 0;)
        if (((struct cltape_coverage *)check->coverage->pdata[i])->kernel == kernel)
            return check->coverage->pdata[i];
    struct cltape_coverage *coverage = g_new0(struct cltape_coverage, 1);
    coverage->kernel = kernel;
    g_ptr_array_add(check->coverage, coverage);
    return coverage;
}

static int compare_numbers(uint64_t a, uint64_t b)
{
    return (a > b) - (a < b);
}

static int compare_faults(const void *first, const void *second)
{
    const struct cltape_fault *a = *(void *const *)first, *b = *(void *const *)second;
    return a->call != b->call ? compare_numbers(a->call, b->call)
                              : compare_numbers(a->line.number, b->line.number);
}

static int compare_unchecked(const void *first, const void *second)
{
    const struct cltape_unchecked *a = *(void *const *)first, *b = *(void *const *)second;
    return compare_numbers(a->call, b->call);
}

void cltape_check_sort(struct cltape_check *check)
{
    g_ptr_array_sort(check->faults, compare_faults);
    g_ptr_array_sort(check->unchecked, compare_unchecked);
}
