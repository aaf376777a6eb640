/* What checked code (checked_code.h) and the worker that runs it tell each other. This file is both
 * C and OpenCL C.
 *
 * Oclgrind numbers the mem objects of a context from 1, and an address has that number in its top
 * bits. The worker makes a cltape_launch_control its first object, so the code knows where that is.
 * The code answers with *signals*. A signal is a write to an object that does not exist, which
 * Oclgrind reports with the line and the work-item. */
#pragma once

#ifdef __OPENCL_C_VERSION__
typedef ulong uint64_t;
#else
#include <stdint.h>
#endif

enum {
    CLTAPE_OFFSET_BITS = 48, /* of an address */
    CLTAPE_CONTROL_OBJECT = 1,
    CLTAPE_FIRST_SIGNAL_OBJECT = 0xcc00,

    CLTAPE_MOST_ARGUMENTS = 256,
    CLTAPE_MOST_GROUPS = 8192,

    /* Each byte of a marked variable begins as this, which is a large number of any type. */
    CLTAPE_MARK = 0x4d,
};

enum cltape_signal {
    /* The offset of these has the pixel's y, and above that its x, each in CLTAPE_PIXEL_BITS. */
    CLTAPE_SIGNAL_READ_OUTSIDE,
    CLTAPE_SIGNAL_WRITE_OUTSIDE,
    CLTAPE_SIGNAL_FILTERED_INTEGERS,

    /* Only the watched module gives these, and each only once. */
    CLTAPE_SIGNAL_MARK_READ,      /* all of a loaded value is the mark */
    CLTAPE_SIGNAL_MARK_BYTE_READ, /* likewise for a single byte, which may be chance */
    CLTAPE_SIGNAL_NON_FINITE,     /* an operation on finite numbers gave a NaN or an infinity */

    /* Only the arithmetic module gives these, and each only once. */
    CLTAPE_SIGNAL_DIVISION_BY_ZERO,
    CLTAPE_SIGNAL_OUT_OF_RANGE,   /* of the integer type that a real number is converted to */
    CLTAPE_SIGNAL_BEYOND_24_BITS, /* in a factor of mul24 or mad24 */
    CLTAPE_SIGNAL_DISORDERED,     /* the bounds of clamp or smoothstep */
    CLTAPE_SIGNAL_NAN_OPERAND,    /* of min or max */
    CLTAPE_SIGNAL_OVERFLOW,       /* of a signed integer */
    CLTAPE_SIGNAL_COUNT,

    CLTAPE_PIXEL_BITS = CLTAPE_OFFSET_BITS / 2
};

/* These are the bits of a sampler_t, as clang has them. */
enum {
    CLTAPE_SAMPLER_NORMALISES = 0x1,
    CLTAPE_SAMPLER_ADDRESSING = 0xe, /* 0 for CLK_ADDRESS_NONE */
    CLTAPE_SAMPLER_FILTERS = 0x20,
};

/* A work-group of the recorded launch. */
struct cltape_chosen_group {
    uint64_t id[3];
    uint64_t first_item[3]; /* its global id */
};

struct cltape_launch_control {
    uint64_t work_dim, global_offset[3], global_size[3], local_size[3], group_count[3];
    uint64_t first_marked, last_marked; /* variables; the others begin as 0 */
    uint64_t signals;                   /* a bit for each that is wanted */
    uint64_t has_all_fences;            /* each barrier orders both global and local memory */
    uint64_t arguments[CLTAPE_MOST_ARGUMENTS]; /* the size of local memory, or a sampler's bits */

    /* While any signal is wanted, the code sets this for each image parameter that it uses. */
    uint64_t used_images[CLTAPE_MOST_ARGUMENTS];

    /* Oclgrind runs a row of groups, which stand for these. The object has only as many. */
    struct cltape_chosen_group groups[CLTAPE_MOST_GROUPS];
};
