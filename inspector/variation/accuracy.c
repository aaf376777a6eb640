#include "inspector/variation/accuracy.h"

#include <glib.h>
#include <string.h>

#define LOOSE "8192"
#define SINE_ERROR "0x1p-11f"
#define LOGARITHM_ERROR "0x1p-20f"
#define EXPONENTIAL_ULPS "6 + 4 * fabs(a)"

/* Relaxed math may regroup a sum, so one that is exact as written may be rounded all the same. That
 * spares operands with room for eight more bits, such as small whole numbers. */
#define REGROUPING_ERROR                                                  \
    "(((as_$U(a) | as_$U(b)) & ($U)0xff) != ($U)0 && a != 0 && b != 0 ? " \
    "4 * cltape_ulp_$T(fmax(fabs(a), fabs(b))) : ($T)0)"

/* Intel's runtime for CPUs gives some functions only about 12 bits under relaxed math. */
#define ESTIMATED_OR(ulps) "s & CLTAPE_ESTIMATES ? ($T)" LOOSE " : ($T)(" ulps ")"

/* An error may be four times the noise, so this lets a native_ function be as rough as a half_ one.
 */
#define NATIVE_ULPS ESTIMATED_OR("2048")

#define TWO "$T a, $T b"
#define POWER_IS_EXACT "a == 1 || b == 0"
#define ROOT_IS_EXACT "fabs(a) == 1 && fabs(r) == 1"

/* Division and sqrt are correctly rounded for doubles, so there a product can show them exact. */
#define IS_EXACT_PRODUCT(x, y) \
    "(" #x " * " #y " == a && cltape_lost_$T(" #x ", " #y ", a) == ($U)0 && ($U)$BITS == ($U)64)"

