#include "replayer/result/findings.h"

#include <glib.h>
#include <inttypes.h>
#include <string.h>

#define TERMINATE(text) ((text)[sizeof(text) - 1] = '\0')

const char *cltape_verdict_name(enum cltape_verdict verdict)
{
    static const char *const names[CLTAPE_VERDICT_COUNT] = {
        [CLTAPE_VERDICT_NONE] = "none",         [CLTAPE_VERDICT_MATCH] = "match",
        [CLTAPE_VERDICT_UNSTABLE] = "unstable", [CLTAPE_VERDICT_RUNNABLE] = "runnable",
        [CLTAPE_VERDICT_MISMATCH] = "mismatch", [CLTAPE_VERDICT_CRASH] = "crash",
        [CLTAPE_VERDICT_HANG] = "hang",         [CLTAPE_VERDICT_UNSUPPORTED] = "unsupported",
    };
    return names[verdict];
}

static const char *const telltales[CLTAPE_TELLTALE_COUNT][2] = {
    [CLTAPE_TELLTALE_ALL_ZERO] = {"all_zero", "the output is all zero"},
    [CLTAPE_TELLTALE_ZEROES] = {"zeroes", "every wrong element is zero"},
    [CLTAPE_TELLTALE_NOT_DELIVERED] = {"not_delivered", "the read delivered nothing there"},
    [CLTAPE_TELLTALE_NEW_NANS] = {"new_nans", "there are new NaNs"},
    [CLTAPE_TELLTALE_NEW_INFINITIES] = {"new_infinities", "there are new infinities"},
    [CLTAPE_TELLTALE_WRONG_SIGN] = {"wrong_sign", "only signs are wrong"},
    [CLTAPE_TELLTALE_ONE_BIT] = {"one_bit", "each wrong element has one bit flipped"},
    [CLTAPE_TELLTALE_OFF_BY_ONE] = {"off_by_one", "each wrong element is off by one"},
    [CLTAPE_TELLTALE_ROUNDING] = {"rounding",
                                  "the differences are as small as rounding between drivers"},
};

static const char *const explanations[CLTAPE_EXPLANATION_COUNT][2] = {
    [CLTAPE_UNEXPLAINED] = {"none", "nothing explains it"},
    [CLTAPE_REORDERED] = {"reordered", "the output holds the recorded items in another order"},
    [CLTAPE_WITHIN_GIVEN_TOLERANCE] = {"tolerance", "the given tolerance allows it"},
    [CLTAPE_WITHIN_FEW_ULP] = {"few_ulp", "arithmetic may differ by a few ULP"},
    [CLTAPE_RARELY_OFF_BY_ONE] = {"off_by_one",
                                  "a number that is rounded from a real one may be off by one"},
    [CLTAPE_MOVED_BY_ROUNDING] = {"rounding", "replays with other rounding move it that far"},
    [CLTAPE_MOVED_BY_PRECISION] = {"precision",
                                   "it depends on native_ or half_ functions, relaxed math or "
                                   "linear filtering, and replays with the errors that those may "
                                   "have move it that far"},
    [CLTAPE_FLUSHED] = {"flushed", "one of the devices may flush subnormal numbers to zero, and "
                                   "a replay that does so moves it that far"},
    [CLTAPE_UNDEFINED] = {"undefined", "it is padding, or a variable that a kernel never set"},
    [CLTAPE_IGNORED] = {"ignored", "it depends on a kernel that is ignored"},
    [CLTAPE_WRITER_IS_FREE] = {"free", "the result is free to differ"},
    [CLTAPE_MOVED_BY_ORDER] = {"order",
                               "the result depends on the order in which work-items run, through "
                               "atomics or a pipe, and is no mere reordering of the recorded one"},
    [CLTAPE_MOVED_BY_GROUPING] =
        {"grouping",
         "the result depends on the size of work-groups, which the program leaves to the driver"},
    [CLTAPE_MOVED_BY_ESTIMATES] =
        {"estimates", "the errors are possible only if a native_ function, or relaxed math, gives "
                      "rougher estimates than either device is known for"},
    [CLTAPE_MOVED_BY_CONVERSIONS] =
        {"conversions", "the errors are possible only if a device rounds the pixels that it writes "
                        "more loosely than it was found to, which OpenCL allows"},
    [CLTAPE_MOVED_BY_UNDEFINED] = {"undefined_operand",
                                   "the program is at fault, since the result is computed from a "
                                   "variable that a kernel never sets"},
    [CLTAPE_MOVED_BY_SUBNORMALS] = {"subnormals",
                                    "the result depends on subnormal numbers, which one of the "
                                    "devices may flush to zero"},
    [CLTAPE_MOVED_BY_NON_FINITE] =
        {"finite_math",
         "the result depends on a NaN or an infinity, which is "
         "undefined in min and max, and with -cl-finite-math-only and -cl-fast-relaxed-math"},
    [CLTAPE_JUMPS_ELSEWHERE] =
        {"jump", "other rounding makes the result jump, but never to the recorded value"},
    [CLTAPE_NEVER_TIPPED] = {"never_tipped", "rounding explains nearly all errors in this output, "
                                             "but not a few more that are no larger"},
    [CLTAPE_CHAOTIC] = {"chaotic", "rounding alone changes most of this output beyond recognition"},
    [CLTAPE_UNMEASURED] = {"unmeasured", "the effect of rounding and order could not be measured"},
};

