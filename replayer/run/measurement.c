#include "replayer/run/measurement.h"

#include "common/driver_memory.h"
#include "model/programs/facts.h"
#include "replayer/compare/movement.h"

#include <string.h>

/* The two seeds of a pair have opposite noise, so one of them crosses a threshold that lies close.
 * A pair explains most rightly moving elements. Among thousands, though, some move only seldom. */
enum {
    MOST_PAIRS = 32,
    FRUITLESS_PAIRS = 3,
    FRUITLESS_PAIRS_NEAR_END = 12,
    OTHER_ORDERS = 4,
};

struct keyed_result {
    uint64_t key;
    struct cltape_surveyed *surveyed;
    bool is_unmeasured;
};

/* Two runs with one variation. The second is NULL if it was not worth making. */
struct twin_runs {
    struct cltape_run *first, *second;
};

struct measurement {
    struct cltape_measured measured;
    struct cltape_error *error;
    struct cltape_run *survey;
    struct twin_runs unvaried, corrected, unset;
    unsigned rare_variations;    /* that affect some program */
    unsigned correction;         /* the flags that all further runs get */
    struct cltape_log *binaries; /* of the first varied run that needed the present builds */
    bool are_binaries_special;   /* those are for CLTAPE_VARY_SPECIAL_NUMBERS */
    GArray *results;
    char *obstacle; /* why some results are unmeasured; or NULL */
};

static void release_twin_runs(struct twin_runs *runs)
{
    cltape_run_destroy(runs->first);
    cltape_run_destroy(runs->second);
}

static void note_obstacle(struct measurement *measurement, char *obstacle)
{
    if (measurement->obstacle)
        g_free(obstacle);
    else
        measurement->obstacle = obstacle;
}

static void clear_result(void *result)
{
    cltape_surveyed_destroy(((struct keyed_result *)result)->surveyed);
}

static GPtrArray *list_programs(const struct measurement *measurement)
{
    return cltape_program_table_list(&measurement->survey->plan->prescan->program_table);
}

static unsigned rare_variations_of(const struct cltape_recorded_program *program)
{
    return program->facts ? program->facts->rare_variations : 0;
}

static bool take_survey(struct measurement *measurement)
{
    struct cltape_task task = measurement->measured.task;
    task.surveys = true;
    measurement->survey =
        measurement->measured.run(measurement->measured.context, &task, measurement->error);
    if (!measurement->survey)
        return false;
    if (measurement->survey->findings.verdict != CLTAPE_VERDICT_MATCH)
        note_obstacle(measurement, cltape_findings_explain(&measurement->survey->findings));
    const struct cltape_log *log = measurement->survey->log;
    for (size_t i = 0; i < cltape_log_count(log, CLTAPE_LOG_SURVEY); i++) {
        struct cltape_log_entry entry = cltape_log_at(log, CLTAPE_LOG_SURVEY, i);
        struct keyed_result result = {entry.key, .surveyed = cltape_surveyed_create(entry.bytes)};
        if (result.surveyed)
            g_array_append_val(measurement->results, result);
    }
    g_autoptr(GPtrArray) programs = list_programs(measurement);
    for (guint i = 0; i < programs->len; i++)
        measurement->rare_variations |= rare_variations_of(programs->pdata[i]);
    return true;
}

static bool is_open(const struct keyed_result *result)
{
    return !result->is_unmeasured && cltape_surveyed_is_open(result->surveyed);
}

/* Moves on to the next open result. Begin with NULL. */
static bool next_open(const struct measurement *measurement, struct keyed_result **result)
{
    struct keyed_result *all = (void *)measurement->results->data;
    for (guint i = *result ? (guint)(*result - all) + 1 : 0; i < measurement->results->len; i++)
        if (is_open(*result = &all[i]))
            return true;
    return false;
}

static bool has_open(const struct measurement *measurement)
{
    return next_open(measurement, &(struct keyed_result *){NULL});
}

