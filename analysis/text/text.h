/* Appends numbers, names and untrusted bytes to a text, without printf: indexing does it for every
 * argument of every call. */
#pragma once

#include "format/call/record.h"

#include <glib.h>
#include <string.h>

static inline void cltape_put_bytes(GString *out, const char *bytes, size_t size)
{
    if (out->len + size >= out->allocated_len) {
        g_string_append_len(out, bytes, (gssize)size);
        return;
    }
    memcpy(out->str + out->len, bytes, size);
    out->len += size;
    out->str[out->len] = '\0';
}

static inline void cltape_put(GString *out, const char *text)
{
    cltape_put_bytes(out, text, strlen(text));
}

void cltape_put_unsigned(GString *out, uint64_t number);
void cltape_put_signed(GString *out, int64_t number);
void cltape_put_hex(GString *out, uint64_t number); /* "0x1f" */

/* Appends a finite number, in the fewest digits that give it back as a float or as a double. */
void cltape_put_real(GString *out, double number, bool is_single);

void cltape_put_object(GString *out, cltape_id id); /* "mem#3" */

/* Appends flags as "CL_MEM_READ_ONLY|CL_MEM_USE_HOST_PTR". Bits without a name are given in
 * hexadecimal. */
void cltape_put_flags(GString *out, enum cltape_group group, uint64_t flags);

/* Appends a list of numbers as "32x64". */
void cltape_put_sizes(GString *out, const struct cltape_value *sizes);

/* Appends any bytes as the inside of a JSON string, which is one line and cannot steer a
 * terminal. */
void cltape_put_escaped(GString *out, const char *bytes, size_t size);

/* Appends a whole JSON string, or null for NULL. */
void cltape_put_quoted(GString *out, const char *text);

/* Appends "exited with status 0", "killed by signal 11 (SIGSEGV)" or "unknown". */
void cltape_put_ending(GString *out, enum cltape_ending ending, uint64_t code);

/* Returns a text such as "call 412 clEnqueueNDRangeKernel(blur)". `kernel` may be NULL. Free it. */
char *cltape_call_title(uint64_t call, const char *function, const char *kernel);

/* A printf format that takes the trace's name. */
#define CLTAPE_CUT_SHORT "%s is incomplete: it was cut short, so its last calls are missing"
