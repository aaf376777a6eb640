/* The environment variables that steer loaders and drivers. A trace holds no others. */
#pragma once

#include <stdbool.h>

/* `variable` is NAME=VALUE. One that seems to hold a credential is no setting. */
bool cltape_is_driver_setting(const char *variable);

/* Whether it would be a setting, but for that. */
bool cltape_is_withheld_setting(const char *variable);

/* False for a variable that only chooses a driver, a device, a cache or what is logged, and for one
 * that is meant for another driver than that of the named platform. True for an unknown one. */
bool cltape_setting_can_change_results(const char *variable, const char *platform_name);
