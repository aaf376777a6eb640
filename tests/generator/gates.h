/* User events that hold commands back until the host has to wait for them. */
#pragma once

#include "tests/generator/device.h"

/* One bit a gate. */
typedef uint64_t gate_set;

bool gates_exhausted(void);
/* Makes a closed gate and adds it to `set`. */
cl_event gate_create(gate_set *set);
void gates_open(gate_set set);
void gates_open_all(void);
void gates_release_opened(void);

/* Brackets a wait for commands behind `set`. The gates open first, or from a second thread while
 * this one is blocked. */
void gates_begin_wait(gate_set set);
void gates_end_wait(void);
