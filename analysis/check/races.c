/* Commands that reach the same bytes in no order. Which part of an object a kernel reaches is not
 * known, so many of these pairs are only unchecked. */
#include "analysis/check/checker.h"
#include "analysis/text/text.h"
#include "model/graph/graph.h"
#include "model/state/unordered.h"

struct race_checker {
    struct cltape_checker *checker;
    GHashTable *rivals; /* by each call that has a fault: the call that it races with */
    GHashTable *doubts; /* by kernel: its first cltape_race that is not sure */
};

static const char *kernel_of(const struct cltape_race *race)
{
    return race->own.kernel ? race->own.kernel : race->rival.kernel;
}

static char *describe(const struct cltape_race *race)
{
    g_autofree char *title =
        cltape_call_title(race->rival.call, race->rival.function, race->rival.kernel);
    return g_strdup_printf("%s %s, which %s writes, and nothing orders the two",
                           race->own.bytes.writes ? "writes" : "reads",
                           cltape_object_label(race->own.bytes.object).text, title);
}

/* Two that race with each other are one fault. */
static void report_fault(const struct race_checker *races, const struct cltape_race *race)
{
    const struct cltape_racer *own = &race->own;
    if (cltape_number_for(races->rivals, own->call) ||
        cltape_number_for(races->rivals, race->rival.call) == own->call)
        return;
    cltape_number_set(races->rivals, own->call, race->rival.call);
    g_autofree char *description = describe(race);
    cltape_check_add_fault(races->checker->check,
                           (struct cltape_fault){CLTAPE_FAULT_UNORDERED, kernel_of(race),
                                                 .call = own->call,
                                                 .function = g_intern_string(own->function),
                                                 .object = own->bytes.object},
                           "it %s; let one wait for the other's event", description);
}

static void take_race(void *context, const struct cltape_race *race)
{
    const struct race_checker *races = context;
    if (!cltape_checker_is_about(races->checker, race->own.call))
        return;
    if (race->overlap == CLTAPE_OVERLAP_SURE)
        report_fault(races, race);
    else if (!g_hash_table_contains(races->doubts, kernel_of(race)))
        g_hash_table_insert(races->doubts, (void *)kernel_of(race), g_memdup2(race, sizeof *race));
}

static void report_doubt(void *kernel, void *value, void *check)
{
    const struct cltape_race *race = value;
    g_autofree char *title =
        cltape_call_title(race->own.call, race->own.function, race->own.kernel);
    g_autofree char *description = describe(race);
    if (!cltape_check_find_fault(check, CLTAPE_FAULT_UNORDERED, kernel))
        cltape_check_add_unchecked(check, kernel, race->own.call,
                                   "%s %s, but they may work on different parts of it", title,
                                   description);
}

bool cltape_check_races(struct cltape_checker *checker)
{
    const struct cltape_prescan *prescan = checker->session->prescan;
    g_autoptr(GHashTable) rivals = g_hash_table_new(NULL, NULL);
    g_autoptr(GHashTable) doubts = g_hash_table_new_full(NULL, NULL, NULL, g_free);
    struct race_checker races = {checker, rivals, doubts};
    if (!cltape_unordered_visit(prescan->path, &prescan->program_table, take_race, &races,
                                &checker->session->error))
        return false;
    g_hash_table_foreach(doubts, report_doubt, checker->check);
    return true;
}
