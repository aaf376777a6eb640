#include "replayer/run/run.h"

#include "replayer/plan/replacements.h"

#include <string.h>

/* A program that was loaded from a binary, and the one in the other trace that it seems to be. */
struct match {
    struct cltape_recorded_program *program;
    const struct cltape_recorded_program *origin;
    bool is_guess;
};

struct rebuild {
    struct cltape_plan *plan;
    struct cltape_prescan *other;
    GArray *matches;
};

static bool has_source(const struct cltape_recorded_program *program)
{
    return program->options && program->made_from != CLTAPE_FROM_BINARY &&
           program->made_from != CLTAPE_BUILT_IN;
}

static bool has_made(const struct cltape_recorded_program *origin,
                     const struct cltape_recorded_program *program)
{
    for (guint i = 0; i < origin->hashes->len; i++)
        for (guint j = 0; j < program->hashes->len; j++)
            if (g_array_index(origin->hashes, uint64_t, i) ==
                g_array_index(program->hashes, uint64_t, j))
                return true;
    return false;
}

/* The score is 0 unless the origin has all the kernels. A finished program is better than a part of
 * one. */
static int similarity(const struct cltape_recorded_program *origin,
                      const struct cltape_recorded_program *program)
{
    const char *const *kernel = cltape_program_kernels(program);
    if (!*kernel)
        return 0;
    for (; *kernel; kernel++)
        if (!g_strv_contains(cltape_program_kernels(origin), *kernel))
            return 0;
    return 1 + (g_strcmp0(origin->options, program->options) == 0) +
           2 * (origin->made_from == CLTAPE_FROM_LINK);
}

static bool is_same_code(const struct cltape_recorded_program *a,
                         const struct cltape_recorded_program *b)
{
    return a->options == b->options && a->texts->len && a->texts->len == b->texts->len &&
           memcmp(a->texts->pdata, b->texts->pdata, a->texts->len * sizeof(void *)) == 0;
}

static struct match find_origin(const GPtrArray *programs, struct cltape_recorded_program *program)
{
    struct match best = {program, NULL, true};
    int best_similarity = 0;
    for (guint i = 0; i < programs->len; i++) {
        const struct cltape_recorded_program *origin = programs->pdata[i];
        if (has_source(origin) && has_made(origin, program))
            return (struct match){program, origin, origin->builds > 1};
        int own = has_source(origin) ? similarity(origin, program) : 0;
        if (own > best_similarity)
            best.origin = origin;
        else if (own && own == best_similarity && best.origin && !is_same_code(origin, best.origin))
            best.origin = NULL;
        best_similarity = MAX(best_similarity, own);
    }
    return best;
}

static void find_matches(struct rebuild *rebuild, struct cltape_program_table *program_table)
{
    g_autoptr(GPtrArray) own = cltape_program_table_list(program_table);
    g_autoptr(GPtrArray) others = cltape_program_table_list(&rebuild->other->program_table);
    for (guint i = 0; i < own->len; i++) {
        struct cltape_recorded_program *program = own->pdata[i];
        if (!program->is_tied || cltape_replacement_find(rebuild->plan, program->id))
            continue;
        struct match match = find_origin(others, program);
        if (!match.origin)
            continue;
        g_array_append_val(rebuild->matches, match);
        cltape_program_table_adopt(program_table, program, match.origin);
    }
}

static void destroy_binary(void *rebuilt)
{
    g_bytes_unref(((struct cltape_rebuilt_binary *)rebuilt)->binary);
    g_free(rebuilt);
}

/* Returns the ids of the other trace's programs that are to be built. */
static GArray *list_origins(const struct rebuild *rebuild)
{
    GArray *ids = g_array_new(false, false, sizeof(uint64_t));
    g_autoptr(GHashTable) listed = g_hash_table_new(NULL, NULL);
    for (guint i = 0; i < rebuild->matches->len; i++) {
        cltape_id id = g_array_index(rebuild->matches, struct match, i).origin->id;
        if (g_hash_table_add(listed, cltape_pointer(id)))
            g_array_append_val(ids, id);
    }
    return ids;
}

