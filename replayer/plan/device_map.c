#include "replayer/plan/device_map.h"

#include <string.h>

static void clear_pairing(void *data)
{
    struct cltape_pairing *pairing = data;
    g_clear_pointer(&pairing->quirks.rules, g_ptr_array_unref);
    g_clear_pointer(&pairing->rebuilt_binaries, g_hash_table_unref);
}

static struct cltape_pairing *pairing_at(const struct cltape_device_map *cast, size_t index)
{
    return &g_array_index(cast->pairings, struct cltape_pairing, index);
}

/* If the program used no device, its first one says where to go. */
struct cltape_device_map *cltape_device_map_create(const struct cltape_prescan *prescan,
                                                   const struct cltape_replay_options *options)
{
    struct cltape_device_map *cast = g_new(struct cltape_device_map, 1);
    *cast = (struct cltape_device_map){prescan,
                                       options,
                                       g_array_new(false, true, sizeof(struct cltape_pairing)),
                                       g_array_new(false, true, sizeof(cltape_id)),
                                       cltape_rules_create(),
                                       {0}};
    g_array_set_clear_func(cast->pairings, clear_pairing);

    const struct cltape_recorded_device *devices = (void *)prescan->devices->data;
    bool uses_any = false;
    for (guint i = 0; i < prescan->devices->len; i++)
        uses_any |= devices[i].is_used;
    for (guint i = 0; i < prescan->devices->len; i++) {
        if (uses_any ? !devices[i].is_used : i > 0)
            continue;
        struct cltape_pairing pairing = {
            .recorded_platform = devices[i].platform,
            .platform_info = &devices[i].platform_info,
            .device_info = &devices[i].info,
            .reference_platform_info = &devices[i].reference_platform_info,
            .reference_info = &devices[i].reference_info,
        };
        g_array_append_val(cast->pairings, pairing);
        g_array_append_val(cast->ids, devices[i].id);
    }
    g_array_set_size(cast->pairings, MAX(cast->pairings->len, 1));
    g_array_set_size(cast->ids, cast->pairings->len);
    return cast;
}

void cltape_device_map_destroy(struct cltape_device_map *cast)
{
    g_array_unref(cast->pairings);
    g_array_unref(cast->ids);
    g_ptr_array_unref(cast->stored_rules);
    cltape_arena_release(&cast->arena);
    g_free(cast);
}

/* The recorded device gave the recorded results without any workaround, so on that one the shipped
 * rules only warn. */
static void apply_rules(struct cltape_device_map *cast, struct cltape_pairing *pairing)
{
    const struct cltape_device *device = pairing->device;
    struct cltape_subject subject = {&device->platform_info, &device->device_info,
                                     CLTAPE_THIS_SYSTEM, cast->prescan->system};
    GPtrArray *rules = cltape_rules_select(cast->options->rules, subject);
    g_ptr_array_extend_and_steal(rules, cltape_rules_select(cast->stored_rules, subject));
    pairing->quirks = (struct cltape_quirks){rules, 0};
    g_autofree const char **used = cltape_usage_names(&cast->prescan->usage);
    for (guint i = rules->len; i-- > 0;) {
        const struct cltape_rule *rule = rules->pdata[i];
        if ((rule->is_shipped && pairing->is_identical && rule->keys >> (CLTAPE_KEY_warn + 1)) ||
            !cltape_rule_fits_usage(rule, used))
            g_ptr_array_remove_index(rules, i);
        else
            pairing->quirks.keys |= rule->keys;
    }
    pairing->abilities =
        cltape_quirks_override(&pairing->quirks, &device->device_info, &cast->arena);
}

static bool is_cast(const struct cltape_device_map *cast, const struct cltape_device *device)
{
    for (guint i = 0; i < cast->ids->len; i++) {
        const struct cltape_device *other = pairing_at(cast, i)->device;
        if (strcmp(other->library, device->library) == 0 &&
            other->platform_index == device->platform_index &&
            other->device_index == device->device_index)
            return true;
    }
    return false;
}

