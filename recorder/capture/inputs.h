/* Turns a call's arguments into values, as the API table describes them. */
#pragma once

#include "recorder/capture/capture.h"

void cltape_inputs_read(struct cltape_capture *capture);

/* An array of numbers in the program's memory; OPAQUE if it cannot be read. */
struct cltape_value cltape_inputs_numbers(struct cltape_arena *arena, uint64_t address,
                                          uint64_t count, size_t width);
