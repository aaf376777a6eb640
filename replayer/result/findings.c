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
    [CLTAPE_TELLTALE_OFF_BY_ONE] = {"off_by_one",
                                    "each wrong element is off by one; if the kernel rounds to "
                                    "integers, --tolerance 1e-3,int=1 allows that"},
    [CLTAPE_TELLTALE_ROUNDING] = {"rounding",
                                  "the differences are as small as rounding between drivers"},
    [CLTAPE_TELLTALE_AMPLIFIED] =
        {"amplified_rounding",
         "the errors are small beside the output's values, and other elements show rounding"},
};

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
