/* The preflight compares what a trace needs with what the devices have, before any call is made. */
#include "replayer/adapt/steps.h"

#include "model/programs/code.h"
#include "quirks/routes.h"
#include "replayer/engine/playback.h"
#include "replayer/plan/abilities.h"
#include "replayer/plan/replacements.h"

#include <inttypes.h>
#include <string.h>

struct need_check {
    struct cltape_engine *engine;
    const struct cltape_pairing *pairing;
    const struct cltape_need *need;
    GHashTable *contexts; /* by device; some drivers are slow to make one */
};

static CLTAPE_PRINTF(2, 3) void lack(const struct need_check *check, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    g_autofree char *text = g_strdup_vprintf(format, arguments);
    va_end(arguments);
    cltape_remarks_count(&check->engine->findings->lacks, check->engine->site, text, 1);
    cltape_engine_suggest_portable(check->engine);
}

/* Lists a lack that is no limit or feature which a program could have done without. */
static void lack_in_any_case(const struct need_check *check, const char *what, const char *more)
{
    g_autofree char *text = g_strconcat(what, more, NULL);
    cltape_remarks_count(&check->engine->findings->lacks, check->engine->site, text, 1);
}

/* Adaptation makes up for this lack, unless --strict forbids that. A replay lists the remedy when
 * it is applied, so only --check lists it here. */
static void lack_if_strict(const struct need_check *check, const char *what, const char *remedy)
{
    if (check->engine->options->is_strict)
        lack_in_any_case(check, what, ", which --strict keeps from being adapted");
    else if (check->engine->options->only_checks)
        cltape_engine_adapt(check->engine, "%s", remedy);
}

static void check_function(const struct need_check *check)
{
    const struct cltape_function *function = check->need->function;
    enum cltape_operation operation = function->operation;
    if (operation == CLTAPE_OP_QUERY_FOREIGN || operation == CLTAPE_OP_CREATE_FOREIGN ||
        operation == CLTAPE_OP_LOOKUP || operation == CLTAPE_OP_ACQUIRE_FOREIGN ||
        operation == CLTAPE_OP_RELEASE_FOREIGN)
        return;
    const struct cltape_route *route =
        cltape_route_find(&check->engine->adaptation->host,
                          (size_t)(check->pairing - check->engine->plan->pairings), function);
    enum cltape_feature svm =
        cltape_usm_needs_fine_svm(function) ? CLTAPE_FEATURE_FINE_SVM : CLTAPE_FEATURE_COARSE_SVM;
    struct cltape_label origin = cltape_function_origin(function);
    if (route->equivalent && operation == CLTAPE_OP_ALLOCATE &&
        cltape_lacks_feature(check->pairing, svm)) {
        lack(check, "%s, or %s in its place", origin.text, cltape_feature_name(svm));
    } else if (route->equivalent && !route->rule) {
        g_autofree char *remedy = cltape_equivalent_describe(route->equivalent);
        lack_if_strict(check, origin.text, remedy);
    } else if (!cltape_route_exists(route) && check->engine->options->is_strict &&
               cltape_equivalent_find(function)) {
        lack_if_strict(check, origin.text, "");
    } else if (!cltape_route_exists(route)) {
        lack(check, "%s", origin.text);
    }
}

static void check_feature(const struct need_check *check)
{
    enum cltape_feature feature = (enum cltape_feature)check->need->detail;
    const char *name = cltape_feature_name(feature);
    if (!cltape_lacks_feature(check->pairing, feature))
        return;
    if (feature == CLTAPE_FEATURE_OUT_OF_ORDER)
        lack_if_strict(check, name, "an out-of-order queue becomes an in-order one");
    else if (feature != CLTAPE_FEATURE_UNEVEN_GROUPS)
        lack(check, "%s", name);
    else if (!check->engine->options->may_change_local_size)
        lack(check, "%s, for kernel %s" CLTAPE_LOCAL_SIZE_HINT, name, check->need->name);
}

