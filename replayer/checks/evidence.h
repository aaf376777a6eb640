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
    CLTAPE_STAGE_PLAIN,   /* the replay itself, which fills nothing */
    CLTAPE_STAGE_SURVEY,  /* fills with CLTAPE_FILL, and lists the holes to be believed */
    CLTAPE_STAGE_ZEROES,  /* fills with zeroes, and logs the pieces that differ */
    CLTAPE_STAGE_JUDGE,   /* fills the listed holes with CLTAPE_FILL, and compares with the log */
    CLTAPE_STAGE_CONTROL, /* ZEROES again, to tell a result that varies by itself */
};

enum {
    CLTAPE_FILL = 0x7f, /* huge, as an integer or a float of any width */
    CLTAPE_SUSPECT_SIZE = 4,
};

/* The aligned word around the plain replay's first wrong byte. */
struct cltape_suspect {
    uint64_t piece; /* counts those compared, from 1; 0 if fresh memory cannot be the cause */
    uint32_t index, size;
    uint8_t bytes[CLTAPE_SUSPECT_SIZE];
};

struct cltape_trial {
    enum cltape_stage stage;
    struct cltape_suspect suspect; /* as the stage before saw it */
    FILE *holes, *pieces;
};

/* What a worker leaves for the next stage. Numbers only, since a driver may scribble on it. */
struct cltape_evidence {
    struct cltape_suspect suspect;
    uint64_t suspect_changes; /* not 0 if it changed with the fill */
    uint64_t logged_pieces, digest;
    uint64_t derived_bytes; /* depend on the fill without being a copy of it */
};