/* Returns NULL if the run did not get to the result. */
static const uint8_t *bytes_in(const struct cltape_run *run, const struct keyed_result *result)
{
    GBytes *bytes = run ? cltape_log_find(run->log, CLTAPE_LOG_VARIED, result->key) : NULL;
    return bytes && g_bytes_get_size(bytes) == cltape_surveyed_size(result->surveyed)
               ? g_bytes_get_data(bytes, NULL)
               : NULL;
}

static struct cltape_twice both_bytes(struct twin_runs runs, const struct keyed_result *result)
{
    return (struct cltape_twice){{bytes_in(runs.first, result), bytes_in(runs.second, result)}};
}

/* Afterwards, the run has the bytes of every result that is still open. */
static struct cltape_run *run_varied(struct measurement *measurement, unsigned flags, unsigned seed)
{
    struct cltape_task task = measurement->measured.task;
    task.is_varied = true;
    task.variation = measurement->correction | flags | seed << CLTAPE_VARIATION_SEED_SHIFT;
    task.descriptors[CLTAPE_INPUT_DELIVERED_LOG] = 0;
    task.descriptors[CLTAPE_INPUT_SURVEY_LOG] = measurement->survey->log->reader;
    bool is_special = flags & CLTAPE_VARY_SPECIAL_NUMBERS;
    task.logs_binaries = !measurement->binaries || is_special != measurement->are_binaries_special;
    if (measurement->binaries)
        task.descriptors[CLTAPE_INPUT_BINARIES_LOG] = measurement->binaries->reader;
    struct cltape_run *run =
        measurement->measured.run(measurement->measured.context, &task, measurement->error);
    if (!run)
        return NULL;
    if (task.logs_binaries) {
        cltape_log_unref(measurement->binaries);
        measurement->binaries = g_rc_box_acquire(run->log);
        measurement->are_binaries_special = is_special;
    }
    bool has_failed = run->findings.has_failed_call > measurement->survey->findings.has_failed_call;
    double deadline = run->plan->options->measuring_deadline;
    bool is_late = deadline > 0 && cltape_events_now() > deadline;
    if (is_late)
        note_obstacle(measurement, g_strdup("the time for it is up"));
    for (struct keyed_result *result = NULL; next_open(measurement, &result);) {
        result->is_unmeasured = has_failed || is_late || !bytes_in(run, result);
        if (result->is_unmeasured)
            note_obstacle(measurement, run->findings.verdict == CLTAPE_VERDICT_MATCH
                                           ? g_strdup("a call fails with the varied kernels")
                                           : cltape_findings_explain(&run->findings));
    }
    return run;
}

static bool run_twice(struct measurement *measurement, struct twin_runs *runs)
{
    return (!has_open(measurement) || (runs->first = run_varied(measurement, 0, 0))) &&
           (!has_open(measurement) || (runs->second = run_varied(measurement, 0, 0)));
}

static bool has_free_order(const struct measurement *measurement)
{
    for (struct keyed_result *result = NULL; next_open(measurement, &result);)
        if (cltape_surveyed_has_free_order(result->surveyed))
            return true;
    return false;
}

static void destroy_run(void *run)
{
    cltape_run_destroy(run);
}

/* Runs with no variation, and then in other orders if those can matter. */
static bool begin_results(struct measurement *measurement)
{
    if (!run_twice(measurement, &measurement->unvaried))
        return false;
    g_autoptr(GPtrArray) runs = g_ptr_array_new_with_free_func(destroy_run);
    while (runs->len < OTHER_ORDERS && has_free_order(measurement)) {
        struct cltape_run *run = run_varied(measurement, CLTAPE_VARY_ORDER, 2 * runs->len);
        if (!run)
            return false;
        g_ptr_array_add(runs, run);
    }
    for (struct keyed_result *result = NULL; next_open(measurement, &result);) {
        const uint8_t *reordered[OTHER_ORDERS];
        for (guint i = 0; i < runs->len; i++)
            reordered[i] = bytes_in(runs->pdata[i], result);
        cltape_surveyed_begin(result->surveyed, both_bytes(measurement->unvaried, result),
                              reordered, runs->len);
    }
    return true;
}

/* Noise as large as a rough root or a GPU's rounding of pixels would hide half precision. So such
 * errors are taken out of one device's results, or put into them, as far as they are known. */
