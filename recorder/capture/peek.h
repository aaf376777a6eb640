/* Whether the program's memory can be read. The driver may refuse a call before it looks at a bad
 * pointer, so the recorder, which looks first, must not fault on one. */
#pragma once

#include "format/call/layout.h"

struct cltape_thread;

bool cltape_peek(uint64_t address, uint64_t size);
bool cltape_peek_from(struct cltape_thread *thread, uint64_t address, uint64_t size);

/* Only the rows' bytes need to be readable. */
bool cltape_peek_layout(const struct cltape_layout *layout);

/* Whether a NUL comes before unreadable memory does; then `*length` is the string's. */
bool cltape_peek_text(uint64_t address, size_t *length);