static void check_amount(const struct need_check *check, cl_device_info limit, size_t index)
{
    const struct cltape_need *need = check->need;
    if (!cltape_lacks_amount(check->pairing, limit, index, need->amount) ||
        cltape_lacks_amount(check->pairing, limit, index, need->earlier_amount))
        return;
    const char *name = cltape_constant_name(CLTAPE_GROUP_CONSTANT, limit);
    uint64_t most = cltape_ability_limit(&check->pairing->abilities, limit, index);
    if (need->function->operation != CLTAPE_OP_LAUNCH)
        lack(check, "room for %" PRIu64 ": its %s is %" PRIu64, need->amount, name, most);
    else if (!check->engine->options->may_change_local_size)
        lack(check,
             "work-groups of %" PRIu64
             " items for kernel %s: its %s is %" PRIu64 CLTAPE_LOCAL_SIZE_HINT,
             need->amount, need->name, name, most);
}

static void check_limit(const struct need_check *check)
{
    check_amount(check, (cl_device_info)check->need->detail, 0);
}

static void check_items(const struct need_check *check)
{
    if (!cltape_lacks_amount(check->pairing, CL_DEVICE_MAX_WORK_GROUP_SIZE, 0, check->need->amount))
        check_amount(check, CL_DEVICE_MAX_WORK_ITEM_SIZES, check->need->detail);
}

static bool offers_format(const struct need_check *check, const struct cltape_format_need *wanted)
{
    const cl_icd_dispatch *cl = check->engine->cl;
    cl_device_id device = check->pairing->device_handle;
    if (!g_hash_table_contains(check->contexts, device))
        g_hash_table_insert(check->contexts, device,
                            cl->clCreateContext(NULL, 1, &device, NULL, NULL, NULL));
    cl_context context = g_hash_table_lookup(check->contexts, device);
    cl_image_format formats[1024];
    cl_uint count = 0;
    cl_int status =
        cl->clGetSupportedImageFormats(context, wanted->access ? wanted->access : CL_MEM_READ_WRITE,
                                       wanted->type, G_N_ELEMENTS(formats), formats, &count);
    bool is_offered = status != CL_SUCCESS;
    for (cl_uint i = 0; i < MIN(count, G_N_ELEMENTS(formats)); i++)
        is_offered |= formats[i].image_channel_order == wanted->order &&
                      formats[i].image_channel_data_type == wanted->channel_type;

    return is_offered;
}

static const char *name_of(uint64_t constant)
{
    const char *name = cltape_constant_name(CLTAPE_GROUP_CONSTANT, constant);
    return name ? name : "a vendor's own";
}

static void check_image_format(const struct need_check *check)
{
    struct cltape_format_need format;
    memcpy(&format, &check->need->detail, sizeof format);
    if (!check->pairing->is_identical &&
        !cltape_lacks_feature(check->pairing, CLTAPE_FEATURE_IMAGES) &&
        !offers_format(check, &format))
        lack(check, "the image format %s, %s for %s", name_of(format.order),
             name_of(format.channel_type), name_of(format.type));
}

static void check_alignment(const struct need_check *check)
{
    if (cltape_lacks_alignment(check->pairing, check->need->detail))
        lack_if_strict(check, "sub-buffers at this alignment",
                       "a misaligned sub-buffer is kept as a copy");
}

static void check_il(const struct need_check *check, const struct cltape_recorded_program *program)
{
    g_autofree char *name = g_strdup_printf("SPIR-V_%u.%u", CL_VERSION_MAJOR(program->il_version),
                                            CL_VERSION_MINOR(program->il_version));
    const char *offered = cltape_info_text(&check->pairing->abilities, CL_DEVICE_IL_VERSION);
    cl_version newest = 0;
    for (const char *at = offered; (at = strstr(at, "SPIR-V_")); at++)
        newest = MAX(newest, cltape_version_parse(at));
    if (!check->pairing->is_identical && (!*offered || newest < program->il_version))
        lack(check, "programs in %s", program->il_version ? name : "an intermediate language");
}

static void check_binary(const struct need_check *check,
                         const struct cltape_recorded_program *program)
{
    const char *failure = check->engine->plan->rebuild_failure;
    bool is_rebuilt = cltape_rebuilt_binary_find(check->pairing, program->id);
    if (is_rebuilt || cltape_is_same_vendor(check->pairing))
        return;
    if (!program->is_tied)
        lack_if_strict(check, "the recorded driver's binaries",
                       "binaries are rebuilt from their sources");
    else
        lack_in_any_case(
            check, "the recorded driver's binaries; ",
            failure ? failure
                    : "record again with --from-source, or give a trace that built them with "
                      "--programs-from");
}

