/* Which of a target's devices stands in for each recorded one. */
#pragma once

#include "quirks/quirks.h"
#include "replayer/targets/device_list.h"

/* A recorded root device and its stand-in. For a trace that used no device, pass one pairing all
 * the same: with what is known of its platform, or zeroed. */
struct cltape_pairing {
    /* Given by the caller. Either info may be NULL. */
    cltape_id recorded_platform; /* devices that share one are kept on one platform */
    const struct cltape_value *platform_info, *device_info;
    const struct cltape_value *reference_platform_info,
        *reference_info; /* of what gave the outputs */

    /* Set by choosing. */
    struct cltape_device *device;
    bool is_identical; /* in platform name and version, device name and driver version */
    bool is_reference; /* identical to what gave the outputs, which are then exact */
    /* The same two, and the driver's fingerprint is the same as well, or the trace has none. For
     * the settings, see cltape_settings_differences. */
    bool is_same_build, is_reference_build;

    /* Set by the caller, for the adaptation stage. */
    struct cltape_quirks quirks;
    struct cltape_value abilities; /* the device's info, as the rules override it */
    GHashTable *rebuilt_binaries;  /* see loans.h; or NULL */

    /* Set by opening, in the worker. */
    cl_platform_id platform_handle;
    cl_device_id device_handle;
};

/* Gives each pairing the usable device most like its own: a distinct one among equals, and many the
 * same if need be. It touches no driver. False if none of `devices` is usable. */
bool cltape_pairings_choose(struct cltape_pairing *pairings, size_t count,
                            const GPtrArray *devices);

/* The same, but each chosen device must make a context, or else the next best is taken. A failure
 * means that this target cannot run anything; the error lists what was skipped. */
bool cltape_device_list_choose(struct cltape_device_list *device_list,
                               struct cltape_pairing *pairings, size_t count,
                               struct cltape_error *error);

/* As for a pairing's `is_identical`. */
bool cltape_devices_are_identical(const struct cltape_device *first,
                                  const struct cltape_device *second);

bool cltape_platforms_share_vendor(const struct cltape_value *first,
                                   const struct cltape_value *second);