static bool choose_fallback(struct cltape_device_map *cast, struct cltape_error *error)
{
    struct cltape_device_list others = *cast->options->fallback;
    g_autoptr(GPtrArray) devices = g_ptr_array_new();
    for (guint i = 0; i < others.devices->len; i++)
        if (!is_cast(cast, others.devices->pdata[i]))
            g_ptr_array_add(devices, others.devices->pdata[i]);
    others.devices = devices;

    const struct cltape_pairing *first = pairing_at(cast, 0);
    struct cltape_pairing pairing = {.platform_info = first->platform_info,
                                     .device_info = first->device_info,
                                     .reference_platform_info = first->reference_platform_info,
                                     .reference_info = first->reference_info};
    struct cltape_error cause;
    bool is_chosen = cltape_device_list_choose(&others, &pairing, 1, &cause);
    cast->options->fallback->arena = others.arena;
    if (!is_chosen)
        return CLTAPE_FAIL(
            error, "--fallback %s has no usable device besides the one that the trace replays on",
            others.target->text);
    apply_rules(cast, &pairing);
    g_array_append_val(cast->pairings, pairing);
    return true;
}

/* A file's rule takes the place of a stored one with its name. */
static bool read_stored_rules(struct cltape_device_map *cast, struct cltape_error *error)
{
    const GString *text = cast->prescan->changes.rules;
    struct cltape_error cause;
    if (text && !cltape_rules_read_stored(cast->stored_rules, text->str, &cause))
        return CLTAPE_FAIL(error,
                           "%s; use the cltape that blessed the trace, or bless the original again",
                           cause.message);
    for (guint i = cast->stored_rules->len; i-- > 0;) {
        const struct cltape_rule *rule = cast->stored_rules->pdata[i];
        if (cltape_rules_have(cast->options->rules, rule->name))
            g_ptr_array_remove_index(cast->stored_rules, i);
    }
    return true;
}

bool cltape_device_map_choose(struct cltape_device_map *cast,
                              struct cltape_device_list *device_list, struct cltape_error *error)
{
    if (!read_stored_rules(cast, error) ||
        !cltape_device_list_choose(device_list, pairing_at(cast, 0), cast->ids->len, error))
        return false;
    uint64_t keys = 0;
    for (guint i = 0; i < cast->ids->len; i++) {
        apply_rules(cast, pairing_at(cast, i));
        keys |= pairing_at(cast, i)->quirks.keys;
    }
    return !cast->options->fallback || !(keys & CLTAPE_KEY_BIT(fallback)) ||
           choose_fallback(cast, error);
}

void cltape_device_map_confine(struct cltape_device_map *cast, struct cltape_device *device)
{
    g_autoptr(GPtrArray) devices = g_ptr_array_new();
    g_ptr_array_add(devices, device);
    cltape_pairings_choose(pairing_at(cast, 0), cast->ids->len, devices);
    for (guint i = 0; i < cast->ids->len; i++)
        apply_rules(cast, pairing_at(cast, i));
}

struct cltape_plan cltape_device_map_plan(const struct cltape_device_map *cast)
{
    return (struct cltape_plan){
        .prescan = cast->prescan,
        .options = cast->options,
        .pairings = pairing_at(cast, 0),
        .recorded_devices = (const void *)cast->ids->data,
        .pairing_count = cast->ids->len,
        .fallback = cast->pairings->len > cast->ids->len ? pairing_at(cast, cast->ids->len) : NULL,
    };
}

bool cltape_rule_is_in_force(const struct cltape_plan *plan, const struct cltape_rule *rule)
{
    for (size_t i = 0; i < plan->pairing_count + (plan->fallback != NULL); i++)
        if (g_ptr_array_find(plan->pairings[i].quirks.rules, rule, NULL))
            return true;
    return false;
}
