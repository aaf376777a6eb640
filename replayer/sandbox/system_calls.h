/* The sandbox's rules for all that Landlock leaves open: sockets, other processes, and the
 * attributes of files. A refused call fails, so that a driver can go another way. */
#pragma once

#include <stdbool.h>

bool cltape_system_calls_can_filter(void);

/* Restricts this process for good. A failure sets errno. */
bool cltape_system_calls_filter(void);
