/* Turns a call's arguments into values, as the API table describes them. */
#pragma once

#include "recorder/capture/core/call.h"

void cltape_inputs_read(struct cltape_capture *capture);

/* Reads an array of numbers from the program's memory. Returns OPAQUE if that is unreadable. */
struct cltape_value cltape_inputs_numbers(struct cltape_arena *arena, uint64_t address,
                                          uint64_t count, size_t width);
