/* A test driver that cannot do as it was told must stop, or a test would pass by accident. */
#pragma once

#include <stddef.h>

/* Prints one line and aborts. */
_Noreturn void fatal(const char *format, ...) __attribute__((format(printf, 1, 2)));

/* Returns zeroed memory, or aborts. */
void *allocate(size_t count, size_t size) __attribute__((returns_nonnull));
void *duplicate(const void *bytes, size_t size) __attribute__((returns_nonnull));
