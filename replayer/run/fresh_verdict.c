#include "replayer/run/fresh_verdict.h"

#include "replayer/run/fresh_origin.h"

#include <inttypes.h>

/* One target's runs, and what they have shown so far. */
struct inquiry {
    struct cltape_fill_runs *runs;
    struct cltape_witnesses *witnesses;
    struct cltape_findings *findings;
    uint64_t suspect, suspect_digest; /* the plain run's wrong output */
    struct cltape_attempt *logged[CLTAPE_FILL_COUNT], *judge;
};

/* What the witnesses made of the claims. */
struct testimony {
    const char *refuter, *confirmer; /* titles, or NULL */
    bool shows_lost_writes;
};

static const enum cltape_fill logged_fills[] = {CLTAPE_FILL_HUGE, CLTAPE_FILL_NOISE};

static bool has_died(const struct cltape_attempt *attempt)
{
    return cltape_verdict_is_death(attempt->findings.verdict);
}

/* A difference that was in doubt stays so. */
static bool call_unstable(struct cltape_findings *findings)
{
    if (findings->verdict == CLTAPE_VERDICT_MISMATCH)
        findings->verdict = CLTAPE_VERDICT_UNSTABLE;
    return true;
}

/* With `known_digest`, the run ends at the suspect if that is as in the plain run. */
static bool log_fill(struct inquiry *inquiry, enum cltape_fill fill, uint64_t known_digest)
{
    g_free(inquiry->logged[fill]);
    inquiry->logged[fill] =
        cltape_fill_run(inquiry->runs, (struct cltape_fill_plan){.stage = CLTAPE_STAGE_LOG,
                                                                 .fill = fill,
                                                                 .watched = inquiry->suspect,
                                                                 .known_digest = known_digest});
    return inquiry->logged[fill];
}

static bool is_unchanged(const struct inquiry *inquiry, const struct cltape_attempt *attempt)
{
    return attempt->evidence.watched_digest == inquiry->suspect_digest;
}

/* Most differences have nothing to do with fresh memory, so the runs end at the suspect until one
 * shows a change. Then those that ended there are made again in full. */
static bool log_fills(struct inquiry *inquiry, bool *depends)
{
    size_t cut_short = 0;
    for (size_t i = 0; i < G_N_ELEMENTS(logged_fills); i++) {
        if (!log_fill(inquiry, logged_fills[i], *depends ? 0 : inquiry->suspect_digest))
            return false;
        *depends |= !is_unchanged(inquiry, inquiry->logged[logged_fills[i]]);
        cut_short += !*depends;
    }
    if (!*depends) {
        g_autofree struct cltape_attempt *zeroed =
            cltape_fill_probe(inquiry->runs, CLTAPE_FILL_ZERO, inquiry->suspect, 0);
        if (!zeroed)
            return false;
        *depends = !is_unchanged(inquiry, zeroed);
    }
    for (size_t i = 0; *depends && i < cut_short; i++)
        if (!log_fill(inquiry, logged_fills[i], 0))
            return false;
    return true;
}

static bool run_judge(struct inquiry *inquiry)
{
    g_free(inquiry->judge);
    inquiry->judge =
        cltape_fill_run(inquiry->runs, (struct cltape_fill_plan){.stage = CLTAPE_STAGE_JUDGE,
                                                                 .fill = CLTAPE_FILL_ZERO});
    return inquiry->judge;
}

/* A run with a fill that ended before the judge did, which leaves later outputs unsorted. */
static const struct cltape_attempt *find_early_end(const struct inquiry *inquiry)
{
    const struct cltape_attempt *judge = inquiry->judge;
    for (size_t i = 0; i < G_N_ELEMENTS(logged_fills); i++) {
        const struct cltape_attempt *run = inquiry->logged[logged_fills[i]];
        if (run->evidence.reached < judge->evidence.reached ||
            (run->findings.verdict != CLTAPE_VERDICT_MATCH &&
             judge->findings.verdict == CLTAPE_VERDICT_MATCH))
            return run;
    }
    return NULL;
}

