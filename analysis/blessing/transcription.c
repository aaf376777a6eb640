#include "analysis/blessing/transcription.h"

#include "replayer/compare/printed.h"
#include "replayer/observers/transcript.h"

#include <string.h>

enum {
    WORD_SIZE = 4
};

/* Some bytes of a computed number can look like a copy of the fill, so the whole word must. */
static bool mark_word(const uint8_t *zeroed, const uint8_t *huge, size_t size, uint8_t *unwritten)
{
    for (size_t i = 0; i < size; i++)
        if (zeroed[i] != huge[i] && (zeroed[i] != 0 || huge[i] != CLTAPE_HUGE_BYTE))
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
                                                   enum cltape_deposit_kind kind, uint64_t key)
{
    return cltape_transcribed_from(cltape_observation_deposit(transcription->zeroed, kind, key),
                                   cltape_observation_deposit(transcription->huge, kind, key));
}

static bool has_other_ending_or_text(const struct cltape_observation *first,
                                     const struct cltape_observation *second)
{
    struct cltape_printed_pair pair = {
        cltape_observation_printed(first), cltape_observation_printed(second),
        &first->production->job.playback.plan.prescan->program_table, NULL};
    struct cltape_difference difference;
    return first->findings.verdict != second->findings.verdict ||
           cltape_printed_compare(&pair, &first->findings.printer, &difference) ==
               CLTAPE_VERDICT_MISMATCH;
}

bool cltape_transcript_is_changed(const struct cltape_observation *first,
                                  const struct cltape_observation *second)
{
    bool has_changed = has_other_ending_or_text(first, second);
    GHashTableIter outputs;
    g_hash_table_iter_init(&outputs, cltape_deposits_of(first->deposits, CLTAPE_DEPOSIT_OUTPUT));
    for (void *position, *bytes;
         !has_changed && g_hash_table_iter_next(&outputs, &position, &bytes);) {
        struct cltape_transcribed output = cltape_transcribed_from(
            bytes, cltape_observation_deposit(second, CLTAPE_DEPOSIT_OUTPUT, (uintptr_t)position));
        g_free(output.unwritten);
        has_changed = output.is_changing;
    }
    return has_changed;
}

/* Tells a result that changes with the fill from one that changes by itself. */
static bool repeat(struct cltape_replay_setup setup, struct cltape_observer observer,
                   const struct cltape_observation *before, struct cltape_transcription *self,
                   struct cltape_error *error)
{
    if (before->findings.verdict != CLTAPE_VERDICT_MATCH)
        return true;
    g_autoptr(cltape_observation) again = cltape_observe(setup, &observer, error);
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

/* A result may depend on a sign in fresh memory, or on a difference between neighbours. */
static bool try_noise(struct cltape_replay_setup setup, struct cltape_transcription *self,
                      struct cltape_error *error)
{
    if (!self->zeroed->has_exposed_fresh_memory)
        return true;
    struct cltape_observer observer = cltape_transcript(0, false);
    observer.has_noise = true;
    g_autoptr(cltape_observation) noisy = cltape_observe(setup, &observer, error);
    if (!noisy)
        return false;
    self->has_derived_bytes = has_other_ending_or_text(self->zeroed, noisy);
    GHashTableIter outputs;
    g_hash_table_iter_init(&outputs,
                           cltape_deposits_of(self->zeroed->deposits, CLTAPE_DEPOSIT_OUTPUT));
    for (void *key; !self->has_derived_bytes && g_hash_table_iter_next(&outputs, &key, NULL);) {
        struct cltape_transcribed output =
            cltape_transcription_get(self, CLTAPE_DEPOSIT_OUTPUT, (uintptr_t)key);
        self->has_derived_bytes = is_changed_by_noise(
            output, cltape_observation_deposit(noisy, CLTAPE_DEPOSIT_OUTPUT, (uintptr_t)key));
        g_free(output.unwritten);
    }
    return !self->has_derived_bytes || repeat(setup, observer, noisy, self, error);
}

struct cltape_transcription *cltape_transcribe(struct cltape_replay_setup setup, bool is_test,
                                               struct cltape_error *error)
{
    g_autoptr(cltape_transcription) self = g_new0(struct cltape_transcription, 1);
    struct cltape_observer observer = cltape_transcript(0, is_test);
    if (!(self->zeroed = cltape_observe(setup, &observer, error)))
        return NULL;
    bool has_unread =
        g_hash_table_size(cltape_deposits_of(self->zeroed->deposits, CLTAPE_DEPOSIT_UNREAD));
    if (!is_test || self->zeroed->findings.verdict != CLTAPE_VERDICT_MATCH ||
        (!self->zeroed->has_exposed_fresh_memory && !has_unread))
        return g_steal_pointer(&self);
    observer = cltape_transcript(CLTAPE_HUGE_BYTE, true);
    if (!(self->huge = cltape_observe(setup, &observer, error)))
        return NULL;
    if (!cltape_transcript_is_changed(self->zeroed, self->huge))
        return try_noise(setup, self, error) ? g_steal_pointer(&self) : NULL;
    self->has_derived_bytes = true;
    return repeat(setup, observer, self->huge, self, error) ? g_steal_pointer(&self) : NULL;
}

void cltape_transcription_destroy(struct cltape_transcription *transcription)
{
    g_clear_pointer(&transcription->zeroed, cltape_observation_destroy);
    g_clear_pointer(&transcription->huge, cltape_observation_destroy);
    g_free(transcription);
}

struct cltape_value cltape_transcription_fill(const struct cltape_transcription *transcription)
{
    if (!transcription->zeroed->has_exposed_fresh_memory)
        return cltape_null;
    return cltape_number(transcription->huge && !transcription->has_derived_bytes);
}
