/* The environment variables that steer loaders and drivers. A trace holds no others. */
#pragma once

#include <stdbool.h>

/* `variable` is NAME=VALUE. */
bool cltape_is_driver_setting(const char *variable);
