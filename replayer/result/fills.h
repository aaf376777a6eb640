/* How a replay tells uninitialised memory from a driver's fault.
 *
 * A new object holds whatever its memory held before. If a kernel writes only part of it, the rest
 * differs from the recording through no fault of the driver's. But a driver that loses writes gives
 * the same picture. So when a plain run finds wrong bytes that a kernel may have left alone, the
 * trace is run again with each of three *fills* in new objects, which puts each byte into a class:
 *
 *                recorded    with zeroes    with 0x7f    with noise    class
 *     byte 0     0x12        0x12           0x12         0x12          written
 *     byte 1     0x55        0x00           0x7f         0xc3          unwritten: a copy of the
 * fill byte 4     0x56        0x01           0x80         0x9b          derived: computed from it
 *
 * That says what the target does, and not whether it is right to. So the wrong bytes are only
 * *suspect*. A *witness*, which is another driver, classifies them too. It *confirms* a byte if it
 * does not write it either, and *refutes* it if it writes the recorded value.
 *
 *     the wrong bytes are     the witness          the verdict is
 *     written                 is not asked         mismatch
 *     unwritten or derived    refutes them         mismatch
 *     unwritten               confirms them        that of the other bytes
 *     unwritten               cannot tell          unsupported
 *     derived                 does not refute      unsupported, naming the object
 *
 * The build that gave the trace's results is its own witness, if it runs with the same settings and
 * sources. No other target is.
 *
 * Each of these runs is a cltape_fill_stage (plan/task.h), and reads the logs of those before it.
 * run/uninitialised.c starts them and gives the verdict. In the workers, engine/operations/fills.c
 * fills, and engine/checks/uninitialised.c classifies. This file has what they all share. */
#pragma once

#include "replayer/result/findings.h"

/* What a run puts into new objects. */
enum cltape_fill {
    CLTAPE_FILL_NONE,
    CLTAPE_FILL_ZERO,
    CLTAPE_FILL_HUGE,   /* a huge number, as an integer or a float of any width */
    CLTAPE_FILL_NOISE,  /* negative numbers that change from place to place */
    CLTAPE_FILL_MODEST, /* a modest number as a half, a float and a double; only diff uses it */
    CLTAPE_FILL_COUNT
};

/* The bytes of noise lie between these, so that no float or double is a NaN or an infinity. */
enum {
    CLTAPE_LEAST_NOISE = 0x80,
    CLTAPE_MOST_NOISE = 0xfe,
};

/* The byte that a fill other than noise repeats. */
static inline uint8_t cltape_fill_byte(enum cltape_fill fill)
{
    return fill == CLTAPE_FILL_HUGE ? 0x7f : fill == CLTAPE_FILL_MODEST ? 0x41 : 0;
}

/* Whether a byte that came out so in the runs with those two fills may be a copy of them. */
static inline bool cltape_is_copy_of_fills(uint8_t with_zero, uint8_t with_huge)
{
    return with_zero == 0 && with_huge == cltape_fill_byte(CLTAPE_FILL_HUGE);
}

/* What a run has learnt about uninitialised memory. It lies in shared memory, where a driver may
 * scribble on it, so even its flags are numbers, and its texts may lack their end.
 *
 * An output is named by the position of its record. A digest is a hash of an output's errors, and
 * is 0 if it has none. */
struct cltape_fill_result {
    uint64_t uses_uninitialised; /* a kernel or a copy was given such memory */
    uint64_t may_be_recycled;    /* an object was made after another was freed */
    uint64_t probed_digest;      /* of the fill plan's `probed_output` */

    /* These describe the last output that was compared. */
    uint64_t last_output;
    uint64_t digests[CLTAPE_FILL_COUNT]; /* only CLASSIFY knows those of the other runs' fills */
    uint64_t may_be_uninitialised;       /* it has wrong bytes that such memory may explain */
    uint64_t derived_bytes;              /* 0 unless some are wrong; only CLASSIFY counts them */

    /* CLASSIFY sets these. */
    uint64_t varied_bytes; /* are written, but were wrong in another way in the plain run */
    uint64_t suspect_unwritten_bytes, last_suspect_output;
    struct cltape_suspect_site {
        uint64_t call, object;
        char kernel[CLTAPE_NAME_SIZE];
    } first_suspect;

    /* WITNESS sets these. */
    uint64_t confirmed_unwritten_bytes;
    uint64_t is_refuted;
    uint64_t shows_lost_writes; /* and not only wrong written bytes beside derived ones */

    /* These serve the search for the object that a derived byte comes from. */
    uint64_t new_objects;
    uint64_t origin;                      /* the last object within `filled_objects` */
    char origin_kernel[CLTAPE_NAME_SIZE]; /* the first that got it before all was written */
};
