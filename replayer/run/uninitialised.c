#include "replayer/run/confirmation.h"

#include <inttypes.h>

/* One target's runs, and what they have shown so far. */
struct fill_check {
    struct cltape_fill_runs *runs;
    struct cltape_witnesses *witnesses;
    struct cltape_run *plain;
    struct cltape_findings *findings;    /* the plain run's, which become the final ones */
    uint64_t wrong_output, wrong_digest; /* at which the plain run ended */
    struct cltape_run *logged[CLTAPE_FILL_COUNT], *classified;
};

/* What the witnesses made of the suspect bytes. */
struct answer {
    const char *refuter, *confirmer; /* titles, or NULL; the confirmer is "" for the target */
    bool shows_lost_writes;
};

static const enum cltape_fill logged_fills[] = {CLTAPE_FILL_HUGE, CLTAPE_FILL_NOISE};

void cltape_fill_runs_release(struct cltape_fill_runs *runs)
{
    for (size_t i = 0; i < CLTAPE_INPUT_LOG_COUNT; i++)
        g_clear_pointer(&runs->logs[i], cltape_log_unref);
}

static void share_log(struct cltape_log **slot, struct cltape_log *log)
{
    cltape_log_unref(*slot);
    *slot = g_rc_box_acquire(log);
}

struct cltape_run *cltape_fill_run(struct cltape_fill_runs *runs, enum cltape_fill fill,
                                   struct cltape_fill_plan plan)
{
    struct cltape_task task = *runs->task;
    task.fill = fill;
    task.fill_plan = plan;
    task.skips_idle_programs =
        plan.stage != CLTAPE_STAGE_PLAIN && plan.stage != CLTAPE_STAGE_CLASSIFY;
    for (size_t i = 0; plan.stage >= CLTAPE_STAGE_CLASSIFY && i < CLTAPE_INPUT_FILL_LOG_COUNT; i++)
        task.descriptors[i] = runs->logs[i] ? runs->logs[i]->reader : 0;
    struct cltape_run *run = cltape_run_make(runs->plan, &task, runs->error);
    if (!run || plan.stage == CLTAPE_STAGE_PROBE || plan.stage == CLTAPE_STAGE_WITNESS)
        return run;
    enum cltape_task_input input = plan.stage == CLTAPE_STAGE_PLAIN      ? CLTAPE_INPUT_PLAIN_LOG
                                   : plan.stage == CLTAPE_STAGE_CLASSIFY ? CLTAPE_INPUT_CLASSIFY_LOG
                                   : fill == CLTAPE_FILL_HUGE            ? CLTAPE_INPUT_HUGE_LOG
                                                                         : CLTAPE_INPUT_NOISE_LOG;
    share_log(&runs->logs[input], run->log);
    return run;
}

struct cltape_run *cltape_fill_probe(struct cltape_fill_runs *runs, enum cltape_fill fill,
                                     uint64_t output, uint64_t filled_objects)
{
    return cltape_fill_run(runs, fill,
                           (struct cltape_fill_plan){.stage = CLTAPE_STAGE_PROBE,
                                                     .filled_objects = filled_objects,
                                                     .probed_output = output,
                                                     .ends_at_probed = true});
}

/* A difference that was in doubt stays so. Returns true. */
static bool call_unstable(struct cltape_findings *findings)
{
    if (findings->verdict == CLTAPE_VERDICT_MISMATCH)
        findings->verdict = CLTAPE_VERDICT_UNSTABLE;
    return true;
}

/* With `known_digest`, the run ends at the wrong output if that is as in the plain run. */
static bool log_fill(struct fill_check *check, enum cltape_fill fill, uint64_t known_digest)
{
    cltape_run_destroy(check->logged[fill]);
    check->logged[fill] =
        cltape_fill_run(check->runs, fill,
                        (struct cltape_fill_plan){.stage = CLTAPE_STAGE_LOG,
                                                  .probed_output = check->wrong_output,
                                                  .known_digest = known_digest});
    return check->logged[fill];
}

/* Most differences have nothing to do with uninitialised memory, so the runs end at the wrong
 * output until one shows a change. Then those that ended there are made again in full. */
