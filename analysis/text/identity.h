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

/* "buffer", "image2d", "pipe", "allocation"... */
const char *cltape_memory_type_name(const struct cltape_memory *memory);

/* "global const float* in", from a kernel parameter's info. */
void cltape_put_parameter(GString *out, const struct cltape_value *info);

/* The same, or as the source declares it if the driver did not tell. It may be nothing. */
void cltape_put_kernel_parameter(GString *out, const struct cltape_kernel_state *kernel,
                                 uint64_t index);
