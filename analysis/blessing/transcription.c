#include "analysis/blessing/transcription.h"

#include "replayer/compare/printed.h"

#include <string.h>

enum {
    WORD_SIZE = 4
};

/* Some bytes of a computed number can look like a copy of the fill, so the whole word must. */
static bool mark_word(const uint8_t *zeroed, const uint8_t *huge, size_t size, uint8_t *unwritten)
{
    for (size_t i = 0; i < size; i++)
        if (zeroed[i] != huge[i] && !cltape_is_copy_of_fills(zeroed[i], huge[i]))
            return false;
    for (size_t i = 0; i < size; i++)
        unwritten[i] = zeroed[i] != huge[i];
    return true;
}

struct cltape_transcribed cltape_transcribed_from(GBytes *zeroed, GBytes *huge)
{
    struct cltape_transcribed result = {zeroed, NULL, false};
    if (!zeroed || !huge || g_bytes_equal(zeroed, huge))
        return result;
    size_t size = MIN(g_bytes_get_size(zeroed), g_bytes_get_size(huge));
    const uint8_t *first = g_bytes_get_data(zeroed, NULL), *second = g_bytes_get_data(huge, NULL);
    result.unwritten = g_malloc0(g_bytes_get_size(zeroed) + 1);
    for (size_t at = 0; at < size; at += WORD_SIZE)
        result.is_changing |=
            !mark_word(first + at, second + at, MIN(WORD_SIZE, size - at), result.unwritten + at);
    if (!memchr(result.unwritten, 1, size))
        g_clear_pointer(&result.unwritten, g_free);
    return result;
}

struct cltape_transcribed cltape_transcription_get(const struct cltape_transcription *transcription,
                                                   enum cltape_log_kind kind, uint64_t key)
{
    return cltape_transcribed_from(cltape_run_entry(transcription->zeroed, kind, key),
                                   cltape_run_entry(transcription->huge, kind, key));
}

static bool has_other_ending_or_text(const struct cltape_run *first,
                                     const struct cltape_run *second)
{
    struct cltape_printed_pair pair = {first->printed, second->printed,
                                       &first->plan->prescan->program_table, .tolerance = NULL};
    struct cltape_difference difference;
    return first->findings.verdict != second->findings.verdict ||
           cltape_printed_compare(&pair, &first->findings.printer, &difference) ==
               CLTAPE_VERDICT_MISMATCH;
}

bool cltape_transcript_is_changed(const struct cltape_run *first, const struct cltape_run *second)
{
    bool has_changed = has_other_ending_or_text(first, second);
    for (size_t i = 0; !has_changed && i < cltape_log_count(first->log, CLTAPE_LOG_OUTPUT); i++) {
        struct cltape_log_entry entry = cltape_log_at(first->log, CLTAPE_LOG_OUTPUT, i);
        struct cltape_transcribed output = cltape_transcribed_from(
            entry.bytes, cltape_run_entry(second, CLTAPE_LOG_OUTPUT, entry.key));
        g_free(output.unwritten);
        has_changed = output.is_changing;
    }
    return has_changed;
}

/* Tells a result that changes with the fill from one that changes by itself. */
static bool repeat(struct cltape_plan *plan, struct cltape_task task,
                   const struct cltape_run *before, struct cltape_transcription *self,
                   struct cltape_error *error)
{
    if (before->findings.verdict != CLTAPE_VERDICT_MATCH)
        return true;
    g_autoptr(cltape_run) again = cltape_observe(plan, task, error);
    self->varies = again && cltape_transcript_is_changed(before, again);
    return again;
}

static bool is_changed_by_noise(struct cltape_transcribed output, GBytes *noisy)
{
    size_t size;
    const uint8_t *zeroed = g_bytes_get_data(output.bytes, &size);
    if (!noisy || g_bytes_get_size(noisy) != size)
        return true;
    const uint8_t *bytes = g_bytes_get_data(noisy, NULL);
    for (size_t i = 0; i < size; i++)
        if (bytes[i] != zeroed[i] && !(output.unwritten && output.unwritten[i]))
            return true;
    return false;
}

/* A result may depend on a sign in uninitialised memory, or on a difference between neighbours. */
static bool try_noise(struct cltape_plan *plan, struct cltape_transcription *self,
                      struct cltape_error *error)
{
    if (!self->zeroed->fills.uses_uninitialised)
        return true;
    struct cltape_task task = {CLTAPE_FILL_NOISE, .observer = CLTAPE_OBSERVE_TRANSCRIPT};
    g_autoptr(cltape_run) noisy = cltape_observe(plan, task, error);
    if (!noisy)
        return false;
    self->has_derived_bytes = has_other_ending_or_text(self->zeroed, noisy);
    const struct cltape_log *log = self->zeroed->log;
    for (size_t i = 0; !self->has_derived_bytes && i < cltape_log_count(log, CLTAPE_LOG_OUTPUT);
         i++) {
        uint64_t key = cltape_log_at(log, CLTAPE_LOG_OUTPUT, i).key;
        struct cltape_transcribed output = cltape_transcription_get(self, CLTAPE_LOG_OUTPUT, key);
        self->has_derived_bytes =
            is_changed_by_noise(output, cltape_run_entry(noisy, CLTAPE_LOG_OUTPUT, key));
        g_free(output.unwritten);
    }
    return !self->has_derived_bytes || repeat(plan, task, noisy, self, error);
}

struct cltape_transcription *cltape_transcribe(struct cltape_replay_setup setup, bool is_test,
                                               struct cltape_error *error)
{
    g_autoptr(cltape_plan) plan = cltape_plan_prepare(setup, error);
    g_autoptr(cltape_transcription) self = g_new0(struct cltape_transcription, 1);
    struct cltape_task task = {CLTAPE_FILL_ZERO,
                               .observer = is_test ? CLTAPE_OBSERVE_TRANSCRIPT_AND_UNREAD
                                                   : CLTAPE_OBSERVE_TRANSCRIPT};
    if (!(self->zeroed = cltape_observe(plan, task, error)))
        return NULL;
    bool has_unread = cltape_log_count(self->zeroed->log, CLTAPE_LOG_UNREAD);
    if (!is_test || self->zeroed->findings.verdict != CLTAPE_VERDICT_MATCH ||
        (!self->zeroed->fills.uses_uninitialised && !has_unread))
        return g_steal_pointer(&self);
    task.fill = CLTAPE_FILL_HUGE;
    if (!(self->huge = cltape_observe(plan, task, error)))
        return NULL;
    if (!cltape_transcript_is_changed(self->zeroed, self->huge))
        return try_noise(plan, self, error) ? g_steal_pointer(&self) : NULL;
    self->has_derived_bytes = true;
    return repeat(plan, task, self->huge, self, error) ? g_steal_pointer(&self) : NULL;
}

void cltape_transcription_destroy(struct cltape_transcription *transcription)
{
    g_clear_pointer(&transcription->zeroed, cltape_run_destroy);
    g_clear_pointer(&transcription->huge, cltape_run_destroy);
    g_free(transcription);
}

struct cltape_value cltape_transcription_fill(const struct cltape_transcription *transcription)
{
    if (!transcription->zeroed->fills.uses_uninitialised)
        return cltape_null;
    return cltape_number(transcription->huge && !transcription->has_derived_bytes);
}
