/* What most scenarios start from: a buffer of known bytes, and a kernel that adds 1 to each. The
 * kernel's result reaches the host only by the way that the scenario is about. So if a replay
 * notices that `increment` went wrong, that way was recorded. */
#pragma once

#include "tests/samples/support/sample.h"

#include <stdbool.h>
#include <stdint.h>

enum {
    BYTES = 1024,
    FIRST_SEED = 1, /* of the rig's buffer */
    OTHER_SEED = 2,
    STATUS_NOT_OFFERED = 77,
};

struct rig {
    struct session session;
    cl_command_queue queue; /* the session's */
    cl_kernel increment;
    cl_mem buffer;
};

extern const char increment_source[];

struct rig open_rig(void);
/* The rig takes over the session and, if it is not NULL, a kernel to use as `increment`. */
struct rig open_rig_with(struct session session, cl_kernel kernel);
void close_rig(const struct rig *rig);
struct session open_session_on(cl_platform_id platform, cl_device_id device);

/* Enqueues the kernel on a buffer's first BYTES. */
void increment(const struct rig *rig, cl_mem buffer);
/* Reads a buffer, and checks its bytes as expect_bytes does. */
void expect_buffer(const struct rig *rig, cl_mem buffer, unsigned seed, unsigned increments);
/* Increments the rig's buffer, expects the result, and closes the rig. */
void use_and_close_rig(const struct rig *rig);

cl_event create_user_event(const struct rig *rig);
/* These complete or await an event, and release it. */
void complete_user_event(cl_event user_event);
void await_event(cl_event event);

/* Returns BYTES of host memory that end at an unreadable page. */
uint8_t *make_bytes(unsigned seed);
/* Overwrites them and makes them unreadable, so that a recorder that looks late is found out. */
void drop_bytes(uint8_t *bytes);
/* Checks that these are the seed's bytes, each raised by `increments`, and prints a sum of them. */
void expect_bytes(const uint8_t *bytes, unsigned seed, unsigned increments);
/* Calls expect_bytes and then drop_bytes. */
void consume_bytes(uint8_t *bytes, unsigned seed, unsigned increments);

/* Returns rows with unreadable pages between them, and a pitch of sparse_pitch(). */
uint8_t *make_sparse_rows(size_t rows);
void drop_sparse_rows(uint8_t *first, size_t rows);
size_t sparse_pitch(void);

/* Ends the program with STATUS_NOT_OFFERED unless the device has a feature. */
void need(bool offered);
/* Returns 0 if the device lacks the extension. */
cl_version extension_version(cl_device_id device, const char *name);
/* Returns an answer that is a number or a bitfield, or 0 if the device does not know the query. */
cl_ulong device_number(cl_device_id device, cl_device_info name);

typedef void (*any_function)(void);
any_function look_up(cl_platform_id platform, const char *name);
/* Looks up an extension function. It needs a pointer type named as in the Khronos headers:
 * NAME_fn. */
#define LOOK_UP(platform, name) ((name##_fn)look_up(platform, #name))
