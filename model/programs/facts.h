/* What a compiler shows about a program's kernels: which memory each one writes, as which types,
 * and why two right devices may compute different bytes there. docs/comparison.md says how a
 * verdict uses that.
 *
 * Facts describe the program as it was recorded, and do not depend on the target. The inspector
 * (inspector/) finds them and writes them as JSON, in which form they are cached and stored in
 * traces. */
#pragma once

#include "common/archive.h"
#include "format/base/error.h"
#include "model/programs/elements.h"

/* A reason why two right devices may compute different bytes. A set of them is a mask. */
enum cltape_freedom {
    /* Floating-point arithmetic, a function or a conversion that can be inexact. */
    CLTAPE_FREE_ROUNDING = 1 << 0,
    /* A native_ or half_ function, relaxed math, or a sampler that may filter linearly. */
    CLTAPE_FREE_PRECISION = 1 << 1,
    /* The value that an atomic returns, an atomic whose effect depends on its turn, or a pipe. */
    CLTAPE_FREE_ORDER = 1 << 2,
    /* How work-items are grouped, which the driver chooses if a launch gives no local size. */
    CLTAPE_FREE_GROUP_SIZE = 1 << 3,
    CLTAPE_FREE_SUB_GROUP_SIZE = 1 << 4,
    /* The address of a variable is stored, and the driver chooses where that lies. */
    CLTAPE_FREE_ADDRESS = 1 << 10,

    /* Only a replay can find the rest, since they depend on the devices and the commands. */
    CLTAPE_FREE_MACRO = 1 << 5,       /* the devices may predefine a macro differently */
    CLTAPE_FREE_UNORDERED = 1 << 6,   /* commands with no order between them share the memory */
    CLTAPE_FREE_IGNORED = 1 << 7,     /* the user has named the kernel with --ignore-kernel */
    CLTAPE_FREE_UNINSPECTED = 1 << 8, /* the kernel has no facts */
    CLTAPE_FREE_UNVARIED = 1 << 9,    /* it rounds or orders freely, and has no varied source */
};

/* A set of a kernel's parameters has a bit for each. The last bit stands for all from there on, and
 * for memory that is reached in another way. */
enum {
    CLTAPE_LAST_PARAMETER_BIT = 63
};

enum {
    CLTAPE_LONGEST_SHAPE = 4096 /* elements */
};

/* What a kernel does to the memory behind one parameter. It is zeroed for a plain value. Whatever
 * the inspector cannot follow counts as read and written. */
struct cltape_parameter_facts {
    bool is_read, is_written;

    /* The rest describes what is stored there: the values, the addresses that they go to, and the
     * conditions under which they do. */
    const char *shape; /* as elements.h has it; UNTYPED for an image, or if stores disagree */
    uint64_t sources;  /* the parameters whose memory it depends on */
    unsigned freedoms; /* that the kernel itself adds to those of its sources */

    /* If each value is 0, a real constant, or was loaded and is unchanged: the parameters that they
     * were loaded from. Those that only choose a value or an address are not among them. */
    uint64_t copied;
};

struct cltape_kernel_facts {
    const char *name;   /* interned */
    GArray *parameters; /* cltape_parameter_facts, one for each */

    /* This is for all other memory: that which is reached through loaded pointers, and variables
     * at program scope. */
    struct cltape_parameter_facts indirect;

    char **macros; /* that devices predefine, and whose values change this kernel's code; or NULL */
};

struct cltape_program_facts {
    GPtrArray *kernels; /* cltape_kernel_facts */

    /* The preprocessed source, in which each kernel takes a cltape_variation as a further uint
     * parameter. It is NULL if there is nothing to vary, or if `why_not_varied` says why. */
    char *varied_source;
    GBytes *varied_module; /* takes its place in a program that is made from SPIR-V */
    char *why_not_varied;

    /* Those of ESTIMATES, CONVERSIONS and UNDEFINED that affect it, and NON_FINITE if it calls a
     * function that is undefined for such numbers. */
    unsigned rare_variations;

    GBytes *product; /* what the inspector gives in the place of facts; see inspector_request.h */
};

/* What a variable with no initialiser may hold. */
#define CLTAPE_UNDEFINED_VALUE 77.25f

