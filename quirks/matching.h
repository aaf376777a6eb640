/* The rules that match one device. */
#pragma once

#include "format/call/info.h"
#include "quirks/rules.h"

/* The `os` of every target. */
#define CLTAPE_THIS_SYSTEM "Linux"

struct cltape_subject {
    const struct cltape_value *platform_info, *device_info;
    const char *system;
    const char *recorded_system; /* NULL without a trace */
};

/* Whether its conditions hold, apart from `kernel` and `uses`. */
bool cltape_rule_matches(const struct cltape_rule *rule, struct cltape_subject subject);

/* The first of those that does not hold, in words; or NULL. Free it. */
char *cltape_rule_explain_mismatch(const struct cltape_rule *rule, struct cltape_subject subject);

/* Whether a trace uses all that the rule's `uses` lines ask for. */
bool cltape_rule_fits_usage(const struct cltape_rule *rule, const char *const *used);

/* A new array of those rules that match. `rules` may be NULL. */
GPtrArray *cltape_rules_select(const GPtrArray *rules, struct cltape_subject subject);

/* Whether a rule names no kernel, or one of these. The list ends with NULL. */
bool cltape_rule_covers(const struct cltape_rule *rule, const char *const *kernels);

/* What a replay obeys on a device. */
struct cltape_quirks {
    GPtrArray *rules;
    uint64_t keys; /* of them all, so that one test rules an action out */
};

/* The rule after `previous` (NULL: the first) that has one of the keys, or NULL. */
const struct cltape_rule *cltape_quirks_next(const struct cltape_quirks *quirks, uint64_t keys,
                                             const struct cltape_rule *previous);

#define CLTAPE_FOR_EACH_RULE(rule, quirks, keys)  \
    for (const struct cltape_rule *(rule) = NULL; \
         ((rule) = cltape_quirks_next(quirks, keys, rule));)

/* Whether a rule sends one of these kernels to the fallback device. */
bool cltape_quirks_fall_back(const struct cltape_quirks *quirks, const char *const *kernels);

/* A device's info with the limits and extensions that the rules give it. */
struct cltape_value cltape_quirks_override(const struct cltape_quirks *quirks,
                                           const struct cltape_value *device_info,
                                           struct cltape_arena *arena);
