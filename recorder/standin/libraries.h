/* The two libraries that the stand-in needs. Each is NULL if it cannot be opened. */
#pragma once

#include "format/api/api.h"

/* The loader that the program would have got without the stand-in. */
void *cltape_libraries_open_loader(void);
void *cltape_libraries_open_layer(void);

/* Opens them, at the latest on the first call. */
void cltape_standin_open(void);

/* From now on calls only pass through, to a loader whose layer may still record them. */
void cltape_standin_step_aside(void);

/* Accepts NULL. */
cltape_entry_point cltape_libraries_find(void *library, const char *name);
