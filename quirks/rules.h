/* Quirk rules, as they are read from INI files. */
#pragma once

#include "common/archive.h"
#include "quirks/keys.h"

enum {
    CLTAPE_MOST_RULES = 4096
};

struct cltape_rule {
    char *name;
    bool is_shipped;
    uint64_t keys;    /* CLTAPE_KEY_BIT of each that it has, less switches that are off */
    GArray *settings; /* cltape_setting */
};

struct cltape_rule *cltape_rule_create(const char *name);
void cltape_rule_destroy(void *rule);
bool cltape_rule_add_setting(struct cltape_rule *rule, const char *key, const char *value,
                             struct cltape_error *error);

/* The archiver for a member that points to a rule. */
void cltape_rule_archive(struct cltape_archive *archive, void *member);

/* Whether a rule has an action other than `warn`, and so may change the results. */
static inline bool cltape_rule_is_workaround(const struct cltape_rule *rule)
{
    return rule->keys >> (CLTAPE_KEY_warn + 1);
}

/* An empty array of rules. */
GPtrArray *cltape_rules_create(void);

/* Adds a file's rules. Each replaces a rule of the same name from an earlier file. */
bool cltape_rules_read(GPtrArray *rules, const char *path, bool is_shipped,
                       struct cltape_error *error);

/* Adds the rules that a trace holds. Anybody may have written those, so they can have only the
 * actions in CLTAPE_STORED_KEYS. */
bool cltape_rules_read_stored(GPtrArray *rules, const char *text, struct cltape_error *error);

/* Whether one has this name. `rules` may be NULL. */
bool cltape_rules_have(const GPtrArray *rules, const char *name);

/* A new array of those that are not the user's. `rules` may be NULL. */
GPtrArray *cltape_rules_shipped(const GPtrArray *rules);

/* The rule as a file would have it, with only these of its actions. Free it. */
char *cltape_rule_write(const struct cltape_rule *rule, uint64_t actions);

/* A text that is the same for rules which change the same options and sources alike. Free it. */
char *cltape_rule_hash_edits(const struct cltape_rule *rule);

/* Whether that text is among `hashes`, which lists the edits that a blessing has made in a trace.
 * They must not be made again. `hashes` may be NULL. */
bool cltape_rule_is_applied(const struct cltape_rule *rule, const GString *hashes);

/* The setting with this key after `previous` (NULL: the first), or NULL. */
const struct cltape_setting *cltape_rule_next(const struct cltape_rule *rule, enum cltape_key key,
                                              const struct cltape_setting *previous);

#define CLTAPE_FOR_EACH_SETTING(setting, rule, name)    \
    for (const struct cltape_setting *(setting) = NULL; \
         ((setting) = cltape_rule_next(rule, CLTAPE_KEY_##name, setting));)

/* All the values of a key that takes text, between spaces. Free it. */
char *cltape_rule_text(const struct cltape_rule *rule, enum cltape_key key);

/* The names of its actions. */
GPtrArray *cltape_rule_actions(const struct cltape_rule *rule);

/* One line: its name, what it does, why, and its source. Free it. */
char *cltape_rule_describe(const struct cltape_rule *rule);
