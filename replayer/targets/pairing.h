/* Chooses which of a target's devices replays each recorded one, and opens them in a worker. */
#pragma once

#include "quirks/matching.h"
#include "replayer/targets/device_list.h"
#include "replayer/targets/worker.h"

/* A recorded root device, and the target device that replays its calls. A trace that used no device
 * has one pairing all the same, with what is known of its platform. */
struct cltape_pairing {
    /* The caller sets these before choosing. Each info may be NULL. The reference is the device
     * that gave the trace's outputs, which differs from the recorded one if the trace is blessed.
     */
    cltape_id recorded_device;   /* 0 for the fallback, and if the trace has no device */
    cltape_id recorded_platform; /* devices that share one are kept on one platform */
    const struct cltape_value *platform_info, *device_info;
    const struct cltape_value *reference_platform_info, *reference_info;

    /* Choosing sets these. Two devices are identical if they agree in the platform's name and
     * version, the device's name and the driver's version. They are the same build if the driver's
     * fingerprint agrees as well, or the trace has none. cltape_settings_differences compares their
     * settings. */
    struct cltape_device *device;
    bool is_identical, is_same_build;      /* compared with the recorded device */
    bool is_reference, is_reference_build; /* compared with the reference */

    /* The plan sets these, for adaptation. */
    struct cltape_quirks quirks;
    struct cltape_value abilities; /* the device's info, as the rules override it */
    GHashTable *rebuilt_binaries;  /* cltape_rebuilt_binary by program id; or NULL */

    /* Opening sets these, in the worker. */
    cl_platform_id platform_handle;
    cl_device_id device_handle;
};

/* Gives each pairing the usable device that is most like its recorded one. Pairings get distinct
 * devices while there are equally good ones. It calls no driver, and returns false if none of
 * `devices` is usable. */
bool cltape_pairings_choose(struct cltape_pairing *pairings, size_t count,
                            const GPtrArray *devices);

/* Chooses likewise, but passes over devices that cannot make a context. It fails if the target
 * cannot run anything, and the error then lists what was skipped. */
bool cltape_device_list_choose(struct cltape_device_list *device_list,
                               struct cltape_pairing *pairings, size_t count,
                               struct cltape_error *error);

/* Loads the chosen devices' drivers and no others, and sets each pairing's handles. A worker calls
 * it once. `dispatch` gets the loader's functions, and NULL for those that it lacks. */
bool cltape_pairings_open(struct cltape_worker *worker, struct cltape_pairing *pairings,
                          size_t count, union cltape_dispatch *dispatch,
                          struct cltape_error *error);

/* Compares two listed devices as `is_identical` does. */
bool cltape_devices_are_identical(const struct cltape_device *first,
                                  const struct cltape_device *second);

/* Whether two platform infos have the same name and vendor. */
bool cltape_platforms_share_vendor(const struct cltape_value *first,
                                   const struct cltape_value *second);

/* Tells whether the chosen device is on the recorded platform, in any version. */
bool cltape_is_same_vendor(const struct cltape_pairing *pairing);
