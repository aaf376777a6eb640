#include "replayer/engine/engine.h"

#include <inttypes.h>

/* Enough for a cold compiler on a machine that is much slower than the recorded one. */
static const double base_seconds = 300, slowdown = 10;

/* A kernel that may be waiting for the host is not given that long. */
static const double contested_seconds = 10;

void cltape_engine_step(struct cltape_engine *engine, struct cltape_site site, uint64_t recorded_ns)
{
    bool builds = site.function && site.function->operation == CLTAPE_OP_BUILD;
    double seconds = engine->findings->is_contested && !builds ? contested_seconds : base_seconds;
    seconds += slowdown * (double)recorded_ns * 1e-9;
    if (engine->setup->timeout > 0)
        seconds = engine->setup->timeout;
    engine->site = site;
    engine->findings->current_call = site.call;
    engine->findings->current_function = site.function ? site.function->id : CLTAPE_FUNCTION_COUNT;
    engine->findings->current_seconds = seconds;
    cltape_worker_allow(engine->setup->worker, seconds);
}

void cltape_engine_differ(struct cltape_engine *engine, struct cltape_site site,
                          const struct cltape_difference *details, const char *format, ...)
{
    if (!cltape_engine_is_going(engine))
        return;
    struct cltape_difference *first = &engine->findings->first;
    *first = *details;
    first->call = site.call;
    g_strlcpy(first->function, site.function ? site.function->name : "", sizeof first->function);
    va_list arguments;
    va_start(arguments, format);
    g_vsnprintf(first->message, sizeof first->message, format, arguments);
    va_end(arguments);

    if (engine->doubt) {
        g_autofree char *reason = g_strconcat(
            "the replay differs, but that may not be the driver's doing: ", engine->doubt, NULL);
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

void cltape_engine_doubt(struct cltape_engine *engine, const char *reason)
{
    if (!engine->doubt)
        engine->doubt = g_strdup(reason);
}
