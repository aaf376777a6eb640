/* The worker's side of an interpretation; see interpretation.h. */
#include "common/sorting.h"
#include "model/programs/checked_code.h"
#include "replayer/oclgrind/interpretation.h"
#include "replayer/oclgrind/writer.h"

#include <time.h>
#include <unistd.h>

enum {
    GROWTH = 6, /* of the number of groups, from one run to the next */

    /* Oclgrind needs 48 bytes for each byte of memory in which it looks for races. */
    MOST_RACE_BYTES = 8 << 20,

    IMAGE_SIGNALS = (1 << CLTAPE_SIGNAL_MARK_READ) - 1,
    MARK_SIGNALS = 1 << CLTAPE_SIGNAL_MARK_READ | 1 << CLTAPE_SIGNAL_MARK_BYTE_READ,
    ARITHMETIC_SIGNALS = (1 << CLTAPE_SIGNAL_COUNT) - (1 << CLTAPE_SIGNAL_DIVISION_BY_ZERO),
};

/* What a search for the line of a known fault may spend on its last run. */
static const double search_seconds = 8;

/* What the first step may spend on all groups. The search for races is slower. */
static const double all_groups_seconds = 10, race_slowdown = 4;

struct interpreter {
    const struct cltape_interpretation_request *request;
    struct cltape_worker *worker;
    struct cltape_interpretation *answer;
    struct cltape_report_listener *listener;
    struct cltape_simulator plain, racing, watched, arithmetic;
    struct cltape_error obstacle;
    uint64_t counts[3]; /* of the launch's groups */
    uint64_t suspect[3];

    /* The listener's thread uses these while a run is awaited. */
    const struct cltape_simulator *running;
    struct cltape_oclgrind_report *sought; /* gets the signal of a watch */
    uint64_t faults;                       /* the run's reports, other than races and signals */
    bool has_failed;

    /* These describe the last run of the first step, without marks. */
    uint64_t results;
    double seconds;
};

static void keep_report(struct cltape_interpretation *answer,
                        const struct cltape_oclgrind_report *report)
{
    for (size_t i = 0; i < answer->report_count; i++)
        if (cltape_reports_are_alike(&answer->reports[i], report) &&
            cltape_report_signal(&answer->reports[i]) == cltape_report_signal(report)) {
            answer->lacks_only_fence[i] = false;
            return;
        }
    if (answer->report_count < CLTAPE_MOST_REPORTS)
        answer->reports[answer->report_count++] = *report;
}

static void take_report(void *context, struct cltape_oclgrind_report *report)
{
    struct interpreter *interpreter = context;
    if (report->kind == CLTAPE_REPORT_FATAL) {
        cltape_error_set(&interpreter->obstacle, "Oclgrind cannot run it: %s", report->title);
        interpreter->has_failed = true;
    }
    if (interpreter->has_failed || !interpreter->running)
        return;
    for (struct cltape_report_site *site = report->sites; site < report->sites + 2; site++)
        for (size_t axis = 0; axis < 3; axis++)
            site->item[axis] +=
                interpreter->running->control->groups[site->group % CLTAPE_MOST_GROUPS]
                    .first_item[axis];
    enum cltape_signal signal = cltape_report_signal(report);
    if (interpreter->sought && signal != CLTAPE_SIGNAL_COUNT &&
        cltape_report_signal(interpreter->sought) > signal)
        *interpreter->sought = *report;
    interpreter->faults += report->kind != CLTAPE_REPORT_RACE && signal == CLTAPE_SIGNAL_COUNT;
    if (interpreter->answer->step == CLTAPE_STEP_ACCESSES || report->kind == CLTAPE_REPORT_RACE)
        keep_report(interpreter->answer, report);
}

/* What Oclgrind says of a failure is more telling than the status that follows from it. */
static bool conclude(struct interpreter *interpreter, bool is_done,
                     const struct cltape_error *error)
{
    cltape_reports_await(interpreter->listener);
    if (!is_done && !interpreter->has_failed)
        interpreter->obstacle = *error;
    return is_done && !interpreter->has_failed;
}