const char *cltape_explanation_name(enum cltape_explanation explanation)
{
    return explanations[explanation][0];
}

const char *cltape_explanation_meaning(enum cltape_explanation explanation)
{
    return explanations[explanation][1];
}

/* The error of an item that merely lies elsewhere means nothing. */
static double rank_of(const struct cltape_tolerated *tolerated)
{
    return tolerated->explanation > CLTAPE_REORDERED ? 2 + tolerated->error
                                                     : (double)tolerated->explanation;
}

void cltape_tolerated_keep_worse(struct cltape_tolerated *worst,
                                 const struct cltape_tolerated *other)
{
    if (rank_of(other) > rank_of(worst))
        *worst = *other;
}

const char *cltape_telltale_name(enum cltape_telltale telltale)
{
    return telltales[telltale][0];
}

const char *cltape_telltale_meaning(enum cltape_telltale telltale)
{
    return telltales[telltale][1];
}

void cltape_remarks_count(struct cltape_remarks *remarks, struct cltape_site site, const char *text,
                          uint64_t uses)
{
    for (uint32_t i = 0; i < remarks->count; i++) {
        if (strncmp(remarks->lines[i].text, text, CLTAPE_REMARK_SIZE - 1) == 0) {
            remarks->lines[i].uses += uses;
            return;
        }
    }
    if (remarks->count == CLTAPE_MOST_REMARKS) {
        remarks->left_out++;
        return;
    }
    struct cltape_remark *remark = &remarks->lines[remarks->count++];
    *remark = (struct cltape_remark){
        site.call, site.function ? site.function->id : CLTAPE_FUNCTION_COUNT, uses, ""};
    g_strlcpy(remark->text, text, sizeof remark->text);
}

void cltape_remarks_add(struct cltape_remarks *remarks, const char *format, ...)
{
    char text[CLTAPE_REMARK_SIZE];
    va_list arguments;
    va_start(arguments, format);
    g_vsnprintf(text, sizeof text, format, arguments);
    va_end(arguments);
    cltape_remarks_count(remarks, (struct cltape_site){0}, text, 1);
}

const char *cltape_remark_function(const struct cltape_remark *remark)
{
    return remark->function < CLTAPE_FUNCTION_COUNT ? cltape_functions[remark->function].name : "";
}

char *cltape_remark_describe(const struct cltape_remark *remark)
{
    if (!remark->call)
        return g_strdup(remark->text);
    if (remark->uses == 1)
        return g_strdup_printf("%s (call %" PRIu64 ")", remark->text, remark->call);
    return g_strdup_printf("%s (%" PRIu64 " times, from call %" PRIu64 " on)", remark->text,
                           remark->uses, remark->call);
}

