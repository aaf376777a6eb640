/* Tries the cures on the cut, the cheapest first. One that helps there must also make the whole
 * trace agree with the good side. Its rule names the device, the driver's version and the kernel,
 * and gets further kernels only as the proof comes upon them. */
#include "analysis/minimizing/culprit.h"
#include "analysis/triage/steps.h"
#include "common/driver_memory.h"
#include "model/programs/facts.h"
#include "quirks/routes.h"

enum {
    MOST_KERNELS = 4, /* beyond these the fault is taken to be in any kernel */
    RUNS_IF_FLAKY = 30,
};

/* A proof may spend this much of the effort on how far rounding carries in other kernels. */
static const double measuring_share = 0.1, least_measuring_seconds = 60;

enum need {
    ANY_COMMAND,
    A_PROGRAM,
    A_FAILED_BUILD,
    A_LAUNCH,
    FREE_GROUPS, /* a launch whose work-groups may have any size */
};

static const struct cure {
    enum need need;
    const char *key, *value; /* the value is made for the trace if it is NULL */
    const char *deed;
} cures[] = {
    {A_PROGRAM, "remove_options",
     "-cl-fast-relaxed-math -cl-unsafe-math-optimizations -cl-finite-math-only -cl-mad-enable "
     "-cl-no-signed-zeros -cl-denorms-are-zero",
     "Build without the options that relax arithmetic"},
    {A_FAILED_BUILD, "unquote_includes", "yes", "Pass the folders of -I without quotes"},
    {A_FAILED_BUILD, "add_options", "-cl-std=CL1.2", "Build with -cl-std=CL1.2"},
    {A_LAUNCH, "add_options", "-cl-fp32-correctly-rounded-divide-sqrt",
     "Build with -cl-fp32-correctly-rounded-divide-sqrt"},
    {A_PROGRAM, "add_options", "-cl-opt-disable", "Build with -cl-opt-disable"},
    {A_LAUNCH, "prepend_source", NULL, "Use the precise functions for the native_ ones"},
    {FREE_GROUPS, "max_local_size", "64", "Use work-groups of at most 64 work-items"},
    {FREE_GROUPS, "max_local_size", "1", "Use work-groups of one work-item"},
    {ANY_COMMAND, "substitute", NULL, "Make other calls in the place of the one that goes wrong"},
    {ANY_COMMAND, "flush_every", "1", "Flush the queue after each launch"},
    {ANY_COMMAND, "finish_every", "1", "Finish the queue after each launch"},
    {A_LAUNCH, "fallback", "yes", "Use another device"},
};

struct cure_search {
    struct cltape_triage *triage;
    struct cltape_culprit *culprit;
    const struct cure *cure;
    char *value;
    GPtrArray *kernels; /* interned; the rule is for all if this is empty */
    const struct cltape_voter *fallback;
};

/* A pattern has no way to quote its own signs, so a wildcard stands for each. */
static char *literal_pattern(const char *text)
{
    return g_strcanon(g_utf8_make_valid(text, -1),
                      G_CSET_a_2_z G_CSET_A_2_Z G_CSET_DIGITS " ()_.+-:@,", '?');
}

static char *join_kernels(const struct cure_search *search, const char *separator)
{
    GString *text = g_string_new(NULL);
    for (guint i = 0; i < search->kernels->len; i++) {
        g_autofree char *name = g_strcanon(g_strdup(search->kernels->pdata[i]),
                                           G_CSET_a_2_z G_CSET_A_2_Z G_CSET_DIGITS "_", '?');
        g_string_append_printf(text, "%s%s", i ? separator : "", name);
    }
    return g_string_free(text, false);
}

static bool add_condition(struct cltape_rule *rule, const char *key,
                          const struct cltape_value *info, cl_uint query,
                          struct cltape_error *error)
{
    g_autofree char *literal = literal_pattern(cltape_info_text(info, query));
    g_autofree char *pattern = g_strdup_printf("^%s$", literal);
    return !*g_strstrip(literal) || cltape_rule_add_setting(rule, key, pattern, error);
}

