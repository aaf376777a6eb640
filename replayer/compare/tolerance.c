#include "replayer/compare/tolerance.h"

#include "common/text.h"

#include <float.h>
#include <glib.h>
#include <math.h>
#include <string.h>

enum limit_kind {
    RELATIVE,
    ABSOLUTE,
    INTEGER_STEPS,
    ULPS,
    LIMIT_KIND_COUNT
};

static const char *const limit_forms[LIMIT_KIND_COUNT] = {"^(rel)?%?$", "^abs$", "^int$",
                                                          "^ulps?$"};

struct limit {
    enum limit_kind kind;
    double number;
    bool is_bare; /* it has neither a name nor a unit */
};

static bool read_limit(const char *text, struct limit *limit)
{
    g_autoptr(GRegex) regex = g_regex_new(
        "^(?:(rel|abs|int|ulps?)\\s*[=:]\\s*)?([0-9.][0-9.e+-]*)\\s*(%|ulps?)?$", 0, 0, NULL);
    g_autoptr(GMatchInfo) match = NULL;
    if (!g_regex_match(regex, text, 0, &match))
        return false;
    g_autofree char *digits = g_match_info_fetch(match, 2);
    g_autofree char *form = g_match_info_expand_references(match, "\\1\\3", NULL);
    char *end;
    double number = g_ascii_strtod(digits, &end);
    *limit = (struct limit){RELATIVE, strchr(form, '%') ? number / 100 : number, !*form};
    while (limit->kind < LIMIT_KIND_COUNT &&
           !g_regex_match_simple(limit_forms[limit->kind], form, 0, 0))
        limit->kind++;
    bool is_count = number == floor(number) && number <= UINT32_MAX;
    return !*end && isfinite(number) && limit->kind < LIMIT_KIND_COUNT &&
           (limit->kind < INTEGER_STEPS || is_count);
}

static bool refuse(const char *text, struct cltape_error *error)
{
    return CLTAPE_FAIL(error,
                       "'%s' is no tolerance; give one such as 0.0001, 0.5%%, 8ulp, abs=1e-6 or "
                       "int=1, or several between commas",
                       text);
}

/* `lower` is the text in plain lower case, and `text` as it was typed. */
static bool read_limits(const char *lower, const char *text, struct cltape_tolerance *tolerance,
                        struct cltape_error *error)
{
    g_auto(GStrv) parts = g_strsplit(lower, ",", -1);
    double numbers[LIMIT_KIND_COUNT] = {0};
    bool is_given[LIMIT_KIND_COUNT] = {0};
    for (char **part = parts; *part; part++) {
        struct limit limit;
        if (!read_limit(g_strstrip(*part), &limit))
            return refuse(text, error);
        if (limit.is_bare && limit.number >= 1)
            return CLTAPE_FAIL(error,
                               "the tolerance '%s' is ambiguous: a bare %s would allow an error of "
                               "%g%%; write %sulp, %s%%, abs=%s, int=%s or rel=%s",
                               text, *part, 100 * limit.number, *part, *part, *part, *part, *part);
        if (is_given[limit.kind])
            return CLTAPE_FAIL(error,
                               "the tolerance '%s' has two limits of one kind; keep one, and write "
                               "a point within a number",
                               text);
        is_given[limit.kind] = true;
        numbers[limit.kind] = limit.number;
    }
    tolerance->is_given = true;
    tolerance->relative = numbers[RELATIVE];
    tolerance->absolute = numbers[ABSOLUTE];
    tolerance->integer_steps = (uint64_t)numbers[INTEGER_STEPS];
    tolerance->ulps = (uint64_t)numbers[ULPS];
    return *parts || refuse(text, error);
}

static bool is_tolerance(const char *text)
{
    struct cltape_error ignored;
    return read_limits(text, text, &(struct cltape_tolerance){0}, &ignored);
}

/* A comma between a whole number and a digit, as in "abs=0,001", may be a decimal one. Only a
 * spelling that would be accepted is advised. */
static bool has_plain_commas(const char *text, struct cltape_error *error)
{
    g_autoptr(GRegex) regex = g_regex_new("(?<![0-9.e+-])([0-9]+),(?=[0-9])", 0, 0, NULL);
    if (!g_regex_match(regex, text, 0, NULL))
        return true;
    g_autofree char *decimal = g_regex_replace(regex, text, -1, 0, "\\1.", 0, NULL);
    g_autofree char *spaced = g_regex_replace(regex, text, -1, 0, "\\1, ", 0, NULL);
    if (is_tolerance(decimal))
        return CLTAPE_FAIL(error,
                           "the tolerance '%s' is ambiguous; for a decimal number write '%s', and "
                           "between two limits put a space after the comma",
                           text, decimal);
    if (is_tolerance(spaced))
        return CLTAPE_FAIL(error,
                           "the tolerance '%s' is ambiguous; write no comma within a number, and "
                           "between two limits put a space after the comma: '%s'",
                           text, spaced);
    return refuse(text, error);
}

bool cltape_tolerance_parse(const char *text, struct cltape_tolerance *tolerance,
                            struct cltape_error *error)
{
    g_autofree char *plain = cltape_text_plain(text), *lower = g_ascii_strdown(plain, -1);
    return has_plain_commas(lower, error) && read_limits(lower, text, tolerance, error);
}

static bool allows_real(const struct cltape_tolerance *tolerance, enum cltape_element element,
                        const uint8_t *expected, const uint8_t *actual)
{
    double error = cltape_element_distance(element, expected, actual);
    return error <= tolerance->absolute ||
           (isfinite(error) &&
            (error <= tolerance->relative * fabs(cltape_element_value(element, expected)) ||
             cltape_element_steps(element, expected, actual) <= tolerance->ulps));
}

/* Any error at all can tip a rounding, so one step is always allowed. */
static uint64_t normalised_steps(const struct cltape_tolerance *tolerance,
                                 enum cltape_element element)
{
    double share = MAX(tolerance->relative, tolerance->absolute);
    uint64_t steps = (uint64_t)(MIN(share, 2) * cltape_element_full_scale(element));
    return MAX(MAX(steps, share > 0), MAX(tolerance->ulps, tolerance->integer_steps));
}

bool cltape_tolerance_allows(const struct cltape_tolerance *tolerance, enum cltape_element element,
                             const uint8_t *expected, const uint8_t *actual)
{
    switch (cltape_elements[element].type_class) {
    case CLTAPE_REAL:
        return allows_real(tolerance, element, expected, actual);
    case CLTAPE_NORMALISED:
        return cltape_element_steps(element, expected, actual) <=
               normalised_steps(tolerance, element);
    case CLTAPE_INTEGER:
        return cltape_element_steps(element, expected, actual) <= tolerance->integer_steps;
    default:
        return false;
    }
}

bool cltape_is_within_few_ulp(enum cltape_element element, const uint8_t *expected,
                              const uint8_t *actual, bool may_flush)
{
    static const double smallest_normal[CLTAPE_ELEMENT_COUNT] = {
        [CLTAPE_HALF] = 0x1p-14, [CLTAPE_FLOAT] = FLT_MIN, [CLTAPE_DOUBLE] = DBL_MIN};
    const struct cltape_tolerance few = {.ulps = element == CLTAPE_HALF ? 0 : CLTAPE_FEW_ULP};
    if (cltape_elements[element].type_class != CLTAPE_REAL)
        return false;
    return allows_real(&few, element, expected, actual) ||
           (may_flush &&
            (cltape_element_value(element, expected) == 0 ||
             cltape_element_value(element, actual) == 0) &&
            cltape_element_distance(element, expected, actual) < smallest_normal[element]);
}
