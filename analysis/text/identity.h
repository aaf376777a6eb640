/* What devices, kinds of memory and kernel parameters are called. */
#pragma once

#include "model/state/state.h"

/* Its texts live as long as the state, and are "" where the driver gave none. */
struct cltape_device_identity {
    const char *name, *vendor, *version, *driver;
    const char *type; /* "cpu", "gpu", "accelerator" or "custom" */
    const char *platform, *platform_version;
    const struct cltape_value *info, *platform_info;
};

struct cltape_device_identity cltape_device_identify(const struct cltape_state *state,
                                                     const struct cltape_recorded_object *device);

/* Returns a name such as "buffer", "image2d", "pipe" or "allocation". */
const char *cltape_memory_type_name(const struct cltape_memory *memory);

/* Appends a kernel parameter's declaration from its info, such as "global const float* in". */
void cltape_put_parameter(GString *out, const struct cltape_value *info);

/* Appends the declaration of one of a kernel's parameters. Most drivers describe them only after
 * -cl-kernel-arg-info, so it may come from the source, or be empty. */
void cltape_put_kernel_parameter(GString *out, const struct cltape_state *state,
                                 const struct cltape_recorded_object *kernel, uint64_t index);