static GPtrArray *make_rules(const struct cure_search *search)
{
    const struct cltape_device *device = search->triage->sides[CLTAPE_BAD]->device;
    struct cltape_error *error = &search->triage->session->error;
    g_autofree char *kernels = join_kernels(search, " | "), *stem = join_kernels(search, "-");
    g_autofree char *name = g_strconcat(*stem ? stem : "driver", "-workaround", NULL);
    g_autofree char *reason = literal_pattern(search->triage->conclusion);
    g_autoptr(GPtrArray) rules = cltape_rules_create();
    struct cltape_rule *rule = cltape_rule_create(name);
    g_ptr_array_add(rules, rule);
    return add_condition(rule, "platform", &device->platform_info, CL_PLATFORM_NAME, error) &&
                   add_condition(rule, "device", &device->device_info, CL_DEVICE_NAME, error) &&
                   add_condition(rule, "driver", &device->device_info, CL_DRIVER_VERSION, error) &&
                   (!*kernels || cltape_rule_add_setting(rule, "kernel", kernels, error)) &&
                   cltape_rule_add_setting(rule, search->cure->key, search->value, error) &&
                   cltape_rule_add_setting(rule, "reason", reason, error) &&
                   cltape_rule_add_setting(rule, "source", "cltape triage", error) &&
                   cltape_rule_add_setting(rule, "reproduced", "yes", error)
               ? g_steal_pointer(&rules)
               : NULL;
}

/* Returns the session's new list of rules, which has the user's too. Unref it. */
static GPtrArray *put_in_force(const struct cure_search *search, struct cltape_session *session,
                               const GPtrArray *rules)
{
    GPtrArray *all = g_ptr_array_new();
    g_ptr_array_extend(all, (GPtrArray *)session->options.rules, NULL, NULL);
    g_ptr_array_add(all, rules->pdata[0]);
    session->options.rules = all;
    session->options.fallback = search->fallback ? search->fallback->device_list : NULL;
    return all;
}

static bool try_on_cut(const struct cure_search *search, bool *helps)
{
    struct cltape_triage *triage = search->triage;
    g_autoptr(GPtrArray) rules = make_rules(search);
    if (!rules)
        return false;
    g_auto(cltape_session) session = cltape_session_derive(triage->session, triage->cut);
    g_autoptr(GPtrArray) all = put_in_force(search, &session, rules);
    session.options.repeat = triage->found->verdict == CLTAPE_VERDICT_UNSTABLE ? RUNS_IF_FLAKY : 1;
    g_autoptr(cltape_replay) replay =
        cltape_session_replay(&session, triage->sides[CLTAPE_BAD]->device_list);
    *helps = replay && replay->findings.verdict == CLTAPE_VERDICT_MATCH &&
             g_ptr_array_find(replay->rules, all->pdata[all->len - 1], NULL);
    /* A fallback that cannot be used with this target is no failure of the triage. */
    if (search->fallback && !cltape_workers_interruption())
        *session.error.message = '\0';
    return replay || !*session.error.message;
}

/* The good side's plan is made first, since the rule may fit its device too. */
static struct cltape_divergence *compare_cured(const struct cure_search *search,
                                               const GPtrArray *rules)
{
    struct cltape_triage *triage = search->triage;
    g_auto(cltape_session) session =
        cltape_session_derive(triage->session, triage->session->prescan);
    session.options.measuring_deadline =
        cltape_events_now() +
        MAX(least_measuring_seconds, measuring_share * triage->request.seconds);
    if (!cltape_session_plan(&session, triage->sides[CLTAPE_GOOD]->device_list))
        return NULL;
    G_GNUC_UNUSED g_autoptr(GPtrArray) all = put_in_force(search, &session, rules);
    return cltape_diff(&session, cltape_triage_pair(triage), NULL, session.repeat);
}

/* Returns the kernel of a difference, or for a build the first of its program; or NULL. */
static const char *kernel_of(const struct cltape_prescan *trace, const char *name,
                             const struct cltape_culprit *culprit)
{
    return *name ? g_intern_string(name)
                 : *cltape_program_kernels(
                       cltape_program_table_find(&trace->program_table, culprit->program));
}