static bool explain_early_end(struct inquiry *inquiry, const struct cltape_attempt *run)
{
    if (!has_died(run))
        return call_unstable(inquiry->findings);
    const struct cltape_difference *death = &run->findings.first;
    g_autofree char *reason = g_strdup_printf(
        "the replay differs, but the program seems to rely on memory that it never initialised: "
        "with other contents there, call %" PRIu64 " %s ended in a %s",
        death->call, death->function, cltape_verdict_name(run->findings.verdict));
    cltape_findings_refuse(inquiry->findings, reason);
    return true;
}

/* A byte that varies by itself looks derived, so each fill must give its result again. The order
 * has no short period, so that a fault which comes at regular intervals cannot keep step with it.
 */
static bool repeat_fills(struct inquiry *inquiry, bool *varies)
{
    static const enum cltape_fill order[] = {CLTAPE_FILL_ZERO, CLTAPE_FILL_NOISE, CLTAPE_FILL_HUGE,
                                             CLTAPE_FILL_NOISE};
    const struct cltape_fill_evidence *judged = &inquiry->judge->evidence;
    for (size_t i = 0; i < G_N_ELEMENTS(order) && !*varies; i++) {
        g_autofree struct cltape_attempt *again =
            cltape_fill_probe(inquiry->runs, order[i], judged->reached, 0);
        if (!again)
            return false;
        *varies = again->evidence.watched_digest != judged->digests[order[i]];
    }
    return true;
}

/* The witness's own logs come and go, while the claims and their refutation are the target's. */
static struct cltape_attempt *hear(const struct inquiry *inquiry, struct cltape_witness *witness)
{
    const struct cltape_fill_evidence *judged = &inquiry->judge->evidence;
    FILE **shared = inquiry->runs->logs;
    g_auto(cltape_fill_runs) runs = {&witness->production->job, inquiry->runs->error, {0}};
    struct cltape_fill_plan plan = {
        .stage = CLTAPE_STAGE_LOG,
        .watched = judged->derived_bytes ? judged->reached : judged->last_claim,
        .ends_at_watched = true,
    };
    for (size_t i = 0; i < G_N_ELEMENTS(logged_fills); i++) {
        plan.fill = logged_fills[i];
        struct cltape_attempt *attempt = cltape_fill_run(&runs, plan);
        if (!attempt || !attempt->evidence.reached)
            return attempt;
        plan.watched = MIN(plan.watched, attempt->evidence.reached);
        g_free(attempt);
    }
    plan.stage = CLTAPE_STAGE_WITNESS;
    plan.fill = CLTAPE_FILL_ZERO;
    runs.logs[CLTAPE_LOG_CLAIMS] = shared[CLTAPE_LOG_CLAIMS];
    struct cltape_attempt *attempt = cltape_fill_run(&runs, plan);
    runs.logs[CLTAPE_LOG_CLAIMS] = NULL;
    if (attempt && attempt->evidence.refuted)
        shared[CLTAPE_LOG_REFUTED] = g_steal_pointer(&runs.logs[CLTAPE_LOG_REFUTED]);
    return attempt;
}

/* Any witness can show that the recorded bytes are what the kernels write. But a relative of the
 * target may share its fault, so it confirms nothing. */
static bool hear_witnesses(struct inquiry *inquiry, struct testimony *testimony)
{
    const struct cltape_fill_evidence *judged = &inquiry->judge->evidence;
    if (cltape_job_is_reference(inquiry->runs->job, &inquiry->judge->findings)) {
        testimony->confirmer = "";
        return true;
    }
    const GPtrArray *list = cltape_witnesses_list(inquiry->witnesses, inquiry->runs->error);
    for (guint i = 0; list && i < list->len && !testimony->refuter && !testimony->confirmer; i++) {
        struct cltape_witness *witness = list->pdata[i];
        g_autofree struct cltape_attempt *attempt = hear(inquiry, witness);
        if (!attempt)
            return false;
        const struct cltape_fill_evidence *heard = &attempt->evidence;
        testimony->shows_lost_writes = heard->shows_lost_writes;
        if (heard->refuted)
            testimony->refuter = witness->title;
        else if (witness->is_independent && heard->confirmed_claims == judged->claims &&
                 (!judged->derived_bytes || heard->reached == judged->reached))
            testimony->confirmer = witness->title;
    }
    return list;
}

