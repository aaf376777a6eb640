#include "replayer/engine/core/verdict.h"

#include "replayer/engine/core/engine.h"

#include <inttypes.h>

/* `difference` and `reason` may be NULL. */
static void halt(struct cltape_engine *engine, enum cltape_verdict verdict,
                 const struct cltape_difference *difference, const char *reason)
{
    if (!cltape_engine_is_going(engine))
        return;
    engine->is_halted = true;
    if (engine->is_trial)
        return;
    if (difference)
        engine->findings->first = *difference;
    if (reason)
        g_strlcpy(engine->findings->reason, reason, sizeof engine->findings->reason);
    engine->findings->is_in_doubt = difference && reason;
    engine->findings->verdict = verdict;
}

enum {
    MOST_OUTCOMES = 10000
};

/* Of wrong data, only the first output is logged. */
static void log_outcome(struct cltape_engine *engine, const struct cltape_difference *difference)
{
    static uint64_t wrong_outputs, others;
    struct cltape_outcome outcome = {CLTAPE_VERDICT_MISMATCH, *difference,
                                     .fingerprint = engine->findings->fingerprint};
    if (engine->why_inconclusive)
        g_strlcpy(outcome.doubt, engine->why_inconclusive, sizeof outcome.doubt);
    if (difference->is_data && !wrong_outputs++)
        cltape_engine_log(engine, CLTAPE_LOG_WRONG_OUTPUT, 0, &outcome, sizeof outcome);
    else if (!difference->is_data && others++ < MOST_OUTCOMES)
        cltape_engine_log(engine, CLTAPE_LOG_OUTCOME, difference->call, &outcome, sizeof outcome);
    else if (!difference->is_data)
        cltape_engine_refuse(engine, "%d calls have not gone as recorded", MOST_OUTCOMES);
}

void cltape_engine_differ(struct cltape_engine *engine, struct cltape_site site,
                          const struct cltape_difference *details, const char *format, ...)
{
    if (!cltape_engine_is_going(engine))
        return;
    struct cltape_difference difference = *details;
    cltape_difference_set_site(&difference, site);
    va_list arguments;
    va_start(arguments, format);
    g_vsnprintf(difference.message, sizeof difference.message, format, arguments);
    va_end(arguments);

    engine->findings->has_failed_call |= difference.status != CL_SUCCESS;
    if (engine->observer && !engine->observer->ends_at_difference) {
        log_outcome(engine, &difference);
    } else if (engine->why_inconclusive) {
        g_autofree char *reason = g_strconcat(CLTAPE_IN_DOUBT, engine->why_inconclusive, NULL);
        halt(engine, CLTAPE_VERDICT_UNSUPPORTED, &difference, reason);
    } else {
        halt(engine, CLTAPE_VERDICT_MISMATCH, &difference, NULL);
    }
}

void cltape_engine_note_unjudged(struct cltape_engine *engine, struct cltape_site site,
                                 const struct cltape_outcome *outcome)
{
    struct cltape_findings *findings = engine->findings;
    cltape_remarks_count(&findings->unjudged_causes, site, outcome->doubt, 1);
    if (findings->unjudged.verdict)
        return;
    findings->unjudged = *outcome;
    cltape_difference_set_site(&findings->unjudged.difference, site);
}

void cltape_engine_note_ignored(struct cltape_engine *engine, struct cltape_site site)
{
    engine->findings->ignored_outputs++;
    cltape_remarks_count(&engine->findings->notes, site,
                         "bytes that depend on an ignored kernel were not judged", 1);
}

bool cltape_engine_refuse(struct cltape_engine *engine, const char *format, ...)
{
    g_autoptr(GString) reason = g_string_new(NULL);
    if (engine->site.function)
        g_string_printf(reason, "call %" PRIu64 " %s: ", engine->site.call,
                        engine->site.function->name);
    va_list arguments;
    va_start(arguments, format);
    g_string_append_vprintf(reason, format, arguments);
    va_end(arguments);
    halt(engine, CLTAPE_VERDICT_UNSUPPORTED, NULL, reason->str);
    return false;
}

void cltape_engine_suggest_portable(const struct cltape_engine *engine)
{
    if (!engine->plan->prescan->is_portable)
        cltape_remarks_add(&engine->findings->notes,
                           "record again with --portable, or --portable=TARGET: a program that "
                           "heeds its device's limits and extensions then asks for less");
}

void cltape_engine_conclude(struct cltape_engine *engine, enum cltape_verdict verdict)
{
    halt(engine, verdict, NULL, NULL);
}

void cltape_engine_make_inconclusive(struct cltape_engine *engine, const char *reason)
{
    if (!engine->why_inconclusive)
        engine->why_inconclusive = g_intern_string(reason);
}

/* Calls that could not be made are left out: most only lack what an earlier one failed to make. */
static void list_later_difference(const struct cltape_engine *engine)
{
    const struct cltape_difference *difference = &engine->findings->first;
    bool differs = difference->message[0];
    uint64_t call = differs ? difference->call : engine->site.call;
    const struct cltape_call_result *result = cltape_engine_result(engine, call);
    if (!result || result->progress != CLTAPE_MADE)
        return;
    g_autofree char *text =
        g_strdup_printf("call %" PRIu64 " %s: %s", call, difference->function, difference->message);
    cltape_remarks_count(&engine->shared_findings->later_differences,
                         (struct cltape_site){call, NULL},
                         differs ? text : engine->findings->reason, 1);
}

/* A target that fails the preflight has results worth keeping, but no outputs. */
static bool plays_past_verdict(const struct cltape_engine *engine)
{
    return engine->results || (engine->task->dump_folder && engine->position);
}

bool cltape_engine_continues(struct cltape_engine *engine)
{
    if (engine->is_halted && !engine->is_trial) {
        if (!plays_past_verdict(engine))
            return false;
        list_later_difference(engine);
        if (!cltape_engine_is_past_verdict(engine))
            engine->findings = g_memdup2(engine->findings, sizeof *engine->findings);
        engine->findings->first.message[0] = '\0';
    }
    engine->is_halted = false;
    return cltape_engine_is_going(engine);
}

bool cltape_engine_is_past_verdict(const struct cltape_engine *engine)
{
    return engine->findings != engine->shared_findings;
}
