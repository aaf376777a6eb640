/* How far a computed number may be from the recorded one. docs/comparison.md gives the reasons. */
#pragma once

#include "format/base/error.h"
#include "model/programs/elements.h"

enum {
    CLTAPE_FEW_ULP = 4
};

/* A zeroed tolerance leaves the limits to the evidence about each kernel. */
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

/* Whether the given limits let one element differ so. */
bool cltape_tolerance_allows(const struct cltape_tolerance *tolerance, enum cltape_element element,
                             const uint8_t *expected, const uint8_t *actual);

/* Whether two real numbers are no further apart than full-precision arithmetic leaves them on any
 * two devices. A half gets no ULP, since it is mostly a float that was rounded once. With
 * `may_flush`, a subnormal number may have become 0. */
bool cltape_is_within_few_ulp(enum cltape_element element, const uint8_t *expected,
                              const uint8_t *actual, bool may_flush);
