/* A driver of a few lines, which runs every command at once and logs the calls that tests ask
 * about. Its one kernel adds its second argument to each byte of its first. The first device gets
 * that wrong, and subtracts. */
#pragma once

#include "format/api/api.h"

#include <glib.h>

enum {
    FAKE_BUFFER_SIZE = 8
};

/* Every handle points to one of these. */
struct fake_object {
    size_t device;
    struct fake_object *parent; /* a kernel's program, or else the context */
    uint8_t bytes[FAKE_BUFFER_SIZE];
    struct fake_object *buffer; /* this and `addend` are a kernel's arguments */
    uint8_t addend;
};

extern const union cltape_dispatch fake_driver;
extern struct fake_object fake_devices[2];

/* Returns the calls that were logged since the last time, each followed by a semicolon. */
const char *fake_driver_take_log(void);