static bool open_simulator(struct interpreter *interpreter, struct cltape_simulator *simulator,
                           const struct cltape_value *module)
{
    struct cltape_error error;
    cltape_worker_allow(interpreter->worker, interpreter->request->limit);
    return simulator->kernel ||
           conclude(interpreter, cltape_simulator_open(simulator, module, &error), &error);
}

/* Runs `count` groups of a grid. Returns the processor's seconds, or -1 for an obstacle. */
static double run(struct interpreter *interpreter, struct cltape_simulator *simulator,
                  const uint64_t counts[3], uint64_t count)
{
    struct cltape_error error;
    bool has_suspect = interpreter->answer->has_suspect && counts == interpreter->counts;
    g_autoptr(GArray) groups =
        cltape_groups_choose(counts, count, has_suspect ? interpreter->suspect : NULL);
    interpreter->running = simulator;
    interpreter->faults = 0;
    bool is_done = conclude(interpreter, cltape_simulator_reset(simulator, &error), &error);
    clock_t start = clock();
    for (unsigned shape = 0; is_done && shape < CLTAPE_GROUP_SHAPES; shape++)
        is_done =
            conclude(interpreter, cltape_simulator_run(simulator, groups, shape, &error), &error);
    return is_done ? (double)(clock() - start + 1) / CLOCKS_PER_SEC : -1;
}

/* Returns the seconds that the next run may take, if all groups would take `for_all`. */
static double allowance(const struct interpreter *interpreter, double seconds, double for_all)
{
    const struct cltape_interpretation_request *request = interpreter->request;
    uint64_t step = interpreter->answer->step;
    double most = all_groups_seconds * (step == CLTAPE_STEP_RACES ? race_slowdown : 1);
    if (request->wants_all_groups && !interpreter->answer->has_suspect && for_all < most)
        return most;
    bool is_searching =
        step == CLTAPE_STEP_ACCESSES && request->seeks_overrun && !interpreter->faults;
    return MAX(seconds, is_searching ? search_seconds : 0);
}

/* Runs ever more groups of a grid, while the next run should take at most `seconds` and a watch
 * has not signalled. Returns false for an obstacle. */
static bool run_growing(struct interpreter *interpreter, struct cltape_simulator *simulator,
                        const uint64_t counts[3], double seconds)
{
    double total =
        MIN((double)counts[0] * (double)counts[1] * (double)counts[2], CLTAPE_MOST_GROUPS);
    for (double count = MIN(total, 2), allowed = seconds;;) {
        cltape_worker_allow(interpreter->worker, MAX(interpreter->request->limit, 4 * allowed));
        double spent = run(interpreter, simulator, counts, (uint64_t)count);
        if (spent < 0)
            return false;
        if (simulator != &interpreter->watched)
            interpreter->answer->groups[interpreter->answer->step] = (uint64_t)count;
        if (simulator == &interpreter->plain)
            interpreter->seconds = spent;
        allowed = allowance(interpreter, seconds, spent * total / count);
        double next = MIN(total, count * MIN(GROWTH, allowed / spent));
        if (count == total || next < MIN(total, 2 * count) ||
            (simulator == &interpreter->watched && interpreter->sought->address))
            return true;
        count = (double)(uint64_t)next;
    }
}

/* An access beyond an object counts as a result too. */
static uint64_t hash_results(const struct interpreter *interpreter)
{
    return cltape_simulator_hash_results(interpreter->running) + !interpreter->faults;
}

/* Reports are dropped meanwhile, since the search changes the inputs. */
static bool find_suspect(struct interpreter *interpreter)
{
    struct cltape_error error;
    const struct cltape_argument_element *wrong = &interpreter->request->wrong;
    if (!wrong->size)
        return true;
    cltape_worker_allow(interpreter->worker, 3 * interpreter->request->limit);
    bool is_reset = cltape_simulator_reset(&interpreter->plain, &error);
    interpreter->answer->has_suspect =
        is_reset && cltape_simulator_find_writer(&interpreter->plain, wrong, interpreter->suspect);
    return conclude(interpreter, is_reset, &error);
}

