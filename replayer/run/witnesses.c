#include "replayer/run/witnesses.h"

#include "replayer/oclgrind/reports.h"
#include "replayer/targets/environment.h"

#include <string.h>

/* Oclgrind interprets kernels, hundreds of times slower than a driver runs them. */
static const uint64_t longest_interpreted_ns = UINT64_C(20000000000);

/* A CPU that needs longer for one call will hardly get through a GPU's trace. */
static const double unnamed_seconds = 120;

static bool has_used_workaround(const struct cltape_plan *plan,
                                const struct cltape_findings *findings)
{
    const GPtrArray *rules = plan->options->rules;
    for (guint i = 0; findings && rules && i < MIN(rules->len, CLTAPE_MOST_RULES); i++) {
        const struct cltape_rule *rule = rules->pdata[i];
        if (findings->fired_rules[i] && cltape_rule_is_workaround(rule))
            return true;
    }
    return false;
}

bool cltape_plan_is_reference(const struct cltape_plan *plan,
                              const struct cltape_findings *findings)
{
    for (size_t i = 0; i < plan->pairing_count; i++) {
        const struct cltape_pairing *pairing = &plan->pairings[i];
        g_autoptr(GPtrArray) differences =
            cltape_settings_differences(pairing->device, pairing->reference_platform_info, "");
        if (!pairing->is_reference_build || differences->len)
            return false;
    }
    return !cltape_options_change_code(plan->options) && !plan->fallback &&
           !has_used_workaround(plan, findings);
}

static void destroy_witness(void *data)
{
    struct cltape_witness *witness = data;
    cltape_run_destroy(witness->run);
    cltape_evidence_release(&witness->evidence);
    g_clear_pointer(&witness->plan, cltape_plan_unref);
    g_ptr_array_unref((GPtrArray *)witness->options.rules);
    cltape_device_list_destroy(witness->device_list);
    g_free(witness->title);
    g_free(witness);
}

void cltape_witnesses_release(struct cltape_witnesses *witnesses)
{
    g_clear_pointer(&witnesses->list, g_ptr_array_unref);
}

/* A witness runs the program as it was recorded, so the user's experiments and rules stay out. */
static struct cltape_replay_options options_for(const struct cltape_replay_options *targets,
                                                bool is_named)
{
    return (struct cltape_replay_options){
        .timeout = targets->timeout > 0 || is_named ? targets->timeout : unnamed_seconds,
        .tolerance =
            targets->tolerance.is_exact ? (struct cltape_tolerance){0} : targets->tolerance,
        .is_unconfined = targets->is_unconfined,
        .rules = cltape_rules_shipped(targets->rules),
        .programs_from = targets->programs_from,
        .is_quiet = true,
        .show_progress = targets->show_progress,
    };
}

bool cltape_plans_share_family(const struct cltape_plan *first, const struct cltape_plan *second)
{
    return cltape_platforms_share_vendor(&cltape_plan_device(first)->platform_info,
                                         &cltape_plan_device(second)->platform_info);
}

/* Whether both plans would do just the same. */
static bool is_repetition(const struct cltape_plan *plan, const struct cltape_plan *other)
{
    const struct cltape_device *device = cltape_plan_device(plan),
                               *others = cltape_plan_device(other);
    g_autoptr(GPtrArray) differences =
        cltape_settings_differences(device, &others->platform_info, "");
    const struct cltape_replay_options *options = other->options;
    bool has_own_rules = options->rules && options->rules->len > plan->options->rules->len;
    return device->build == others->build && cltape_devices_are_identical(device, others) &&
           !differences->len && !cltape_options_change_code(options) && !has_own_rules;
}

