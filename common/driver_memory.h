/* Reads and writes a whole mem object or allocation through the driver, in a queue of its own. The
 * commands that use the memory must be complete, and the last functions here wait for that. An
 * image's bytes are its packed pixels. */
#pragma once

#include "format/call/layout.h"

struct cltape_driver_memory {
    struct cltape_memory description; /* an allocation needs only its size */
    cl_mem handle;                    /* NULL for an allocation, which has the rest */
    uint8_t *base;
    cl_context context;
    cltape_entry_point copier; /* clEnqueueSVMMemcpy or clEnqueueMemcpyINTEL */
    bool is_direct;            /* a staging buffer is used only if the object itself fails */
    cl_mem mapped_parent;      /* is then mapped in the place of a sub-buffer; or NULL */
};

/* Makes a buffer or an image of this type, format and size. Returns NULL if the driver refuses. */
cl_mem cltape_driver_memory_create(const cl_icd_dispatch *cl, cl_context context,
                                   const struct cltape_memory *description, cl_mem_flags flags);

/* These work even if a mem object's flags keep the host out. They return false if the driver
 * refuses, or if `memory` has neither a handle nor a context. */
bool cltape_driver_memory_read(const cl_icd_dispatch *cl, const struct cltape_driver_memory *memory,
                               uint8_t *bytes);
bool cltape_driver_memory_write(const cl_icd_dispatch *cl,
                                const struct cltape_driver_memory *memory, uint8_t *bytes);

/* Waits until an event has reached a status. It gives false if the deadline comes first, which may
 * be INFINITY. */
bool cltape_event_await(const cl_icd_dispatch *cl, cl_event event, cl_int status, double deadline);

/* Gives the time that deadlines go by, in seconds. */
double cltape_events_now(void);

/* Gives an event's execution status, or the error of the query for it. */
cl_int cltape_event_status(const cl_icd_dispatch *cl, cl_event event);
