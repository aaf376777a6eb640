#include "analysis/export/noise.h"

#include "model/programs/facts.h"
#include "replayer/compare/tolerance.h"
#include "replayer/result/measurement.h"
#include "replayer/run/observation.h"

#include <math.h>

enum {
    SEEDS = 4,
    MARGIN = 2 /* times the most that any element has moved with any seed */
};

/* Under a free order, an element that moves further than this has traded its place. */
static const double most_order_noise = 0x1p-7;

/* A smaller movement counts as a share of the element, or a few huge numbers would let all others
 * be anything. */
static const double most_share = 0x1p-9;

static GHashTable *list_rounded(const struct cltape_log *log)
{
    GHashTable *outputs = g_hash_table_new_full(NULL, NULL, NULL, g_free);
    for (size_t i = 0; i < cltape_log_count(log, CLTAPE_LOG_TYPES); i++) {
        struct cltape_log_entry entry = cltape_log_at(log, CLTAPE_LOG_TYPES, i);
        size_t size, at = 0;
        const uint8_t *marks = g_bytes_get_data(entry.bytes, &size);
        while (at < size && !(marks[at] & CLTAPE_MARK_ROUNDING))
            at++;
        if (at < size)
            g_hash_table_insert(outputs, cltape_pointer(entry.key), g_new0(struct cltape_noise, 1));
    }
    return outputs;
}

/* Returns whether the element has moved. */
static bool add_element(struct cltape_noise *noise, uint8_t mark, const uint8_t *from,
                        const uint8_t *to)
{
    enum cltape_element element = mark & CLTAPE_MARK_ELEMENT;
    double distance = cltape_element_distance(element, from, to);
    bool has_traded =
        mark & CLTAPE_MARK_ORDER &&
        distance > fmax(1, most_order_noise * fabs(cltape_element_value(element, from)));
    if (distance == 0 || isinf(distance) || has_traded ||
        cltape_is_within_few_ulp(element, from, to, false))
        return false;
    double share = distance / fabs(cltape_element_value(element, from));
    if (cltape_elements[element].type_class != CLTAPE_REAL)
        noise->steps = MAX(noise->steps, cltape_element_steps(element, from, to));
    else if (share <= most_share)
        noise->share = fmax(noise->share, MARGIN * share);
    else
        noise->distance = fmax(noise->distance, MARGIN * distance);
    return true;
}

static void add_output(struct cltape_noise *noise, GBytes *types, GBytes *unvaried, GBytes *varied)
{
    size_t size;
    const uint8_t *marks = g_bytes_get_data(types, &size);
    if (!unvaried || !varied || g_bytes_get_size(unvaried) != size ||
        g_bytes_get_size(varied) != size)
        return;
    const uint8_t *from = g_bytes_get_data(unvaried, NULL), *to = g_bytes_get_data(varied, NULL);
    uint64_t moved = 0;
    for (size_t at = 0; at < size; at++) {
        enum cltape_element element = marks[at] & CLTAPE_MARK_ELEMENT;
        if (marks[at] & CLTAPE_MARK_ROUNDING && element < CLTAPE_ELEMENT_COUNT &&
            cltape_elements[element].width <= size - at)
            moved += add_element(noise, marks[at], from + at, to + at);
    }
    noise->elements = MAX(noise->elements, MARGIN * moved);
}

static struct cltape_run *run_varied(struct cltape_plan *plan, uint32_t variation,
                                     struct cltape_error *error)
{
    return cltape_observe(plan,
                          (struct cltape_task){.observer = CLTAPE_OBSERVE_TYPES,
                                               .is_varied = true,
                                               .variation = variation,
                                               .purpose = "measuring how far rounding carries"},
                          error);
}

GHashTable *cltape_noise_measure(const struct cltape_run *typed, struct cltape_error *error)
{
    const uint32_t flags = CLTAPE_VARY_ROUNDING | CLTAPE_VARY_PRECISION | CLTAPE_VARY_CONVERSIONS;
    g_autoptr(GHashTable) outputs = list_rounded(typed->log);
    if (!g_hash_table_size(outputs))
        return g_steal_pointer(&outputs);
    g_autoptr(cltape_run) unvaried = run_varied(typed->plan, 0, error);
    for (uint32_t seed = 0; unvaried && seed < SEEDS; seed++) {
        g_autoptr(cltape_run) varied =
            run_varied(typed->plan, flags | seed << CLTAPE_VARIATION_SEED_SHIFT, error);
        if (!varied)
            return NULL;
        GHashTableIter each;
        g_hash_table_iter_init(&each, outputs);
        for (void *key, *noise; g_hash_table_iter_next(&each, &key, &noise);)
            add_output(noise, cltape_run_entry(typed, CLTAPE_LOG_TYPES, (uintptr_t)key),
                       cltape_run_entry(unvaried, CLTAPE_LOG_OUTPUT, (uintptr_t)key),
                       cltape_run_entry(varied, CLTAPE_LOG_OUTPUT, (uintptr_t)key));
    }
    return unvaried ? g_steal_pointer(&outputs) : NULL;
}
