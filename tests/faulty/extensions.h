/* The extension lists, less those hidden and plus those emulated. */
#pragma once

#include <stdbool.h>

bool extension_is_hidden(const char *name);
