/* Trials: further replays that find out whether a difference comes from fresh memory.
 *
 * A kernel may write only part of a new object. The rest holds whatever was there before, and so
 * differs from the recording through no fault of the driver's. Each trial gives new objects known
 * contents, and what changes with those is not the driver's doing. */
#pragma once

#include <stdbool.h>
#include <stdint.h>
#include <stdio.h>

enum cltape_stage {
    CLTAPE_STAGE_PLAIN,   /* the replay itself, which fills nothing and logs its wrong output */
    CLTAPE_STAGE_SURVEY,  /* fills with CLTAPE_FILL, and lists the holes to be believed */
    CLTAPE_STAGE_ZEROES,  /* fills with zeroes, and logs the pieces that differ */
    CLTAPE_STAGE_JUDGE,   /* fills the listed holes with CLTAPE_FILL, and compares with the logs */
    CLTAPE_STAGE_CONTROL, /* ZEROES again, to tell a result that varies by itself */
};

enum {
    CLTAPE_FILL = 0x7f /* huge, as an integer or a float of any width */
};

/* The plain replay's wrong output. */
struct cltape_suspect {
    uint64_t position; /* of its record; 0 if fresh memory cannot be the cause */
    uint64_t digest;
};

/* What the survey made of it. */
enum cltape_sighting {
    CLTAPE_NOT_REACHED,
    CLTAPE_SEEN_ALIKE,
    CLTAPE_SEEN_RIGHT,
    CLTAPE_SEEN_CHANGED,
};

struct cltape_trial {
    enum cltape_stage stage;
    struct cltape_suspect suspect;
    FILE *holes;
    FILE *plain_pieces, *zeroed_pieces; /* each after its number */
};

/* What a worker leaves for the next stage. Numbers only, since a driver may scribble on it. */
struct cltape_evidence {
    struct cltape_suspect suspect;
    uint64_t sighting;
    uint64_t digest;             /* of all pieces that differ */
    uint64_t derived_bytes;      /* depend on the fill without being a copy of it */
    uint64_t unexplained_bytes;  /* were wrong in the plain replay only, whatever the fill */
    uint64_t unexplained_zeroes; /* the same, unless they are holes that were not believed */
    uint64_t has_unbelieved_holes;
    uint64_t sighted_digest; /* of the suspect, as this stage saw it; 0 if it is right */
};
