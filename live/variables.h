/* The environment variables that say what the quirks layer does. `cltape run` sets them, and so may
 * a user who names the layer in OPENCL_LAYERS. docs/running.md describes them. */
#pragma once

#define CLTAPE_QUIRKS_VARIABLE "CLTAPE_QUIRKS"
#define CLTAPE_BUILD_OPTIONS_VARIABLE "CLTAPE_BUILD_OPTIONS"
#define CLTAPE_FALLBACK_VARIABLE "CLTAPE_FALLBACK"
#define CLTAPE_FALLBACK_DRIVER_VARIABLE "CLTAPE_FALLBACK_DRIVER"

/* This one has a cltape_portable_profile in Base64, and is not for users. */
#define CLTAPE_PROFILE_VARIABLE "CLTAPE_PORTABLE_PROFILE"