static bool is_wanted(const struct cltape_witnesses *witnesses,
                      const struct cltape_witness *witness)
{
    const struct cltape_plan *plan = witness->plan;
    const struct cltape_device *device = cltape_plan_device(plan);
    for (guint i = 0; i < witnesses->list->len; i++) {
        const struct cltape_witness *earlier = witnesses->list->pdata[i];
        if (is_repetition(plan, earlier->plan))
            return false;
    }
    return !is_repetition(plan, witnesses->plan) &&
           (witness->is_named || witness->is_reference ||
            cltape_devices_are_identical(device, cltape_plan_device(witnesses->plan)) ||
            cltape_device_is_cpu(device));
}

static void describe(struct cltape_witness *witness, const struct cltape_plan *targets)
{
    struct cltape_plan *plan = witness->plan;
    const struct cltape_device *device = cltape_plan_device(plan);
    g_autofree char *title = cltape_device_title(&device->device_info, &device->platform_info);
    witness->task.purpose = "asking a witness";
    witness->evidence = (struct cltape_evidence){plan, .task = &witness->task};
    witness->is_reference = cltape_plan_is_reference(plan, NULL);
    witness->is_independent = witness->is_reference || !cltape_plans_share_family(plan, targets);
    witness->title = witness->is_reference
                         ? g_strconcat(title, ", with the recorded build and settings,", NULL)
                         : g_steal_pointer(&title);
}

/* Only a named witness that cannot be used is a failure. */
static bool add(struct cltape_witnesses *witnesses, const char *text, bool is_named,
                struct cltape_error *error)
{
    struct cltape_error cause;
    struct cltape_witness *witness = g_new0(struct cltape_witness, 1);
    witness->is_named = is_named;
    witness->options = options_for(witnesses->plan->options, is_named);
    /* It is asked what new memory leaves of a result, so no DEEP record may fill that. */
    witness->task.ignores_deep = true;
    witness->device_list = cltape_device_list_open(text, false, &cause);
    struct cltape_replay_setup setup = {witnesses->plan->prescan, witness->device_list,
                                        &witness->options};
    witness->plan = setup.device_list ? cltape_plan_prepare(setup, &cause) : NULL;
    bool is_usable = witness->plan && witness->plan->pairing_count;
    if (is_usable)
        describe(witness, witnesses->plan);
    else if (is_named)
        cltape_error_set(error, "--witness %s: %.400s", text,
                         witness->plan ? witness->plan->findings->reason : cause.message);
    if (is_usable && is_wanted(witnesses, witness))
        g_ptr_array_add(witnesses->list, witness);
    else
        destroy_witness(witness);
    return is_usable || !is_named;
}

static void add_unnamed(struct cltape_witnesses *witnesses)
{
    g_autofree char *own = cltape_library_target(cltape_plan_device(witnesses->plan)->library);
    g_autoptr(GPtrArray) installed = cltape_installed_targets();
    add(witnesses, own, false, NULL);
    for (guint i = 0; i < installed->len; i++)
        add(witnesses, installed->pdata[i], false, NULL);
}

static void add_oclgrind(struct cltape_witnesses *witnesses)
{
    g_autofree char *library = cltape_oclgrind_library();
    if (library && witnesses->plan->prescan->duration_ns <= longest_interpreted_ns)
        add(witnesses, library, false, NULL);
}

static int rank(const struct cltape_witness *witness)
{
    return 4 * witness->is_named + witness->is_reference + witness->is_independent;
}

static int compare_witnesses(const void *first, const void *second)
{
    return rank(*(void *const *)second) - rank(*(void *const *)first);
}

const GPtrArray *cltape_witnesses_list(struct cltape_witnesses *witnesses,
                                       struct cltape_error *error)
{
    if (witnesses->list)
        return witnesses->list;
    witnesses->list = g_ptr_array_new_with_free_func(destroy_witness);
    for (char **text = witnesses->plan->options->witnesses; text && *text; text++)
        if (!add(witnesses, *text, true, error))
            return NULL;
    add_unnamed(witnesses);
    add_oclgrind(witnesses);
    g_ptr_array_sort(witnesses->list, compare_witnesses);
    return witnesses->list;
}
