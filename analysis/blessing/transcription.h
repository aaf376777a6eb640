/* What a blessing puts into a trace: one device's outputs, and what it does with uninitialised
 * memory. replayer/result/fills.h explains the terms.
 *
 * The trace is replayed with zeroes in new objects, and then with the huge fill. Bytes that are a
 * copy of both fills are the ones that the device leaves unwritten. If nothing else changes, not
 * even with noise, later replays get noise: a lost write then passes only where the noise has the
 * right value. A program that computes with uninitialised memory gets zeroes. */
#pragma once

#include "replayer/run/observation.h"

typedef struct cltape_transcription {
    struct cltape_run *zeroed, *huge; /* the second may be NULL */
    bool varies;                      /* some output changed, and did so again with the same fill */
    bool has_derived_bytes;           /* some output changed with the fill, or by itself */
} cltape_transcription;

/* Makes the runs. With `is_test`, it tries all fills and keeps the objects that the program never
 * read. Otherwise it makes only the run with zeroes. It fails like cltape_observe. */
struct cltape_transcription *cltape_transcribe(struct cltape_replay_setup setup, bool is_test,
                                               struct cltape_error *error);
void cltape_transcription_destroy(struct cltape_transcription *transcription);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(cltape_transcription, cltape_transcription_destroy)

/* Returns the fill as a REFERENCE record has it: 0 for zeroes, 1 for noise, or null if no command
 * gets uninitialised memory. */
struct cltape_value cltape_transcription_fill(const struct cltape_transcription *transcription);

/* An output or an object's contents, in which unwritten bytes are 0. */
struct cltape_transcribed {
    GBytes *bytes;      /* NULL if there is no such entry; it lasts as long as the transcription */
    uint8_t *unwritten; /* 1 for each unwritten byte; NULL if there is none. Free it. */
    bool is_changing;   /* other bytes differ between the two runs as well */
};

/* Returns what the two runs have logged under a kind and key. */
struct cltape_transcribed cltape_transcription_get(const struct cltape_transcription *transcription,
                                                   enum cltape_log_kind kind, uint64_t key);

/* Makes one from the entries of any two runs with those fills. `huge` may be NULL. */
struct cltape_transcribed cltape_transcribed_from(GBytes *zeroed, GBytes *huge);

/* Whether the second run ended, printed or computed otherwise, beyond copying its fill. */
bool cltape_transcript_is_changed(const struct cltape_run *first, const struct cltape_run *second);
