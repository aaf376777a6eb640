#include "replayer/findings.h"

#include <glib.h>
#include <string.h>

#define TERMINATE(text) ((text)[sizeof(text) - 1] = '\0')

const char *cltape_verdict_name(enum cltape_verdict verdict)
{
    static const char *const names[CLTAPE_VERDICT_COUNT] = {
        [CLTAPE_VERDICT_NONE] = "none",         [CLTAPE_VERDICT_MATCH] = "match",
        [CLTAPE_VERDICT_MISMATCH] = "mismatch", [CLTAPE_VERDICT_CRASH] = "crash",
        [CLTAPE_VERDICT_HANG] = "hang",         [CLTAPE_VERDICT_UNSUPPORTED] = "unsupported",
    };
    return names[verdict];
}

void cltape_remarks_add(struct cltape_remarks *remarks, const char *format, ...)
{
    char line[CLTAPE_SENTENCE_SIZE];
    va_list arguments;
    va_start(arguments, format);
    g_vsnprintf(line, sizeof line, format, arguments);
    va_end(arguments);

    for (uint32_t i = 0; i < remarks->count; i++)
        if (strcmp(remarks->lines[i], line) == 0)
            return;
    if (remarks->count < CLTAPE_MOST_REMARKS)
        g_strlcpy(remarks->lines[remarks->count++], line, sizeof line);
    else
        remarks->left_out++;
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
        TERMINATE(remarks->lines[i]);
}

void cltape_findings_sanitise(struct cltape_findings *findings)
{
    if ((unsigned)findings->verdict >= CLTAPE_VERDICT_COUNT)
        findings->verdict = CLTAPE_VERDICT_NONE;
    findings->current_function = MIN(findings->current_function, CLTAPE_FUNCTION_COUNT);
    sanitise_flag(&findings->has_begun);
    sanitise_flag(&findings->is_contested);
    sanitise_flag(&findings->first.is_data);
    TERMINATE(findings->first.function);
    TERMINATE(findings->first.kernel);
    TERMINATE(findings->first.expected.text);
    TERMINATE(findings->first.actual.text);
    TERMINATE(findings->first.message);
    TERMINATE(findings->reason);
    sanitise_remarks(&findings->notes);
    sanitise_remarks(&findings->adaptations);
    for (size_t i = 0; i < CLTAPE_MOST_FLIGHTS; i++)
        TERMINATE(findings->flights[i].kernel);
}