static void collect(const struct rebuild *rebuild, const struct cltape_log *log,
                    struct cltape_pairing *pairing)
{
    pairing->rebuilt_binaries = g_hash_table_new_full(NULL, NULL, NULL, destroy_binary);
    for (guint i = 0; i < rebuild->matches->len; i++) {
        const struct match *match = &g_array_index(rebuild->matches, struct match, i);
        GBytes *binary = cltape_log_find(log, CLTAPE_LOG_BINARY, match->origin->id);
        if (!binary)
            continue;
        struct cltape_rebuilt_binary rebuilt = {g_bytes_ref(binary), match->is_guess};
        g_hash_table_insert(pairing->rebuilt_binaries, cltape_pointer(match->program->id),
                            g_memdup2(&rebuilt, sizeof rebuilt));
    }
}

static void take_findings(struct cltape_plan *plan, const struct cltape_findings *theirs)
{
    const char *path = plan->options->programs_from;
    for (size_t i = 0; i < CLTAPE_MOST_RULES; i++)
        plan->findings->fired_rules[i] |= theirs->fired_rules[i];
    for (uint32_t i = 0; i < theirs->adaptations.count; i++)
        if (theirs->adaptations.lines[i].call)
            cltape_remarks_add(&plan->findings->adaptations, "in %s: %s", path,
                               theirs->adaptations.lines[i].text);
    if (theirs->verdict == CLTAPE_VERDICT_MATCH)
        return;
    g_free(plan->rebuild_failure);
    plan->rebuild_failure =
        g_strdup_printf("the programs of %s do not build here: %s", path,
                        theirs->first.message[0] ? theirs->first.message : theirs->reason);
    cltape_remarks_add(&plan->findings->notes, "%s", plan->rebuild_failure);
}

static bool rebuild_on(const struct rebuild *rebuild, struct cltape_pairing *pairing,
                       struct cltape_error *error)
{
    const struct cltape_plan *plan = rebuild->plan;
    g_autoptr(cltape_plan) builds = cltape_plan_on_device(
        rebuild->other, plan->options,
        pairing == plan->fallback ? plan->options->fallback->target : plan->target,
        pairing->device);
    g_autoptr(GArray) origins = list_origins(rebuild);
    struct cltape_task task = {.observer = CLTAPE_OBSERVE_BINARIES, .numbers = origins};
    g_autoptr(cltape_run) run = cltape_run_make(builds, &task, error);
    if (run) {
        take_findings(rebuild->plan, &run->findings);
        collect(rebuild, run->log, pairing);
    }
    return run;
}

/* The recorded device takes the recorded binaries, which are best unless something is to change. */
static bool needs_rebuild(const struct cltape_plan *plan, const struct cltape_pairing *pairing)
{
    return !pairing->is_identical || plan->options->build_options ||
           pairing->quirks.keys & CLTAPE_COMPILER_KEYS;
}

static bool rebuild_binaries(struct cltape_plan *plan, struct cltape_error *error)
{
    const char *path = plan->options->programs_from;
    g_autoptr(cltape_prescan) other = cltape_prescan_create(path, error);
    if (!other)
        return false;
    g_autoptr(GArray) matches = g_array_new(false, false, sizeof(struct match));
    struct rebuild rebuild = {plan, other, matches};
    find_matches(&rebuild, &plan->prescan->program_table);
    plan->rebuild_failure = g_strdup_printf(
        "%s has no source that is sure to be theirs; record it with --from-source", path);
    for (size_t i = 0; matches->len && i < cltape_plan_all_pairings(plan); i++)
        if (needs_rebuild(plan, &plan->pairings[i]) &&
            !rebuild_on(&rebuild, &plan->pairings[i], error))
            return false;
    return true;
}

struct cltape_plan *cltape_plan_prepare(struct cltape_replay_setup setup,
                                        struct cltape_error *error)
{
    g_autoptr(cltape_plan) plan = cltape_plan_create(setup, error);
    if (plan && plan->pairing_count && setup.options->programs_from &&
        !rebuild_binaries(plan, error))
        return NULL;
    return g_steal_pointer(&plan);
}