/* Widens the rule to the kernel of a further difference. Sets `*is_wider` if that is new to it. */
static bool widen(struct cure_search *search, const struct cltape_difference *next, bool *is_wider)
{
    struct cltape_session *session = search->triage->session;
    g_autoptr(cltape_culprit) culprit =
        cltape_culprit_find(session->prescan->path, next->call, next->kernel, &session->error);
    const char *kernel = culprit ? kernel_of(session->prescan, next->kernel, culprit) : NULL;
    *is_wider = culprit && search->kernels->len &&
                (kernel ? !g_ptr_array_find(search->kernels, kernel, NULL) : culprit->program) &&
                (!search->fallback || (kernel && search->kernels->len < MOST_KERNELS));
    if (*is_wider && kernel && search->kernels->len < MOST_KERNELS)
        g_ptr_array_add(search->kernels, (void *)kernel);
    else if (*is_wider)
        g_ptr_array_set_size(search->kernels, 0);
    return culprit;
}

static void adopt(const struct cure_search *search, const GPtrArray *rules,
                  const struct cltape_divergence *proof)
{
    struct cltape_triage *triage = search->triage;
    g_autofree char *kernels = join_kernels(search, ", ");
    const struct cltape_voter *fallback = search->fallback;
    triage->cure = (struct cltape_cure){
        cltape_rule_write(rules->pdata[0], UINT64_MAX),
        g_strdup_printf("%s%s%s%s%s.", search->cure->deed, *kernels ? " for " : "", kernels,
                        fallback ? ", such as " : "", fallback ? fallback->name : ""),
        fallback};
    cltape_triage_say(
        triage,
        "With the workaround, %s agrees with %s in the %" PRIu64 " results of the whole trace%s.",
        cltape_triage_name(triage, CLTAPE_BAD), cltape_triage_name(triage, CLTAPE_GOOD),
        proof->totals.compared,
        proof->verdict == CLTAPE_VERDICT_MATCH ? "" : ", as far as those can be judged");
}

static bool prove(struct cure_search *search)
{
    for (bool is_wider = true; is_wider;) {
        cltape_session_progress(search->triage->session, "trying a cure on the whole trace");
        g_autoptr(GPtrArray) rules = make_rules(search);
        g_autofree struct cltape_divergence *proof = rules ? compare_cured(search, rules) : NULL;
        if (!proof)
            return false;
        bool only_doubts = g_str_has_prefix(proof->reason, CLTAPE_IN_DOUBT) &&
                           proof->compared_until == UINT64_MAX &&
                           proof->first.call != search->triage->found->first.call;
        if (proof->verdict == CLTAPE_VERDICT_MATCH || only_doubts) {
            adopt(search, rules, proof);
            return true;
        }
        is_wider = false;
        if (proof->kind && !widen(search, &proof->first, &is_wider))
            return false;
        if (!is_wider)
            cltape_triage_say(search->triage,
                              "'%s = %s' cures that command, but not the whole trace: %s.",
                              search->cure->key, search->value,
                              *proof->reason ? proof->reason : proof->first.message);
    }
    return true;
}

/* Returns the macros that replace the native_ functions of the culprit's program, or NULL. */
static char *precise_functions(const struct cure_search *search)
{
    static const char *const names[] = {"cos",  "exp",   "exp2", "exp10", "log", "log2",  "log10",
                                        "powr", "rsqrt", "sin",  "sqrt",  "tan", "recip", "divide"};
    const struct cltape_recorded_program *program =
        cltape_program_table_find(&search->triage->cut->program_table, search->culprit->program);
    GString *code = g_string_new(NULL);
    for (size_t i = 0; program && i < G_N_ELEMENTS(names); i++) {
        g_autofree char *native = g_strconcat("native_", names[i], NULL);
        const char *definition = g_str_equal(names[i], "recip")    ? "(x) (1.0f / (x))"
                                 : g_str_equal(names[i], "divide") ? "(x, y) ((x) / (y))"
                                                                   : NULL;
        bool is_used = false;
        for (guint text = 0; text < program->texts->len; text++)
            is_used |= strstr(program->texts->pdata[text], native) != NULL;
        if (is_used)
            g_string_append_printf(code, "%s#undef %s\\n#define %s%s%s", code->len ? "\\n" : "",
                                   native, native, definition ? "" : " ",
                                   definition ? definition : names[i]);
    }
    return g_string_free(code, !code->len);
}

