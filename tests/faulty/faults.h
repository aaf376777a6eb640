/* Faults that hit a call whatever its arguments are. */
#pragma once

#include "settings.h"

/* Counts a call, and may end the process or never return. Returns the error to fail with, or 0. */
cl_int faults_inject(enum function function);

/* Counts a transfer, and says whether to leave it undone. */
bool faults_drop(enum function function);
