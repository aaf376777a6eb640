/* What a blessing puts into a trace: one device's outputs, and what it does with fresh memory.
 *
 * The trace is replayed with zeroes in new objects, and then with the huge fill. Bytes that are
 * a copy of both fills are the ones that the device leaves unwritten. If nothing else changes, not
 * even with noise, replays get noise: a lost byte then passes only if the noise has its value.
 * A program that computes with fresh memory gets zeroes. */
#pragma once

#include "replayer/run/observation.h"

typedef struct cltape_transcription {
    struct cltape_run *zeroed, *huge; /* the second may be NULL */
    bool varies;                      /* some output changed, and did so again with the same fill */
    bool has_derived_bytes;           /* some output changed with the fill, or by itself */
} cltape_transcription;

/* A test gets both runs and the objects that the program never read; a draft only the first run. A
 * failure is bad input. */
struct cltape_transcription *cltape_transcribe(struct cltape_replay_setup setup, bool is_test,
                                               struct cltape_error *error);
void cltape_transcription_destroy(struct cltape_transcription *transcription);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(cltape_transcription, cltape_transcription_destroy)

/* As a REFERENCE record has it: 0 for zeroes, 1 for noise, null if no kernel gets fresh memory. */
struct cltape_value cltape_transcription_fill(const struct cltape_transcription *transcription);

/* An output or an object's contents. Those that are unwritten are 0. */
struct cltape_transcribed {
    GBytes *bytes;      /* NULL if there is no such entry; it lasts as long as the transcription */
    uint8_t *unwritten; /* 1 for each such byte; NULL if there is none. Free it. */
    bool is_changing;   /* other bytes differ between the two runs as well */
};

struct cltape_transcribed cltape_transcription_get(const struct cltape_transcription *transcription,
                                                   enum cltape_log_kind kind, uint64_t key);

/* The same for any two runs with those fills; `huge` may be NULL. */
struct cltape_transcribed cltape_transcribed_from(GBytes *zeroed, GBytes *huge);

/* Whether the second run ended, printed or computed otherwise, beyond copying its fill. */
bool cltape_transcript_is_changed(const struct cltape_run *first, const struct cltape_run *second);