static bool has_free_groups(const struct cure_search *search)
{
    const struct cltape_culprit *culprit = search->culprit;
    const struct cltape_recorded_program *program =
        cltape_program_table_find(&search->triage->cut->program_table, culprit->program);
    const struct cltape_kernel_facts *facts =
        program && culprit->launch ? cltape_facts_find(program->facts, culprit->name) : NULL;
    return culprit->work_dim &&
           (!*culprit->local_size ||
            (facts && !(cltape_facts_freedoms(facts) & CLTAPE_FREE_GROUP_SIZE)));
}

/* Returns the value of the cure's key, or NULL if it does not fit the fault. Free it. */
static char *value_for(const struct cure_search *search)
{
    const struct cure *cure = search->cure;
    const struct cltape_culprit *culprit = search->culprit;
    const bool is_met[] = {[ANY_COMMAND] = !culprit->program || culprit->launch,
                           [A_PROGRAM] = culprit->program,
                           [A_FAILED_BUILD] = culprit->program && !culprit->launch,
                           [A_LAUNCH] = culprit->launch,
                           [FREE_GROUPS] = has_free_groups(search)};
    if (!is_met[cure->need] || cure->value)
        return is_met[cure->need] ? g_strdup(cure->value) : NULL;
    if (cure->need == A_LAUNCH)
        return precise_functions(search);
    const struct cltape_function *function =
        cltape_function_find(search->triage->found->first.function);
    return function && !culprit->launch && cltape_equivalent_find(function)
               ? g_strdup(function->name)
               : NULL;
}

static bool try_cure(struct cure_search *search)
{
    struct cltape_triage *triage = search->triage;
    const struct cltape_difference *first = &triage->found->first;
    struct cltape_session *session = triage->session;
    g_autoptr(cltape_culprit) whole =
        cltape_culprit_find(session->prescan->path, first->call, first->kernel, &session->error);
    const char *kernel = whole ? kernel_of(session->prescan, first->kernel, whole) : NULL;
    g_ptr_array_set_size(search->kernels, 0);
    cltape_session_progress(session, "trying a cure: %s", search->cure->key);
    /* The cut of a failed build has no kernels that a rule could name. */
    if (kernel && search->culprit->launch)
        g_ptr_array_add(search->kernels, (void *)kernel);
    bool helps = false;
    if (!whole || !try_on_cut(search, &helps))
        return false;
    if (kernel && !search->culprit->launch && search->culprit->program)
        g_ptr_array_add(search->kernels, (void *)kernel);
    return !helps || prove(search);
}

static bool try_fallbacks(struct cure_search *search)
{
    const struct cltape_triage *triage = search->triage;
    for (guint i = 0; i < triage->voters->len && !triage->cure.rule; i++) {
        search->fallback = triage->voters->pdata[i];
        if (search->fallback->computes_rightly && !search->fallback->is_interpreter &&
            !try_cure(search))
            return false;
    }
    return true;
}

bool cltape_triage_find_cure(struct cltape_triage *triage)
{
    g_autoptr(cltape_culprit) culprit =
        cltape_culprit_find(triage->cut->path, triage->reduction.failing_call,
                            triage->found->first.kernel, &triage->session->error);
    g_autoptr(GPtrArray) kernels = g_ptr_array_new();
    struct cure_search search = {triage, culprit, .kernels = kernels};
    bool is_done = culprit;
    for (size_t i = 0; is_done && i < G_N_ELEMENTS(cures) && !triage->cure.rule; i++) {
        search.cure = &cures[i];
        g_autofree char *value = search.value = value_for(&search);
        is_done = !value || (g_str_equal(cures[i].key, "fallback") ? try_fallbacks(&search)
                                                                   : try_cure(&search));
    }
    return is_done;
}
