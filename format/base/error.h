/* The project's one error type: a sentence for the user, with the cause and the next step. */
#pragma once

#include <stdbool.h>

/* To MinGW's gcc, "printf" is Microsoft's. */
#ifdef __clang__
#define CLTAPE_PRINTF(format_at, first_at) __attribute__((format(printf, format_at, first_at)))
#else
#define CLTAPE_PRINTF(format_at, first_at) __attribute__((format(gnu_printf, format_at, first_at)))
#endif

struct cltape_error {
    char message[1024];
};

void cltape_error_set(struct cltape_error *error, const char *format, ...) CLTAPE_PRINTF(2, 3);

/* Sets the message and gives false: `return CLTAPE_FAIL(error, "...")`. */
#define CLTAPE_FAIL(error, ...) (cltape_error_set(error, __VA_ARGS__), false)
