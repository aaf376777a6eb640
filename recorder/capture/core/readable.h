/* Checks that the program's memory can be read. A driver may refuse a call without following a bad
 * pointer, so the recorder, which reads the arguments first, must not crash on one. */
#pragma once

#include "format/call/layout.h"

struct cltape_thread;

bool cltape_can_read(uint64_t address, uint64_t size);
bool cltape_thread_can_read(struct cltape_thread *thread, uint64_t address, uint64_t size);

/* The gaps between the layout's rows may be unreadable. */
bool cltape_can_read_layout(const struct cltape_layout *layout);

/* Whether a NUL comes before any unreadable memory. If so, `*length` is set to the string's
 * length. */
bool cltape_can_read_text(uint64_t address, size_t *length);