static bool log_fills(struct fill_check *check, bool *depends)
{
    size_t cut_short = 0;
    for (size_t i = 0; i < G_N_ELEMENTS(logged_fills); i++) {
        if (!log_fill(check, logged_fills[i], *depends ? 0 : check->wrong_digest))
            return false;
        *depends |= check->logged[logged_fills[i]]->fills.probed_digest != check->wrong_digest;
        cut_short += !*depends;
    }
    if (!*depends) {
        g_autoptr(cltape_run) zeroed =
            cltape_fill_probe(check->runs, CLTAPE_FILL_ZERO, check->wrong_output, 0);
        if (!zeroed)
            return false;
        *depends = zeroed->fills.probed_digest != check->wrong_digest;
    }
    for (size_t i = 0; *depends && i < cut_short; i++)
        if (!log_fill(check, logged_fills[i], 0))
            return false;
    return true;
}

static bool classify(struct fill_check *check)
{
    cltape_run_destroy(check->classified);
    check->classified = cltape_fill_run(check->runs, CLTAPE_FILL_ZERO,
                                        (struct cltape_fill_plan){.stage = CLTAPE_STAGE_CLASSIFY});
    return check->classified;
}

static void take_classified_findings(struct fill_check *check)
{
    check->classified->findings.later_differences = check->findings->later_differences;
    *check->findings = check->classified->findings;
    share_log(&check->plain->log, check->classified->log);
    g_bytes_unref(check->plain->printed);
    check->plain->printed =
        check->classified->printed ? g_bytes_ref(check->classified->printed) : NULL;
}

/* Finds a run with a fill that ended too early to have logged all that was classified. */
static const struct cltape_run *find_early_end(const struct fill_check *check)
{
    const struct cltape_run *classified = check->classified;
    for (size_t i = 0; i < G_N_ELEMENTS(logged_fills); i++) {
        const struct cltape_run *run = check->logged[logged_fills[i]];
        if (run->fills.last_output < classified->fills.last_output ||
            (run->findings.verdict != CLTAPE_VERDICT_MATCH &&
             classified->findings.verdict == CLTAPE_VERDICT_MATCH))
            return run;
    }
    return NULL;
}

static bool explain_early_end(struct fill_check *check, const struct cltape_run *run)
{
    if (!cltape_verdict_is_death(run->findings.verdict))
        return call_unstable(check->findings);
    const struct cltape_difference *death = &run->findings.first;
    g_autofree char *reason = g_strdup_printf(
        "the replay differs, but the program seems to rely on memory that it never initialised: "
        "with other contents there, call %" PRIu64 " %s ended in a %s",
        death->call, death->function, cltape_verdict_name(run->findings.verdict));
    cltape_findings_refuse(check->findings, reason);
    return true;
}

/* A byte that varies by itself looks derived, so each fill must give its result again. The order
 * has no short period, so that a fault which comes at regular intervals cannot keep step with it.
 */
static bool repeat_fills(struct fill_check *check, bool *varies)
{
    static const enum cltape_fill order[] = {CLTAPE_FILL_ZERO, CLTAPE_FILL_NOISE, CLTAPE_FILL_HUGE,
                                             CLTAPE_FILL_NOISE};
    const struct cltape_fill_result *found = &check->classified->fills;
    for (size_t i = 0; i < G_N_ELEMENTS(order) && !*varies; i++) {
        g_autoptr(cltape_run) again =
            cltape_fill_probe(check->runs, order[i], found->last_output, 0);
        if (!again)
            return false;
        *varies = again->fills.probed_digest != found->digests[order[i]];
    }
    return true;
}

/* The witness logs its own fills, and then reads the target's suspect bytes. If it refutes some,
 * the target's later runs get its log. */
static struct cltape_run *ask_witness(const struct fill_check *check,
                                      struct cltape_witness *witness)
{
    const struct cltape_fill_result *found = &check->classified->fills;
    g_auto(cltape_fill_runs) runs = {witness->plan, &witness->task, check->runs->error, {0}};
    struct cltape_fill_plan plan = {
        .stage = CLTAPE_STAGE_LOG,
        .probed_output = found->derived_bytes ? found->last_output : found->last_suspect_output,
        .ends_at_probed = true,
    };
    for (size_t i = 0; i < G_N_ELEMENTS(logged_fills); i++) {
        struct cltape_run *run = cltape_fill_run(&runs, logged_fills[i], plan);
        if (!run || !run->fills.last_output)
            return run;
        plan.probed_output = MIN(plan.probed_output, run->fills.last_output);
        cltape_run_destroy(run);
    }
    plan.stage = CLTAPE_STAGE_WITNESS;
    share_log(&runs.logs[CLTAPE_INPUT_CLASSIFY_LOG], check->classified->log);
    struct cltape_run *run = cltape_fill_run(&runs, CLTAPE_FILL_ZERO, plan);
    if (run && run->fills.is_refuted)
        share_log(&check->runs->logs[CLTAPE_INPUT_WITNESS_LOG], run->log);
    return run;
}

