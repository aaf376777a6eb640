#include "analysis/minimizing/reduction.h"

#include "common/driver_memory.h"

#include <inttypes.h>

enum {
    LEAST_BUFFER_SIZE = 16
};

bool cltape_reducer_goes_on(const struct cltape_reducer *reducer)
{
    struct cltape_minimizer *minimizer = reducer->minimizer;
    bool has_time = cltape_events_now() < reducer->deadline;
    minimizer->result->is_out_of_time |= !has_time;
    minimizer->has_failed |= cltape_workers_interruption() != 0;
    return has_time && !minimizer->has_failed;
}

void cltape_reducer_note(const struct cltape_reducer *reducer, const char *note)
{
    cltape_remarks_add(&reducer->minimizer->result->notes, "%s", note);
}

void cltape_reducer_show_progress(const struct cltape_reducer *reducer, const char *step)
{
    const struct cltape_reduction *result = reducer->minimizer->result;
    g_autofree char *text =
        g_strdup_printf("%s; %" PRIu64 " %s left after %u candidates, with %.0f s to go", step,
                        result->code_size, result->is_spirv ? "bytes" : "lines", result->candidates,
                        MAX(reducer->deadline - cltape_events_now(), 0));
    if (reducer->show_progress)
        reducer->show_progress(text);
}

/* One number of the launch or of an object, and the edit that gives it another value. */
struct dimension {
    bool (*try)(struct cltape_reducer *reducer, const struct dimension *dimension, uint64_t value);
    uint64_t value, unit;
    size_t axis;
    cltape_id object;
};

/* Finds the least power of two, in units, that still counts. It takes for granted that all above
 * that do too. */
static void shrink(struct cltape_reducer *reducer, struct dimension dimension)
{
    uint64_t units = dimension.value / dimension.unit;
    for (unsigned low = 0, high = units > 1 ? g_bit_storage(units - 1) : 0;
         low < high && cltape_reducer_goes_on(reducer);) {
        unsigned power = low ? (low + high) / 2 : 0;
        cltape_reducer_show_progress(reducer, "shrinking the launch and its data");
        if (dimension.try(reducer, &dimension, dimension.unit << power))
            high = power;
        else
            low = power + 1;
    }
}

/* A range that gets smaller than its work-group takes that along. */
static bool try_range(struct cltape_reducer *reducer, const struct dimension *dimension,
                      uint64_t value)
{
    struct cltape_culprit smaller = *reducer->culprit;
    smaller.global_size[dimension->axis] = value;
    smaller.local_size[dimension->axis] = MIN(smaller.local_size[dimension->axis], value);
    return cltape_candidate_try(reducer, (struct cltape_edit){.global_size = smaller.global_size,
                                                              .local_size = smaller.local_size});
}

static void shrink_launch(struct cltape_reducer *reducer)
{
    for (size_t axis = 0; axis < reducer->culprit->work_dim; axis++) {
        uint64_t local = reducer->culprit->local_size[axis];
        shrink(reducer, (struct dimension){try_range, reducer->culprit->global_size[axis],
                                           MAX(local, 1), .axis = axis});
        if (reducer->culprit->global_size[axis] == local)
            shrink(reducer, (struct dimension){try_range, local, 1, .axis = axis});
    }
}

static bool try_crop(struct cltape_reducer *reducer, const struct dimension *dimension,
                     uint64_t value)
{
    struct cltape_memory memory =
        cltape_memory_table_get(reducer->minimizer->graph->memory, dimension->object);
    if (memory.element_size)
        memory.extent[dimension->axis] = value;
    memory.size =
        memory.element_size ? memory.extent[0] * memory.extent[1] * memory.element_size : value;
    return cltape_candidate_try(reducer, (struct cltape_edit){.cropped = &memory});
}

/* Only Oclgrind can tell that a kernel stays within a smaller object. */
static void shrink_objects(struct cltape_reducer *reducer)
{
    for (guint i = 0; reducer->interpreted && i < reducer->culprit->objects->len; i++) {
        struct cltape_memory memory =
            g_array_index(reducer->culprit->objects, struct cltape_memory, i);
        if (memory.type == CL_MEM_OBJECT_BUFFER && !memory.parent)
            shrink(reducer, (struct dimension){try_crop, memory.size, LEAST_BUFFER_SIZE,
                                               .object = memory.id});
        for (size_t axis = 0; memory.type == CL_MEM_OBJECT_IMAGE2D && !memory.parent && axis < 2;
             axis++)
            shrink(reducer, (struct dimension){try_crop, memory.extent[axis], 1, axis, memory.id});
    }
}

static void tidy(struct cltape_reducer *reducer)
{
    if (!reducer->culprit->is_spirv && cltape_reducer_goes_on(reducer)) {
        cltape_source_flatten(reducer);
        cltape_source_drop_parameters(reducer);
    }
}

/* Coarse steps come first, since each makes the next ones faster. Data is cropped late, as every
 * statement that goes may free some. */
static void run_steps(struct cltape_reducer *reducer)
{
    bool is_spirv = reducer->culprit->is_spirv;
    bool has_code = is_spirv || cltape_source_flatten(reducer);
    shrink_launch(reducer);
    if (has_code && !is_spirv)
        cltape_source_drop_parameters(reducer);
    if (has_code && cltape_reducers_run(reducer, CLTAPE_PASSES_ON_LINES) && !is_spirv) {
        tidy(reducer);
        cltape_reducers_run(reducer, CLTAPE_PASSES_ON_TOKENS);
        tidy(reducer);
        shrink_launch(reducer);
    }
    shrink_objects(reducer);
}

static const char *find_obstacle(const struct cltape_reducer *reducer)
{
    if (reducer->minimizer->result->needs_diff)
        return "nothing is reduced, since the difference lies in the devices' limits";
    return reducer->culprit->program
               ? NULL
               : "nothing is reduced, since the failing call is neither a launch nor a build";
}

void cltape_reduce(struct cltape_minimizer *minimizer, const struct cltape_minimize_goal *goal)
{
    struct cltape_session *session = minimizer->session;
    g_autoptr(cltape_culprit) culprit =
        cltape_culprit_find(minimizer->best->path, minimizer->best->written.subject,
                            minimizer->sought->first.kernel, &session->error);
    minimizer->has_failed = !culprit;
    if (!culprit)
        return;
    struct cltape_reducer reducer = {minimizer, g_steal_pointer(&culprit),
                                     .deadline = cltape_events_now() + goal->reduction_seconds};
    g_autofree char *facts_cache = g_build_filename(minimizer->folder, "facts", NULL);
    session->options.facts_cache = facts_cache;
    reducer.show_progress = session->options.show_progress;
    session->options.show_progress = NULL;
    if (find_obstacle(&reducer))
        cltape_reducer_note(&reducer, find_obstacle(&reducer));
    else if (cltape_candidates_begin(&reducer, !goal->wants_no_check))
        run_steps(&reducer);
    session->options.facts_cache = NULL;
    session->options.show_progress = reducer.show_progress;
    cltape_culprit_destroy(reducer.culprit);
    cltape_device_list_destroy(reducer.oclgrind);
    g_strfreev(reducer.clang);
    g_free(reducer.warnings);
    g_free(reducer.formatter);
}
