#include "analysis/faults/timing.h"
#include "common/sorting.h"

#include <math.h>

enum {
    FEWEST_ROUNDS = 6,          /* that give a confidence range */
    FEWEST_ROUNDS_AT_ENDS = 10, /* where every kernel gets its chance to seem slower */
    MOST_ROUNDS = 30,
};

#define ALL_KERNELS ""

/* The range is the sign test's, which assumes nothing about how the noise is distributed. */
struct cltape_estimate cltape_estimate_of(GArray *samples)
{
    g_array_sort(samples, cltape_compare_doubles);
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

/* Adds one profile to the series, and sets `*reason` if it cannot be used. */
static bool add_profile(struct cltape_session *session, struct cltape_device_list *device_list,
                        GPtrArray *series, char **reason)
{
    GArray *profile =
        cltape_profile_take(cltape_session_plan(session, device_list), reason, &session->error);
    if (!profile)
        return false;
    /* rusticl 22.3 says that each launch takes a nanosecond. */
    struct cltape_kernel_time total = time_in(profile, ALL_KERNELS);
    if (!*reason && total.ns <= total.launches)
        *reason = g_strdup(total.launches ? "the driver's profiling times are not real"
                                          : "the driver gave no kernel's time");
    g_ptr_array_add(series, profile);
    return true;
}

/* Estimates a kernel's time over a series of profiles or, with a base, its ratio to the time
 * there. */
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
    return cltape_compare_doubles(&b->ns.median, &a->ns.median);
}

GArray *cltape_time_kernels(struct cltape_session *session, struct cltape_device_list *device_list,
                            unsigned runs, char **reason)
{
    g_autoptr(GPtrArray) series = create_series();
    while (series->len < runs && !*reason) {
        cltape_session_progress(session, "timing the kernels, run %u of %u", series->len + 1, runs);
        if (!add_profile(session, device_list, series, reason))
            return NULL;
    }
    GArray *timings = g_array_new(false, false, sizeof(struct cltape_kernel_timing));
    const GArray *first = series->pdata[0];
    for (guint i = 0; !*reason && i < first->len; i++) {
        const struct cltape_kernel_time *time = &g_array_index(first, struct cltape_kernel_time, i);
        struct cltape_kernel_timing timing = {"", time->launches,
                                              estimate(series, NULL, time->kernel)};
        g_strlcpy(timing.kernel, time->kernel, sizeof timing.kernel);
        g_array_append_val(timings, timing);
    }
    g_array_sort(timings, compare_timings);
    return timings;
}

struct slowdown_search {
    struct cltape_target_search *search;
    struct cltape_device_list *base;
    double factor;
    struct cltape_slowdown *slowdown;
    bool has_kernel; /* the slowdown's kernel is settled */
    GPtrArray *series[CLTAPE_ROLE_COUNT];
    enum cltape_role at_fault; /* the target that could not be timed */
};

static struct cltape_slowdown measure(const struct slowdown_search *timing, const char *kernel)
{
    struct cltape_slowdown slowdown = {
        .ratio = estimate(timing->series[CLTAPE_BAD], timing->series[CLTAPE_GOOD], kernel),
        .before_ns = estimate(timing->series[CLTAPE_GOOD], NULL, kernel).median,
        .after_ns = estimate(timing->series[CLTAPE_BAD], NULL, kernel).median,
    };
    g_strlcpy(slowdown.kernel, kernel, sizeof slowdown.kernel);
    return slowdown;
}

/* A kernel that is surely slower goes before one that may be. After that, the time that is lost
 * decides. */
static bool is_worse(const struct slowdown_search *timing, const struct cltape_slowdown *one,
                     const struct cltape_slowdown *other)
{
    int rank = (one->ratio.low > timing->factor) + (one->ratio.high > timing->factor) -
               (other->ratio.low > timing->factor) - (other->ratio.high > timing->factor);
    return rank ? rank > 0
                : !*other->kernel ||
                      one->after_ns - one->before_ns > other->after_ns - other->before_ns;
}

static struct cltape_slowdown find_slowest(const struct slowdown_search *timing)
{
    struct cltape_slowdown slowest = measure(timing, ALL_KERNELS);
    const GArray *kernels = timing->series[CLTAPE_GOOD]->pdata[0];
    for (guint i = 0; i < kernels->len; i++) {
        struct cltape_slowdown one =
            measure(timing, g_array_index(kernels, struct cltape_kernel_time, i).kernel);
        slowest = is_worse(timing, &one, &slowest) ? one : slowest;
    }
    return slowest;
}

/* The two take turns to go first, so that a machine which speeds up or slows down favours neither.
 */