static const struct cltape_accuracy table[] = {
    {"add", 2, "r - a == b && r - b == a", .relaxed_error = REGROUPING_ERROR, .parameters = TWO,
     .value = "a + b", .nonzero = "a != -b"},
    {"sub", 2, "a - r == b && r + b == a", .relaxed_error = REGROUPING_ERROR, .parameters = TWO,
     .value = "a - b", .nonzero = "a != b"},
    {"mul", 2, "cltape_lost_$T(a, b, r) == ($U)0", .parameters = TWO, .value = "a * b",
     .nonzero = "a != 0 && b != 0"},
    /* No device errs in dividing by a power of two. */
    {"divide", 5, "(as_$U(b) & ($SMALLEST - ($U)1)) == ($U)0 || " IS_EXACT_PRODUCT(r, b),
     .parameters = TWO, .value = "a / b", .nonzero = "a != 0", .precise = "a / b"},
    {"recip", 5, .exact = "fabs(a) == 1", .precise = "1 / a"},
    {"sqrt", 6, .exact = "a == 1 || " IS_EXACT_PRODUCT(r, r), .precise = "sqrt(a)"},
    {"rsqrt", 4, "a == 1", ESTIMATED_OR("0"), .precise = "rsqrt(a)"},
    {"cbrt", 4, ROOT_IS_EXACT, .relaxed_ulps = LOOSE},
    {"hypot", 8, "a == 0 || b == 0", .parameters = TWO},

    {"exp", 6, "a == 0", ESTIMATED_OR(EXPONENTIAL_ULPS), .nonzero = "a == a"},
    {"exp2", 6, "a == 0", EXPONENTIAL_ULPS, .nonzero = "a == a"},
    {"exp10", 6, "a == 0", LOOSE, .nonzero = "a == a"},
    {"expm1", 6, NULL, LOOSE, .relaxed_error = LOGARITHM_ERROR},
    {"log", 6, .relaxed_error = LOGARITHM_ERROR},
    {"log2", 6, .relaxed_error = LOGARITHM_ERROR},
    {"log10", 6, .relaxed_error = LOGARITHM_ERROR},
    {"log1p", 4, NULL, LOOSE, .relaxed_error = LOGARITHM_ERROR},
    {"pow", 32, POWER_IS_EXACT, LOOSE, .parameters = TWO, .nonzero = "a != 0"},
    {"powr", 32, POWER_IS_EXACT, LOOSE, .parameters = TWO, .nonzero = "a != 0"},
    {"pown", 32, "a == 1 || convert_$T(b) == 0", LOOSE, .parameters = "$T a, $I b",
     .nonzero = "a != 0"},
    {"rootn", 32, ROOT_IS_EXACT, LOOSE, .parameters = "$T a, $I b"},

    {"sin", 8, .relaxed_error = SINE_ERROR},
    {"cos", 8, "a == 0", .relaxed_error = SINE_ERROR},
    {"tan", 10, NULL, LOOSE, .relaxed_error = SINE_ERROR " * (1 + r * r)"},
    {"sinpi", 8, .relaxed_error = SINE_ERROR},
    {"cospi", 8, "a == 0", .relaxed_error = SINE_ERROR},
    {"tanpi", 12, NULL, LOOSE, .relaxed_error = SINE_ERROR " * (1 + r * r)"},
    {"asin", 8, .relaxed_ulps = LOOSE},
    {"acos", 8, .relaxed_ulps = LOOSE},
    {"atan", 10, .relaxed_ulps = LOOSE},
    {"atan2", 12, NULL, LOOSE, .parameters = TWO},
    {"asinpi", 10, .relaxed_ulps = LOOSE},
    {"acospi", 10, .relaxed_ulps = LOOSE},
    {"atanpi", 10, "isinf(a) && r == r", .relaxed_ulps = LOOSE},
    {"atan2pi", 12, "a == 0 || b == 0", LOOSE, .parameters = TWO},
    {"sinh", 8, NULL, LOOSE, .relaxed_error = LOGARITHM_ERROR},
    {"cosh", 8, "a == 0", .relaxed_ulps = LOOSE},
    {"tanh", 10, NULL, LOOSE, .relaxed_error = LOGARITHM_ERROR},
    {"asinh", 8, NULL, LOOSE, .relaxed_error = LOGARITHM_ERROR},
    {"acosh", 8, NULL, LOOSE, .relaxed_error = LOGARITHM_ERROR},
    {"atanh", 10, NULL, LOOSE, .relaxed_error = LOGARITHM_ERROR},
    {"degrees", .ulps = 4},
    {"radians", .ulps = 4},

    {"erf", 32, .relaxed_ulps = ESTIMATED_OR("0")},
    {"erfc", 32, "a == 0", .nonzero = "a == a"},
    {"tgamma", .ulps = 32},
    {"lgamma", .ulps = 32}, /* which has no limit */
    {"lgamma_r", 32, .parameters = "$T a, $SPACE $I *b"},

    {"length", 10, .gives_scalar = true},
    {"distance", 20, .parameters = TWO, .gives_scalar = true},
    {"normalize", .ulps = 12},
    {"smoothstep", 16, "c <= a || c >= b", .parameters = TWO ", $T c"},
};

bool cltape_accuracy_find(const char *name, bool is_relaxed, struct cltape_accuracy *accuracy)
{
    bool is_loose = g_str_has_prefix(name, "native_") || g_str_has_prefix(name, "half_") ||
                    g_str_has_prefix(name, "fast_");
    const char *plain = is_loose ? strchr(name, '_') + 1 : name;
    for (size_t i = 0; i < G_N_ELEMENTS(table); i++) {
        if (!g_str_equal(table[i].name, plain))
            continue;
        *accuracy = table[i];
        bool is_native = g_str_has_prefix(name, "native_");
        if (!is_native)
            accuracy->precise = NULL;
        if (is_loose) {
            accuracy->relaxed_ulps = is_native ? NATIVE_ULPS : LOOSE;
            accuracy->value = NULL;
        } else if (!is_relaxed) {
            accuracy->relaxed_ulps = accuracy->relaxed_error = NULL;
        }
        return true;
    }
    return false;
}

bool cltape_function_is_inexact(const char *name)
{
    static const char *const composed_functions[] = {"mad",   "fma",    "mix", "dot",
                                                     "cross", "sincos", NULL};
    struct cltape_accuracy accuracy;
    return g_strv_contains(composed_functions, name) ||
           cltape_accuracy_find(name, false, &accuracy);
}

const char *cltape_selection_helper(const char *name, bool assumes_finite)
{
    static const char *const selections[] = {"fmin", "fmax", "clamp", "sign", "step", NULL};
    if (g_str_equal(name, "min") || g_str_equal(name, "max"))
        return "finite";
    return assumes_finite && g_strv_contains(selections, name) ? "operand" : NULL;
}
