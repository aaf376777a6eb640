#include "replayer/plan/plan.h"

#include "replayer/plan/replacements.h"

#include <string.h>

static struct cltape_pairing pairing_for(const struct cltape_recorded_device *device)
{
    return (struct cltape_pairing){
        .recorded_device = device->id,
        .recorded_platform = device->platform,
        .platform_info = &device->platform_info,
        .device_info = &device->info,
        .reference_platform_info = &device->reference_platform_info,
        .reference_info = &device->reference_info,
    };
}

/* If the program used no device, the first that it listed says where to go. */
static void add_pairings(struct cltape_plan *plan)
{
    const struct cltape_recorded_device *devices = (void *)plan->prescan->devices->data;
    size_t count = plan->prescan->devices->len;
    plan->pairings =
        g_new0(struct cltape_pairing, MAX(count, 1) + 1); /* with room for a fallback */
    for (size_t i = 0; i < count; i++)
        if (devices[i].is_used)
            plan->pairings[plan->pairing_count++] = pairing_for(&devices[i]);
    if (!plan->pairing_count && count)
        plan->pairings[0] = pairing_for(devices);
    plan->pairing_count = MAX(plan->pairing_count, 1);
}

static struct cltape_plan *begin(struct cltape_prescan *prescan,
                                 const struct cltape_replay_options *options,
                                 const struct cltape_target *target)
{
    struct cltape_plan *plan = g_rc_box_new0(struct cltape_plan);
    plan->prescan = prescan;
    plan->options = options;
    plan->target = target;
    plan->findings = g_new0(struct cltape_findings, 1);
    plan->stored_rules = cltape_rules_create();
    add_pairings(plan);
    return plan;
}

/* The recorded device gave the recorded results without any workaround, so on that one the shipped
 * rules only warn. */
static void apply_rules(struct cltape_plan *plan, struct cltape_pairing *pairing)
{
    const struct cltape_device *device = pairing->device;
    struct cltape_subject subject = {&device->platform_info, &device->device_info,
                                     CLTAPE_THIS_SYSTEM, plan->prescan->system};
    GPtrArray *rules = cltape_rules_select(plan->options->rules, subject);
    g_ptr_array_extend_and_steal(rules, cltape_rules_select(plan->stored_rules, subject));
    pairing->quirks = (struct cltape_quirks){rules, 0};
    g_autofree const char **used = cltape_usage_names(&plan->prescan->usage);
    for (guint i = rules->len; i-- > 0;) {
        const struct cltape_rule *rule = rules->pdata[i];
        if ((rule->is_shipped && pairing->is_identical && cltape_rule_is_workaround(rule)) ||
            !cltape_rule_fits_usage(rule, used))
            g_ptr_array_remove_index(rules, i);
        else
            pairing->quirks.keys |= rule->keys;
    }
    pairing->abilities =
        cltape_quirks_override(&pairing->quirks, &device->device_info, &plan->arena);
}

static bool was_fallback(const struct cltape_plan *plan, const struct cltape_pairing *pairing)
{
    return pairing->recorded_device && pairing->recorded_device == plan->prescan->changes.fallback;
}

static bool is_paired(const struct cltape_plan *plan, const struct cltape_device *device)
{
    for (size_t i = 0; i < plan->pairing_count; i++) {
        const struct cltape_device *other = plan->pairings[i].device;
        if (!was_fallback(plan, &plan->pairings[i]) &&
            strcmp(other->library, device->library) == 0 &&
            other->platform_index == device->platform_index &&
            other->device_index == device->device_index)
            return true;
    }
    return false;
}

/* Both drivers run in one process, so a library cannot be put in for the fallback alone. */
static bool check_fallback_libraries(const struct cltape_plan *plan, struct cltape_error *error)
{
    static const char *const names[] = {"LD_PRELOAD", "LD_LIBRARY_PATH"};
    for (size_t i = 0; i < G_N_ELEMENTS(names); i++) {
        const char *value = cltape_target_setting(plan->options->fallback->target, names[i]);
        if (value && g_strcmp0(value, cltape_target_setting(plan->target, names[i])) != 0)
            return CLTAPE_FAIL(error,
                               "--fallback sets %s, which would act on the target's driver too; "
                               "if that is meant, give the target the same value",
                               names[i]);
    }
    return true;
}

static bool choose_fallback(struct cltape_plan *plan, struct cltape_error *error)
{
    struct cltape_device_list others = *plan->options->fallback;
    g_autoptr(GPtrArray) devices = g_ptr_array_new();
    for (guint i = 0; i < others.devices->len; i++)
        if (!is_paired(plan, others.devices->pdata[i]))
            g_ptr_array_add(devices, others.devices->pdata[i]);
    others.devices = devices;

    struct cltape_pairing *pairing = &plan->pairings[plan->pairing_count];
    *pairing = plan->pairings[0];
    pairing->recorded_device = pairing->recorded_platform = 0;
    struct cltape_error cause;
    bool is_chosen = cltape_device_list_choose(&others, pairing, 1, &cause);
    for (struct cltape_pairing *other = plan->pairings; is_chosen && other < pairing; other++) {
        if (!was_fallback(plan, other))
            continue;
        g_ptr_array_unref(other->quirks.rules);
        is_chosen = cltape_device_list_choose(&others, other, 1, &cause);
        apply_rules(plan, other);
    }
    plan->options->fallback->arena = others.arena;
    if (!is_chosen)
        return CLTAPE_FAIL(
            error, "--fallback %s has no usable device besides the one that the trace replays on",
            others.target->text);
    apply_rules(plan, pairing);
    plan->fallback = pairing;
    return true;
}