static bool correct(struct measurement *measurement)
{
    const struct cltape_measured *measured = &measurement->measured;
    bool converts = measurement->rare_variations & CLTAPE_VARY_CONVERSIONS &&
                    (measured->own_options | measured->other_options) & CLTAPE_CONVERTS_LOOSELY;
    if (!converts && !(measurement->rare_variations & CLTAPE_VARY_ESTIMATES))
        return true;
    measurement->correction =
        CLTAPE_VARY_CORRECTED |
        (measured->other_options & CLTAPE_TRUNCATES ? CLTAPE_VARY_TRUNCATED : 0);
    if (!run_twice(measurement, &measurement->corrected))
        return false;
    for (struct keyed_result *result = NULL; next_open(measurement, &result);)
        cltape_surveyed_correct(result->surveyed, both_bytes(measurement->corrected, result),
                                measured->varies_expected);
    return true;
}

static bool moves_any(const struct measurement *measurement, const struct cltape_run *run,
                      enum cltape_explanation explanation)
{
    for (struct keyed_result *result = NULL; next_open(measurement, &result);)
        if (cltape_surveyed_moves(result->surveyed, bytes_in(run, result), explanation))
            return true;
    return false;
}

/* Returns true if the runs explain a good part of some result's open elements. */
static bool explain(struct measurement *measurement, struct twin_runs runs,
                    enum cltape_explanation explanation)
{
    bool is_fruitful = false;
    for (struct keyed_result *result = NULL; runs.second && next_open(measurement, &result);)
        is_fruitful |=
            cltape_surveyed_explain(result->surveyed, both_bytes(runs, result), explanation);
    return is_fruitful;
}

/* The second run is made only if the first one promises to explain something. */
static bool run_if_moving(struct measurement *measurement, unsigned flags, unsigned seed,
                          enum cltape_explanation explanation, struct twin_runs *runs)
{
    if (!has_open(measurement))
        return true;
    runs->first = run_varied(measurement, flags, seed);
    if (!runs->first || !moves_any(measurement, runs->first, explanation))
        return runs->first;
    return (runs->second = run_varied(measurement, flags, seed));
}

static bool try_variation(struct measurement *measurement, unsigned flags, unsigned seed,
                          enum cltape_explanation explanation, bool *is_fruitful)
{
    struct twin_runs runs = {0};
    bool is_done = run_if_moving(measurement, flags, seed, explanation, &runs);
    *is_fruitful |= explain(measurement, runs, explanation);
    release_twin_runs(&runs);
    return is_done;
}

static bool try_pair(struct measurement *measurement, unsigned flags, unsigned pair,
                     enum cltape_explanation explanation, bool *is_fruitful)
{
    *is_fruitful = false;
    return try_variation(measurement, flags, 2 * pair, explanation, is_fruitful) &&
           try_variation(measurement, flags, 2 * pair + 1, explanation, is_fruitful);
}

static unsigned most_fruitless_pairs(const struct measurement *measurement)
{
    for (struct keyed_result *result = NULL; next_open(measurement, &result);)
        if (cltape_surveyed_is_nearly_explained(result->surveyed))
            return FRUITLESS_PAIRS_NEAR_END;
    return FRUITLESS_PAIRS;
}

static bool try_pairs(struct measurement *measurement, unsigned flags,
                      enum cltape_explanation explanation)
{
    for (unsigned pair = 0, fruitless = 0;
         pair < MOST_PAIRS && fruitless < most_fruitless_pairs(measurement); pair++) {
        bool is_fruitful;
        if (!try_pair(measurement, flags, pair, explanation, &is_fruitful))
            return false;
        fruitless = is_fruitful ? 0 : fruitless + 1;
    }
    return true;
}

/* Returns the loose operations whose error no correction models: those of the other side, and those
 * that need relaxed math, which varied programs are built without. */
static unsigned uncorrected_variations(const struct cltape_measured *measured)
{
    unsigned options = measured->other_options;
    bool converts = measured->is_other_vendor && options & CLTAPE_CONVERTS_LOOSELY &&
                    !(options & CLTAPE_TRUNCATES);
    bool estimates = options & CLTAPE_ESTIMATES ||
                     (measured->own_options & CLTAPE_ESTIMATES && options & CLTAPE_RELAXES);
    return (converts ? CLTAPE_VARY_CONVERSIONS : 0) | (estimates ? CLTAPE_VARY_ESTIMATES : 0);
}

