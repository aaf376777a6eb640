/* The settings that a driver runs under, and how they differ from those of a recording. */
#pragma once

#include "replayer/targets/device_list.h"

/* Gives a platform's info with the settings that a worker has on this target, as
 * CLTAPE_PLATFORM_SETTINGS. */
struct cltape_value cltape_info_add_target(struct cltape_arena *arena,
                                           const struct cltape_value *info,
                                           const struct cltape_target *target);

/* Returns a sentence for each setting that can change results and is not as in `platform_info`, and
 * one for the stack limit of a CPU device; so an empty array means the same settings.
 * `platform_info` is a pairing's, or its `reference_platform_info`, and may be NULL. `origin` is
 * what the sentences call that: "the recording". */
GPtrArray *cltape_settings_differences(const struct cltape_device *device,
                                       const struct cltape_value *platform_info,
                                       const char *origin);
