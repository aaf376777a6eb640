#include "analysis/export/masks.h"

#include "analysis/blessing/transcription.h"
#include "replayer/result/measurement.h"
#include "replayer/run/witnesses.h"

enum {
    LONGEST_PERIOD = 256
};

static const char letters[CLTAPE_ELEMENT_COUNT] = {
    [CLTAPE_PADDING] = 'x', [CLTAPE_CHAR] = 'c',   [CLTAPE_UCHAR] = 'C',   [CLTAPE_SHORT] = 's',
    [CLTAPE_USHORT] = 'S',  [CLTAPE_INT] = 'i',    [CLTAPE_UINT] = 'I',    [CLTAPE_LONG] = 'l',
    [CLTAPE_ULONG] = 'L',   [CLTAPE_HALF] = 'h',   [CLTAPE_FLOAT] = 'f',   [CLTAPE_DOUBLE] = 'd',
    [CLTAPE_SNORM8] = 'n',  [CLTAPE_UNORM8] = 'N', [CLTAPE_SNORM16] = 'm', [CLTAPE_UNORM16] = 'M',
};

/* This is only for a target on which the trace matches, since only there is an unwritten byte no
 * fault. */
static bool find_unwritten(struct cltape_plan *plan, struct cltape_masks *masks,
                           struct cltape_error *error)
{
    if (masks->fills || !masks->zeroed->fills.uses_uninitialised)
        return true;
    struct cltape_task task = {CLTAPE_FILL_HUGE, .observer = CLTAPE_OBSERVE_TYPES};
    masks->filled = cltape_observe(plan, task, error);
    /* A result that is computed from uninitialised memory is checked, so that memory needs a fill.
     */
    masks->fills = masks->filled && cltape_transcript_is_changed(masks->zeroed, masks->filled);
    return masks->filled;
}

static bool learn_from(struct cltape_plan *plan, struct cltape_masks *masks,
                       struct cltape_error *error)
{
    struct cltape_task task = {CLTAPE_FILL_ZERO, .observer = CLTAPE_OBSERVE_TYPES};
    g_clear_pointer(&masks->zeroed, cltape_run_destroy);
    masks->zeroed = cltape_observe(plan, task, error);
    if (!masks->zeroed || (!masks->shortfall && !find_unwritten(plan, masks, error)))
        return false;
    const struct cltape_tolerance *tolerance = &plan->options->tolerance;
    if (masks->noise || tolerance->is_exact || tolerance->is_given)
        return true;
    return (masks->noise = cltape_noise_measure(masks->zeroed, error)) != NULL;
}

/* A reproducer is often made on the faulty target, but must pass on a good one. */
static bool learn_from_witness(const struct cltape_plan *plan, struct cltape_masks *masks,
                               struct cltape_error *error)
{
    g_auto(cltape_witnesses) witnesses = {.plan = plan};
    const GPtrArray *list = cltape_witnesses_list(&witnesses, error);
    for (guint i = 0; list && i < list->len; i++) {
        struct cltape_witness *witness = list->pdata[i];
        struct cltape_replay_setup setup = {plan->prescan, witness->device_list, &witness->options};
        g_autoptr(cltape_replay) replay = cltape_replay_run(setup, error);
        if (!replay)
            return false;
        if (replay->findings.verdict != CLTAPE_VERDICT_MATCH)
            continue;
        g_clear_pointer(&masks->shortfall, g_free);
        return learn_from(witness->plan, masks, error);
    }
    return list;
}

static bool learn(struct cltape_session *session, struct cltape_device_list *device_list,
                  struct cltape_masks *masks)
{
    g_autoptr(cltape_replay) replay = cltape_session_replay(session, device_list);
    if (replay && replay->findings.verdict != CLTAPE_VERDICT_MATCH)
        masks->shortfall = cltape_findings_explain(&replay->findings);
    struct cltape_plan *plan = replay ? cltape_session_plan(session, device_list) : NULL;
    if (!plan || !learn_from(plan, masks, &session->error))
        return false;
    if (!masks->shortfall || masks->fills || !masks->zeroed->fills.uses_uninitialised)
        return true;
    return learn_from_witness(plan, masks, &session->error);
}

