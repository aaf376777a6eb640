/* A probe is a worker that walks one driver's devices for a device list. It reports each at once,
 * so that a crash loses none. */
#pragma once

#include "replayer/targets/target.h"
#include "replayer/targets/worker.h"

struct cltape_probe_place {
    unsigned platform, device;
};

enum cltape_probe_contexts {
    CLTAPE_PROBE_NO_CONTEXT,
    CLTAPE_PROBE_SOLE_CONTEXT, /* only on a driver's only device, which is sure to be chosen */
    CLTAPE_PROBE_EVERY_CONTEXT,
};

struct cltape_probe {
    const struct cltape_driver *driver;
    const char *preloads; /* starting sets it to the target's LD_PRELOAD */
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

/* A message is an encoded list of four values: its kind, its platform's index, its device's index,
 * and the details that are named here. */
enum cltape_probe_message {
    CLTAPE_PROBE_SAYS_NO_DRIVER, /* the reason */
    CLTAPE_PROBE_SAYS_SKIPPED,   /* the reason */
    CLTAPE_PROBE_SAYS_DEVICE,  /* the driver's path, both infos, and the libraries loaded so far */
    CLTAPE_PROBE_SAYS_CONTEXT, /* the status of making a context on the last device */
    CLTAPE_PROBE_SAYS_LIBRARIES, /* the paths of all that were loaded by then */
};

/* This is the worker's shared block. */
struct cltape_probe_report {
    enum cltape_probe_step step;
    struct cltape_probe_place place;
    bool has_more; /* there is a device or a platform after this one */
    size_t size;
    uint8_t messages[16 << 20];
};

/* Starts the worker, with the target's settings. It fails as cltape_worker_start does. */
struct cltape_worker *cltape_probe_start(const struct cltape_probe *probe,
                                         const struct cltape_target *target,
                                         struct cltape_error *error);
