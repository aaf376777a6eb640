#include "quirks/matching.h"

#include "common/patterns.h"

static const char *text_of(const struct cltape_subject *subject, enum cltape_key key)
{
    static const cl_uint queries[CLTAPE_KEY_COUNT] = {
        [CLTAPE_KEY_platform] = CL_PLATFORM_NAME,
        [CLTAPE_KEY_platform_vendor] = CL_PLATFORM_VENDOR,
        [CLTAPE_KEY_platform_version] = CL_PLATFORM_VERSION,
        [CLTAPE_KEY_device] = CL_DEVICE_NAME,
        [CLTAPE_KEY_vendor] = CL_DEVICE_VENDOR,
        [CLTAPE_KEY_device_version] = CL_DEVICE_VERSION,
        [CLTAPE_KEY_driver] = CL_DRIVER_VERSION,
        [CLTAPE_KEY_version] = CL_DRIVER_VERSION,
        [CLTAPE_KEY_extension] = CL_DEVICE_EXTENSIONS,
    };
    if (key == CLTAPE_KEY_os)
        return subject->system ? subject->system : "";
    if (key == CLTAPE_KEY_recorded_os)
        return subject->recorded_system ? subject->recorded_system : "";
    if (key == CLTAPE_KEY_type)
        return cltape_info_device_type(subject->device_info);
    return cltape_info_text(key < CLTAPE_KEY_device ? subject->platform_info : subject->device_info,
                            queries[key]);
}

static bool holds(const struct cltape_setting *condition, const struct cltape_subject *subject)
{
    const char *text = text_of(subject, condition->key);
    if (condition->key == CLTAPE_KEY_version) {
        for (char **range = condition->texts; *range; range++)
            if (cltape_range_contains(*range, text))
                return true;
        return false;
    }
    if (condition->key != CLTAPE_KEY_extension)
        return cltape_patterns_match(condition->texts, (const char *[]){text, NULL}, CLTAPE_PART);
    g_auto(GStrv) extensions = g_strsplit(text, " ", -1);
    return cltape_patterns_match(condition->texts, (const char *const *)extensions, CLTAPE_WHOLE);
}

static const struct cltape_setting *first_unmet(const struct cltape_rule *rule,
                                                const struct cltape_subject *subject)
{
    CLTAPE_FOR_ALL_SETTINGS (setting, rule) {
        if (setting->key >= CLTAPE_FIRST_CONDITION && setting->key < CLTAPE_KEY_kernel &&
            !holds(setting, subject))
            return setting;
    }
    return NULL;
}

char *cltape_rule_explain_mismatch(const struct cltape_rule *rule, struct cltape_subject subject)
{
    const struct cltape_setting *unmet = first_unmet(rule, &subject);
    if (!unmet)
        return NULL;
    g_autofree char *wanted = g_strjoinv(" | ", unmet->texts);
    return g_strdup_printf("'%s = %s' does not hold for '%s'", cltape_key_name(unmet->key), wanted,
                           text_of(&subject, unmet->key));
}

static bool names_match(const struct cltape_rule *rule, enum cltape_key key,
                        const char *const *names)
{
    CLTAPE_FOR_ALL_SETTINGS (condition, rule)
        if (condition->key == key && !cltape_patterns_match(condition->texts, names, CLTAPE_WHOLE))
            return false;
    return true;
}

bool cltape_rule_fits_usage(const struct cltape_rule *rule, const char *const *used)
{
    return names_match(rule, CLTAPE_KEY_uses, used);
}

GPtrArray *cltape_rules_select(const GPtrArray *rules, struct cltape_subject subject)
{
    GPtrArray *selected = g_ptr_array_new();
    for (guint i = 0; rules && i < rules->len; i++)
        if (!first_unmet(rules->pdata[i], &subject))
            g_ptr_array_add(selected, rules->pdata[i]);
    return selected;
}

bool cltape_rule_covers(const struct cltape_rule *rule, const char *const *kernels)
{
    if (!(rule->keys & CLTAPE_KEY_BIT(kernel)))
        return true;
    while (*kernels && !names_match(rule, CLTAPE_KEY_kernel, (const char *[]){*kernels, NULL}))
        kernels++;
    return *kernels;
}

const struct cltape_rule *cltape_quirks_next(const struct cltape_quirks *quirks, uint64_t keys,
                                             const struct cltape_rule *previous)
{
    for (guint i = 0; quirks->keys & keys && i < quirks->rules->len; i++) {
        const struct cltape_rule *rule = quirks->rules->pdata[i];
        if (!previous && rule->keys & keys)
            return rule;
        if (rule == previous)
            previous = NULL;
    }
    return NULL;
}

bool cltape_quirks_fall_back(const struct cltape_quirks *quirks, const char *const *kernels)
{
    CLTAPE_FOR_EACH_RULE (rule, quirks, CLTAPE_KEY_BIT(fallback))
        if (cltape_rule_covers(rule, kernels))
            return true;
    return false;
}

static void set_answer(struct cltape_value *info, cl_uint query, const void *bytes, size_t size,
                       struct cltape_arena *arena)
{
    for (size_t i = 0; i + 1 < cltape_value_length(info); i += 2)
        if (info->items[i].number == query)
            info->items[i + 1] = cltape_bytes(cltape_arena_copy(arena, bytes, size), size);
}

static void change_extensions(struct cltape_value *info, const struct cltape_setting *setting,
                              struct cltape_arena *arena)
{
    g_autoptr(GString) list = g_string_new(NULL);
    g_string_printf(list, " %s ", cltape_info_text(info, CL_DEVICE_EXTENSIONS));
    for (char **name = setting->texts; *name; name++) {
        g_autofree char *lower = g_ascii_strdown(*name, -1);
        g_autofree char *word = g_strconcat(" ", lower, " ", NULL);
        g_string_replace(list, word, " ", 0);
        if (setting->key == CLTAPE_KEY_add_extensions)
            g_string_append(list, word);
    }
    set_answer(info, CL_DEVICE_EXTENSIONS, list->str, list->len, arena);
}

struct cltape_value cltape_quirks_override(const struct cltape_quirks *quirks,
                                           const struct cltape_value *device_info,
                                           struct cltape_arena *arena)
{
    static const cl_uint limits[CLTAPE_KEY_COUNT] = {
        [CLTAPE_KEY_max_work_group_size] = CL_DEVICE_MAX_WORK_GROUP_SIZE,
        [CLTAPE_KEY_max_mem_alloc_size] = CL_DEVICE_MAX_MEM_ALLOC_SIZE,
        [CLTAPE_KEY_local_mem_size] = CL_DEVICE_LOCAL_MEM_SIZE,
    };
    struct cltape_value info = cltape_value_copy(arena, device_info);
    CLTAPE_FOR_EACH_RULE (rule, quirks, UINT64_MAX) {
        CLTAPE_FOR_ALL_SETTINGS (setting, rule) {
            if (limits[setting->key])
                set_answer(&info, limits[setting->key], &setting->number, sizeof setting->number,
                           arena);
            if (setting->key == CLTAPE_KEY_add_extensions ||
                setting->key == CLTAPE_KEY_remove_extensions)
                change_extensions(&info, setting, arena);
        }
    }
    return info;
}
