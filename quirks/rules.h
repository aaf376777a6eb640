/* A quirk rule says what is wrong with a driver, and what to do about it. This file reads rules
 * from INI files and writes them out again. matching.h selects them, and actions.c applies them. */
#pragma once

#include "common/archive.h"
#include "quirks/keys.h"

enum {
    CLTAPE_MOST_RULES = 4096
};

struct cltape_rule {
    char *name;
    bool is_shipped;
    uint64_t keys;    /* CLTAPE_KEY_BIT of each key that it has, except switches that are off */
    GArray *settings; /* cltape_setting */
};

struct cltape_rule *cltape_rule_create(const char *name);
void cltape_rule_destroy(void *rule);
bool cltape_rule_add_setting(struct cltape_rule *rule, const char *key, const char *value,
                             struct cltape_error *error);

/* Returns a rule that adds options to every build, or NULL if they are malformed. */
struct cltape_rule *cltape_options_rule_create(const char *options, struct cltape_error *error);

/* The archiver for a member that points to a rule. */
void cltape_rule_archive(struct cltape_archive *archive, void *member);

/* Whether a rule has an action other than `warn`, and so may change the results. */
static inline bool cltape_rule_is_workaround(const struct cltape_rule *rule)
{
    return rule->keys >> (CLTAPE_KEY_warn + 1);
}

/* Returns an empty array that owns its rules. */
GPtrArray *cltape_rules_create(void);

/* Adds a file's rules. Each replaces a rule of the same name from an earlier file. */
bool cltape_rules_read(GPtrArray *rules, const char *path, bool is_shipped,
                       struct cltape_error *error);

/* Adds the rules that a trace holds. Anybody may have written those, so they can have only the
 * actions in CLTAPE_STORED_KEYS. */
bool cltape_rules_read_stored(GPtrArray *rules, const char *text, struct cltape_error *error);

/* Whether one of the rules has this name. `rules` may be NULL. */
bool cltape_rules_have(const GPtrArray *rules, const char *name);

/* Returns a new array of the rules that come with cltape. `rules` may be NULL. */
GPtrArray *cltape_rules_shipped(const GPtrArray *rules);

/* Returns the rule as a file would have it, with only these of its actions. The caller frees it. */
char *cltape_rule_write(const struct cltape_rule *rule, uint64_t actions);

/* Returns the words that a trace keeps for a rule whose edits its builds have: a hash of them all,
 * and OLD=NEW for each replacement in a source, escaped as in a URI. Free it. */
char *cltape_rule_note_edits(const struct cltape_rule *rule);

/* Makes those replacements of a trace's `edits` in new code that its `recorded` version shows. */
void cltape_edits_repeat_patches(const GString *edits, const char *recorded, GString *code);

/* Whether that hash is among `hashes`, which lists the edits that a blessing has made in a trace.
 * They must not be made again. `hashes` may be NULL. */
bool cltape_rule_is_applied(const struct cltape_rule *rule, const GString *hashes);

/* Returns the next setting with this key after `previous`, or NULL. Start with NULL. */
const struct cltape_setting *cltape_rule_next(const struct cltape_rule *rule, enum cltape_key key,
                                              const struct cltape_setting *previous);

#define CLTAPE_FOR_ALL_SETTINGS(setting, rule)                                            \
    for (const struct cltape_setting *(setting) = (const void *)(rule)->settings->data;   \
         (setting) && (setting) < &g_array_index((rule)->settings, struct cltape_setting, \
                                                 (rule)->settings->len);                  \
         (setting)++)

#define CLTAPE_FOR_EACH_SETTING(setting, rule, name)    \
    for (const struct cltape_setting *(setting) = NULL; \
         ((setting) = cltape_rule_next(rule, CLTAPE_KEY_##name, setting));)

/* Returns all the values of a key that takes text, joined by spaces. The caller frees it. */
char *cltape_rule_text(const struct cltape_rule *rule, enum cltape_key key);

/* Returns a new array with the names of the rule's actions. */
GPtrArray *cltape_rule_actions(const struct cltape_rule *rule);

/* Returns one line with the rule's name, actions, reason and source. The caller frees it. */
char *cltape_rule_describe(const struct cltape_rule *rule);