static struct cltape_recorded_program *program_of(const struct need_check *check)
{
    return cltape_program_table_find(&check->engine->plan->prescan->program_table,
                                     check->need->detail);
}

static void check_program(const struct need_check *check)
{
    const struct cltape_recorded_program *program = program_of(check);
    if (!program || cltape_replacement_find(check->engine->plan, program->id))
        return;
    if (program->made_from == CLTAPE_FROM_IL)
        check_il(check, program);
    if (program->made_from == CLTAPE_FROM_BINARY)
        check_binary(check, program);
    g_auto(GStrv) built_in = g_strsplit(check->need->name, ";", -1);
    for (char **name = built_in; *name && !check->pairing->is_identical; name++)
        if (!cltape_info_lists(&check->pairing->abilities, CL_DEVICE_BUILT_IN_KERNELS,
                               g_strstrip(*name)))
            lack(check, "the built-in kernel %s", *name);
}

static void check_build(const struct need_check *check)
{
    const struct cltape_pairing *pairing = check->pairing;
    struct cltape_recorded_program *program = program_of(check);
    bool is_replaced = program && cltape_replacement_find(check->engine->plan, program->id);
    if (!program || (program->made_from != CLTAPE_FROM_TEXT &&
                     program->made_from != CLTAPE_FROM_IL && !is_replaced))
        return;
    if (cltape_lacking_bits(pairing, CL_DEVICE_COMPILER_AVAILABLE, CL_TRUE))
        lack_in_any_case(check, "a compiler", "");
    if (is_replaced)
        return;
    if (cltape_has_lost(pairing, "cl_khr_fp64") && cltape_code_surely_uses(program, "double[0-9]*"))
        lack(check, "cl_khr_fp64");
    if (cltape_has_lost(pairing, "cl_khr_fp16") &&
        cltape_code_surely_uses(program, "half[0-9]+|convert_half\\w*"))
        lack(check, "cl_khr_fp16");
    if (cltape_has_lost(pairing, "cl_intel_subgroups") &&
        cltape_code_surely_uses(program, "intel_sub_group_\\w+"))
        lack(check, "cl_intel_subgroups");
    if (cltape_lacks_sub_groups(pairing) &&
        cltape_code_surely_uses(
            program, "get_sub_group_(size|id|local_id)|sub_group_(barrier|broadcast|reduce_add)"))
        lack(check, "sub-groups");
}

static void (*const checkers[CLTAPE_NEED_KIND_COUNT])(const struct need_check *) = {
    [CLTAPE_NEED_FUNCTION] = check_function,
    [CLTAPE_NEED_FEATURE] = check_feature,
    [CLTAPE_NEED_LIMIT] = check_limit,
    [CLTAPE_NEED_ITEMS] = check_items,
    [CLTAPE_NEED_IMAGE_FORMAT] = check_image_format,
    [CLTAPE_NEED_ALIGNMENT] = check_alignment,
    [CLTAPE_NEED_PROGRAM] = check_program,
    [CLTAPE_NEED_BUILD] = check_build,
};

/* Returns NULL for a device that the program only asked about. */
static const struct cltape_pairing *pairing_for(const struct cltape_plan *plan,
                                                const struct cltape_need *need)
{
    const struct cltape_pairing *pairing = need->device ? NULL : plan->pairings;
    for (size_t i = 0; i < plan->pairing_count; i++)
        if (plan->pairings[i].recorded_device == need->device)
            pairing = &plan->pairings[i];
    bool is_launch = pairing && need->name && need->function->operation == CLTAPE_OP_LAUNCH;
    return is_launch && plan->fallback &&
                   cltape_quirks_fall_back(&pairing->quirks, (const char *[]){need->name, NULL})
               ? plan->fallback
               : pairing;
}

