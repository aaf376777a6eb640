/* Every test runs in a folder of its own, with empty files a.h, b.h, c.h and private.h. In a test's
 * texts, '@' stands for that folder, and '^' marks where an anchor is expected; no other anchor may
 * appear. */
#pragma once

#include "format/base/buffer.h"
#include "recorder/includes/includes.h"

#include <criterion/criterion.h>

enum {
    MAX_HEADERS = 4
};

struct named_text {
    const char *name;
    const char *text;
};

struct build {
    const char *source;
    const char *options;
    const char *driver_options;
    struct named_text headers[MAX_HEADERS];
    const char *finds; /* sorted, and relative to the test's folder */
    bool incomplete;
};

#define INCLUDES_SUITE(name) TestSuite(name, .init = set_up_folder, .fini = tear_down_folder)
#define CHECK(...) check_build(&(struct build){.source = __VA_ARGS__})

extern char test_folder[];

void set_up_folder(void);
void tear_down_folder(void);

/* These texts last until the test ends. */
__attribute__((format(printf, 1, 2))) char *format(const char *pattern, ...);
char *repeat(const char *text, size_t count);

/* Writes a file, and makes the folders that lead to it. */
void put(const char *name, const char *text);

void check_build(const struct build *build);
