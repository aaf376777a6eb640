/* Decides which rules apply to a device, a program and a kernel. */
#pragma once

#include "format/call/info.h"
#include "quirks/rules.h"

/* The `os` of every target. */
#ifdef _WIN32
#define CLTAPE_THIS_SYSTEM "Windows"
#else
#define CLTAPE_THIS_SYSTEM "Linux"
#endif

/* What a rule's conditions are matched against. */
struct cltape_subject {
    const struct cltape_value *platform_info, *device_info;
    const char *system;
    const char *recorded_system; /* NULL without a trace */
};

/* Describes the rule's first condition that does not hold, apart from `kernel` and `uses`, or
 * returns NULL. The caller frees it. */
char *cltape_rule_explain_mismatch(const struct cltape_rule *rule, struct cltape_subject subject);

/* Whether a program uses all that the rule's `uses` lines ask for. `used` has names of functions
 * and words from common/usage_words.h, and ends with NULL. */
bool cltape_rule_fits_usage(const struct cltape_rule *rule, const char *const *used);

/* Returns a new array of the rules for which that is NULL. `rules` may be NULL. */
GPtrArray *cltape_rules_select(const GPtrArray *rules, struct cltape_subject subject);

/* Whether a rule names no kernel, or one of these. The list ends with NULL. */
bool cltape_rule_covers(const struct cltape_rule *rule, const char *const *kernels);

/* The rules that are in force on one device. */
struct cltape_quirks {
    GPtrArray *rules;
    uint64_t keys; /* of all those rules, so that one test shows that an action is absent */
};

/* Returns the next rule after `previous` that has one of the keys, or NULL. Start with NULL. */
const struct cltape_rule *cltape_quirks_next(const struct cltape_quirks *quirks, uint64_t keys,
                                             const struct cltape_rule *previous);

#define CLTAPE_FOR_EACH_RULE(rule, quirks, keys)  \
    for (const struct cltape_rule *(rule) = NULL; \
         ((rule) = cltape_quirks_next(quirks, keys, rule));)

/* Whether a rule sends one of these kernels to the fallback device. */
bool cltape_quirks_fall_back(const struct cltape_quirks *quirks, const char *const *kernels);

/* Returns a copy of a device's info with the limits and extensions that the rules give it. */
struct cltape_value cltape_quirks_override(const struct cltape_quirks *quirks,
                                           const struct cltape_value *device_info,
                                           struct cltape_arena *arena);
