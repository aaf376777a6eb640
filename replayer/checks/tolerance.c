#include "replayer/checks/tolerance.h"

#include <float.h>
#include <glib.h>
#include <math.h>
#include <string.h>

/* The share of the relative limit that applies to an output's typical size. */
static const double cancellation = 0.01;

static const struct {
    double relative, smallest_normal;
} reals[CLTAPE_ELEMENT_COUNT] = {
    [CLTAPE_HALF] = {4e-3, 0x1p-14},
    [CLTAPE_FLOAT] = {1e-3, FLT_MIN},
    [CLTAPE_DOUBLE] = {1e-6, DBL_MIN},
};

enum {
    DEFAULT_ULPS = 4
};

static bool parse_limit(const char *limit, struct cltape_tolerance *tolerance)
{
    g_autoptr(GRegex) regex =
        g_regex_new("^(?:(rel|abs|int|ulps?)\\s*[=:]\\s*)?([0-9.][0-9.e+-]*)\\s*(%|ulps?)?$",
                    G_REGEX_RAW, 0, NULL);
    g_autoptr(GMatchInfo) match = NULL;
    if (!g_regex_match(regex, limit, 0, &match))
        return false;
    g_autofree char *digits = g_match_info_fetch(match, 2);
    g_autofree char *form = g_match_info_expand_references(match, "\\1\\3", NULL);
    char *end;
    double number = g_ascii_strtod(digits, &end);
    bool is_whole = number == floor(number) && number <= UINT32_MAX;
    if (*end || !isfinite(number))
        return false;
    if (g_regex_match_simple("^(rel)?%?$", form, 0, 0))
        tolerance->relative = strchr(form, '%') ? number / 100 : number;
    else if (strcmp(form, "abs") == 0)
        tolerance->absolute = number;
    else if (is_whole && strcmp(form, "int") == 0)
        tolerance->integer_steps = (uint64_t)number;
    else if (is_whole && g_regex_match_simple("^ulps?$", form, 0, 0))
        tolerance->ulps = (uint64_t)number;
    else
        return false;
    return true;
}

bool cltape_tolerance_parse(const char *text, struct cltape_tolerance *tolerance,
                            struct cltape_error *error)
{
    g_autofree char *lower = g_ascii_strdown(text, -1);
    g_auto(GStrv) limits = g_strsplit(lower, ",", -1);
    /* "0,01" is a decimal comma, and would otherwise allow an error of 100%. */
    bool is_sound =
        *limits && !g_regex_match_simple("[0-9],[0-9]+%?$|^[0-9]+,[0-9]", lower, G_REGEX_RAW, 0);
    for (char **limit = limits; is_sound && *limit; limit++)
        is_sound = parse_limit(g_strstrip(*limit), tolerance);
    tolerance->is_given = true;
    return is_sound || CLTAPE_FAIL(error,
                                   "'%s' is no tolerance; give one such as 0.0001, 0.5%%, 8ulp, "
                                   "abs=1e-6 or int=1, or several between commas",
                                   text);
}

double cltape_usual_tolerance(enum cltape_element element)
{
    return cltape_elements[element].nature == CLTAPE_NORMALISED ? 0.01 : reals[element].relative;
}

static bool allows_real(const struct cltape_tolerance *tolerance, enum cltape_element element,
                        const uint8_t *expected, const uint8_t *actual, double typical)
{
    double wanted = cltape_element_value(element, expected),
           found = cltape_element_value(element, actual);
    if (!isfinite(wanted) || !isfinite(found))
        return isnan(wanted) ? isnan(found) : wanted == found;

    double error = fabs(wanted - found);
    double relative = tolerance->is_given ? tolerance->relative : reals[element].relative;
    uint64_t ulps = tolerance->is_given ? tolerance->ulps : DEFAULT_ULPS;
    bool is_flushed = !tolerance->is_given && (wanted == 0 || found == 0) &&
                      error < reals[element].smallest_normal;
    return error <= relative * MAX(fabs(wanted), cancellation * typical) ||
           error <= tolerance->absolute ||
           cltape_element_steps(element, expected, actual) <= ulps || is_flushed;
}

/* Any error at all can tip a rounding, so one step is always allowed. */
static uint64_t normalised_steps(const struct cltape_tolerance *tolerance,
                                 enum cltape_element element)
{
    double share = tolerance->is_given ? MAX(tolerance->relative, tolerance->absolute)
                                       : reals[CLTAPE_FLOAT].relative;
    uint64_t steps = (uint64_t)(MIN(share, 2) * cltape_element_full_scale(element));
    return MAX(MAX(steps, share > 0), MAX(tolerance->ulps, tolerance->integer_steps));
}

bool cltape_tolerance_allows(const struct cltape_tolerance *tolerance, enum cltape_element element,
                             const uint8_t *expected, const uint8_t *actual, double typical)
{
    switch (cltape_elements[element].nature) {
    case CLTAPE_REAL:
        return allows_real(tolerance, element, expected, actual, typical);
    case CLTAPE_NORMALISED:
        return cltape_element_steps(element, expected, actual) <=
               normalised_steps(tolerance, element);
    case CLTAPE_INTEGER:
        return cltape_element_steps(element, expected, actual) <= tolerance->integer_steps;
    default:
        return element == CLTAPE_PADDING;
    }
}
