/* Faults that strike a call, whatever its arguments. */
#pragma once

#include "settings.h"

/* Counts a call. May end the process or never return. Gives the error to fail with, or 0. */
cl_int faults_strike(enum function function);

/* Counts a transfer, and says whether to leave it undone. */
bool faults_drop(enum function function);
