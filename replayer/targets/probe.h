/* The worker's half of a device list: it walks one driver's devices, and reports each finding at
 * once so that a crash loses none. */
#pragma once

#include "format/call/value.h"
#include "replayer/targets/target.h"
#include "replayer/targets/worker.h"

struct cltape_probe_place {
    unsigned platform, device;
};

enum cltape_probe_contexts {
    CLTAPE_PROBE_NO_CONTEXT,
    CLTAPE_PROBE_SOLE_CONTEXT, /* only if the driver has one device, which is then sure to be chosen
                                */
    CLTAPE_PROBE_EVERY_CONTEXT,
};

struct cltape_probe {
    const struct cltape_target *target;
    const struct cltape_driver *driver;
    struct cltape_probe_place first;
    bool stops_after_first;
    enum cltape_probe_contexts contexts;
    double seconds; /* for each step */
};

enum cltape_probe_step {
    CLTAPE_PROBE_INITIALISING,
    CLTAPE_PROBE_LISTING,
    CLTAPE_PROBE_QUERYING,
    CLTAPE_PROBE_MAKING_CONTEXT,
    CLTAPE_PROBE_STEP_COUNT
};

/* A finding is a list of four: its kind, its platform's index, its device's, and these details. */
enum cltape_finding {
    CLTAPE_FINDING_NO_DRIVER, /* the reason */
    CLTAPE_FINDING_SKIPPED,   /* the reason */
    CLTAPE_FINDING_DEVICE, /* the library's path, the platform's and the device's info, libraries */
    CLTAPE_FINDING_CONTEXT,   /* the status of making one on the device before */
    CLTAPE_FINDING_LIBRARIES, /* the paths of all that were loaded by then */
};

/* The worker's shared block. */
struct cltape_probe_report {
    enum cltape_probe_step step;
    struct cltape_probe_place place;
    bool has_more; /* there is a device or a platform after this one */
    size_t size;
    uint8_t findings[16 << 20];
};

/* A cltape_worker_body whose context is a struct cltape_probe. */
void cltape_probe_run(struct cltape_worker *worker, void *probe);
