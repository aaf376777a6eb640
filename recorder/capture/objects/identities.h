/* Gives handles their ids. Platforms and devices are also described when they first appear, so that
 * a trace says what it ran on. */
#pragma once

#include "recorder/capture/core/call.h"

/* These give a new object's handle a fresh id and return it, or 0 if memory ran out. If the driver
 * has reused the handle, they release what was known about its earlier object. */
cltape_id cltape_object_add(enum cltape_object_type type, void *handle);
cltape_id cltape_object_add_locked(enum cltape_object_type type, void *handle);

/* Returns the value for any handle that the program passes: HANDLE, NULL, or OPAQUE if it is
 * unknown. In a forked child, a platform or device that the parent knew is described again. */
struct cltape_value cltape_identify_argument(const union cltape_dispatch *driver, void *handle);

/* Returns the value for any handle in a driver's answer. A new platform or device is described. */
struct cltape_value cltape_identify_answer(const union cltape_dispatch *driver,
                                           enum cltape_object_type type, void *handle);

/* Describes a new platform or device. `parent` is 0 unless it is a sub-device. */
struct cltape_value cltape_identify_new(const union cltape_dispatch *driver,
                                        enum cltape_object_type type, void *handle,
                                        cltape_id parent);

/* Returns the devices in a query's answer as a list. */
struct cltape_value cltape_devices_list(struct cltape_arena *arena,
                                        const union cltape_dispatch *driver,
                                        const struct cltape_value *answer);

void cltape_devices_after_create_context(struct cltape_capture *capture);

/* Returns the version of cl_khr_command_buffer that a platform's devices state, or 0. */
cl_version cltape_devices_command_buffer_version(const union cltape_dispatch *driver,
                                                 void *platform);

void cltape_objects_after_retain(struct cltape_capture *capture);
void cltape_objects_before_release(struct cltape_capture *capture);
