/* The state of the adaptation stage, and how it reports. */
#pragma once

#include "replayer/engine/core/request.h"

struct cltape_adaptation {
    struct cltape_route *routes; /* for each pairing and function */
    GHashTable *shadows;         /* by handle */
    struct cltape_fallback_programs *fallback_programs;
    GHashTable *launch_counts; /* by rule */
    bool needs_plain_commands;
};

/* Lists a rule as fired, and what it does among the adaptations. */
void cltape_log_rule_action(struct cltape_engine *engine, const struct cltape_rule *rule,
                            const char *format, ...) CLTAPE_PRINTF(3, 4);

/* Lists a rule as fired. */
void cltape_mark_rule_used(struct cltape_engine *engine, const struct cltape_rule *rule);