struct cltape_masks *cltape_masks_create(struct cltape_session *session, const char *target)
{
    const struct cltape_blessing *blessing = &session->prescan->blessing;
    g_autoptr(cltape_masks) masks = g_new0(struct cltape_masks, 1);
    masks->fills = blessing->fills;
    masks->has_noise = blessing->has_noise;
    if (!session->prescan->facts.totals.output_bytes && !blessing->is_present)
        return g_steal_pointer(&masks);
    cltape_session_progress(session, "replaying, to learn the types of the outputs");
    g_autoptr(cltape_device_list) device_list =
        cltape_device_list_open(target, false, &session->error);
    if (!device_list || !learn(session, device_list, masks))
        return NULL;
    masks->may_print = masks->zeroed->findings.printer.call ||
                       (blessing->printed && g_bytes_get_size(blessing->printed));
    return g_steal_pointer(&masks);
}

void cltape_masks_destroy(struct cltape_masks *masks)
{
    g_clear_pointer(&masks->zeroed, cltape_run_destroy);
    g_clear_pointer(&masks->filled, cltape_run_destroy);
    g_clear_pointer(&masks->noise, g_hash_table_unref);
    g_free(masks->shortfall);
    g_free(masks);
}

static const uint8_t *bytes_at(const struct cltape_run *run, enum cltape_log_kind kind,
                               uint64_t position, size_t size)
{
    GBytes *bytes = cltape_run_entry(run, kind, position);
    return bytes && g_bytes_get_size(bytes) == size ? g_bytes_get_data(bytes, NULL) : NULL;
}

GBytes *cltape_masks_output(const struct cltape_masks *masks, uint64_t position)
{
    return masks->shortfall ? NULL : cltape_run_entry(masks->zeroed, CLTAPE_LOG_OUTPUT, position);
}

static char *shorten(char *types, size_t size)
{
    for (size_t period = 1; period < MIN(size, LONGEST_PERIOD); period++) {
        if (types[period] != '-' && memcmp(types, types + period, size - period) == 0) {
            types[period] = '\0';
            break;
        }
    }
    return types;
}

char *cltape_masks_types(const struct cltape_masks *masks, uint64_t position, size_t size)
{
    const uint8_t *elements = bytes_at(masks->zeroed, CLTAPE_LOG_TYPES, position, size);
    g_autofree uint8_t *unwritten =
        bytes_at(masks->zeroed, CLTAPE_LOG_OUTPUT, position, size)
            ? cltape_transcribed_from(cltape_run_entry(masks->zeroed, CLTAPE_LOG_OUTPUT, position),
                                      cltape_run_entry(masks->filled, CLTAPE_LOG_OUTPUT, position))
                  .unwritten
            : NULL;
    char *types = g_strnfill(size, 'b');
    for (size_t at = 0, width; elements && at < size; at += width) {
        enum cltape_element element = elements[at] & CLTAPE_MARK_ELEMENT;
        if (element >= CLTAPE_ELEMENT_COUNT || !letters[element])
            element = CLTAPE_UNTYPED;
        width = MIN(cltape_elements[element].width, size - at);
        if (unwritten && memchr(unwritten + at, 1, width)) {
            memset(types + at, 'x', width);
        } else if (letters[element] && width == cltape_elements[element].width) {
            memset(types + at, '-', width);
            types[at] = letters[element];
        }
    }
    return shorten(types, size);
}

char *cltape_masks_name(const char *types)
{
    if (g_str_equal(types, "b"))
        return g_strdup("AS_BYTES");
    for (enum cltape_element element = CLTAPE_CHAR; element < CLTAPE_ELEMENT_COUNT; element++) {
        if (letters[element] != *types || strlen(types) != cltape_elements[element].width)
            continue;
        g_autofree char *name = g_ascii_strup(cltape_elements[element].name, -1);
        return g_strconcat("AS_", name, NULL);
    }
    return NULL;
}
