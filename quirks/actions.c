/* Chooses the actions for a call, and has those on flags and launches. See host.h. */
#include "quirks/builds.h"
#include "quirks/fallback.h"
#include "quirks/local_size.h"
#include "quirks/routes.h"

GRecMutex cltape_actions_lock;

static void clear_flags(struct cltape_request *request, enum cltape_key key,
                        enum cltape_group group)
{
    uint64_t *flags = cltape_request_flags(request);
    if (!flags)
        return;
    uint64_t original = *flags;
    CLTAPE_FOR_EACH_RULE (rule, cltape_request_quirks(request), UINT64_C(1) << key)
        for (const struct cltape_setting *setting = NULL;
             (setting = cltape_rule_next(rule, key, setting));)
            for (uint64_t set; (set = *flags & setting->number); *flags &= ~(set & -set))
                cltape_request_report(request, CLTAPE_NOTICE_ACTION, rule, "flag %s is cleared",
                                      cltape_constant_name(group, set & -set));
    if (key == CLTAPE_KEY_clear_mem_flags && original & ~*flags & CL_MEM_USE_HOST_PTR)
        *flags |= CL_MEM_COPY_HOST_PTR;
    request->makes_imitation |= *flags != original;
}

/* Returns the rules that act on this kernel's launches. Each name is matched once on a device. */
static const GPtrArray *find_launch_rules(const struct cltape_request *request, const char *kernel)
{
    struct cltape_host_device *device = &request->host->devices[request->device];
    CLTAPE_LOCK_ACTIONS();
    if (!device->launch_rules)
        device->launch_rules = g_hash_table_new(g_str_hash, g_str_equal);
    GPtrArray *rules = g_hash_table_lookup(device->launch_rules, kernel);
    if (rules)
        return rules;
    g_hash_table_insert(device->launch_rules, g_strdup(kernel), rules = g_ptr_array_new());
    CLTAPE_FOR_EACH_RULE (rule, &device->quirks, CLTAPE_LAUNCH_KEYS)
        if (cltape_rule_covers(rule, (const char *[]){kernel, NULL}))
            g_ptr_array_add(rules, (void *)rule);
    return rules;
}

static bool is_due(const struct cltape_rule *rule, enum cltape_key key, uint64_t launches)
{
    const struct cltape_setting *every = cltape_rule_next(rule, key, NULL);
    return every && launches % every->number == 0;
}

static uint64_t count_launch(struct cltape_host *host, const struct cltape_rule *rule)
{
    CLTAPE_LOCK_ACTIONS();
    if (!host->launch_counts)
        host->launch_counts = g_hash_table_new(NULL, NULL);
    uint64_t launches = (uintptr_t)g_hash_table_lookup(host->launch_counts, rule) + 1;
    g_hash_table_insert(host->launch_counts, (void *)rule, cltape_pointer(launches));
    return launches;
}

static void flush_if_due(const struct cltape_request *request, const struct cltape_rule *rule)
{
    struct cltape_host *host = request->host;
    uint64_t launches = count_launch(host, rule);
    bool finishes = is_due(rule, CLTAPE_KEY_finish_every, launches);
    if (!finishes && !is_due(rule, CLTAPE_KEY_flush_every, launches))
        return;
    finishes &= host->ops->may_wait(host);
    cltape_request_report(request, CLTAPE_NOTICE_ACTION, rule, "the queue is %s after a launch",
                          finishes ? "finished" : "flushed");
    (finishes ? host->cl->clFinish : host->cl->clFlush)(CLTAPE_POINTER(request, command_queue));
}

static void limit_local_size(struct cltape_request *request, const struct cltape_rule *rule,
                             const char *kernel)
{
    const struct cltape_setting *most = cltape_rule_next(rule, CLTAPE_KEY_max_local_size, NULL);
    if (most && cltape_request_limit_local_size(request, most->number))
        cltape_request_report(request, CLTAPE_NOTICE_ACTION, rule,
                              "kernel %s runs with another local size", kernel);
}

/* Returns false if the launch is still to be made. */
static bool launch_on_fallback(struct cltape_request *request, const struct cltape_rule *rule,
                               const char *kernel)
{
    if (!request->host->has_fallback) {
        cltape_request_report(
            request, CLTAPE_NOTICE_NOTE, rule,
            "rule %s would run kernel %s on another device; name one with --fallback", rule->name,
            kernel);
        return false;
    }
    cltape_request_report(request, CLTAPE_NOTICE_ACTION, rule,
                          "kernel %s runs on the fallback device", kernel);
    cltape_fallback_launch(request);
    return true;
}

static void launch(struct cltape_request *request)
{
    const struct cltape_host_ops *ops = request->host->ops;
    struct cltape_host_kernel kernel = ops->describe_kernel(request->kernel);
    if (kernel.has_exec_info)
        cltape_usm_declare_allocations(request);
    const GPtrArray *rules = cltape_request_quirks(request)->keys & CLTAPE_LAUNCH_KEYS
                                 ? find_launch_rules(request, kernel.name)
                                 : NULL;
    bool is_made = false;
    for (guint i = 0; rules && i < rules->len && !is_made; i++) {
        const struct cltape_rule *rule = rules->pdata[i];
        limit_local_size(request, rule, kernel.name);
        is_made =
            rule->keys & CLTAPE_KEY_BIT(fallback) && launch_on_fallback(request, rule, kernel.name);
    }
    if (!is_made)
        ops->send(request);
    for (guint i = 0; rules && i < rules->len && request->status == CL_SUCCESS; i++)
        flush_if_due(request, rules->pdata[i]);
}

static void apply(struct cltape_request *request)
{
    const struct cltape_host_ops *ops = request->host->ops;
    enum cltape_operation operation = request->function->operation;
    if (ops->prepare)
        ops->prepare(request);
    if (operation == CLTAPE_OP_CREATE_QUEUE)
        clear_flags(request, CLTAPE_KEY_clear_queue_flags, CLTAPE_GROUP_QUEUE_FLAGS);
    else if (operation == CLTAPE_OP_CREATE_MEM)
        clear_flags(request, CLTAPE_KEY_clear_mem_flags, CLTAPE_GROUP_MEM_FLAGS);
    else if (operation == CLTAPE_OP_CREATE_PROGRAM)
        cltape_builds_edit_source(request);
    else if (operation == CLTAPE_OP_BUILD)
        cltape_builds_edit_options(request);
    else if (operation == CLTAPE_OP_SET_EXEC_INFO && cltape_usm_absorbs_exec_info(request))
        return;
    bool enqueues = cltape_function_enqueues(request->function);
    cltape_step step = enqueues && request->kernel ? launch : ops->send;
    if (enqueues && ops->surround)
        ops->surround(request, step);
    else
        step(request);
}

static bool shapes_program(const struct cltape_function *function)
{
    return function->operation == CLTAPE_OP_CREATE_PROGRAM ||
           function->operation == CLTAPE_OP_BUILD ||
           function->id == CLTAPE_ID_clSetProgramSpecializationConstant;
}

void cltape_actions_apply(struct cltape_request *request)
{
    if (!request->host->has_fallback || !shapes_program(request->function)) {
        apply(request);
        return;
    }
    /* The fallback device has rules of its own, so it starts from the unchanged call. */
    struct cltape_request original = *request;
    apply(request);
    if (request->status == CL_SUCCESS)
        cltape_fallback_repeat(&original, cltape_pointer(request->result), apply);
}
