#include "analysis/traces/transcription.h"

#include "replayer/checks/printed.h"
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

bool cltape_transcript_is_changed(const struct cltape_observation *first,
                                  const struct cltape_observation *second)
{
    struct cltape_printed_pair pair = {cltape_observation_printed(first),
                                       cltape_observation_printed(second),
                                       &first->production->job.playback.outline->catalogue, NULL};
    struct cltape_difference difference;
    bool has_changed = first->findings.verdict != second->findings.verdict ||
                       cltape_printed_compare(&pair, &first->findings.printer, &difference) ==
                           CLTAPE_VERDICT_MISMATCH;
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

struct cltape_transcription *cltape_transcribe(struct cltape_booking booking, bool is_test,
                                               struct cltape_error *error)
{
    g_autoptr(cltape_transcription) self = g_new0(struct cltape_transcription, 1);
    struct cltape_observer observer = cltape_transcript(0, is_test);
    if (!(self->zeroed = cltape_observe(booking, &observer, error)))
        return NULL;
    bool has_unread =
        g_hash_table_size(cltape_deposits_of(self->zeroed->deposits, CLTAPE_DEPOSIT_UNREAD));
    if (!is_test || self->zeroed->findings.verdict != CLTAPE_VERDICT_MATCH ||
        (!self->zeroed->has_exposed_fresh_memory && !has_unread))
        return g_steal_pointer(&self);
    observer = cltape_transcript(CLTAPE_HUGE_BYTE, true);
    if (!(self->huge = cltape_observe(booking, &observer, error)))
        return NULL;
    if (!cltape_transcript_is_changed(self->zeroed, self->huge))
        return g_steal_pointer(&self);
    self->has_derived_bytes = true;
    if (self->huge->findings.verdict != CLTAPE_VERDICT_MATCH)
        return g_steal_pointer(&self);
    g_autoptr(cltape_observation) again = cltape_observe(booking, &observer, error);
    if (!again)
        return NULL;
    self->varies = cltape_transcript_is_changed(self->huge, again);
    return g_steal_pointer(&self);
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
    return cltape_number(transcription->huge && !transcription->has_derived_bytes ? CLTAPE_HUGE_BYTE
                                                                                  : 0);
}
