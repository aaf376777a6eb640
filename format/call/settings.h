/* The environment variables that steer loaders and drivers. A trace holds no others. */
#pragma once

#include <stdbool.h>

/* Whether `variable`, which is NAME=VALUE, goes into a trace. One that seems to hold a credential
 * does not. */
bool cltape_is_driver_setting(const char *variable);

/* Whether the variable is for a driver, but is left out because it seems to hold a credential. */
bool cltape_is_withheld_setting(const char *variable);

/* Returns false for a variable that only chooses a driver, a device, a cache or what is logged, and
 * for one that the named platform's driver does not read. An unknown variable counts as able to
 * change results. */
bool cltape_setting_can_change_results(const char *variable, const char *platform_name);

/* While this is set, the quirks layer applies no rule. */
#define CLTAPE_NO_QUIRKS_VARIABLE "CLTAPE_NO_QUIRKS"