/* Any witness can show that the recorded bytes are what the kernels write. But one of the target's
 * own family may share its fault, so that confirms nothing. */
static bool ask_witnesses(struct fill_check *check, struct answer *answer)
{
    const struct cltape_fill_result *found = &check->classified->fills;
    if (cltape_plan_is_reference(check->runs->plan, &check->classified->findings)) {
        answer->confirmer = "";
        return true;
    }
    const GPtrArray *list = cltape_witnesses_list(check->witnesses, check->runs->error);
    for (guint i = 0; list && i < list->len && !answer->refuter && !answer->confirmer; i++) {
        struct cltape_witness *witness = list->pdata[i];
        g_autoptr(cltape_run) run = ask_witness(check, witness);
        if (!run)
            return false;
        const struct cltape_fill_result *seen = &run->fills;
        answer->shows_lost_writes = seen->shows_lost_writes;
        check->witnesses->refuter = seen->shows_lost_writes ? witness->plan : NULL;
        if (seen->is_refuted)
            answer->refuter = witness->title;
        else if (witness->is_independent &&
                 seen->confirmed_unwritten_bytes == found->suspect_unwritten_bytes &&
                 (!found->derived_bytes || seen->last_output == found->last_output))
            answer->confirmer = witness->title;
    }
    return list;
}

/* Classifies again, now with the refuted bytes as the only wrong ones. */
static bool report_refuted(struct fill_check *check, const struct answer *answer)
{
    if (!classify(check))
        return false;
    if (check->classified->findings.verdict == CLTAPE_VERDICT_MATCH)
        return call_unstable(check->findings);
    take_classified_findings(check);
    /* No rounding leaves a byte unwritten, so that takes no facts. */
    if (answer->shows_lost_writes && check->findings->lacks_facts) {
        check->findings->verdict = CLTAPE_VERDICT_MISMATCH;
        check->findings->is_in_doubt = false;
        check->findings->reason[0] = '\0';
    }
    cltape_remarks_add(&check->findings->notes,
                       "on the target, this output depends on what new objects held before; %s "
                       "writes the wrong bytes as recorded, so %s",
                       answer->refuter,
                       answer->shows_lost_writes ? "the target loses writes"
                                                 : "that does not explain them");
    return true;
}

/* Bisects for the fewest objects, from the first on, whose fill changes the output. The last of
 * them is a cause. Returns the run that fills just those. */
static struct cltape_run *find_origin(struct cltape_fill_runs *runs,
                                      const struct cltape_fill_result *found)
{
    uint64_t zeroed = found->digests[CLTAPE_FILL_ZERO];
    enum cltape_fill fill =
        found->digests[CLTAPE_FILL_HUGE] != zeroed ? CLTAPE_FILL_HUGE : CLTAPE_FILL_NOISE;
    uint64_t too_few = 0, enough = MAX(found->new_objects, 1);
    g_autoptr(cltape_run) changed = NULL;
    while (enough - too_few > 1) {
        uint64_t middle = too_few + (enough - too_few) / 2;
        g_autoptr(cltape_run) run = cltape_fill_probe(runs, fill, found->last_output, middle);
        if (!run)
            return NULL;
        if (run->fills.probed_digest == zeroed) {
            too_few = middle;
            continue;
        }
        enough = middle;
        cltape_run_destroy(changed);
        changed = g_steal_pointer(&run);
    }
    return changed ? g_steal_pointer(&changed)
                   : cltape_fill_probe(runs, fill, found->last_output, enough);
}

/* Makes the verdict UNSUPPORTED, for a reason that names the object and the kernel. If a witness
 * has confirmed the derived bytes, the fault is the program's. */
