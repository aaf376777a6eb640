#include "replayer/run/fresh_origin.h"

#include "replayer/run/witnesses.h"

/* Bisects for the fewest objects, from the first on, whose fill changes the output. The last of
 * them is a cause, and the run with just those is given back. */
static struct cltape_attempt *find_origin(struct cltape_fill_runs *runs,
                                          const struct cltape_fill_evidence *judged)
{
    uint64_t zeroed = judged->digests[CLTAPE_FILL_ZERO];
    enum cltape_fill fill =
        judged->digests[CLTAPE_FILL_HUGE] != zeroed ? CLTAPE_FILL_HUGE : CLTAPE_FILL_NOISE;
    uint64_t too_few = 0, enough = MAX(judged->fresh_objects, 1);
    g_autofree struct cltape_attempt *changed = NULL;
    while (enough - too_few > 1) {
        uint64_t middle = too_few + (enough - too_few) / 2;
        g_autofree struct cltape_attempt *run =
            cltape_fill_probe(runs, fill, judged->reached, middle);
        if (!run)
            return NULL;
        if (run->evidence.watched_digest == zeroed) {
            too_few = middle;
            continue;
        }
        enough = middle;
        g_free(changed);
        changed = g_steal_pointer(&run);
    }
    return changed ? g_steal_pointer(&changed)
                   : cltape_fill_probe(runs, fill, judged->reached, enough);
}

bool cltape_fresh_origin_blame(struct cltape_fill_runs *runs,
                               const struct cltape_fill_evidence *judged, bool is_confirmed,
                               struct cltape_findings *findings)
{
    /* A difference that is in doubt has its reason already. */
    if (findings->verdict != CLTAPE_VERDICT_MISMATCH)
        return true;
    runs->job->purpose = "looking for the uninitialised object";
    g_autofree struct cltape_attempt *run = find_origin(runs, judged);
    if (!run)
        return false;
    const struct cltape_fill_evidence *found = &run->evidence;
    g_autofree char *kernel = g_strndup(
        found->origin_kernel[0] ? found->origin_kernel : findings->first.kernel, CLTAPE_NAME_SIZE);
    struct cltape_label object = cltape_object_label(found->origin);
    g_autofree char *reason =
        is_confirmed
            ? g_strdup_printf("the program computes with uninitialised memory, so its result is "
                              "undefined: kernel %s gets %s before all of it is written. "
                              "Initialise %s, or bless the trace to compare with known contents",
                              kernel, object.text, object.text)
            : g_strdup_printf("the output is computed from uninitialised memory: kernel %s gets %s "
                              "before all of it is written. Either the program is at fault or the "
                              "target loses writes, and no witness could tell "
                              "which. " CLTAPE_WITNESS_ADVICE,
                              kernel, object.text);
    cltape_findings_refuse(findings, reason);
    return true;
}
