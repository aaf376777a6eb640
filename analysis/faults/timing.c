#include "analysis/faults/timing.h"

#include <math.h>

enum {
    FEWEST_ROUNDS = 6,          /* that give a confidence range */
    FEWEST_ROUNDS_AT_ENDS = 10, /* where every kernel gets its chance to seem slower */
    MOST_ROUNDS = 30,
};

#define ALL_KERNELS ""

static int compare_doubles(const void *first, const void *second)
{
    double a = *(const double *)first, b = *(const double *)second;
    return (a > b) - (a < b);
}

/* The sign test's range, which assumes nothing about how the noise is distributed. */
struct cltape_estimate cltape_estimate_of(GArray *samples)
{
    g_array_sort(samples, compare_doubles);
    const double *sorted = (const void *)samples->data;
    guint count = samples->len,
          outside = (guint)fmax(floor(count / 2.0 - 0.98 * sqrt(count) - 0.5), 0);
    return (struct cltape_estimate){(sorted[(count - 1) / 2] + sorted[count / 2]) / 2,
                                    sorted[outside], sorted[count - 1 - outside]};
}

static GPtrArray *create_series(void)
{
    return g_ptr_array_new_with_free_func((GDestroyNotify)g_array_unref);
}

static struct cltape_kernel_time time_in(const GArray *profile, const char *kernel)
{
    struct cltape_kernel_time sum = {0};
    for (guint i = 0; i < profile->len; i++) {
        const struct cltape_kernel_time *time =
            &g_array_index(profile, struct cltape_kernel_time, i);
        if (!*kernel || g_str_equal(time->kernel, kernel)) {
            sum.launches += time->launches;
            sum.ns += time->ns;
        }
    }
    return sum;
}

/* Adds one profile, unless there is an obstacle. */
static bool extend(struct cltape_session *session, const struct cltape_opened_target *opened,
                   GPtrArray *series, char **obstacle)
{
    GArray *profile =
        cltape_profile_take(cltape_session_setup(session, opened), obstacle, &session->error);
    if (!profile)
        return false;
    /* rusticl 22.3 says that each launch takes a nanosecond. */
    struct cltape_kernel_time total = time_in(profile, ALL_KERNELS);
    if (!*obstacle && total.ns <= total.launches)
        *obstacle = g_strdup(total.launches ? "the driver's profiling times are not real"
                                            : "the driver gave no kernel's time");
    g_ptr_array_add(series, profile);
    return true;
}

/* With a base, of the ratios to that. */
static struct cltape_estimate estimate(const GPtrArray *series, const GPtrArray *base,
                                       const char *kernel)
{
    g_autoptr(GArray) samples = g_array_new(false, false, sizeof(double));
    for (guint i = 0; i < series->len; i++) {
        double sample = (double)time_in(series->pdata[i], kernel).ns;
        sample /= base ? (double)MAX(time_in(base->pdata[i], kernel).ns, 1) : 1;
        g_array_append_val(samples, sample);
    }
    return cltape_estimate_of(samples);
}

static int compare_timings(const void *first, const void *second)
{
    const struct cltape_kernel_timing *a = first, *b = second;
    return compare_doubles(&b->ns.median, &a->ns.median);
}

GArray *cltape_time_kernels(struct cltape_session *session,
                            const struct cltape_opened_target *opened, unsigned runs,
                            char **obstacle)
{
    g_autoptr(GPtrArray) series = create_series();
    while (series->len < runs && !*obstacle) {
        cltape_session_progress(session, "timing the kernels, run %u of %u", series->len + 1, runs);
        if (!extend(session, opened, series, obstacle))
            return NULL;
    }
    GArray *timings = g_array_new(false, false, sizeof(struct cltape_kernel_timing));
    const GArray *first = series->pdata[0];
    for (guint i = 0; !*obstacle && i < first->len; i++) {
        const struct cltape_kernel_time *time = &g_array_index(first, struct cltape_kernel_time, i);
        struct cltape_kernel_timing timing = {"", time->launches,
                                              estimate(series, NULL, time->kernel)};
        g_strlcpy(timing.kernel, time->kernel, sizeof timing.kernel);
        g_array_append_val(timings, timing);
    }
    g_array_sort(timings, compare_timings);
    return timings;
}

struct race {
    struct cltape_search *search;
    struct cltape_opened_target *base;
    double factor;
    struct cltape_slowdown *slowdown;
    bool has_subject; /* the slowdown's kernel is settled */
    GPtrArray *series[CLTAPE_ROLE_COUNT];
    enum cltape_role unfit;
};

static struct cltape_slowdown measure(const struct race *race, const char *kernel)
{
    struct cltape_slowdown slowdown = {
        .ratio = estimate(race->series[CLTAPE_BAD], race->series[CLTAPE_GOOD], kernel),
        .before_ns = estimate(race->series[CLTAPE_GOOD], NULL, kernel).median,
        .after_ns = estimate(race->series[CLTAPE_BAD], NULL, kernel).median,
    };
    g_strlcpy(slowdown.kernel, kernel, sizeof slowdown.kernel);
    return slowdown;
}

/* Surely slower goes before maybe slower, and then the time that is lost counts. */
static bool is_more_telling(const struct race *race, const struct cltape_slowdown *one,
                            const struct cltape_slowdown *other)
{
    int rank = (one->ratio.low > race->factor) + (one->ratio.high > race->factor) -
               (other->ratio.low > race->factor) - (other->ratio.high > race->factor);
    return rank ? rank > 0
                : !*other->kernel ||
                      one->after_ns - one->before_ns > other->after_ns - other->before_ns;
}

