/* How far a computed number may be from the recorded one. docs/comparison.md gives the reasons. */
#pragma once

#include "format/base/error.h"
#include "model/programs/elements.h"

/* A zeroed tolerance has the defaults, which apply only on another driver. */
struct cltape_tolerance {
    bool is_exact; /* nothing may differ */
    bool is_given; /* the limits below replace the defaults, on any driver */
    double relative, absolute;
    uint64_t ulps;
    uint64_t integer_steps;
    enum cltape_element untyped; /* what to take untyped bytes for, or 0 */
};

/* Reads limits between commas, such as "1e-4", "0.5%", "8ulp", "abs=1e-6" and "int=1". It refuses
 * what could mean something else, such as "0,01" or a bare "4". */
bool cltape_tolerance_parse(const char *text, struct cltape_tolerance *tolerance,
                            struct cltape_error *error);

/* Returns the default relative limit for a real type. For a normalised one, it returns the largest
 * share of the range that may still be amplified rounding. */
double cltape_usual_tolerance(enum cltape_element element);

/* Whether one element may differ so. It does not look at `is_exact`. `typical` is the size of the
 * numbers around it, or 0; see scale.h. */
bool cltape_tolerance_allows(const struct cltape_tolerance *tolerance, enum cltape_element element,
                             const uint8_t *expected, const uint8_t *actual, double typical);
