/* Replays the trace under the examination observer (replayer/observers/examination.h), and hands
 * the snapshots on to Oclgrind.
 *
 * One run is enough unless the snapshots are too large for that, or the driver crashes. Guards do
 * not stop a write far beyond a buffer, or beyond an image. So after a crash, the next run leaves
 * out the kernels that write out of bounds, or else the one that was running. */
#include "analysis/check/checker.h"
#include "replayer/observers/examination.h"
#include "replayer/run/observation.h"

#include <sys/statvfs.h>

enum {
    MOST_RUNS = 8
};

#define MOST_SNAPSHOT_BYTES (UINT64_C(2) << 30)

/* The first launch of a kernel in which the device has shown something. */
struct sighting {
    uint64_t call, count;
    struct cltape_examination examination;
};

struct device_checker {
    struct cltape_checker *checker;
    struct cltape_interpreter interpreter;
    GPtrArray *skipped;   /* interned names of kernels, then NULL */
    GHashTable *examined; /* a set of calls */
    GHashTable *overruns; /* a sighting by interned name */
    struct sighting non_finite;
};

static void give_up(const struct device_checker *runner, struct cltape_checked_launch *checked,
                    const char *reason)
{
    cltape_check_add_unchecked(runner->checker->check, checked->launch.kernel, checked->launch.call,
                               "%s", reason);
    checked->is_due = false;
}

static uint64_t snapshot_size(const struct cltape_launch *launch)
{
    uint64_t size = 0;
    for (guint i = 0; i < launch->arguments->len; i++)
        if (cltape_launch_has_object_at(launch, i) && cltape_launch_uses(launch, i, false))
            size += cltape_launch_argument(launch, i)->memory.size;
    return size;
}

/* Returns the calls whose snapshots the next run is to take. A launch that Oclgrind cannot be asked
 * about is among them for the sake of its guards. */
static GArray *choose_calls(const struct device_checker *runner)
{
    struct statvfs disk;
    uint64_t room = statvfs(g_get_tmp_dir(), &disk)
                        ? MOST_SNAPSHOT_BYTES
                        : MIN(disk.f_bavail * disk.f_frsize / 2, MOST_SNAPSHOT_BYTES);
    GArray *calls = g_array_new(false, false, sizeof(uint64_t));
    for (uint64_t i = 0, taken = 0; i < runner->checker->launches->len; i++) {
        struct cltape_checked_launch *checked = runner->checker->launches->pdata[i];
        uint64_t size = snapshot_size(&checked->launch);
        if (checked->is_due && size > room)
            give_up(runner, checked,
                    "its inputs are too large to keep; record it with less data, or set TMPDIR to "
                    "a folder with room");
        if (checked->is_due && size <= room - taken) {
            g_array_append_val(calls, checked->launch.call);
            taken += size;
        }
    }
    return calls;
}

/* Returns the first call that failed on the target alone, or UINT64_MAX. What follows it may lack
 * its inputs. */
static uint64_t find_failure(const struct cltape_run *run, struct cltape_outcome *outcome)
{
    for (size_t i = 0; i < cltape_log_count(run->log, CLTAPE_LOG_OUTCOME); i++) {
        uint64_t call = cltape_log_at(run->log, CLTAPE_LOG_OUTCOME, i).key;
        *outcome = cltape_run_outcome(run, CLTAPE_LOG_OUTCOME, call);
        if (outcome->difference.is_status &&
            cltape_prescan_result(run->plan->prescan, call).status == CL_SUCCESS)
            return call;
    }
    return UINT64_MAX;
}

/* `news` gets the call if the device has shown something there for the first time. */
static void take_examination(struct device_checker *runner, struct sighting seen, GArray *news)
{
    const struct cltape_checker *checker = runner->checker;
    seen.examination.kernel[sizeof seen.examination.kernel - 1] = '\0';
    const char *kernel = g_intern_string(seen.examination.kernel);
    if (!checker->focus || seen.call == checker->focus)
        cltape_check_coverage(checker->check, kernel)->guarded += seen.examination.is_guarded != 0;
    struct sighting *overrun = g_hash_table_lookup(runner->overruns, kernel);
    bool is_first_overrun = seen.examination.overrun.bytes && !overrun;
    bool is_first_non_finite = seen.examination.non_finite.object && !runner->non_finite.call &&
                               cltape_checker_is_about(checker, seen.call);
    if (is_first_overrun)
        g_hash_table_insert(runner->overruns, (void *)kernel, g_memdup2(&seen, sizeof seen));
    else if (seen.examination.overrun.bytes)
        overrun->count++;
    if (is_first_non_finite)
        runner->non_finite = seen;
    if (is_first_overrun || is_first_non_finite)
        g_array_append_val(news, seen.call);
}

