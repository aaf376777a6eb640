/* A Windows command line is one text, which each program splits as Microsoft's C library does. */
#pragma once

#include "format/base/buffer.h"

/* This process's, in UTF-8. Free it. */
char *cltape_command_line(void);

/* Takes the next word, which gets its NUL, and gives the rest from the word after it. The program's
 * name has no escapes. */
const char *cltape_command_line_take(const char *line, bool is_program,
                                     struct cltape_buffer *words);
