/* Comparisons for qsort, bsearch and GLib's arrays. */
#pragma once

#include <stdint.h>

static inline int cltape_compare_numbers(const void *first, const void *second)
{
    uint64_t a = *(const uint64_t *)first, b = *(const uint64_t *)second;
    return (a > b) - (a < b);
}

static inline int cltape_compare_doubles(const void *first, const void *second)
{
    double a = *(const double *)first, b = *(const double *)second;
    return (a > b) - (a < b);
}