static bool take_examinations(struct device_checker *runner, const struct cltape_run *run,
                              uint64_t failure)
{
    g_autoptr(GArray) news = g_array_new(false, false, sizeof(uint64_t));
    for (size_t i = 0; i < cltape_log_count(run->log, CLTAPE_LOG_EXAMINATION); i++) {
        struct sighting seen = {cltape_log_at(run->log, CLTAPE_LOG_EXAMINATION, i).key, .count = 1};
        if (seen.call < failure &&
            cltape_log_copy(run->log, CLTAPE_LOG_EXAMINATION, seen.call, &seen.examination,
                            sizeof seen.examination) &&
            g_hash_table_add(runner->examined, cltape_pointer(seen.call)))
            take_examination(runner, seen, news);
    }
    if (!cltape_launches_add(runner->checker, (const void *)news->data, news->len))
        return false;
    for (guint i = 0; i < news->len; i++) {
        struct cltape_checked_launch *checked =
            cltape_launches_find(runner->checker, g_array_index(news, uint64_t, i));
        if (!checked)
            continue;
        const struct sighting *overrun =
            g_hash_table_lookup(runner->overruns, checked->launch.kernel);
        checked->has_overrun = overrun && overrun->call == checked->launch.call;
        checked->makes_non_finite = runner->non_finite.call == checked->launch.call;
        checked->is_due = true;
    }
    return true;
}

/* Interprets the launches that a run has snapshots of. */
static bool take_snapshots(struct device_checker *runner, const struct cltape_run *run,
                           uint64_t failure)
{
    static const char *const reasons[CLTAPE_SNAPSHOT_STATE_COUNT] = {
        [CLTAPE_SNAPSHOT_BLOCKED] =
            "a user event holds the launch back, so its inputs are not known",
        [CLTAPE_SNAPSHOT_REFUSED] = "the driver does not give the contents of its arguments",
        [CLTAPE_SNAPSHOT_SPOILT] = "its inputs come from a kernel that was left out after a crash",
    };
    g_autoptr(GPtrArray) ready = g_ptr_array_new();
    for (guint i = 0; i < runner->checker->launches->len; i++) {
        struct cltape_checked_launch *checked = runner->checker->launches->pdata[i];
        uint64_t state;
        if (!checked->is_due || checked->launch.call > failure ||
            !cltape_log_copy(run->log, CLTAPE_LOG_SNAPSHOT_STATE, checked->launch.call, &state,
                             sizeof state))
            continue;
        const char *reason =
            checked->obstacle ? checked->obstacle : reasons[state % CLTAPE_SNAPSHOT_STATE_COUNT];
        if (reason || runner->interpreter.absence.message[0])
            give_up(runner, checked, reason ? reason : runner->interpreter.absence.message);
        else
            g_ptr_array_add(ready, checked);
        checked->is_due = false;
    }
    return cltape_interpreter_run(&runner->interpreter, runner->checker, ready, run->log);
}

/* Returns false if the kernel is left out already. */
static bool skip(struct device_checker *runner, const char *kernel)
{
    if (!*kernel || g_ptr_array_find(runner->skipped, kernel, NULL))
        return false;
    g_ptr_array_insert(runner->skipped, 0, (void *)kernel);
    return true;
}

/* Returns false if no other run can get further. */
static bool avoid_crash(struct device_checker *runner, const struct cltape_run *run)
{
    struct cltape_check *check = runner->checker->check;
    const struct cltape_difference *crash = &run->findings.first;
    bool has_suspect = false;
    for (guint i = 0; i < check->faults->len; i++) {
        const struct cltape_fault *fault = check->faults->pdata[i];
        has_suspect |= fault->kind == CLTAPE_FAULT_WRITE_BEYOND && skip(runner, fault->kernel);
    }
    if (has_suspect)
        return true;
    const char *kernel = g_intern_string(crash->kernel);
    if (*kernel && !cltape_check_find_fault(check, CLTAPE_FAULT_READ_BEYOND, kernel))
        cltape_check_add_unchecked(check, kernel, crash->call,
                                   "%s while it ran, so it was left out from then on",
                                   crash->message);
    return skip(runner, kernel);
}

static bool has_first_launch_due(const struct cltape_checker *checker)
{
    for (guint i = 0; i < checker->launches->len; i++) {
        const struct cltape_checked_launch *checked = checker->launches->pdata[i];
        if (checked->is_due && !checked->rank)
            return true;
    }
    return false;
}

/* Sets `*ending` to why no further run is made, or leaves it NULL if one is. Free it. */
static bool make_run(struct device_checker *runner, const GArray *calls, char **ending)
{
    struct cltape_checker *checker = runner->checker;
    struct cltape_task task = {
        .observer = CLTAPE_OBSERVE_EXAMINATION,
        .purpose = "examining launches",
        .numbers = (GArray *)calls,
        .ignored_kernels = (char **)runner->skipped->pdata,
        .examination_seconds = checker->seconds / 4,
        .ends_after_numbers = checker->focus,
        .skips_idle_programs = true,
    };
    g_autoptr(cltape_run) run =
        cltape_session_observe(checker->session, checker->device_list, task);
    struct cltape_outcome outcome;
    uint64_t failure = run ? find_failure(run, &outcome) : 0;
    if (!run || !take_examinations(runner, run, failure) || !take_snapshots(runner, run, failure))
        return false;
    enum cltape_verdict verdict = run->findings.verdict;
    g_autofree char *explanation =
        verdict == CLTAPE_VERDICT_MATCH ? NULL : cltape_findings_explain(&run->findings);
    if (failure != UINT64_MAX)
        *ending = g_strdup_printf("call %" PRIu64 " %s fails on the target: %s; --on names another",
                                  failure, outcome.difference.function, outcome.difference.message);
    else if (verdict == CLTAPE_VERDICT_CRASH && avoid_crash(runner, run))
        return cltape_launches_add(checker, &run->findings.first.call, 1);
    else if (explanation)
        *ending = g_strdup_printf("the replay does not get there: %s", explanation);
    for (guint i = 0; !explanation && !*ending && i < calls->len; i++) {
        struct cltape_checked_launch *checked =
            cltape_launches_find(checker, g_array_index(calls, uint64_t, i));
        if (checked->is_due)
            give_up(runner, checked, "the replay leaves the launch out");
    }
    return true;
}

