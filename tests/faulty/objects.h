/* Contexts, queues and all that they hold stay the driver's own objects. We only point them at
 * our dispatch table, which PoCL itself never calls through, so no list of handles needs copying.
 */
#pragma once

#include "opencl.h"

struct argument;

/* What we know of an object beyond what the driver does. All zero at first. */
struct notes {
    const void *object;

    struct {
        cl_context_properties *properties; /* as the program gave them */
        size_t properties_size;
    } context;
    struct {
        cl_command_type type; /* of the command that it passes for */
    } event;
    struct {
        char *options; /* as the program gave them, if we added to them */
    } program;
    struct {
        struct argument *arguments;
        cl_uint argument_count;
    } kernel;
    struct {
        cl_gl_object_type type;
        cl_GLuint name;
        cl_GLenum target;
        unsigned acquisitions;
    } gl;
};

/* Routes a new object's calls to us. Returns `object`, which may be NULL. */
void *object_adopt(void *object);
bool object_is_ours(const void *object);

const struct notes *notes_read(const void *object);
struct notes *notes_edit(const void *object);