static bool check_accesses(struct interpreter *interpreter)
{
    if (!open_simulator(interpreter, &interpreter->plain, &interpreter->request->module) ||
        !find_suspect(interpreter))
        return false;
    interpreter->plain.control->signals = IMAGE_SIGNALS;
    bool is_done = run_growing(interpreter, &interpreter->plain, interpreter->counts,
                               interpreter->request->seconds);
    interpreter->plain.control->signals = 0;
    for (size_t i = 0; i < CLTAPE_MOST_ARGUMENTS; i++)
        interpreter->answer->used_images[i] = interpreter->plain.control->used_images[i] != 0;
    interpreter->results = hash_results(interpreter);
    return is_done;
}

/* Returns the size to which objects must be cut for Oclgrind to look for races, or 0. */
static uint64_t largest_for_races(const struct cltape_launch *launch)
{
    for (uint64_t largest = UINT64_MAX / CLTAPE_MOST_ARGUMENTS;; largest -= largest / 8) {
        uint64_t sum = 0, whole_sum = 0;
        for (guint i = 0; i < launch->arguments->len; i++) {
            uint64_t size = cltape_launch_has_object_at(launch, i)
                                ? cltape_launch_argument(launch, i)->memory.size
                                : 0;
            sum += MIN(size, largest);
            whole_sum += size;
        }
        if (sum <= MOST_RACE_BYTES)
            return sum == whole_sum ? 0 : largest;
    }
}

/* Runs the same groups with all fences. keep_report clears the flag of each race that remains. */
static bool try_all_fences(struct interpreter *interpreter, const uint64_t *counts,
                           uint64_t first_race)
{
    struct cltape_interpretation *answer = interpreter->answer;
    if (first_race == answer->report_count)
        return true;
    memset(answer->lacks_only_fence + first_race, true, answer->report_count - first_race);
    interpreter->racing.control->has_all_fences = true;
    cltape_worker_allow(interpreter->worker, interpreter->request->limit +
                                                 8 * interpreter->seconds +
                                                 8 * interpreter->request->seconds);
    return run(interpreter, &interpreter->racing, counts, answer->groups[CLTAPE_STEP_RACES]) >= 0;
}

/* Groups can run on objects that are cut only if they stay within those. That is tried for the
 * suspect, and then for the first groups. */
static bool check_races(struct interpreter *interpreter)
{
    struct cltape_interpretation *answer = interpreter->answer;
    uint64_t largest = largest_for_races(interpreter->request->launch), first_groups[3];
    uint64_t earlier_reports = answer->report_count;
    for (size_t axis = 0; axis < 3; axis++)
        first_groups[axis] = MIN(interpreter->counts[axis], 2);
    interpreter->racing.largest_object = largest;
    g_setenv("OCLGRIND_DATA_RACES", "1", true);
    bool is_open = open_simulator(interpreter, &interpreter->racing, &interpreter->request->module);
    g_unsetenv("OCLGRIND_DATA_RACES");
    if (!is_open)
        return false;
    if (largest && answer->has_suspect) {
        if (run(interpreter, &interpreter->racing, interpreter->counts, 1) < 0)
            return false;
        answer->groups[CLTAPE_STEP_RACES] = answer->has_raced_suspect = !interpreter->faults;
        if (answer->has_raced_suspect)
            return try_all_fences(interpreter, interpreter->counts, earlier_reports);
        answer->report_count = earlier_reports;
    }
    const uint64_t *counts = largest ? first_groups : interpreter->counts;
    if (!run_growing(interpreter, &interpreter->racing, counts, 2 * interpreter->request->seconds))
        return false;
    answer->has_raced_suspect = answer->has_suspect && !largest;
    if (!largest || !interpreter->faults)
        return try_all_fences(interpreter, counts, earlier_reports);
    answer->report_count = earlier_reports;
    answer->groups[CLTAPE_STEP_RACES] = 0;
    return CLTAPE_FAIL(&interpreter->obstacle,
                       "it uses more memory than Oclgrind can follow; record it with less data");
}

