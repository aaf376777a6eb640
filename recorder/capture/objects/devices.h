/* Platforms and devices: described when first met, so that a trace says what it ran on. */
#pragma once

#include "recorder/capture/capture.h"

/* A handle that the program passes: HANDLE, NULL, or OPAQUE if unknown. A forked child knows the
 * platforms and devices that its parent met. */
struct cltape_value cltape_devices_recall(const union cltape_dispatch *driver, void *handle);

/* A handle that the driver tells of; the same, but a new platform or device is added. */
struct cltape_value cltape_devices_meet(const union cltape_dispatch *driver,
                                        enum cltape_object_type type, void *handle);

/* A new device; `parent` is 0 unless it is a sub-device. */
struct cltape_value cltape_devices_add(const union cltape_dispatch *driver, void *handle,
                                       cltape_id parent);

/* The devices in a query's answer, as a list. */
struct cltape_value cltape_devices_list(struct cltape_arena *arena,
                                        const union cltape_dispatch *driver,
                                        const struct cltape_value *answer);

void cltape_devices_after_create_context(struct cltape_capture *capture);

/* The version of cl_khr_command_buffer that a platform's devices state, or 0. */
cl_version cltape_devices_command_buffer_version(const union cltape_dispatch *driver,
                                                 void *platform);
