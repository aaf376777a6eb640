#include "replayer/adapt/request.h"

#include <string.h>

struct cltape_request cltape_request_as(const struct cltape_request *request,
                                        enum cltape_function_id function)
{
    struct cltape_request other = *request;
    other.function = &cltape_functions[function];
    memset(other.words, 0, sizeof other.words);
    for (size_t name = 0; name < CLTAPE_PARAMETER_NAME_COUNT; name++) {
        unsigned from = request->function->positions[name], to = other.function->positions[name];
        if (from && to)
            other.words[to - 1] = request->words[from - 1];
    }
    return other;
}

void cltape_request_send(struct cltape_request *request, cltape_entry_point entry_point)
{
    const struct cltape_function *function = request->function;
    if (CLTAPE_HAS(function, errcode_ret))
        CLTAPE_WORD(request, errcode_ret) = (uintptr_t)&request->status;
    request->status = CL_SUCCESS;
    request->result = function->invoke(entry_point, request->words);
    if (function->result.kind == CLTAPE_KIND_STATUS)
        request->status = (cl_int)request->result;
    else if (function->result.kind != CLTAPE_KIND_NOTHING && !request->result &&
             request->status == CL_SUCCESS)
        request->status = CLTAPE_NULL_RESULT;
}

void *cltape_room(struct cltape_arena *arena, size_t count, size_t size)
{
    void *room = cltape_arena_alloc(arena, count, size);
    if (!room)
        g_error("out of memory");
    return memset(room, 0, count * size);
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

void cltape_mark_rule_used(struct cltape_engine *engine, const struct cltape_rule *rule)
{
    guint index;
    if (g_ptr_array_find((GPtrArray *)engine->options->rules, rule, &index) &&
        index < CLTAPE_MOST_RULES)
        engine->findings->fired_rules[index] = true;
}

void cltape_log_rule_action(struct cltape_engine *engine, const struct cltape_rule *rule,
                            const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    g_autofree char *deed = g_strdup_vprintf(format, arguments);
    va_end(arguments);
    g_autofree char *text = g_strdup_printf("rule %s: %s", rule->name, deed);
    cltape_remarks_count(&engine->findings->adaptations, engine->site, text, 1);
    cltape_mark_rule_used(engine, rule);
}
