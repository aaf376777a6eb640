/* What a kernel's pointer points to, with typedefs, macros and structures looked up in its program.
 */
#pragma once

#include "model/programs/elements.h"
#include "model/programs/program_table.h"

/* `parameter` is a type's name or a whole declaration, and is interned. It and `program` may be
 * NULL. Whatever is not certain is UNTYPED. */
const char *cltape_shape_find(struct cltape_recorded_program *program, const char *parameter);

/* A bit for each element that the program casts a pointer with this parameter's name to. */
unsigned cltape_shape_casts(struct cltape_recorded_program *program, const char *kernel,
                            size_t index);
