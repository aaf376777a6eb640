/* The objects that an examined launch is given, with their bytes before it and after it.
 *
 * The engine takes a kernel to write all of an object. To know better, an object that the kernel
 * does not read gets a mark in its unwritten bytes. A kernel may store a part of the mark by
 * chance, so if any remains, the launch is repeated from the true bytes. A word is still unwritten
 * only if neither run has changed it. */
#pragma once

#include "replayer/engine/operations/kernels.h"
#include "replayer/observers/guards.h"

struct cltape_launch_object {
    struct cltape_memory_ref ref;
    size_t size;
    size_t parameter; /* the first that has it */
    bool is_read, is_written;
    bool is_unordered; /* atomics may make two runs write to different places */
    const char *shape; /* of what is written, or else of what is there */

    uint8_t *before, *after;     /* NULL until they are needed, or if the driver refuses */
    GArray *unwritten;           /* before the launch, as cltape_span */
    bool is_marked, is_repeated; /* the second if it was marked in the run before */
    struct cltape_guarded_buffer guarded;
};

/* Returns an array with each object once. Unref it. */
GArray *cltape_launch_objects_list(const struct cltape_object *kernel);

/* Returns an object's bytes before the launch, or NULL. Of one that is written, ask before that. */
const uint8_t *cltape_launch_object_before(const struct cltape_engine *engine,
                                           struct cltape_launch_object *object);

/* Marks the written objects, and gives the kernel guarded copies of those that can have one.
 * Returns whether all can. */
bool cltape_launch_objects_prepare(const struct cltape_engine *engine,
                                   const struct cltape_object *kernel, GArray *objects,
                                   uint64_t work_items);

/* Call this once the launch is complete. It reads the results, puts them into the program's
 * objects, and gives those back to the kernel. `overrun` gets the first that there is. */
void cltape_launch_objects_finish(struct cltape_engine *engine, const struct cltape_object *kernel,
                                  GArray *objects, struct cltape_overrun *overrun);

/* Call this next. If a mark remains, it puts back the bytes from before the launch and returns
 * true. The launch must then be prepared, run and finished again. */
bool cltape_launch_objects_rewind(struct cltape_engine *engine, GArray *objects);

/* Call this once the engine has noted the launch's writes, to take back those that were not made.
 */
void cltape_launch_objects_note_unwritten(const GArray *objects);