static bool report_derived(struct fill_check *check, bool is_confirmed)
{
    struct cltape_findings *findings = check->findings;
    /* A difference that is in doubt has its reason already. */
    if (findings->verdict != CLTAPE_VERDICT_MISMATCH)
        return true;
    check->runs->task->purpose = "looking for the uninitialised object";
    g_autoptr(cltape_run) run = find_origin(check->runs, &check->classified->fills);
    if (!run)
        return false;
    const char *origin_kernel = run->fills.origin_kernel;
    g_autofree char *kernel =
        g_strndup(*origin_kernel ? origin_kernel : findings->first.kernel, CLTAPE_NAME_SIZE);
    struct cltape_label object = cltape_object_label(run->fills.origin);
    g_autofree char *reason =
        is_confirmed
            ? g_strdup_printf("the program computes with uninitialised memory, so its result is "
                              "undefined: kernel %s gets %s before all of it is written. "
                              "Initialise %s, or bless the trace to compare with known contents",
                              kernel, object.text, object.text)
            : g_strdup_printf("the output is computed from uninitialised memory: kernel %s gets %s "
                              "before all of it is written. Either the program is at fault or the "
                              "target loses writes, and no witness could tell "
                              "which. " CLTAPE_WITNESS_ADVICE,
                              kernel, object.text);
    cltape_findings_refuse(findings, reason);
    return true;
}

static void report_unconfirmed(struct fill_check *check)
{
    const struct cltape_fill_result *found = &check->classified->fills;
    const struct cltape_suspect_site *first = &found->first_suspect;
    g_autofree char *reason = g_strdup_printf(
        "call %" PRIu64 ": %s has bytes that kernel %.*s left unwritten here, but that were not 0 "
        "when recorded (%" PRIu64 " such bytes in all). Either the program never writes them or "
        "the target loses writes, and no witness could tell which. " CLTAPE_WITNESS_ADVICE,
        first->call, first->object ? cltape_object_label(first->object).text : "a copy",
        CLTAPE_NAME_SIZE - 1, first->kernel, found->suspect_unwritten_bytes);
    cltape_findings_refuse(check->findings, reason);
}

/* This is the table of verdicts in result/fills.h. */
static bool conclude(struct fill_check *check)
{
    bool has_unwritten = check->classified->fills.suspect_unwritten_bytes,
         has_derived = check->classified->fills.derived_bytes;
    struct answer answer = {0};
    if ((has_unwritten || has_derived) && !ask_witnesses(check, &answer))
        return false;
    if (answer.refuter)
        return report_refuted(check, &answer);
    take_classified_findings(check);
    if (has_derived)
        return report_derived(check, answer.confirmer != NULL);
    if (has_unwritten && answer.confirmer && *answer.confirmer)
        cltape_remarks_add(&check->findings->notes, "%s leaves the same bytes unwritten",
                           answer.confirmer);
    if (has_unwritten && !answer.confirmer && check->findings->verdict == CLTAPE_VERDICT_MATCH)
        report_unconfirmed(check);
    return true;
}

static bool run_stages(struct fill_check *check)
{
    bool depends = false;
    if (!log_fills(check, &depends))
        return false;
    if (!depends)
        return true;
    if (!classify(check))
        return false;
    const struct cltape_fill_result *found = &check->classified->fills;
    const struct cltape_run *early_end = find_early_end(check);
    if (early_end)
        return explain_early_end(check, early_end);
    if (found->varied_bytes || found->last_output < check->wrong_output)
        return call_unstable(check->findings);
    bool varies = false;
    if (found->derived_bytes && !repeat_fills(check, &varies))
        return false;
    if (!varies)
        return conclude(check);
    take_classified_findings(check);
    return call_unstable(check->findings);
}

bool cltape_uninitialised_judge(struct cltape_fill_runs *runs, struct cltape_witnesses *witnesses,
                                struct cltape_run *plain)
{
    /* A plain run has no fill, or zeroes if it looks for lost writes. */
    const uint64_t *digests = plain->fills.digests;
    struct fill_check check = {runs,
                               witnesses,
                               plain,
                               &plain->findings,
                               plain->fills.last_output,
                               .wrong_digest =
                                   digests[CLTAPE_FILL_NONE] | digests[CLTAPE_FILL_ZERO]};
    runs->task->purpose = "checking for uninitialised memory";
    bool is_done = run_stages(&check);
    for (size_t i = 0; i < CLTAPE_FILL_COUNT; i++)
        cltape_run_destroy(check.logged[i]);
    cltape_run_destroy(check.classified);
    return is_done;
}
