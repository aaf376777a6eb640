/* A program in the form in which `cltape check` gives it to Oclgrind, with notes about its kernels.
 * The inspector makes it (inspector/checking/), as one encoded value.
 *
 * It is LLVM bitcode that no optimiser has seen, so each access is one that the source makes, at
 * its line. Through launch_control.h, one module serves any launch:
 *
 * - A few work-groups stand for any that are chosen, and get their ids and the true sizes.
 * - Each read or write of an image is tested against the image's size, and is noted.
 * - Each *variable* in private or local memory begins as zeroes, or as the mark if it is *marked*.
 *   A result that changes with the mark depends on bytes that the kernel never set.
 *
 * A number below CLTAPE_MOST_ARGUMENTS stands for the memory behind that parameter, and higher ones
 * for the variables that the source declares.
 *
 * The *watched* module also tests each loaded value and each result. It is much slower, and only
 * finds the line of what is known to happen. In the *arithmetic* module, an operation whose result
 * is undefined gives the mark. */
#pragma once

#include "model/programs/inspector_request.h"
#include "model/programs/launch_control.h"

enum cltape_checked_field {
    CLTAPE_CHECKED_MODULE,
    CLTAPE_CHECKED_WATCHED_MODULE,
    CLTAPE_CHECKED_ARITHMETIC_MODULE,
    CLTAPE_CHECKED_KERNELS, /* the list of their notes */
    CLTAPE_CHECKED_FIELD_COUNT
};

enum cltape_notes_field {
    CLTAPE_NOTES_KERNEL,     /* its name */
    CLTAPE_NOTES_PARAMETERS, /* their names */
    CLTAPE_NOTES_VARIABLES,  /* those that it may read before it sets them */
    CLTAPE_NOTES_ACCESSES,   /* of images, and the loads that every work-item makes */

    /* These are 1 if atomics may put its other accesses to that memory in order, as a lock does. */
    CLTAPE_NOTES_ORDERS_GLOBAL,
    CLTAPE_NOTES_ORDERS_LOCAL,

    /* These are 1 or 0. */
    CLTAPE_NOTES_READS_LOCAL,
    CLTAPE_NOTES_PUNS,             /* it reaches one variable or parameter with different types */
    CLTAPE_NOTES_PARTS_PARAMETERS, /* an optimiser may take two parameters to be apart */

    CLTAPE_NOTES_RECURSIVE, /* the name of a function on its way that comes to call itself */
    CLTAPE_NOTES_FIELD_COUNT
};

enum cltape_variable_field {
    CLTAPE_VARIABLE_NUMBER,
    CLTAPE_VARIABLE_NAME,
    CLTAPE_VARIABLE_IS_LOCAL,
    CLTAPE_VARIABLE_ELEMENTS, /* a cltape_variable_elements */
    CLTAPE_VARIABLE_FIELD_COUNT
};

enum cltape_variable_elements {
    CLTAPE_OF_STRUCTURES,
    CLTAPE_OF_VECTORS,
    CLTAPE_OF_SCALARS,
};

enum cltape_access_field {
    CLTAPE_ACCESS_PARAMETER,
    CLTAPE_ACCESS_KIND,    /* a cltape_access_kind */
    CLTAPE_ACCESS_IS_SURE, /* 1 if no branch comes before it */
    CLTAPE_ACCESS_FILE,
    CLTAPE_ACCESS_LINE,

    /* At most one of these is a number. */
    CLTAPE_ACCESS_SAMPLER, /* the bits of one that the source declares */
    CLTAPE_ACCESS_SAMPLER_PARAMETER,
    CLTAPE_ACCESS_FIELD_COUNT
};

enum cltape_access_kind {
    CLTAPE_ACCESS_READS,
    CLTAPE_ACCESS_READS_INTEGER_PIXELS,
    CLTAPE_ACCESS_WRITES,
};
