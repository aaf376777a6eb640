/* What the stand-in and its parts for each system offer each other. */
#pragma once

#include "format/api/api.h"

/* These open the loader that the program would have got without the stand-in, and the layer
 * library. They return NULL on failure.
 *
 * At exit, the system finalises a library after those that are linked to it. They are linked to the
 * stand-in, and nothing is to the real loader, which could therefore shut down while their
 * destructors still make calls. So opening the loader also delays its finalisation until the
 * stand-in's. */
void *cltape_libraries_open_loader(void);
void *cltape_libraries_open_layer(void);

/* Opens the quirks layer if OPENCL_LAYERS names it, and otherwise returns NULL. */
void *cltape_libraries_open_quirks(void);

/* Opens both libraries. The first OpenCL call does so if nothing else has. */
void cltape_standin_open(void);

/* Makes calls only pass through from now on. The loader's layer may still record them. */
void cltape_standin_stop_recording(void);

/* Returns a library's function, or NULL. The library may be NULL too. */
cltape_entry_point cltape_libraries_find(void *library, const char *name);