static void conclude(struct cltape_engine *engine)
{
    engine->site = (struct cltape_site){0};
    struct cltape_findings *findings = engine->findings;
    const GPtrArray *gaps = engine->plan->prescan->gaps;
    g_autoptr(GString) reason = g_string_new("the target lacks ");
    for (uint32_t i = 0; i < findings->lacks.count; i++) {
        const struct cltape_remark *lack = &findings->lacks.lines[i];
        g_string_append_printf(reason, "%s%s", i ? "; and " : "", lack->text);
        if (lack->call)
            g_string_append_printf(reason, " (call %" PRIu64 " %s)", lack->call,
                                   cltape_remark_function(lack));
    }
    /* A replay may still find a difference before a gap. */
    if (findings->lacks.count)
        cltape_engine_refuse(engine, "%s", reason->str);
    else if (engine->options->only_checks && gaps->len)
        cltape_engine_refuse(engine, "the trace cannot be replayed to its end: %s",
                             (const char *)gaps->pdata[0]);
    else if (engine->options->only_checks)
        cltape_engine_conclude(engine, CLTAPE_VERDICT_RUNNABLE);
}

/* The program may have died of asking for what its own device did not offer either. */
static bool was_never_met(const struct need_check *check)
{
    const struct cltape_need *need = check->need;
    if (cltape_prescan_result(check->engine->plan->prescan, need->call).returns ||
        !check->pairing->device_info)
        return false;
    struct cltape_pairing own = cltape_pairing_as_recorded(check->pairing);
    if (need->kind == CLTAPE_NEED_FEATURE)
        return cltape_lacks_feature(&own, (enum cltape_feature)need->detail);
    if (need->kind == CLTAPE_NEED_ITEMS)
        return cltape_lacks_amount(&own, CL_DEVICE_MAX_WORK_ITEM_SIZES, need->detail, need->amount);
    return need->kind == CLTAPE_NEED_LIMIT &&
           cltape_lacks_amount(&own, (cl_device_info)need->detail, 0, need->amount);
}

/* The driver itself is to refuse such a launch, so that targets can be compared in that. */
static bool is_left_to_driver(const struct need_check *check)
{
    const struct cltape_need *need = check->need;
    return cltape_engine_compares_refusals(check->engine) && need->kind != CLTAPE_NEED_FUNCTION &&
           need->function->operation == CLTAPE_OP_LAUNCH &&
           cltape_function_enqueues(need->function);
}

static void check_needs(struct cltape_engine *engine)
{
    const GPtrArray *needs = engine->plan->prescan->needs.list;
    uint64_t stop_before = engine->task->stop_before;
    g_autoptr(GHashTable) contexts = g_hash_table_new(NULL, NULL);
    if (engine->objects.has_merged_devices && engine->options->is_strict)
        lack_if_strict(&(struct need_check){.engine = engine}, "a device for each recorded one",
                       "");
    for (guint i = 0; i < needs->len; i++) {
        struct need_check check = {engine, pairing_for(engine->plan, needs->pdata[i]),
                                   needs->pdata[i], contexts};
        engine->site = (struct cltape_site){check.need->call, check.need->function};
        if (check.pairing && !was_never_met(&check) && !is_left_to_driver(&check) &&
            (!stop_before || check.need->call < stop_before))
            checkers[check.need->kind](&check);
    }
    g_autoptr(GList) made = g_hash_table_get_values(contexts);
    for (const GList *link = made; link; link = link->next)
        if (link->data)
            engine->cl->clReleaseContext(link->data);
}

/* Returns a new set of the programs whose text mentions something that a device lacks. */
static GHashTable *find_suspects(const struct cltape_engine *engine)
{
    GHashTable *suspects = g_hash_table_new(NULL, NULL);
    g_autoptr(GPtrArray) programs =
        cltape_program_table_list(&engine->plan->prescan->program_table);
    for (guint i = 0; i < programs->len; i++) {
        struct cltape_recorded_program *program = programs->pdata[i];
        for (size_t at = 0;
             program->made_from == CLTAPE_FROM_TEXT && at < engine->plan->pairing_count; at++)
            if (cltape_dialect_may_lack(&engine->plan->pairings[at], program))
                g_hash_table_add(suspects, program);
    }
    return suspects;
}

void cltape_preflight_run(struct cltape_engine *engine)
{
    check_needs(engine);
    /* Only the compiler can tell what is left of a source after its conditions. A replay finds that
     * out at the build, and --check builds the programs that may need something. */
    if (engine->options->only_checks)
        cltape_playback_try_builds(engine, find_suspects(engine));
    conclude(engine);
}
