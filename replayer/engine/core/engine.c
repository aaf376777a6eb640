#include "replayer/engine/core/engine.h"

#include <inttypes.h>

/* A command that may be waiting for ever, by no fault of the driver's, is not given that long. */
static const double doubtful_seconds = 10;

void cltape_engine_restart_clock(struct cltape_engine *engine, struct cltape_site site,
                                 uint64_t recorded_ns)
{
    bool builds = site.function && site.function->operation == CLTAPE_OP_BUILD;
    bool is_doubtful = engine->findings->is_contested || engine->findings->may_deadlock;
    double seconds = cltape_time_limit(
        engine->options, is_doubtful && !builds ? doubtful_seconds : CLTAPE_USUAL_SECONDS,
        recorded_ns);
    engine->site = site;
    engine->findings->current_call = site.call;
    engine->findings->current_function = site.function ? site.function->id : CLTAPE_FUNCTION_COUNT;
    engine->findings->current_seconds = seconds;
    cltape_worker_allow(engine->playback->worker, seconds);
}

static void tell_observer(struct cltape_engine *engine, const struct cltape_difference *difference)
{
    struct cltape_deviation deviation = {CLTAPE_VERDICT_MISMATCH, *difference,
                                         engine->findings->fingerprint, ""};
    g_strlcpy(deviation.doubt, engine->why_inconclusive ? engine->why_inconclusive : "",
              sizeof deviation.doubt);
    engine->observer->differ(engine, &deviation);
}

void cltape_engine_differ(struct cltape_engine *engine, struct cltape_site site,
                          const struct cltape_difference *details, const char *format, ...)
{
    if (!cltape_engine_is_going(engine))
        return;
    struct cltape_difference difference = *details;
    difference.call = site.call;
    g_strlcpy(difference.function, site.function ? site.function->name : "",
              sizeof difference.function);
    va_list arguments;
    va_start(arguments, format);
    g_vsnprintf(difference.message, sizeof difference.message, format, arguments);
    va_end(arguments);

    engine->findings->has_failed_call |= difference.status != CL_SUCCESS;
    if (engine->observer) {
        tell_observer(engine, &difference);
        return;
    }
    engine->findings->first = difference;
    if (engine->why_inconclusive) {
        g_autofree char *reason = g_strconcat(CLTAPE_IN_DOUBT, engine->why_inconclusive, NULL);
        cltape_findings_refuse(engine->findings, reason);
    } else {
        engine->findings->verdict = CLTAPE_VERDICT_MISMATCH;
    }
}

bool cltape_engine_refuse(struct cltape_engine *engine, const char *format, ...)
{
    if (!cltape_engine_is_going(engine))
        return false;
    g_autoptr(GString) reason = g_string_new(NULL);
    if (engine->site.function)
        g_string_printf(reason, "call %" PRIu64 " %s: ", engine->site.call,
                        engine->site.function->name);
    va_list arguments;
    va_start(arguments, format);
    g_string_append_vprintf(reason, format, arguments);
    va_end(arguments);
    cltape_findings_refuse(engine->findings, reason->str);
    return false;
}

void cltape_engine_make_inconclusive(struct cltape_engine *engine, const char *reason)
{
    if (!engine->why_inconclusive)
        engine->why_inconclusive = g_strdup(reason);
}

void cltape_engine_note_uninitialised(struct cltape_engine *engine, struct cltape_site site,
                                      cltape_id object, uint64_t bytes)
{
    engine->findings->uninitialised_bytes += bytes;
    cltape_remarks_count(&engine->findings->uninitialised, site,
                         object ? cltape_object_label(object).text : "a copy", bytes);
}

static struct cltape_call_result *result_of(const struct cltape_engine *engine, uint64_t call)
{
    const struct cltape_playback *playback = engine->playback;
    return playback->results && call <= playback->plan.prescan->calls ? &playback->results[call]
                                                                      : NULL;
}

void cltape_engine_note_wrong_data(const struct cltape_engine *engine, struct cltape_site site)
{
    struct cltape_call_result *result = result_of(engine, site.call);
    if (result)
        result->has_wrong_data = true;
}

void cltape_engine_note_result(const struct cltape_engine *engine, uint64_t call,
                               enum cltape_progress progress, cl_int status)
{
    struct cltape_call_result *result = result_of(engine, call);
    if (result) {
        result->progress = (uint8_t)progress;
        result->status = status;
    }
}

/* Calls that could not be made are left out: most only lack what an earlier one failed to make. */
static void note_aftermath(const struct cltape_engine *engine)
{
    const struct cltape_findings *findings = engine->findings;
    uint64_t call = findings->first.message[0] ? findings->first.call : engine->site.call;
    const struct cltape_call_result *result = result_of(engine, call);
    if (!result || result->progress != CLTAPE_MADE)
        return;
    g_autofree char *text = g_strdup_printf("call %" PRIu64 " %s: %s", call,
                                            findings->first.function, findings->first.message);
    cltape_remarks_count(&engine->playback->findings->aftermath, (struct cltape_site){call, NULL},
                         findings->first.message[0] ? text : findings->reason, 1);
}

void cltape_engine_go_on(struct cltape_engine *engine)
{
    if (!engine->findings->verdict || (!engine->playback->results && !engine->task->dump_folder))
        return;
    note_aftermath(engine);
    if (!cltape_engine_is_past_verdict(engine))
        engine->findings = g_memdup2(engine->findings, sizeof *engine->findings);
    engine->findings->verdict = CLTAPE_VERDICT_NONE;
    engine->findings->first.message[0] = '\0';
}