void cltape_difference_set_site(struct cltape_difference *difference, struct cltape_site site)
{
    difference->call = site.call;
    g_strlcpy(difference->function, site.function ? site.function->name : "",
              sizeof difference->function);
}

char *cltape_findings_explain(const struct cltape_findings *findings)
{
    if (findings->verdict == CLTAPE_VERDICT_UNSUPPORTED)
        return g_strdup(findings->reason);
    return g_strdup_printf("call %" PRIu64 " %s: %s", findings->first.call,
                           findings->first.function, findings->first.message);
}

void cltape_findings_refuse(struct cltape_findings *findings, const char *reason)
{
    g_strlcpy(findings->reason, reason, sizeof findings->reason);
    findings->verdict = CLTAPE_VERDICT_UNSUPPORTED;
}

static void sanitise_flag(bool *flag)
{
    unsigned char byte;
    memcpy(&byte, flag, sizeof byte);
    *flag = byte != 0;
}

static void sanitise_remarks(struct cltape_remarks *remarks)
{
    remarks->count = MIN(remarks->count, CLTAPE_MOST_REMARKS);
    for (uint32_t i = 0; i < remarks->count; i++)
        TERMINATE(remarks->lines[i].text);
}

static void sanitise_sample(struct cltape_sample *sample)
{
    sample->element = CLAMP(sample->element, CLTAPE_UNTYPED, CLTAPE_ELEMENT_COUNT - 1);
}

void cltape_difference_sanitise(struct cltape_difference *difference)
{
    sanitise_sample(&difference->stats.worst);
    for (size_t i = 0; i < CLTAPE_MOST_SAMPLES; i++)
        sanitise_sample(&difference->stats.first[i]);
    sanitise_flag(&difference->is_data);
    sanitise_flag(&difference->is_status);
    sanitise_flag(&difference->is_printed);
    sanitise_flag(&difference->is_unread);
    sanitise_flag(&difference->is_deep);
    sanitise_flag(&difference->has_recorded_inputs);
    TERMINATE(difference->function);
    TERMINATE(difference->kernel);
    TERMINATE(difference->expected.text);
    TERMINATE(difference->actual.text);
    TERMINATE(difference->message);
}

void cltape_findings_sanitise(struct cltape_findings *findings)
{
    if ((unsigned)findings->verdict >= CLTAPE_VERDICT_COUNT)
        findings->verdict = CLTAPE_VERDICT_NONE;
    findings->current_function = MIN(findings->current_function, CLTAPE_FUNCTION_COUNT);
    sanitise_flag(&findings->has_begun);
    sanitise_flag(&findings->has_failed_call);
    sanitise_flag(&findings->may_await_host);
    sanitise_flag(&findings->may_deadlock);
    sanitise_flag(&findings->is_in_doubt);
    sanitise_flag(&findings->doubts_unmapped_write);

    sanitise_flag(&findings->lacks_facts);
    sanitise_flag(&findings->needs_facts);

    struct cltape_tolerated *tolerated = &findings->worst_tolerated;
    if ((unsigned)tolerated->explanation >= CLTAPE_EXPLANATION_COUNT)
        tolerated->explanation = CLTAPE_UNEXPLAINED;
    sanitise_sample(&tolerated->sample);
    TERMINATE(tolerated->kernel);
    cltape_difference_sanitise(&findings->unjudged.difference);
    TERMINATE(findings->unjudged.doubt);
    sanitise_remarks(&findings->unjudged_causes);
    TERMINATE(findings->current_kernel);
    TERMINATE(findings->printer.kernel);
    findings->printer.function = MIN(findings->printer.function, CLTAPE_FUNCTION_COUNT - 1);
    cltape_difference_sanitise(&findings->first);
    TERMINATE(findings->reason);
    sanitise_remarks(&findings->notes);
    sanitise_remarks(&findings->adaptations);
    sanitise_remarks(&findings->lacks);
    sanitise_remarks(&findings->uninitialised);
    sanitise_remarks(&findings->later_differences);
    for (size_t i = 0; i < CLTAPE_MOST_PENDING_LAUNCHES; i++)
        TERMINATE(findings->pending_launches[i].kernel);
}