/* What a varied source does otherwise than the original, all within what OpenCL allows a device.
 * The bits from CLTAPE_VARIATION_SEED_SHIFT on seed the choices. With no flag, nothing is varied.
 */
enum cltape_variation {
    CLTAPE_VARY_ROUNDING = 1 << 0,    /* inexact results move by a few ULP */
    CLTAPE_VARY_PRECISION = 1 << 1,   /* those under CLTAPE_FREE_PRECISION move much further */
    CLTAPE_VARY_CONVERSIONS = 1 << 2, /* normalised pixels round as loosely as OpenCL allows */
    CLTAPE_VARY_ORDER = 1 << 3,       /* work-items trade their ids, and are grouped otherwise */
    CLTAPE_VARY_SUBNORMALS = 1 << 4,  /* subnormal results become 0, and flushed ones do not */
    CLTAPE_VARY_NON_FINITE = 1 << 5,  /* infinities and NaNs become finite numbers */
    CLTAPE_VARY_ESTIMATES = 1 << 6,   /* with PRECISION, native functions move as far */
    CLTAPE_VARY_UNDEFINED = 1 << 7,   /* real variables begin as CLTAPE_UNDEFINED_VALUE, not as 0 */
    CLTAPE_VARY_CORRECTED = 1 << 8,   /* such roots and pixels lose the device's own error */
    CLTAPE_VARY_TRUNCATED = 1 << 9,   /* with CORRECTED, pixels get the error of NVIDIA's GPUs */
    CLTAPE_VARY_ROUGH_SQRT =
        1 << 10, /* ESTIMATES covers square roots, which no known device needs */
    CLTAPE_VARY_SPECIAL_NUMBERS = CLTAPE_VARY_SUBNORMALS | CLTAPE_VARY_NON_FINITE,
    CLTAPE_VARIATION_SEED_SHIFT = 11, /* the seeds 2n and 2n + 1 move numbers in opposite ways */

    /* Above the seed, a launch adds the modes of the kernel's first samplers. */
    CLTAPE_VARIATION_SAMPLER_SHIFT = 18,
    CLTAPE_VARIATION_SAMPLERS = 7
};

/* A varied source that is built with this macro ignores SUBNORMALS and NON_FINITE. Drivers that
 * inline every function then compile it in less than half the time. */
#define CLTAPE_ONLY_ORDINARY_NUMBERS "CLTAPE_ONLY_ORDINARY_NUMBERS"

enum cltape_sampler_modes {
    CLTAPE_SAMPLER_IS_LINEAR = 1 << 0,
    CLTAPE_SAMPLER_IS_NORMALISED = 1 << 1,
    CLTAPE_SAMPLER_BITS = 2
};

/* Returns facts with no kernels. */
struct cltape_program_facts *cltape_facts_create(void);

/* Returns a new kernel, whose facts are all zeroed. The program's facts own it, and its `macros`.
 */
struct cltape_kernel_facts *cltape_facts_add_kernel(struct cltape_program_facts *facts,
                                                    const char *name, unsigned parameter_count);

/* Reads the inspector's JSON, which may come from a trace and so is not trusted. */
struct cltape_program_facts *cltape_facts_parse(const char *json, size_t size,
                                                struct cltape_error *error);

/* Returns the JSON that gives these facts. Free it. */
char *cltape_facts_format(const struct cltape_program_facts *facts);

/* `facts` may be NULL, here and below. */
void cltape_facts_destroy(struct cltape_program_facts *facts);

static inline bool cltape_facts_have_varied_code(const struct cltape_program_facts *facts)
{
    return facts && (facts->varied_source || facts->varied_module);
}

/* Returns NULL if there are no facts about a kernel of that name. */
const struct cltape_kernel_facts *cltape_facts_find(const struct cltape_program_facts *facts,
                                                    const char *kernel);

/* Returns the freedoms of all that a kernel stores, or 0 for NULL. */
unsigned cltape_facts_freedoms(const struct cltape_kernel_facts *kernel);

/* The cltape_archiver for a pointer to a program's facts. */
void cltape_facts_archive(struct cltape_archive *archive, void *member);