static bool run_round(struct slowdown_search *timing, struct cltape_device_list *device_list,
                      char **reason)
{
    guint round = timing->series[CLTAPE_GOOD]->len;
    for (guint turn = 0; turn < CLTAPE_ROLE_COUNT && !*reason; turn++) {
        timing->at_fault = (turn + round) % CLTAPE_ROLE_COUNT;
        if (!add_profile(timing->search->session,
                         timing->at_fault == CLTAPE_GOOD ? timing->base : device_list,
                         timing->series[timing->at_fault], reason))
            return false;
    }
    timing->search->probes++;
    if (!*reason && time_in(timing->series[CLTAPE_GOOD]->pdata[round], ALL_KERNELS).launches !=
                        time_in(timing->series[CLTAPE_BAD]->pdata[round], ALL_KERNELS).launches) {
        timing->at_fault = CLTAPE_BAD;
        *reason = g_strdup("it does not run the same launches as the first target");
    }
    return true;
}

static void clear_series(struct slowdown_search *timing)
{
    for (enum cltape_role role = 0; role < CLTAPE_ROLE_COUNT; role++)
        g_ptr_array_set_size(timing->series[role], 0);
}

static char *describe_noise(const struct cltape_slowdown *slowdown)
{
    return g_strdup_printf(
        "the noise is too large to tell: after %d runs each, %s take%s between %.2f and %.2f times "
        "as long; quieten the machine, or give --slower a percentage outside that range",
        MOST_ROUNDS, *slowdown->kernel ? slowdown->kernel : "the kernels",
        *slowdown->kernel ? "s" : "", slowdown->ratio.low, slowdown->ratio.high);
}

static enum cltape_target_class judge(void *context, struct cltape_device_list *device_list,
                                      char **reason)
{
    struct slowdown_search *timing = context;
    struct cltape_slowdown measured = {0};
    guint fewest = timing->has_kernel ? FEWEST_ROUNDS : FEWEST_ROUNDS_AT_ENDS;
    /* Round 0 fills the caches, and does not count. */
    for (guint round = 0; round <= MOST_ROUNDS; round++) {
        if (round <= 1)
            clear_series(timing);
        cltape_session_progress(timing->search->session, "timing %s, run %u",
                                device_list->target->text, round + 1);
        if (!run_round(timing, device_list, reason))
            return CLTAPE_NOT_JUDGED;
        if (*reason)
            return CLTAPE_LIKE_NEITHER;
        if (round < fewest)
            continue;
        measured =
            timing->has_kernel ? measure(timing, timing->slowdown->kernel) : find_slowest(timing);
        if (measured.ratio.high <= timing->factor)
            return CLTAPE_LIKE_GOOD;
        if (measured.ratio.low > timing->factor) {
            *timing->slowdown = measured;
            return CLTAPE_LIKE_BAD;
        }
    }
    timing->slowdown->is_too_noisy |= !timing->has_kernel;
    *reason = describe_noise(&measured);
    return CLTAPE_LIKE_NEITHER;
}

static bool compare_ends(struct slowdown_search *timing)
{
    struct cltape_target_search *search = timing->search;
    while (cltape_target_search_open_bounds(search)) {
        struct cltape_pair ends = cltape_target_search_pair(search);
        g_autofree char *reason = NULL;
        timing->base = ends.targets[CLTAPE_GOOD];
        enum cltape_target_class class = judge(timing, ends.targets[CLTAPE_BAD], &reason);
        if (class == CLTAPE_LIKE_NEITHER && !timing->slowdown->is_too_noisy) {
            cltape_target_search_skip(search, search->bounds[timing->at_fault], reason);
            continue;
        }
        search->has_bounds = class == CLTAPE_LIKE_BAD;
        if (class == CLTAPE_LIKE_GOOD && !cltape_target_search_scan(search, judge, timing))
            return false;
        search->changes_back = search->has_bounds && class == CLTAPE_LIKE_GOOD;
        timing->has_kernel = search->has_bounds;
        timing->slowdown->is_too_noisy &= !search->has_bounds;
        if (!search->has_bounds)
            g_strlcpy(search->reason,
                      reason ? reason
                             : "no kernel is that much slower on any target than on the first",
                      sizeof search->reason);
        return class != CLTAPE_NOT_JUDGED;
    }
    return !cltape_workers_interruption();
}

bool cltape_bisect_slowdown(struct cltape_target_search *search, double factor,
                            struct cltape_slowdown *slowdown)
{
    g_autoptr(GPtrArray) good = create_series();
    g_autoptr(GPtrArray) bad = create_series();
    struct slowdown_search timing = {
        .search = search, .factor = factor, .slowdown = slowdown, .series = {good, bad}};
    *slowdown = (struct cltape_slowdown){0};
    return compare_ends(&timing) &&
           (!search->has_bounds || cltape_target_search_narrow(search, judge, &timing));
}
