/* The keys of a quirk rule, and the syntax of their values. docs/quirks.md says what they mean.
 *
 * The order matters: notes on the rule, conditions on the device, conditions on the program from
 * `kernel` on, and actions from `warn` on. */
#pragma once

#include "format/base/error.h"

#include <glib.h>
#include <stdint.h>

// clang-format off
#define CLTAPE_RULE_KEYS(X) \
    X(reason, TEXT) X(source, TEXT) X(reproduced, SWITCH) \
    X(platform, PATTERN) X(platform_vendor, PATTERN) X(platform_version, PATTERN) \
    X(device, PATTERN) X(vendor, PATTERN) X(device_version, PATTERN) X(driver, PATTERN) \
    X(type, TYPE) X(os, PATTERN) X(extension, NAME) X(version, RANGE) \
    X(recorded_os, PATTERN) X(kernel, NAME) X(uses, USE) \
    X(warn, TEXT) \
    X(add_options, OPTIONS) X(remove_options, OPTIONS) X(replace_options, PAIR) \
    X(unquote_includes, SWITCH) \
    X(prepend_source, CODE) X(append_source, CODE) X(replace_source, PAIR) \
    X(max_work_group_size, NUMBER) X(max_mem_alloc_size, NUMBER) X(local_mem_size, NUMBER) \
    X(add_extensions, EXTENSIONS) X(remove_extensions, EXTENSIONS) \
    X(clear_queue_flags, QUEUE_FLAGS) X(clear_mem_flags, MEM_FLAGS) \
    X(max_local_size, NUMBER) X(flush_every, NUMBER) X(finish_every, NUMBER) \
    X(substitute, FUNCTIONS) X(fallback, SWITCH)
// clang-format on

enum cltape_key {
#define CLTAPE_KEY(name, syntax) CLTAPE_KEY_##name,
    CLTAPE_RULE_KEYS(CLTAPE_KEY)
#undef CLTAPE_KEY
    CLTAPE_KEY_COUNT,
    CLTAPE_FIRST_CONDITION = CLTAPE_KEY_platform,
    CLTAPE_FIRST_ACTION = CLTAPE_KEY_warn,
};

#define CLTAPE_KEY_BIT(name) (UINT64_C(1) << CLTAPE_KEY_##name)

#define CLTAPE_OPTION_KEYS                                          \
    (CLTAPE_KEY_BIT(add_options) | CLTAPE_KEY_BIT(remove_options) | \
     CLTAPE_KEY_BIT(replace_options) | CLTAPE_KEY_BIT(unquote_includes))
#define CLTAPE_SOURCE_KEYS                                            \
    (CLTAPE_KEY_BIT(prepend_source) | CLTAPE_KEY_BIT(append_source) | \
     CLTAPE_KEY_BIT(replace_source))
#define CLTAPE_COMPILER_KEYS (CLTAPE_OPTION_KEYS | CLTAPE_SOURCE_KEYS)
#define CLTAPE_LAUNCH_KEYS                                                                     \
    (CLTAPE_KEY_BIT(fallback) | CLTAPE_KEY_BIT(max_local_size) | CLTAPE_KEY_BIT(flush_every) | \
     CLTAPE_KEY_BIT(finish_every))

/* The actions that hold from the start, and not at some call. */
#define CLTAPE_LIMIT_KEYS                                                       \
    (CLTAPE_KEY_BIT(max_work_group_size) | CLTAPE_KEY_BIT(max_mem_alloc_size) | \
     CLTAPE_KEY_BIT(local_mem_size) | CLTAPE_KEY_BIT(add_extensions) |          \
     CLTAPE_KEY_BIT(remove_extensions))

/* The actions that a rule stored in a trace may have. They only change what the replay asks of the
 * device that it is on, as the trace's own calls could. */
#define CLTAPE_STORED_KEYS                                                                      \
    (CLTAPE_KEY_BIT(unquote_includes) | CLTAPE_LIMIT_KEYS | CLTAPE_KEY_BIT(clear_queue_flags) | \
     CLTAPE_KEY_BIT(clear_mem_flags) | (CLTAPE_LAUNCH_KEYS & ~CLTAPE_KEY_BIT(fallback)) |       \
     CLTAPE_KEY_BIT(substitute))

/* One `key = value` line of a rule. */
struct cltape_setting {
    enum cltape_key key;
    char **texts;    /* the words, the two halves of a pair, or else the whole value */
    uint64_t number; /* of a number, a switch or flags */
    char *typed;     /* the value as its rule's file has it */
};

const char *cltape_key_name(enum cltape_key key);

/* Reads one line's key and value. An error says what is wrong, but not in which file or line. Free
 * the setting's `texts` with g_strfreev even after an error. */
bool cltape_setting_parse(const char *name, const char *value, struct cltape_setting *setting,
                          struct cltape_error *error);

/* Returns a value without its quotes, and without any comment after it. The caller frees it. */
char *cltape_setting_trim(enum cltape_key key, const char *value);