static struct cltape_slowdown find_slowest(const struct race *race)
{
    struct cltape_slowdown slowest = measure(race, ALL_KERNELS);
    const GArray *kernels = race->series[CLTAPE_GOOD]->pdata[0];
    for (guint i = 0; i < kernels->len; i++) {
        struct cltape_slowdown one =
            measure(race, g_array_index(kernels, struct cltape_kernel_time, i).kernel);
        slowest = is_more_telling(race, &one, &slowest) ? one : slowest;
    }
    return slowest;
}

/* The two take turns to go first, so that a machine which speeds up or slows down favours neither.
 */
static bool run_round(struct race *race, struct cltape_opened_target *opened, char **obstacle)
{
    guint round = race->series[CLTAPE_GOOD]->len;
    for (guint turn = 0; turn < CLTAPE_ROLE_COUNT && !*obstacle; turn++) {
        race->unfit = (turn + round) % CLTAPE_ROLE_COUNT;
        if (!extend(race->search->session, race->unfit == CLTAPE_GOOD ? race->base : opened,
                    race->series[race->unfit], obstacle))
            return false;
    }
    race->search->probes++;
    if (!*obstacle && time_in(race->series[CLTAPE_GOOD]->pdata[round], ALL_KERNELS).launches !=
                          time_in(race->series[CLTAPE_BAD]->pdata[round], ALL_KERNELS).launches) {
        race->unfit = CLTAPE_BAD;
        *obstacle = g_strdup("it does not run the same launches as the first target");
    }
    return true;
}

static void clear_series(struct race *race)
{
    for (enum cltape_role role = 0; role < CLTAPE_ROLE_COUNT; role++)
        g_ptr_array_set_size(race->series[role], 0);
}

static char *describe_noise(const struct cltape_slowdown *slowdown)
{
    return g_strdup_printf(
        "the noise is too large to tell: after %d runs each, %s take%s between %.2f and %.2f times "
        "as long; quieten the machine, or give --slower a percentage outside that range",
        MOST_ROUNDS, *slowdown->kernel ? slowdown->kernel : "the kernels",
        *slowdown->kernel ? "s" : "", slowdown->ratio.low, slowdown->ratio.high);
}

static enum cltape_target_class judge(void *context, struct cltape_opened_target *opened,
                                      char **reason)
{
    struct race *race = context;
    struct cltape_slowdown measured = {0};
    guint fewest = race->has_subject ? FEWEST_ROUNDS : FEWEST_ROUNDS_AT_ENDS;
    /* Round 0 fills the caches, and does not count. */
    for (guint round = 0; round <= MOST_ROUNDS; round++) {
        if (round <= 1)
            clear_series(race);
        cltape_session_progress(race->search->session, "timing %s, run %u", opened->target->text,
                                round + 1);
        if (!run_round(race, opened, reason))
            return CLTAPE_NOT_JUDGED;
        if (*reason)
            return CLTAPE_LIKE_NEITHER;
        if (round < fewest)
            continue;
        measured = race->has_subject ? measure(race, race->slowdown->kernel) : find_slowest(race);
        if (measured.ratio.high <= race->factor)
            return CLTAPE_LIKE_GOOD;
        if (measured.ratio.low > race->factor) {
            *race->slowdown = measured;
            return CLTAPE_LIKE_BAD;
        }
    }
    race->slowdown->is_too_noisy |= !race->has_subject;
    *reason = describe_noise(&measured);
    return CLTAPE_LIKE_NEITHER;
}

static bool race_ends(struct race *race)
{
    struct cltape_search *search = race->search;
    while (cltape_search_open_bounds(search)) {
        struct cltape_pair ends = cltape_search_pair(search);
        g_autofree char *reason = NULL;
        race->base = ends.targets[CLTAPE_GOOD];
        enum cltape_target_class resemblance = judge(race, ends.targets[CLTAPE_BAD], &reason);
        if (resemblance == CLTAPE_LIKE_NEITHER && !race->slowdown->is_too_noisy) {
            cltape_search_skip(search, search->bounds[race->unfit], reason);
            continue;
        }
        search->has_bounds = resemblance == CLTAPE_LIKE_BAD;
        if (resemblance == CLTAPE_LIKE_GOOD && !cltape_search_scan(search, judge, race))
            return false;
        search->changes_back = search->has_bounds && resemblance == CLTAPE_LIKE_GOOD;
        race->has_subject = search->has_bounds;
        race->slowdown->is_too_noisy &= !search->has_bounds;
        if (!search->has_bounds)
            g_strlcpy(search->reason,
                      reason ? reason
                             : "no kernel is that much slower on any target than on the first",
                      sizeof search->reason);
        return resemblance != CLTAPE_NOT_JUDGED;
    }
    return !cltape_workers_interruption();
}

bool cltape_bisect_slowdown(struct cltape_search *search, double factor,
                            struct cltape_slowdown *slowdown)
{
    g_autoptr(GPtrArray) good = create_series();
    g_autoptr(GPtrArray) bad = create_series();
    struct race race = {
        .search = search, .factor = factor, .slowdown = slowdown, .series = {good, bad}};
    *slowdown = (struct cltape_slowdown){0};
    return race_ends(&race) && (!search->has_bounds || cltape_search_narrow(search, judge, &race));
}
