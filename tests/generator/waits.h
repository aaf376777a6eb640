/* The ways in which a host can learn that commands have finished. */
#pragma once

#include "tests/generator/order.h"

/* Waits for them directly, or for later commands that imply them. */
void wait_until_complete(const struct command_set *commands);