/* Runs the watched module until it gives one of these signals, or that takes too long. */
static bool watch(struct interpreter *interpreter, uint64_t marked, uint64_t signals,
                  struct cltape_oclgrind_report *report)
{
    struct cltape_simulator *watched = &interpreter->watched;
    if (!open_simulator(interpreter, watched, &interpreter->request->watched_module))
        return false;
    watched->control->first_marked = watched->control->last_marked = marked;
    watched->control->signals = signals;
    interpreter->sought = report;
    bool is_done = run_growing(interpreter, watched, interpreter->counts, search_seconds);
    interpreter->sought = NULL;
    return is_done;
}

static bool find_non_finite(struct interpreter *interpreter)
{
    return !interpreter->request->seeks_non_finite ||
           watch(interpreter, UINT64_MAX, 1 << CLTAPE_SIGNAL_NON_FINITE,
                 &interpreter->answer->non_finite);
}

/* Whether the first step's results change if the variables from `first` to `last` are marked. A
 * mark may well make a loop endless. */
static bool is_changed_by(struct interpreter *interpreter, uint64_t first, uint64_t last)
{
    interpreter->plain.control->first_marked = first;
    interpreter->plain.control->last_marked = last;
    cltape_worker_allow(interpreter->worker, 5 + 20 * interpreter->seconds);
    return run(interpreter, &interpreter->plain, interpreter->counts,
               interpreter->answer->groups[CLTAPE_STEP_ACCESSES]) >= 0 &&
           hash_results(interpreter) != interpreter->results;
}

/* The marks of these variables together are known to change the results. */
static void find_unset(struct interpreter *interpreter, const uint64_t *variables, size_t count)
{
    struct cltape_interpretation *answer = interpreter->answer;
    if (count == 1) {
        struct cltape_unset_variable *unset = &answer->unset[answer->unset_count++];
        unset->number = *variables;
        watch(interpreter, *variables, MARK_SIGNALS, &unset->read);
        return;
    }
    const size_t bounds[] = {0, count / 2, count};
    for (size_t half = 0; half < 2 && answer->unset_count < CLTAPE_MOST_UNSET; half++)
        if (is_changed_by(interpreter, variables[bounds[half]], variables[bounds[half + 1] - 1]))
            find_unset(interpreter, variables + bounds[half], bounds[half + 1] - bounds[half]);
}

static bool check_unset(struct interpreter *interpreter)
{
    const struct cltape_value *noted = &interpreter->request->variables;
    g_autoptr(GArray) list = g_array_new(false, false, sizeof(uint64_t));
    for (uint64_t i = 0; i < interpreter->request->launch->arguments->len; i++)
        if (cltape_simulator_may_read_unwritten(&interpreter->plain, i))
            g_array_append_val(list, i);
    for (size_t i = 0; i < cltape_value_length(noted); i++)
        g_array_append_vals(list, &CLTAPE_PART(&noted->items[i], VARIABLE_NUMBER)->number, 1);
    g_array_sort(list, cltape_compare_numbers);
    if (list->len && is_changed_by(interpreter, 0, UINT64_MAX)) {
        if (is_changed_by(interpreter, UINT64_MAX, 0))
            return CLTAPE_FAIL(&interpreter->obstacle, "its results change from run to run");
        find_unset(interpreter, (const void *)list->data, list->len);
    }
    return !interpreter->has_failed;
}