static struct cltape_fault fault_at(const struct device_checker *runner,
                                    const struct sighting *seen, enum cltape_fault_kind kind,
                                    uint64_t object)
{
    const struct cltape_checked_launch *checked = cltape_launches_find(runner->checker, seen->call);
    return (struct cltape_fault){kind,
                                 g_intern_string(seen->examination.kernel),
                                 .count = seen->count,
                                 .call = seen->call,
                                 .function = checked ? checked->function : "",
                                 .object = object};
}

static void report_overrun(void *kernel, void *value, void *context)
{
    const struct device_checker *runner = context;
    const struct sighting *seen = value;
    const struct cltape_overrun *overrun = &seen->examination.overrun;
    struct cltape_check *check = runner->checker->check;
    const struct cltape_checked_launch *checked = cltape_launches_find(runner->checker, seen->call);
    struct cltape_fault *known = cltape_check_find_fault(check, CLTAPE_FAULT_WRITE_BEYOND, kernel);
    struct cltape_fault fault = fault_at(runner, seen, CLTAPE_FAULT_WRITE_BEYOND, overrun->object);
    fault.rests_on_target = true;
    if (known)
        known->count = seen->count; /* the device has run every launch with its own data */
    else if (checked && checked->is_wholly_interpreted)
        cltape_check_add_unchecked(check, kernel, seen->call,
                                   "it writes beyond a buffer on the target but not in Oclgrind, "
                                   "so the driver may be at fault");
    else
        cltape_check_add_fault(
            check, fault,
            "on the target it changes %" PRIu64 " bytes between the offsets %" PRId64
            " and %" PRId64 " of %s (argument %" PRIu64 "), which has %" PRIu64 " bytes",
            overrun->bytes, overrun->first, overrun->last,
            cltape_object_label(overrun->object).text, overrun->parameter, overrun->object_size);
}

static void report_non_finite(const struct device_checker *runner)
{
    const struct cltape_non_finite *made = &runner->non_finite.examination.non_finite;
    const struct cltape_checked_launch *checked =
        cltape_launches_find(runner->checker, runner->non_finite.call);
    if (!checked)
        return;
    struct cltape_fault fault =
        fault_at(runner, &runner->non_finite, CLTAPE_FAULT_NON_FINITE, made->object);
    fault.line = checked->non_finite_line;
    cltape_check_add_fault(runner->checker->check, fault,
                           "this is the first launch that makes them from finite inputs: %" PRIu64
                           " NaN%s and %" PRIu64 " infinit%s in %s, from offset %" PRIu64 " on",
                           made->nans, made->nans == 1 ? "" : "s", made->infinities,
                           made->infinities == 1 ? "y" : "ies",
                           cltape_object_label(made->object).text, made->first);
}

static bool make_runs(struct device_checker *runner)
{
    struct cltape_checker *checker = runner->checker;
    g_autofree char *ending = NULL;
    for (unsigned runs = 0; runs < MOST_RUNS && !ending && has_first_launch_due(checker); runs++) {
        g_autoptr(GArray) calls = choose_calls(runner);
        if (!make_run(runner, calls, &ending))
            return false;
    }
    for (guint i = 0; i < checker->launches->len; i++) {
        struct cltape_checked_launch *checked = checker->launches->pdata[i];
        if (checked->is_due && (ending || !checked->rank))
            give_up(runner, checked,
                    ending ? ending : "no replay got there; record it with less data");
    }
    g_hash_table_foreach(runner->overruns, report_overrun, runner);
    report_non_finite(runner);
    return true;
}

bool cltape_check_on_device(struct cltape_checker *checker)
{
    if (!has_first_launch_due(checker))
        return true;
    g_autoptr(GPtrArray) skipped = g_ptr_array_new();
    g_autoptr(GHashTable) examined = g_hash_table_new(NULL, NULL);
    g_autoptr(GHashTable) overruns = g_hash_table_new_full(NULL, NULL, NULL, g_free);
    struct device_checker runner = {checker, .skipped = skipped, .examined = examined,
                                    .overruns = overruns};
    g_ptr_array_add(skipped, NULL);
    cltape_interpreter_open(&runner.interpreter);
    bool is_done = make_runs(&runner);
    g_clear_pointer(&runner.interpreter.device_list, cltape_device_list_destroy);
    return is_done;
}