/* What OpenCL allows beyond the known errors excuses nothing, but keeps a driver from being blamed.
 */
static bool vary_rounding(struct measurement *measurement)
{
    const struct cltape_measured *measured = &measurement->measured;
    unsigned flags =
        CLTAPE_VARY_ROUNDING | CLTAPE_VARY_PRECISION | uncorrected_variations(measured);
    const unsigned estimates = CLTAPE_VARY_ESTIMATES | CLTAPE_VARY_ROUGH_SQRT;
    unsigned allowed = measurement->rare_variations & ~flags;
    bool may_convert = measured->is_other_vendor &&
                       (measured->own_options | measured->other_options) & CLTAPE_CONVERTS_LOOSELY;
    return try_pairs(measurement, flags, CLTAPE_MOVED_BY_ROUNDING) &&
           (!(allowed & estimates) ||
            try_pairs(measurement, flags | estimates, CLTAPE_MOVED_BY_ESTIMATES)) &&
           (!(allowed & CLTAPE_VARY_CONVERSIONS && may_convert) ||
            try_pairs(measurement, flags | CLTAPE_VARY_CONVERSIONS, CLTAPE_MOVED_BY_CONVERSIONS));
}

/* Mere copies of such variables are explained at once, or they would keep the search for rounding
 * going. What is computed from them comes last, since rounding may explain its error all the same.
 */
static bool vary_unset_variables(struct measurement *measurement)
{
    if (measurement->rare_variations & CLTAPE_VARY_UNDEFINED &&
        !run_if_moving(measurement, CLTAPE_VARY_UNDEFINED, 0, CLTAPE_MOVED_BY_UNDEFINED,
                       &measurement->unset))
        return false;
    explain(measurement, measurement->unset, CLTAPE_UNDEFINED);
    return true;
}

static bool vary_special_numbers(struct measurement *measurement)
{
    unsigned options = measurement->measured.own_options | measurement->measured.other_options;
    bool is_fruitful = false, needs_finite = options & CLTAPE_ASSUMES_FINITE ||
                                             measurement->rare_variations & CLTAPE_VARY_NON_FINITE;
    return (!(options & CLTAPE_MAY_FLUSH) ||
            try_pair(measurement, CLTAPE_VARY_SUBNORMALS, 0, CLTAPE_FLUSHED, &is_fruitful)) &&
           (!needs_finite || try_pair(measurement, CLTAPE_VARY_NON_FINITE, 0,
                                      CLTAPE_MOVED_BY_NON_FINITE, &is_fruitful));
}

/* With `run`, the elements that have the explanation must also have moved in it. */
static bool shows(const struct measurement *measurement, enum cltape_explanation explanation,
                  const struct cltape_run *run)
{
    for (guint i = 0; i < measurement->results->len; i++) {
        const struct keyed_result *result =
            &g_array_index(measurement->results, struct keyed_result, i);
        const uint8_t *bytes = run ? bytes_in(run, result) : NULL;
        if ((bytes || !run) && cltape_surveyed_shows(result->surveyed, explanation, bytes))
            return true;
    }
    return false;
}

/* Returns the launched kernels whose programs have variables with no initialiser. */
static GPtrArray *list_unset_kernels(const struct measurement *measurement)
{
    GPtrArray *kernels = g_ptr_array_new();
    g_autoptr(GPtrArray) programs = list_programs(measurement);
    for (guint i = 0; i < programs->len; i++)
        for (const char *const *name = cltape_program_kernels(programs->pdata[i]); *name; name++)
            if (rare_variations_of(programs->pdata[i]) & CLTAPE_VARY_UNDEFINED &&
                cltape_prescan_launches(measurement->survey->plan->prescan, *name) &&
                !g_ptr_array_find(kernels, *name, NULL))
                g_ptr_array_add(kernels, (void *)*name);
    return kernels;
}

