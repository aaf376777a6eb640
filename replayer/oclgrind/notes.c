#include "replayer/oclgrind/notes.h"

#include "replayer/oclgrind/reports.h"

#include <inttypes.h>

enum {
    MOST_NOTES = 5
};

/* A worker plays one trace. */
static struct {
    struct cltape_report_listener *listener;
    struct cltape_oclgrind_report first[MOST_NOTES];
    size_t count;
    uint64_t total;
} folded;

static void take(G_GNUC_UNUSED void *context, struct cltape_oclgrind_report *report)
{
    folded.total++;
    report->sites[0].action = CLTAPE_SITE_READS;
    report->sites[1] = (struct cltape_report_site){0};
    for (size_t i = 0; i < folded.count; i++)
        if (cltape_reports_are_alike(&folded.first[i], report))
            return;
    if (folded.count < MOST_NOTES)
        folded.first[folded.count++] = *report;
}

void cltape_oclgrind_notes_begin(const struct cltape_plan *plan)
{
    for (size_t i = 0; i < cltape_plan_all_pairings(plan) && !g_getenv("OCLGRIND_LOG"); i++)
        if (g_str_equal(
                cltape_info_text(&plan->pairings[i].device->platform_info, CL_PLATFORM_NAME),
                "Oclgrind"))
            folded.listener = cltape_reports_listen(take, NULL);
}

void cltape_oclgrind_notes_end(struct cltape_remarks *notes)
{
    if (!folded.listener)
        return;
    cltape_reports_await(folded.listener);
    for (size_t i = 0; i < folded.count; i++) {
        const struct cltape_oclgrind_report *report = &folded.first[i];
        g_autoptr(GString) place = g_string_new(NULL);
        if (report->kernel[0])
            g_string_append_printf(place, " in kernel %s", report->kernel);
        if (report->sites[0].line)
            g_string_append_printf(place, " at %s:%" PRIu64, report->sites[0].file,
                                   report->sites[0].line);
        cltape_remarks_add(notes, "Oclgrind reports \"%s\"%s", report->title, place->str);
    }
    if (folded.total)
        cltape_remarks_add(notes,
                           "Oclgrind made %" PRIu64 " report%s about the kernels; 'cltape check' "
                           "tells which are faults of the program",
                           folded.total, folded.total == 1 ? "" : "s");
}
