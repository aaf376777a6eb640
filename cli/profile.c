#include "cli/profile.h"

#include "cli/options.h"

#include <inttypes.h>

enum {
    FEWEST_RUNS = 3
};

static const double ns_per_ms = 1e6;

static json_t *timing_json(const struct cltape_kernel_timing *timing)
{
    return json_pack("{so so so so so}", "kernel", cltape_json_text(timing->kernel), "launches",
                     cltape_json_count(timing->launches), "ns",
                     cltape_json_count((uint64_t)timing->ns.median), "low_ns",
                     cltape_json_count((uint64_t)timing->ns.low), "high_ns",
                     cltape_json_count((uint64_t)timing->ns.high));
}

static void print_timings(const GArray *timings, unsigned runs)
{
    cltape_print("  time on the device, as the median of %u runs:\n  %12s %23s %9s  %s\n", runs,
                 "ms", "range", "launches", "kernel");
    for (guint i = 0; i < timings->len; i++) {
        const struct cltape_kernel_timing *timing =
            &g_array_index(timings, struct cltape_kernel_timing, i);
        g_autofree char *range =
            g_strdup_printf("%.3f-%.3f", timing->ns.low / ns_per_ms, timing->ns.high / ns_per_ms);
        cltape_print("  %12.3f %23s %9" PRIu64 "  %s\n", timing->ns.median / ns_per_ms, range,
                     timing->launches, timing->kernel);
    }
}

bool cltape_profile_report(struct cltape_replay_setup setup, json_t *report,
                           struct cltape_error *error)
{
    struct cltape_session session = {setup.prescan, *setup.options,
                                     .show_progress = cltape_show_progress};
    unsigned runs = MAX(setup.options->repeat, FEWEST_RUNS);
    g_autofree char *obstacle = NULL;
    g_autoptr(GArray) timings = cltape_time_kernels(
        &session, &(struct cltape_opened_target){.device_list = setup.device_list}, runs,
        &obstacle);
    if (!timings) {
        *error = session.error;
        return false;
    }
    json_t *list = json_array();
    for (guint i = 0; i < timings->len; i++)
        json_array_append_new(list,
                              timing_json(&g_array_index(timings, struct cltape_kernel_timing, i)));
    json_object_set_new(report, "profile", list);
    if (obstacle)
        cltape_say("no kernel was timed: %s", obstacle);
    else if (!cltape_typed.as_json)
        print_timings(timings, runs);
    return true;
}
