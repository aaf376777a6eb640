#include "replayer/engine/core/engine.h"

/* The time limit while a command may be waiting for ever, by no fault of the driver's. */
static const double short_seconds = 10;

/* Varied kernels take much longer to compile and to run. */
static const double varied_slowdown = 5;

void cltape_engine_restart_clock(struct cltape_engine *engine, struct cltape_site site,
                                 uint64_t recorded_ns)
{
    bool builds = site.function && site.function->operation == CLTAPE_OP_BUILD;
    bool may_wait_for_ever = engine->findings->may_await_host || engine->findings->may_deadlock;
    double seconds = cltape_time_limit(
        engine->options, may_wait_for_ever && !builds ? short_seconds : CLTAPE_USUAL_SECONDS,
        recorded_ns);
    if (engine->task->is_varied)
        seconds *= varied_slowdown;
    engine->site = site;
    engine->findings->current_call = site.call;
    engine->findings->current_function = site.function ? site.function->id : CLTAPE_FUNCTION_COUNT;
    engine->findings->current_seconds = seconds;
    cltape_worker_allow(engine->worker, seconds);
}

void cltape_engine_allow_wait(struct cltape_engine *engine)
{
    cltape_engine_restart_clock(engine, engine->site, engine->time_ns);
}

bool cltape_engine_adapt(struct cltape_engine *engine, const char *format, ...)
{
    if (engine->options->is_strict)
        return false;
    va_list arguments;
    va_start(arguments, format);
    g_autofree char *text = g_strdup_vprintf(format, arguments);
    va_end(arguments);
    cltape_remarks_count(&engine->findings->adaptations, engine->site, text, 1);
    return true;
}

bool cltape_engine_compares_refusals(const struct cltape_engine *engine)
{
    return engine->task->compares_refusals && !engine->options->may_change_local_size;
}

void cltape_engine_log(const struct cltape_engine *engine, enum cltape_log_kind kind, uint64_t key,
                       const void *bytes, size_t size)
{
    cltape_log_append(engine->log, kind, key, bytes, size, engine->trouble);
}

void cltape_engine_note_uninitialised(struct cltape_engine *engine, struct cltape_site site,
                                      cltape_id object, uint64_t bytes)
{
    engine->findings->uninitialised_bytes += bytes;
    cltape_remarks_count(&engine->findings->uninitialised, site,
                         object ? cltape_object_label(object).text : "a copy", bytes);
}

struct cltape_call_result *cltape_engine_result(const struct cltape_engine *engine, uint64_t call)
{
    return engine->results && call <= engine->plan->prescan->calls ? &engine->results[call] : NULL;
}

void cltape_engine_note_wrong_data(const struct cltape_engine *engine, struct cltape_site site)
{
    struct cltape_call_result *result = cltape_engine_result(engine, site.call);
    if (result)
        result->has_wrong_data = true;
}

void cltape_engine_note_result(const struct cltape_engine *engine, uint64_t call,
                               enum cltape_progress progress, cl_int status)
{
    struct cltape_call_result *result = cltape_engine_result(engine, call);
    if (result) {
        result->progress = (uint8_t)progress;
        result->status = status;
    }
}