static bool check_arithmetic(struct interpreter *interpreter)
{
    struct cltape_interpretation *answer = interpreter->answer;
    struct cltape_simulator *arithmetic = &interpreter->arithmetic;
    if (!interpreter->request->arithmetic_module.type)
        return true;
    if (!open_simulator(interpreter, arithmetic, &interpreter->request->arithmetic_module))
        return false;
    arithmetic->control->first_marked = UINT64_MAX;
    arithmetic->control->signals = ARITHMETIC_SIGNALS;
    interpreter->sought = &answer->undefined;
    cltape_worker_allow(interpreter->worker, 5 + 20 * interpreter->seconds);
    bool is_done = run(interpreter, arithmetic, interpreter->counts,
                       answer->groups[CLTAPE_STEP_ACCESSES]) >= 0;
    interpreter->sought = NULL;
    if (is_done && hash_results(interpreter) == interpreter->results)
        answer->undefined.address = 0;
    return is_done;
}

/* No setting of the user's may change what is found. Limits are as high as any device's. */
static void configure_oclgrind(void)
{
    static const char *const settings[][2] = {
        {"OCLGRIND_NUM_THREADS", "1"},
        {"OCLGRIND_MAX_ERRORS", "2000000000"},
        {"OCLGRIND_MAX_WGSIZE", "65536"},
        {"OCLGRIND_GLOBAL_MEM_SIZE", "2000000000"},
        {"OCLGRIND_CONSTANT_MEM_SIZE", "2000000000"},
        {"OCLGRIND_LOCAL_MEM_SIZE", "67108864"},
    };
    g_auto(GStrv) names = g_listenv();
    for (char **name = names; *name; name++)
        if (g_str_has_prefix(*name, "OCLGRIND_"))
            g_unsetenv(*name);
    for (size_t i = 0; i < G_N_ELEMENTS(settings); i++)
        g_setenv(settings[i][0], settings[i][1], true);
}

static bool start(struct interpreter *interpreter, struct cltape_interpretation_request *request)
{
    static union cltape_dispatch driver;
    struct cltape_error *error = &interpreter->answer->refusal;
    configure_oclgrind();
    if (!(interpreter->listener = cltape_reports_listen(take_report, interpreter)))
        return CLTAPE_FAIL(error, "the system refuses a pipe");
    /* That is where Oclgrind says which built-in it lacks. */
    dup2(cltape_reports_writer(interpreter->listener), STDERR_FILENO);
    const struct cltape_log *snapshot = cltape_log_open(request->snapshot, error);
    if (!snapshot ||
        !cltape_pairings_open(interpreter->worker, &request->pairing, 1, &driver, error))
        return false;
    interpreter->plain = (struct cltape_simulator){&driver.call, request->pairing.device_handle,
                                                   request->launch, .snapshot = snapshot};
    interpreter->racing = interpreter->watched = interpreter->arithmetic = interpreter->plain;
    cltape_launch_count_groups(request->launch, interpreter->counts);
    return true;
}

void cltape_interpret(struct cltape_worker *worker, void *request)
{
    static bool (*const steps[CLTAPE_STEP_COUNT])(struct interpreter *) = {
        [CLTAPE_STEP_ACCESSES] = check_accesses,     [CLTAPE_STEP_RACES] = check_races,
        [CLTAPE_STEP_NON_FINITE] = find_non_finite,  [CLTAPE_STEP_UNSET] = check_unset,
        [CLTAPE_STEP_ARITHMETIC] = check_arithmetic,
    };
    static struct interpreter interpreter; /* the listener outlasts this function */
    struct cltape_interpretation *answer = cltape_worker_shared(worker);
    interpreter = (struct interpreter){request, worker, .answer = answer};
    if (!start(&interpreter, request))
        return;
    for (; answer->step < CLTAPE_STEP_COUNT; answer->step++) {
        interpreter.has_failed = false;
        if (answer->obstacles[CLTAPE_STEP_ACCESSES][0] || !steps[answer->step](&interpreter))
            g_strlcpy(answer->obstacles[answer->step], interpreter.obstacle.message,
                      CLTAPE_REMARK_SIZE);
    }
}
