/* What a check has found, and what it could not look at. docs/checking.md explains each kind. */
#pragma once

#include "format/api/constants.h"
#include "format/base/error.h"

#include <glib.h>

enum cltape_fault_kind {
    CLTAPE_FAULT_UNORDERED,
    CLTAPE_FAULT_SAME_IMAGE,
    CLTAPE_FAULT_MAPPED,
    CLTAPE_FAULT_RELEASED,
    CLTAPE_FAULT_OVERLAP,
    CLTAPE_FAULT_SOURCE_CHANGED,
    CLTAPE_FAULT_UNWRITTEN,
    CLTAPE_FAULT_FILTERED_INTEGERS,
    CLTAPE_FAULT_READ_BEYOND,
    CLTAPE_FAULT_WRITE_BEYOND,
    CLTAPE_FAULT_READ_OUTSIDE_IMAGE,
    CLTAPE_FAULT_FORBIDDEN_ACCESS,
    CLTAPE_FAULT_MISALIGNED,
    CLTAPE_FAULT_RACE,
    CLTAPE_FAULT_DIVERGENCE,
    CLTAPE_FAULT_UNSET_VARIABLE,
    CLTAPE_FAULT_RECURSION,
    CLTAPE_FAULT_NON_FINITE, /* this one is only a remark */
    CLTAPE_FAULT_KIND_COUNT
};

/* The kinds as scripts know them. */
extern const char *const cltape_fault_kind_names[CLTAPE_FAULT_KIND_COUNT];

/* A line of a program. */
struct cltape_source_line {
    const char *file; /* interned: an included file, or a label like "program#1"; or NULL */
    uint64_t number;  /* 0 if it is not known */
    const char *text; /* interned, and perhaps cut short; or NULL */
};

/* A fault, in all the calls that have it at one line of one kernel. */
struct cltape_fault {
    enum cltape_fault_kind kind;
    const char *kernel; /* interned; or NULL */
    struct cltape_source_line line;
    uint64_t count; /* of the calls; there may be more among those that were not checked */

    /* These are of the first call. */
    uint64_t call;
    const char *function;
    cltape_id object; /* or 0 */
    char *message;

    bool may_be_rim;       /* it reads the unwritten part of an object that is partly written */
    bool rests_on_target;  /* Oclgrind has not seen it, so the target's driver may be wrong */
    uint64_t counted_call; /* the latest that was added */
};

/* A check that was not made, or whose result cannot be trusted. */
struct cltape_unchecked {
    const char *kernel; /* interned; NULL if it is about none */
    uint64_t call;      /* the first that it is about, or 0 */
    char *reason;
};

/* How much of the kernels of one name was checked. */
struct cltape_coverage {
    const char *kernel; /* interned */
    uint64_t launches;
    uint64_t guarded;     /* on the real device */
    uint64_t interpreted; /* by Oclgrind: itself, or a launch with the same sizes and values */
    uint64_t groups, interpreted_groups; /* of the launches that Oclgrind ran */
    uint64_t cleared; /* launches of which it ran all groups, or the one with a wrong result */
};

typedef struct cltape_check {
    GPtrArray *faults;         /* by their first calls, once the check is complete */
    GPtrArray *unchecked;      /* likewise */
    GPtrArray *coverage;       /* by first launch */
    unsigned optimiser_doubts; /* those among the unchecked that matter only to an optimiser */
} cltape_check;

struct cltape_check *cltape_check_create(void);
void cltape_check_destroy(struct cltape_check *check);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(cltape_check, cltape_check_destroy)

/* Counts the faults, without the remarks. */
unsigned cltape_check_count_faults(const struct cltape_check *check);

/* Returns the first of those, or NULL. `check` may be NULL. */
const struct cltape_fault *cltape_check_first_fault(const struct cltape_check *check);

/* Counts the kernels of which Oclgrind has run a launch. */
unsigned cltape_check_count_interpreted(const struct cltape_check *check);

/* The rest is for the parts of the check. */

/* Adds a fault, or folds it into one that is alike. A `count` of 0 stands for 1. */
void cltape_check_add_fault(struct cltape_check *check, struct cltape_fault fault,
                            const char *format, ...) CLTAPE_PRINTF(3, 4);

/* Adds a reason, unless the kernel has it already. */
void cltape_check_add_unchecked(struct cltape_check *check, const char *kernel, uint64_t call,
                                const char *format, ...) CLTAPE_PRINTF(4, 5);

/* Returns the first fault of a kind in a kernel, or NULL. */
struct cltape_fault *cltape_check_find_fault(const struct cltape_check *check,
                                             enum cltape_fault_kind kind, const char *kernel);

/* Returns the coverage of a kernel's interned name, which is added if it is new. */
struct cltape_coverage *cltape_check_coverage(struct cltape_check *check, const char *kernel);

void cltape_check_sort(struct cltape_check *check);
