/* A chain of stencils often leaves a rim unwritten, computes rubbish next to it, and crops or
 * replaces that later. One launch cannot show this, but two replays with different fills can. */
#include "analysis/check/checker.h"
#include "replayer/result/measurement.h"

#include <math.h>

/* The order of atomics moves a sum by less than this part of it, or of 1. */
static const double order_noise = 1e-3;

static struct cltape_run *transcribe(const struct cltape_checker *checker, enum cltape_fill fill)
{
    struct cltape_task task = {fill, .observer = CLTAPE_OBSERVE_TYPES,
                               .purpose = "following uninitialised memory",
                               .skips_idle_programs = true};
    return cltape_session_observe(checker->session, checker->device_list, task);
}

/* `types` has a cltape_survey_mark for each byte. */
static bool are_same(GBytes *types, GBytes *first, GBytes *second)
{
    size_t size = g_bytes_get_size(first);
    if (!types || !second || g_bytes_get_size(types) != size || g_bytes_get_size(second) != size)
        return false;
    const uint8_t *marks = g_bytes_get_data(types, NULL), *a = g_bytes_get_data(first, NULL),
                  *b = g_bytes_get_data(second, NULL);
    for (size_t at = 0, width; at < size; at += width) {
        enum cltape_element element = (marks[at] & CLTAPE_MARK_ELEMENT) % CLTAPE_ELEMENT_COUNT;
        width = MAX(cltape_elements[element].width, 1);
        if (width > size - at)
            return false;
        if (element == CLTAPE_PADDING || memcmp(a + at, b + at, width) == 0)
            continue;
        double x = cltape_element_value(element, a + at), y = cltape_element_value(element, b + at);
        if (!(marks[at] & CLTAPE_MARK_ORDER) || !(fabs(x - y) <= order_noise * MAX(fabs(x), 1)))
            return false;
    }
    return true;
}

static bool have_same_outputs(const struct cltape_run *first, const struct cltape_run *second)
{
    size_t count = cltape_log_count(first->log, CLTAPE_LOG_OUTPUT);
    for (size_t i = 0; i < count; i++) {
        struct cltape_log_entry output = cltape_log_at(first->log, CLTAPE_LOG_OUTPUT, i);
        if (!are_same(cltape_log_find(first->log, CLTAPE_LOG_TYPES, output.key), output.bytes,
                      cltape_log_find(second->log, CLTAPE_LOG_OUTPUT, output.key)))
            return false;
    }
    return count && first->findings.verdict == CLTAPE_VERDICT_MATCH &&
           second->findings.verdict == CLTAPE_VERDICT_MATCH;
}

void cltape_check_excuse_rims(struct cltape_check *check, const char *excuse)
{
    for (guint i = check->faults->len; i-- > 0;) {
        const struct cltape_fault *fault = check->faults->pdata[i];
        if (!fault->may_be_rim)
            continue;
        cltape_check_add_unchecked(check, fault->kernel, fault->call,
                                   "it reads bytes that nothing has written, but %s; "
                                   "'cltape check --call %" PRIu64 "' shows the lines",
                                   excuse, fault->call);
        g_ptr_array_remove_index(check->faults, i);
    }
}

bool cltape_check_consequences(struct cltape_checker *checker)
{
    GPtrArray *faults = checker->check->faults;
    bool has_rim = false;
    for (guint i = 0; i < faults->len; i++)
        has_rim |= ((const struct cltape_fault *)faults->pdata[i])->may_be_rim;
    if (!has_rim)
        return true;
    g_autoptr(cltape_run) zeroed = transcribe(checker, CLTAPE_FILL_ZERO);
    g_autoptr(cltape_run) huge = zeroed ? transcribe(checker, CLTAPE_FILL_HUGE) : NULL;
    if (huge && have_same_outputs(zeroed, huge))
        cltape_check_excuse_rims(checker->check, "no output of the program changes with them");
    return huge;
}
