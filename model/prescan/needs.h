/* What a trace's calls needed of their devices. Calls that failed needed nothing. */
#pragma once

#include "model/state/state.h"

enum cltape_need_kind {
    CLTAPE_NEED_FUNCTION,     /* `detail` is its id */
    CLTAPE_NEED_FEATURE,      /* a cltape_feature */
    CLTAPE_NEED_LIMIT,        /* a cl_device_info, which must be at least `amount` */
    CLTAPE_NEED_ITEMS,        /* a dimension, in which a work-group had `amount` items */
    CLTAPE_NEED_IMAGE_FORMAT, /* the bytes of a cltape_format_need */
    CLTAPE_NEED_ALIGNMENT,    /* the greatest power of two in a sub-buffer's offset */
    CLTAPE_NEED_PROGRAM,      /* the id of one that is made; `name` may list built-in kernels */
    CLTAPE_NEED_BUILD,        /* the id of one that is built or compiled */
    CLTAPE_NEED_KIND_COUNT
};

enum cltape_feature {
    CLTAPE_FEATURE_IMAGES,
    CLTAPE_FEATURE_PIPES,
    CLTAPE_FEATURE_COARSE_SVM,
    CLTAPE_FEATURE_FINE_SVM,
    CLTAPE_FEATURE_SVM_ATOMICS,
    CLTAPE_FEATURE_DEVICE_QUEUES,
    CLTAPE_FEATURE_OUT_OF_ORDER,
    CLTAPE_FEATURE_UNEVEN_GROUPS,
    CLTAPE_FEATURE_LINKER,
    CLTAPE_FEATURE_COUNT
};

struct cltape_need {
    enum cltape_need_kind kind;
    uint64_t detail;
    const char *name; /* interned: the kernel that is launched; or NULL */
    cltape_id device; /* a root device, or 0 if the call named none */

    /* A need is listed again whenever a call asks for a greater amount than all before it. */
    uint64_t amount, earlier_amount;
    uint64_t call;
    const struct cltape_function *function;
};

struct cltape_needs {
    GPtrArray *list;                           /* of cltape_need, in the order of the calls */
    bool uses_function[CLTAPE_FUNCTION_COUNT]; /* only for those after OpenCL 1.0 */

    GHashTable *greatest; /* the last of each need */
};

struct cltape_format_need {
    uint16_t type, access, order, channel_type;
};

void cltape_needs_init(struct cltape_needs *needs);
void cltape_needs_release(struct cltape_needs *needs);

/* Takes every record, after the state has. */
void cltape_needs_follow(struct cltape_needs *needs, const struct cltape_state *state,
                         const struct cltape_record *record);

bool cltape_needs_have_feature(const struct cltape_needs *needs, enum cltape_feature feature);
