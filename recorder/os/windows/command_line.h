/* A Windows command line is one text, which each program splits as Microsoft's C library does. */
#pragma once

#include "format/base/buffer.h"

/* Appends the next word and a NUL to `words`, and returns the start of the word after it. The first
 * word, the program's name, has no escapes. */
const char *cltape_command_line_take(const char *line, bool is_program,
                                     struct cltape_buffer *words);