/* A file's rule takes the place of a stored one with its name. */
static bool read_stored_rules(struct cltape_plan *plan, struct cltape_error *error)
{
    const GString *text = plan->prescan->changes.rules;
    struct cltape_error cause;
    if (text && !cltape_rules_read_stored(plan->stored_rules, text->str, &cause))
        return CLTAPE_FAIL(error,
                           "%s; use the cltape that blessed the trace, or bless the original again",
                           cause.message);
    for (guint i = plan->stored_rules->len; i-- > 0;) {
        const struct cltape_rule *rule = plan->stored_rules->pdata[i];
        if (cltape_rules_have(plan->options->rules, rule->name))
            g_ptr_array_remove_index(plan->stored_rules, i);
    }
    return true;
}

static bool choose_devices(struct cltape_plan *plan, struct cltape_device_list *device_list,
                           struct cltape_error *error)
{
    if (!read_stored_rules(plan, error) ||
        !cltape_device_list_choose(device_list, plan->pairings, plan->pairing_count, error))
        return false;
    uint64_t keys = 0;
    for (size_t i = 0; i < plan->pairing_count; i++) {
        apply_rules(plan, &plan->pairings[i]);
        keys |= plan->pairings[i].quirks.keys;
    }
    return !plan->options->fallback ||
           !(keys & CLTAPE_KEY_BIT(fallback) || plan->prescan->changes.fallback) ||
           choose_fallback(plan, error);
}

static void drop_pairings(struct cltape_plan *plan)
{
    for (size_t i = 0; i < cltape_plan_all_pairings(plan); i++) {
        g_clear_pointer(&plan->pairings[i].quirks.rules, g_ptr_array_unref);
        g_clear_pointer(&plan->pairings[i].rebuilt_binaries, g_hash_table_unref);
    }
    g_clear_pointer(&plan->pairings, g_free);
    plan->pairing_count = 0;
}

struct cltape_plan *cltape_plan_create(struct cltape_replay_setup setup, struct cltape_error *error)
{
    g_autoptr(cltape_plan) plan = begin(setup.prescan, setup.options, setup.device_list->target);
    if (setup.options->fallback && !check_fallback_libraries(plan, error))
        return NULL;
    plan->replacements = cltape_replacements_create(&setup.prescan->program_table,
                                                    setup.options->replacements, error);
    if (!plan->replacements)
        return NULL;
    struct cltape_error lack;
    if (choose_devices(plan, setup.device_list, &lack)) {
        cltape_replacements_add_unused(plan);
    } else {
        drop_pairings(plan);
        cltape_findings_refuse(plan->findings, lack.message);
    }
    return g_steal_pointer(&plan);
}

struct cltape_plan *cltape_plan_on_device(struct cltape_prescan *prescan,
                                          const struct cltape_replay_options *options,
                                          const struct cltape_target *target,
                                          struct cltape_device *device)
{
    struct cltape_plan *plan = begin(prescan, options, target);
    g_autoptr(GPtrArray) devices = g_ptr_array_new();
    g_ptr_array_add(devices, device);
    cltape_pairings_choose(plan->pairings, plan->pairing_count, devices);
    for (size_t i = 0; i < plan->pairing_count; i++)
        apply_rules(plan, &plan->pairings[i]);
    return plan;
}

static void clear_plan(void *data)
{
    struct cltape_plan *plan = data;
    drop_pairings(plan);
    g_clear_pointer(&plan->replacements, g_hash_table_unref);
    g_free(plan->rebuild_failure);
    g_free(plan->findings);
    g_clear_pointer(&plan->varied_texts.texts, g_ptr_array_unref);
    g_free(plan->varied_texts.obstacle);
    g_ptr_array_unref(plan->stored_rules);
    cltape_arena_release(&plan->arena);
}

void cltape_plan_unref(struct cltape_plan *plan)
{
    g_rc_box_release_full(plan, clear_plan);
}

bool cltape_rule_is_in_force(const struct cltape_plan *plan, const struct cltape_rule *rule)
{
    for (size_t i = 0; i < cltape_plan_all_pairings(plan); i++)
        if (g_ptr_array_find(plan->pairings[i].quirks.rules, rule, NULL))
            return true;
    return false;
}

/* Intel's runtime for CPUs uses the instructions RSQRTPS and RCPPS as they are. */
static unsigned math_options_of(const struct cltape_value *platform,
                                const struct cltape_value *device)
{
    if (!platform || !device)
        return CLTAPE_MAY_FLUSH | CLTAPE_CONVERTS_LOOSELY;
    const char *name = cltape_info_text(platform, CL_PLATFORM_NAME);
    unsigned options = cltape_info_number(device, CL_DEVICE_SINGLE_FP_CONFIG) & CL_FP_DENORM
                           ? 0
                           : CLTAPE_MAY_FLUSH;
    if (cltape_info_number(device, CL_DEVICE_TYPE) & CL_DEVICE_TYPE_CPU)
        return options | (g_str_has_prefix(name, "Intel") ? CLTAPE_ESTIMATES : 0);
    return options | CLTAPE_CONVERTS_LOOSELY |
           (g_str_has_prefix(name, "NVIDIA") ? CLTAPE_TRUNCATES : 0);
}

unsigned cltape_plan_math_options(const struct cltape_plan *plan, enum cltape_plan_side side)
{
    unsigned options = plan->prescan->program_table.math_options;
    for (size_t i = 0; i < cltape_plan_all_pairings(plan); i++) {
        const struct cltape_pairing *pairing = &plan->pairings[i];
        if (side & CLTAPE_REFERENCE_SIDE)
            options |= math_options_of(pairing->reference_platform_info, pairing->reference_info);
        if (side & CLTAPE_TARGET_SIDE)
            options |=
                math_options_of(&pairing->device->platform_info, &pairing->device->device_info);
    }
    return options;
}