static void take_judges_findings(struct inquiry *inquiry)
{
    inquiry->judge->findings.aftermath = inquiry->findings->aftermath;
    *inquiry->findings = inquiry->judge->findings;
}

static bool convict(struct inquiry *inquiry, const struct testimony *testimony)
{
    if (!run_judge(inquiry))
        return false;
    if (inquiry->judge->findings.verdict == CLTAPE_VERDICT_MATCH)
        return call_unstable(inquiry->findings);
    take_judges_findings(inquiry);
    cltape_remarks_add(&inquiry->findings->notes,
                       "on the target, this output depends on what new objects held before; %s "
                       "writes the wrong bytes as recorded, so %s",
                       testimony->refuter,
                       testimony->shows_lost_writes ? "the target loses writes"
                                                    : "that does not explain them");
    return true;
}

static void ask_for_witness(struct inquiry *inquiry)
{
    const struct cltape_fill_evidence *judged = &inquiry->judge->evidence;
    const struct cltape_claim_site *first = &judged->first_claim;
    g_autofree char *reason = g_strdup_printf(
        "call %" PRIu64 ": %s has bytes that kernel %.*s left unwritten here, but that were not 0 "
        "when recorded (%" PRIu64 " such bytes in all). Either the program never writes them or "
        "the target loses writes, and no witness could tell which. " CLTAPE_WITNESS_ADVICE,
        first->call, first->object ? cltape_object_label(first->object).text : "a copy",
        CLTAPE_NAME_SIZE - 1, first->kernel, judged->claims);
    cltape_findings_refuse(inquiry->findings, reason);
}

static bool conclude(struct inquiry *inquiry)
{
    const struct cltape_fill_evidence *judged = &inquiry->judge->evidence;
    struct testimony testimony = {0};
    if ((judged->claims || judged->derived_bytes) && !hear_witnesses(inquiry, &testimony))
        return false;
    if (testimony.refuter)
        return convict(inquiry, &testimony);
    take_judges_findings(inquiry);
    if (judged->derived_bytes)
        return cltape_fresh_origin_blame(inquiry->runs, judged, testimony.confirmer != NULL,
                                         inquiry->findings);
    if (judged->claims && testimony.confirmer && *testimony.confirmer)
        cltape_remarks_add(&inquiry->findings->notes, "%s leaves the same bytes unwritten",
                           testimony.confirmer);
    if (judged->claims && !testimony.confirmer &&
        inquiry->findings->verdict == CLTAPE_VERDICT_MATCH)
        ask_for_witness(inquiry);
    return true;
}

static bool inquire(struct inquiry *inquiry)
{
    bool depends = false;
    if (!log_fills(inquiry, &depends))
        return false;
    if (!depends)
        return true;
    if (!run_judge(inquiry))
        return false;
    const struct cltape_fill_evidence *judged = &inquiry->judge->evidence;
    const struct cltape_attempt *early_end = find_early_end(inquiry);
    if (early_end)
        return explain_early_end(inquiry, early_end);
    if (judged->varied_bytes || judged->reached < inquiry->suspect)
        return call_unstable(inquiry->findings);
    bool varies = false;
    if (judged->derived_bytes && !repeat_fills(inquiry, &varies))
        return false;
    if (!varies)
        return conclude(inquiry);
    take_judges_findings(inquiry);
    return call_unstable(inquiry->findings);
}

bool cltape_fresh_verdict(struct cltape_fill_runs *runs, struct cltape_witnesses *witnesses,
                          const struct cltape_fill_evidence *plain,
                          struct cltape_findings *findings)
{
    struct inquiry inquiry = {runs, witnesses, findings, plain->reached,
                              .suspect_digest = plain->digests[CLTAPE_FILL_NONE] |
                                                plain->digests[CLTAPE_FILL_ZERO]};
    runs->job->purpose = "checking for uninitialised memory";
    bool is_done = inquire(&inquiry);
    for (size_t i = 0; i < CLTAPE_FILL_COUNT; i++)
        g_free(inquiry.logged[i]);
    g_free(inquiry.judge);
    return is_done;
}