/* Bisects for a kernel whose variables give elements the explanation, and logs its name. */
static bool log_unset_kernel(struct measurement *measurement, enum cltape_explanation explanation,
                             int log)
{
    if (!shows(measurement, explanation, NULL))
        return true;
    g_autoptr(GPtrArray) kernels = list_unset_kernels(measurement);
    while (kernels->len > 1) {
        guint half = kernels->len / 2;
        g_autofree char **first_half = g_new0(char *, half + 1);
        measurement->measured.task.unset_kernels =
            memcpy(first_half, kernels->pdata, half * sizeof *first_half);
        g_autoptr(cltape_run) run = run_varied(measurement, CLTAPE_VARY_UNDEFINED, 0);
        measurement->measured.task.unset_kernels = NULL;
        if (!run)
            return false;
        if (shows(measurement, explanation, run))
            g_ptr_array_set_size(kernels, (int)half);
        else
            g_ptr_array_remove_range(kernels, 0, half);
    }
    return !kernels->len ||
           cltape_log_append(log, CLTAPE_LOG_UNSET_KERNEL, explanation, kernels->pdata[0],
                             strlen(kernels->pdata[0]) + 1, measurement->error);
}

static bool log_result(struct measurement *measurement, const struct keyed_result *result, int log)
{
    if (is_open(result) && cltape_surveyed_is_astray(result->surveyed)) {
        note_obstacle(measurement, g_strdup("the varied kernels compute something else"));
        return true;
    }
    if (result->is_unmeasured)
        return true;
    g_autofree uint8_t *explanations = cltape_surveyed_finish(result->surveyed);
    g_autoptr(GBytes) steadied = cltape_surveyed_steadied(result->surveyed, explanations);
    return cltape_log_append(log, CLTAPE_LOG_EXPLANATIONS, result->key, explanations,
                             cltape_surveyed_size(result->surveyed), measurement->error) &&
           (!steadied || cltape_log_append(log, CLTAPE_LOG_STEADIED, result->key,
                                           g_bytes_get_data(steadied, NULL),
                                           g_bytes_get_size(steadied), measurement->error));
}

static struct cltape_log *log_explanations(struct measurement *measurement)
{
    g_autoptr(cltape_log) log = cltape_log_create(measurement->error);
    if (!log || !log_unset_kernel(measurement, CLTAPE_UNDEFINED, log->writer) ||
        !log_unset_kernel(measurement, CLTAPE_MOVED_BY_UNDEFINED, log->writer))
        return NULL;
    for (guint i = 0; i < measurement->results->len; i++)
        if (!log_result(measurement, &g_array_index(measurement->results, struct keyed_result, i),
                        log->writer))
            return NULL;
    const char *obstacle = measurement->obstacle;
    if (obstacle && !cltape_log_append(log->writer, CLTAPE_LOG_OBSTACLE, 0, obstacle,
                                       strlen(obstacle) + 1, measurement->error))
        return NULL;
    return cltape_log_load(log, measurement->error) ? g_steal_pointer(&log) : NULL;
}

struct cltape_log *cltape_measure(struct cltape_measured measured, struct cltape_error *error)
{
    measured.task.purpose = "measuring how far rounding carries";
    measured.task.skips_idle_programs = true;
    struct measurement measurement = {
        measured, error, .results = g_array_new(false, false, sizeof(struct keyed_result))};
    g_array_set_clear_func(measurement.results, clear_result);
    bool is_done = take_survey(&measurement) && begin_results(&measurement) &&
                   correct(&measurement) && vary_unset_variables(&measurement) &&
                   vary_rounding(&measurement) && vary_special_numbers(&measurement);
    if (is_done)
        explain(&measurement, measurement.unset, CLTAPE_MOVED_BY_UNDEFINED);
    struct cltape_log *log = is_done ? log_explanations(&measurement) : NULL;
    g_array_unref(measurement.results);
    cltape_run_destroy(measurement.survey);
    release_twin_runs(&measurement.unvaried);
    release_twin_runs(&measurement.corrected);
    release_twin_runs(&measurement.unset);
    cltape_log_unref(measurement.binaries);
    g_free(measurement.obstacle);
    return log;
}
